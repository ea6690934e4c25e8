// The file that `joinwatch replay` reads. Times count from zero.
import * as z from 'zod';
import { durationBetween, expecting } from '../../lambda/core/config/validate.js';
import { CLUSTER_FAULTS } from '../../lambda/core/util/errors.js';
import { DAY } from '../../lambda/core/util/time.js';
import { instanceId } from '../../lambda/core/model/events.js';
import { SIMULATED_DEFAULTS, surroundingsSchema } from './surroundings.js';

const MAX_INSTANCES = 20_000;
const MAX_UNRELATED_INSTANCES = 1_000_000;
const time = durationBetween(0, 7 * DAY);
const tags = z.record(z.string(), z.string());
const timeOrNever = z.union(
  [z.literal('never').transform(() => Infinity), time],
  expecting('a time such as 4m, or never'),
);
const groupName = z.string().min(1).max(255);
const count = z.int().min(1).max(MAX_INSTANCES);

/** What happens to an instance after its launch. */
export const MOMENTS = [
  'inServiceAt',
  'registerAt',
  'readyAt',
  'notReadyAt',
  'nodeDeletedAt',
  'restartAt',
  'terminateAt',
] as const;

const instanceSchema = z
  .strictObject({
    id: instanceId.optional(),
    count: count.optional(),
    /** With `count`: the launches are spread evenly over this long, each taking its other times along. */
    spread: time.default(0),
    group: groupName.optional(),
    /** In place of `group`: Karpenter launches it. */
    nodePool: groupName.optional(),
    tags: tags.default({}),
    publicIp: z.boolean().default(false),
    logs: z.record(z.string(), z.string(expecting('the path of a log file'))).default({}),

    launchAt: time.default(0),
    inServiceAt: time.optional(),
    registerAt: time.optional(),
    readyAt: time.optional(),
    notReadyAt: time.optional(),
    nodeDeletedAt: time.optional(),
    restartAt: time.optional(),
    terminateAt: time.optional(),
    terminatedBy: z.enum(['other', 'scale-in', 'spot']).default('other'),
    stateReason: z.string().optional(),
    /** It waits in the warm pool, rather than in a lifecycle hook, until `inServiceAt`. */
    warmPool: z.boolean().default(false),

    type: z.string().default('m7g.large'),
    windows: z.boolean().default(false),
    templateVersion: z.int().min(1).default(1),
    image: z.string().default(SIMULATED_DEFAULTS.imageId),
    zone: z.string().default(`${SIMULATED_DEFAULTS.region}a`),
    subnet: z.string().default(SIMULATED_DEFAULTS.subnetId),
    securityGroups: z.array(z.string()).default([SIMULATED_DEFAULTS.securityGroupId]),
    profile: z.string().nullable().default(SIMULATED_DEFAULTS.profileArn),
    userData: z.string().nullable().optional(),
    status: z.enum(['ok', 'impaired']).default('ok'),
    ssm: z.boolean().default(true),
    terminationProtection: z.boolean().default(false),
    scaleInProtection: z.boolean().default(false),
    node: z
      .strictObject({
        name: z.string().optional(),
        providerId: z.union([z.boolean(), z.string()]).default(true),
        uninitialized: z.boolean().default(false),
        outlivesInstance: z.boolean().default(false),
        /** When each taint is removed, and when each resource is advertised. */
        taints: z.record(z.string(), timeOrNever).default({}),
        resources: z.record(z.string(), timeOrNever).default({}),
        notReadyMessage: z.string().default(''),
      })
      .prefault({}),
  })
  .superRefine((instance, context) => {
    const refuse = (key: string, message: string) => context.addIssue({ code: 'custom', path: [key], message });
    if (instance.id !== undefined && (instance.count ?? 1) > 1)
      refuse('id', 'one id cannot name several instances; leave out id or count.');
    if (instance.nodePool !== undefined && instance.group !== undefined)
      refuse('nodePool', 'takes the place of group; give only one.');
    if (instance.warmPool && instance.group === undefined) refuse('warmPool', 'a warm pool needs a group.');
    for (const moment of MOMENTS) {
      if ((instance[moment] ?? Infinity) < instance.launchAt)
        refuse(moment, 'is before launchAt; times count from zero, not from the launch.');
    }
  });

