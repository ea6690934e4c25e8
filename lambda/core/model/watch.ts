// The record of one instance, from launch until some hours after it is gone.
import * as z from 'zod';
import type { ClusterConfig } from '../config/config.js';
import { confidenceSchema, diagnosisSchema, differenceSchema, failureSchema, gapSchema } from './findings.js';
import { instanceSchema, isStopped, type Instance } from './machines.js';
import { ACTIONS, REASONS } from './reasons.js';
import { clusterPartition } from '../store/partitions.js';
import type { RecordKind } from '../store/records.js';
import { MINUTE, SECOND } from '../util/time.js';
import { placementOf } from './membership.js';

const WATCH_STATES = ['waiting', 'joined', 'failed', 'gone', 'ignored', 'blind'] as const;
export const NO_GROUP = '(no group)';

const instant = z.number().nullable();

/** A change that its incident has yet to count. Written together with the change, so that no crash can lose it. */
const markSchema = z.object({
  id: z.string(),
  topic: z.string(),
  kind: z.enum(['failed', 'replaced', 'would-replace', 'joined', 'moved']),
  /** For `moved`: the topic that it has gone to. */
  to: z.string().optional(),
});
export type Mark = z.infer<typeof markSchema>;

/** What this instance's own evidence showed. */
const findingSchema = z.object({
  at: z.number(),
  diagnosis: diagnosisSchema,
  changes: z.array(differenceSchema),
  gaps: z.array(gapSchema),
  /** How many times it was investigated in depth; 0 after only a look at the console. */
  attempts: z.number(),
  /** No source failed in a way that trying again might mend. */
  complete: z.boolean(),
  stored: z.boolean(),
  terminationProtected: z.boolean(),
  egressAddress: z.string().nullable(),
});
export type Finding = z.infer<typeof findingSchema>;

/** A finding that no investigation in depth stands behind. */
export function shallowFinding(at: number, diagnosis: Finding['diagnosis']): Finding {
  return {
    at,
    diagnosis,
    changes: [],
    gaps: [],
    attempts: 0,
    complete: false,
    stored: false,
    terminationProtected: false,
    egressAddress: null,
  };
}

const watchSchema = z.object({
  cluster: z.string(),
  instance: instanceSchema,
  state: z.enum(WATCH_STATES),

  group: z.string().nullable(),
  autoScalingGroup: z.string().nullable(),
  template: z.string().nullable(),
  tagged: z.boolean(),
  controlPlane: z.boolean(),
  grace: z.number(),
  groupGrace: z.number().nullable().default(null),
  exemption: z.string().nullable(),
  predatesInstallation: z.boolean(),
  restarted: z.boolean(),

  /** Its last known state in its Auto Scaling group. */
  lifecycle: z.string().nullable(),
  /** When Auto Scaling's event says it entered service. */
  inServiceAt: instant,
  /** When we last saw it held by a lifecycle hook or a warm pool, and first saw it in service after that. */
  heldAt: instant,
  seenInServiceAt: instant,
  /** When it stopped being ignored, as on leaving a warm pool. */
  expectedSince: instant.default(null),

  missingSince: instant,
  leftAt: instant,
  /** Whether it left by scale-in or a Spot interruption; null until something says. */
  plannedExit: z.boolean().nullable(),
  launchFailure: z.string().nullable(),
  /** For `gone`: not yet examined, counting toward a launch loop, or done with. */
  departure: z.enum(['unjudged', 'suspicious', 'settled']).nullable(),

  /** Once true, never false again. */
  registered: z.boolean(),
  nodeName: z.string().nullable(),
  joinedAt: instant,
  /** The state to go back to, for a control-plane machine examined only because the API is down. */
  recalledFrom: z.enum(['joined', 'ignored']).nullable(),

  /** How often a spell of blindness has sent it back to waiting. */
  reprieves: z.number(),

  lookedAt: instant,
  consoleSaved: z.boolean().default(true),
  sampled: z.boolean(),
  collector: z.object({ commandId: z.string(), startedAt: z.number() }).nullable(),
  finding: findingSchema.nullable(),

  failure: failureSchema.nullable(),
  failedAt: instant,
  /** Its finding's, or in a burst that of the instances sampled in its place. */
  cause: z.string().nullable(),
  confidence: confidenceSchema.nullable(),
  action: z.enum(ACTIONS),
  reason: z.enum(REASONS).nullable(),
  /** The last time that Auto Scaling refused to terminate it. */
  refusal: z.object({ at: z.number(), detail: z.string() }).nullable(),

  /** Which of the cluster's incidents it is a member of. */
  topic: z.string().nullable(),
  pending: z.array(markSchema),
  marksMade: z.number(),
});
export type Watch = z.infer<typeof watchSchema>;

