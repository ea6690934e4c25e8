// `preflight` for a group, a template version or a node pool. Every request that it makes is a read.
import { maxBy, uniq, uniqBy } from 'es-toolkit';
import { createClients } from '../../lambda/adapters/aws/clients.js';
import { createLaunches } from '../../lambda/adapters/aws/launches.js';
import { quote } from '../../lambda/core/config/wording.js';
import type { CheckResult, Difference } from '../../lambda/core/diagnosis/types.js';
import { fail } from '../../lambda/core/evidence/checks/check.js';
import { checkLaunches, type Plan } from '../../lambda/core/evidence/checks/launch.js';
import { optional } from '../../lambda/core/evidence/checks/lookups.js';
import { isMerged, type Consumer } from '../../lambda/core/evidence/checks/user-data/findings.js';
import { differences, hashUserData, type LaunchSettings } from '../../lambda/core/model/launch-settings.js';
import type { Launches, LaunchGroup, TemplateRef } from '../../lambda/core/model/launch.js';
import { belongsTo, clustersNamedBy } from '../../lambda/core/model/membership.js';
import { poolOf } from '../../lambda/core/model/tags.js';
import { currentState, presentWatches } from '../../lambda/core/reconcile/inspect.js';
import { withJoins } from '../../lambda/core/reconcile/investigate/joins.js';
import { InputError } from '../../lambda/core/util/errors.js';
import type { Account } from '../live/account.js';
import { connect } from '../live/connect.js';
import { takeNotes } from '../live/results.js';
import { asTelemetry, survey, type Survey, type SurveyOptions } from '../live/survey.js';
import { Targets, type Note, type Target } from '../live/target.js';
import { findGroup, ofGroup, ofNodePool, ofTemplate, type Source } from './sources.js';
import { conclude, unchecked, type Preflight } from './verdict.js';

export interface LiveOptions extends SurveyOptions {
  group?: string;
  template?: string;
  nodePool?: string;
}

function readTemplate(written: string): TemplateRef {
  const [, template, version = 'default'] = /^([^:]+)(?::\$?(\d+|latest|default))?$/i.exec(written.trim()) ?? [];
  if (!template)
    throw new InputError(`--template takes an id or a name, then :3, :latest or :default, not ${quote(written)}.`);
  return { template, version: { latest: '$Latest', default: '$Default' }[version.toLowerCase()] ?? version };
}

/** By --cluster, the group's tags, the pool's instances, or else the only cluster that there is. */
async function findTarget(
  account: Account,
  targets: Targets,
  { cluster, nodePool }: LiveOptions,
  group?: LaunchGroup,
): Promise<Target> {
  if (cluster !== undefined) return targets.named(cluster);
  const ofPool =
    nodePool === undefined
      ? []
      : (await account.compute.liveInstances()).filter(({ tags }) => poolOf(tags) === nodePool);
  const tagged = uniq([...(group ? [group] : []), ...ofPool].flatMap(({ tags }) => clustersNamedBy(tags)));
  const known = [tagged, targets.configured].find(({ length }) => length > 0);
  const [name, ...others] = known ?? (await optional(account.eksClusterNames())) ?? [];
  if (name !== undefined && others.length === 0) return targets.named(name);
  throw new InputError('say with --cluster which cluster its machines should join.');
}

async function planOf(
  launches: Launches,
  { consumer, ...launch }: Source['launches'][0],
  stated: Partial<Consumer>,
): Promise<Plan> {
  const subnets = launch.subnetIds.length > 0 ? await optional(launches.subnets(launch.subnetIds)) : [];
  return {
    // Subnets that could not be read are not missing ones.
    launch: { ...launch, subnetIds: subnets ? launch.subnetIds : [] },
    subnets: subnets ?? [],
    consumer: { ...consumer, ...stated },
  };
}

function missingSubnets(plans: Plan[]): CheckResult[] {
  const missing = plans.flatMap(({ launch, subnets }) =>
    launch.subnetIds.filter((id) => !subnets.some((each) => each.id === id)),
  );
  const verdict = fail(
    'launch-rejected',
    true,
    `EC2 knows no ${uniq(missing).join(', ')}.`,
    'Name only subnets that exist.',
  );
  return missing.length > 0 ? [{ id: 'subnets', title: 'The subnets', ...verdict }] : [];
}

/** The newest machine that joined, of these groups or else from this template. */
async function lastJoin(account: Account, { snapshot }: Survey, { groups, launches }: Source, note: Note) {
  const from = `${launches[0]?.template?.id}:`;
  const joined = snapshot.watches.filter(
    (watch) =>
      currentState(watch, snapshot) === 'ready' &&
      (groups.includes(watch.group ?? '') || watch.template?.startsWith(from)),
  );
  const { history } = await withJoins({ ...account, telemetry: asTelemetry(note) }, snapshot, joined, () => true);
  const baselines = [...history.values()].filter(
    ({ group, baseline }) => groups.includes(group) || baseline.template?.startsWith(from),
  );
  return maxBy(baselines, ({ baseline }) => baseline.launchedAt)?.baseline;
}