const period = { from: time.default(0), to: time.optional() };
const isInOrder = ({ from, to }: { from: number; to?: number }) => from <= (to ?? Infinity);
const OUT_OF_ORDER = { path: ['to'], message: 'is before from.' };

export const scenarioSchema = z
  .strictObject({
    description: z.string().optional(),
    config: z.unknown().optional(),
    until: time.prefault('60m'),
    /** Without it, joinwatch was installed long before. */
    installedAt: time.optional(),
    instances: z.array(instanceSchema).default([]),
    replacements: z.enum(['join', 'fail']).default('join'),
    groups: z
      .record(
        z.string(),
        z.strictObject({
          tags: tags.optional(),
          /** Default: those of its instances. */
          subnets: z.array(z.string()).optional(),
          suspended: z.array(z.string()).default([]),
          updating: z.boolean().default(false),
        }),
      )
      .default({}),
    nodePools: z
      .record(
        groupName,
        z.strictObject({
          startupTaints: z.array(z.string()).default([]),
          autoMode: z.boolean().default(false),
          nodeClassNotReady: z
            .strictObject({ ...period, message: z.string() })
            .refine(isInOrder, OUT_OF_ORDER)
            .optional(),
        }),
      )
      .default({}),
    failedLaunches: z
      .array(
        z
          .strictObject({ at: time, group: groupName.optional(), nodePool: groupName.optional(), message: z.string() })
          .refine(
            ({ group, nodePool }) => (group === undefined) !== (nodePool === undefined),
            'give either group or nodePool.',
          ),
      )
      .default([]),
    /** False for a cluster that starts with no Ready Node. */
    firstNode: z.boolean().default(true),
    pendingPods: z.int().min(0).default(0),
    outages: z
      .array(
        z
          .strictObject({
            service: z.enum([
              'kubernetes',
              'ec2',
              'ssm',
              'slack',
              'events',
              'foreign-cluster',
              'autoscaling',
              's3',
              'sqs',
            ]),
            ...period,
            /** With `ec2`: only this zone is disrupted. */
            zone: z.string().optional(),
            /** How `kubernetes` fails. */
            fault: z.enum(CLUSTER_FAULTS).default('unreachable'),
          })
          .refine(isInOrder, OUT_OF_ORDER),
      )
      .default([]),
    /** How long each request takes, by action or by service. */
    latency: z.record(z.string(), time).default({}),
    /** Instances of the region that belong to no cluster, and that EC2 has to page through. */
    unrelatedInstances: z.int().min(0).max(MAX_UNRELATED_INSTANCES).default(0),
    /** Someone pauses every cluster at `from`, and resumes at `to`. */
    pauses: z.array(z.strictObject(period).refine(isInOrder, OUT_OF_ORDER)).default([]),
    account: surroundingsSchema,
  })
  .superRefine(({ instances }, context) => {
    const total = instances.reduce((sum, instance) => sum + (instance.count ?? 1), 0);
    if (total > MAX_INSTANCES)
      context.addIssue({
        code: 'custom',
        path: ['instances'],
        message: `${total} instances is over the limit of ${MAX_INSTANCES}.`,
      });
    const seen = new Set<string>();
    instances.forEach(({ id }, index) => {
      if (id !== undefined && seen.has(id))
        context.addIssue({ code: 'custom', path: ['instances', index, 'id'], message: `${id} is used twice.` });
      if (id !== undefined) seen.add(id);
    });
  });

export type WrittenScenario = z.output<typeof scenarioSchema>;
/** Once loaded, `logs` holds each log's text in place of its path. */
export type InstanceSpec = WrittenScenario['instances'][number];
export type Service = WrittenScenario['outages'][number]['service'];