export const WATCH_PREFIX = 'watch#';
export const watchKey = (cluster: string, id: string): { pk: string; sk: string } => ({
  pk: clusterPartition(cluster),
  sk: WATCH_PREFIX + id,
});

export const WATCH: RecordKind<Watch> = {
  schema: watchSchema,
  key: ({ cluster, instance }) => watchKey(cluster, instance.id),
  isOpen: (watch) =>
    isUnjoined(watch) || watch.pending.length > 0 || watch.departure === 'unjudged' || watch.departure === 'suspicious',
};

/** What a watch knows about one boot of its instance, and forgets at a restart. */
export const FRESH_BOOT = {
  state: 'waiting',
  joinedAt: null,
  recalledFrom: null,
  reprieves: 0,
  lookedAt: null,
  consoleSaved: false,
  sampled: false,
  collector: null,
  finding: null,
  failure: null,
  failedAt: null,
  cause: null,
  confidence: null,
  action: 'none',
  reason: null,
  refusal: null,
  topic: null,
} as const satisfies Partial<Watch>;

/** The primary interface is attached within moments of the first launch. */
const ATTACH_TOLERANCE = 10 * SECOND;

export function newWatch(instance: Instance, cluster: ClusterConfig, installedAt: number): Watch {
  return {
    cluster: cluster.name,
    instance,
    ...placementOf(instance, cluster),
    ...FRESH_BOOT,
    predatesInstallation: instance.firstLaunchedAt < installedAt,
    restarted: instance.launchedAt - instance.firstLaunchedAt > ATTACH_TOLERANCE,
    groupGrace: null,
    expectedSince: null,
    lifecycle: null,
    inServiceAt: null,
    heldAt: null,
    seenInServiceAt: null,
    missingSince: null,
    leftAt: null,
    plannedExit: null,
    launchFailure: null,
    departure: null,
    registered: false,
    nodeName: null,
    pending: [],
    marksMade: 0,
  };
}

/** It runs, a Node is expected of it, and we have seen none that is Ready. */
export function isUnjoined(watch: Watch): boolean {
  return watch.leftAt === null && (watch.state === 'waiting' || watch.state === 'failed' || watch.state === 'blind');
}

/** One that shuts itself down, as a failing bootstrap script may, is still expected to join. */
export function wasStopped({ instance, predatesInstallation, registered }: Watch): boolean {
  const gaveUp =
    instance.stateReason?.startsWith('Client.InstanceInitiatedShutdown') && !predatesInstallation && !registered;
  return isStopped(instance) && !gaveUp;
}

export function isFailing(watch: Watch): boolean {
  return isUnjoined(watch) && watch.state !== 'waiting';
}

export function hasNamedCause({ cause, confidence }: Pick<Watch, 'cause' | 'confidence'>): boolean {
  return cause !== null && cause !== 'unknown' && cause !== 'none' && confidence !== 'low';
}

/** The half hour of its launch. This morning's failures say nothing about this afternoon's. */
export function waveOf({ predatesInstallation, instance }: Watch): number {
  return predatesInstallation ? 0 : Math.floor(instance.launchedAt / (30 * MINUTE));
}

/** Instances that were built alike and launched together, and so are likely to fail alike. */
export function cohortOf(watch: Watch): string {
  return `${watch.group} ${watch.template ?? watch.instance.imageId} ${waveOf(watch)}`;
}

/** The part of a cohort that one scale-out put into one subnet. A fault often stops at its edges. */
export function batchOf(watch: Watch): string {
  const { subnetId, launchedAt } = watch.instance;
  return `${cohortOf(watch)} ${subnetId} ${watch.predatesInstallation ? 0 : Math.floor(launchedAt / (5 * MINUTE))}`;
}

export function byLaunch(a: Watch, b: Watch): number {
  return a.instance.launchedAt - b.instance.launchedAt || (a.instance.id < b.instance.id ? -1 : 1);
}