/** Where a launch has a choice, the earlier one's is no change if it is still among them. */
function changesFrom(before: LaunchSettings, plans: Plan[]): Difference[] {
  const choose = <Was extends string | null>(was: Was, valueOf: (plan: Plan) => string | string[] | undefined) => {
    const choices = uniq(plans.flatMap((plan) => valueOf(plan) ?? []));
    return choices.length === 0 || choices.includes(was ?? '') ? was : choices.join(', ');
  };
  // What EKS or Karpenter makes of it is not seen.
  const whole =
    <T>(valueOf: (launch: Plan['launch']) => T) =>
    ({ launch, consumer }: Plan) =>
      isMerged(consumer) ? undefined : valueOf(launch);
  return differences(before, {
    image: choose(before.image, ({ launch }) => launch.imageId),
    template: choose(
      before.template,
      whole(({ template }) => template?.id),
    ),
    templateVersion: choose(
      before.templateVersion,
      whole(({ template }) => template?.version),
    ),
    type: choose(before.type, ({ launch }) => launch.types),
    subnet: choose(before.subnet, ({ launch }) => launch.subnetIds),
    securityGroups: choose(
      before.securityGroups,
      ({ launch }) => launch.securityGroupIds.toSorted().join(', ') || undefined,
    ),
    profile: choose(before.profile, ({ launch: { profileArn } }) =>
      profileArn === null ? 'none' : profileArn?.split('/').at(-1),
    ),
    userData: choose(
      before.userData,
      whole(({ userData }) => hashUserData(userData)),
    ),
  });
}

/** A suspicion of the image or the user data is answered by a machine that joined with both. */
function againstJoin(check: CheckResult, before: LaunchSettings | undefined, plans: Plan[]): CheckResult {
  const isSame = plans.every(
    ({ launch }) => launch.imageId === before?.image && hashUserData(launch.userData) === before?.userData,
  );
  if (!isSame || check.status !== 'fail' || check.proves || !['user-data', 'dhcp-domain'].includes(check.id))
    return check;
  return unchecked(
    check.id,
    check.title,
    `${check.detail} Yet a machine has joined with this image and user data.`,
    check.advice ?? '',
  );
}

export async function checkLive(options: LiveOptions, stated: Partial<Consumer>): Promise<Preflight> {
  const account = await connect(options);
  const launches = createLaunches(createClients({ profile: options.profile, region: account.installation.region }));
  const { note } = takeNotes();
  const ref = options.template === undefined ? undefined : readTemplate(options.template);
  const isOurs = ({ tags }: LaunchGroup) =>
    options.cluster === undefined || clustersNamedBy(tags).includes(options.cluster);
  const group = options.group === undefined ? undefined : await findGroup(launches, options.group, isOurs);
  const target = await findTarget(account, await Targets.open(account, options, note), options, group);
  const surveyed = await survey(account, target, options, note);
  const { snapshot, api, clusterError } = surveyed;

  async function findSource(): Promise<Source> {
    if (!ref) return group ? ofGroup(launches, group) : ofNodePool(api, options.nodePool ?? '');
    if (group) return ofTemplate(launches, ref, [group], false);
    const mayBeOurs = ({ tags }: LaunchGroup) => belongsTo(target.cluster, tags) || clustersNamedBy(tags).length === 0;
    const source = await ofTemplate(launches, ref, (await launches.groups()).filter(mayBeOurs), true);
    const [launch] = source.launches;
    if (source.groups.length > 0 || !launch || launch.subnetIds.length > 0) return source;
    const inUse = uniq(
      presentWatches(snapshot).flatMap(({ instance, controlPlane }) => (controlPlane ? [] : (instance.subnetId ?? []))),
    );
    const subnetIds =
      inUse.length > 0 ? inUse : ((await optional(account.inspector.eksCluster(target.cluster.name)))?.subnetIds ?? []);
    if (subnetIds.length > 0)
      note(`No group uses the template, so it is checked in the cluster's subnets. --group names others.`);
    return { ...source, launches: [{ ...launch, subnetIds }] };
  }
  const source = await findSource();
  const plans = await Promise.all(source.launches.map((launch) => planOf(launches, launch, stated)));
  const { checks, findings } = await checkLaunches({ ...account, cluster: api }, snapshot.settings, plans, {
    clusterReadable: clusterError === null,
    controlPlaneInstances: presentWatches(snapshot).flatMap(({ controlPlane, instance }) =>
      controlPlane ? instance : [],
    ),
  });

  const baseline = await lastJoin(account, surveyed, source, note);
  const why =
    clusterError === null
      ? 'No earlier launch of it is known to have joined.'
      : `The cluster could not be read: ${clusterError}`;
  const unseen = [
    ...(baseline
      ? []
      : [
          unchecked(
            'changes',
            'What changed',
            why,
            'An installation remembers joins; without one, a Node must be running.',
          ),
        ]),
    unchecked(
      'boot',
      'The launch and the boot',
      "Capacity, quotas, KMS keys, the role's policies, and what the user data's commands and values do.",
      'Launch one machine, and run `joinwatch check INSTANCE --wait`.',
    ),
  ];
  const templates = uniqBy(
    plans.flatMap(({ launch }) => launch.template ?? []),
    ({ id }) => id,
  ).map(({ id, version }) => `${id}:${version}`);
  const subject = [
    group && `group ${group.name}`,
    options.nodePool && `node pool ${options.nodePool}`,
    templates.length > 0 && `template ${templates.join(', ')}`,
  ];
  return conclude(
    {
      subject: subject.filter(Boolean).join(', '),
      source: 'user-data',
      checks: [
        ...source.checks,
        ...missingSubnets(plans),
        ...checks.map((check) => againstJoin(check, baseline?.blueprint, plans)),
        ...unseen,
      ],
      findings,
      changes: baseline ? changesFrom(baseline.blueprint, plans) : [],
    },
    target,
  );
}
