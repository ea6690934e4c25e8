// One item for each cluster holds its lease, pause and budget, so that one conditional write settles all three.
import * as z from 'zod';
import { CLUSTER_FAULTS } from '../util/errors.js';
import type { Incident } from './incident.js';
import { matchesPattern } from './machine.js';

const byWhom = { by: z.string(), reason: z.string(), at: z.number() };

const replacementSchema = z.object({
  instanceId: z.string(),
  group: z.string(),
  claimedAt: z.number(),
  /** `intent`: claimed, and the instance may or may not have been terminated. `lapsed`: evidently not. */
  status: z.enum(['intent', 'lapsed', 'done', 'dry-run']),
  successorId: z.string().nullable(),
  /** What became of the successor. */
  outcome: z.enum(['joined', 'failed', 'forgiven']).nullable(),
  /** When a failed successor left by other hands than ours; the next launch then stands in for it. */
  vacatedAt: z.number().nullable(),
});
export type ReplacementRecord = z.infer<typeof replacementSchema>;

export const clusterItemSchema = z.object({
  cluster: z.string(),
  installedAt: z.number(),
  /** The first pass of a release that keeps statistics. */
  recordedSince: z.number().optional(),
  /** The latest stops that were so long that their launch events were never read. */
  stops: z.array(z.object({ from: z.number(), to: z.number() })).optional(),
  /** Launches that made no instance, until the statistics have them. */
  uncountedErrors: z.array(z.object({ activityId: z.string(), group: z.string(), at: z.number() })).optional(),
  /** Counts the leases ever taken, and so names the present holder. */
  passes: z.number(),
  leasedUntil: z.number(),
  heartbeatAt: z.number().nullable(),
  eventsReadAt: z.number(),
  sweptAt: z.number().nullable(),
  /** A listing of the cluster's instances that a later pass is to go on with. */
  listing: z.object({ startedAt: z.number(), page: z.string().nullable() }).nullable().default(null),
  /** The Node list cannot be read. */
  blind: z
    .object({ since: z.number(), passes: z.number(), fault: z.enum(CLUSTER_FAULTS), message: z.string() })
    .nullable(),
  /** When the last spell of blindness ended. */
  readableSince: z.number().nullable(),
  /** The Node list can be read, but lacks most of the instances that had joined. */
  nodesMissing: z.object({ since: z.number(), detail: z.string() }).nullable(),
  /** When that last ended. */
  nodesBackAt: z.number().nullable(),
  pause: z.object({ ...byWhom, until: z.number().nullable() }).nullable(),
  /** A mute without a topic or a group pattern covers the whole cluster. */
  mutes: z.array(
    z.object({ ...byWhom, topic: z.string().nullable(), group: z.string().optional(), until: z.number() }),
  ),
  replacements: z.array(replacementSchema),
});
export type ClusterItem = z.infer<typeof clusterItemSchema>;

export type Pause = NonNullable<ClusterItem['pause']>;
export type Mute = ClusterItem['mutes'][number];

/** One failed read is a blip. */
const BLIND_SPELL_PASSES = 2;

export const isBlindSpell = ({ blind }: ClusterItem): boolean => (blind?.passes ?? 0) >= BLIND_SPELL_PASSES;

/** The API itself seems to be down, rather than refusing us. */
export const isApiDown = (item: ClusterItem): boolean => isBlindSpell(item) && item.blind?.fault === 'unreachable';

export function activePause({ pause }: ClusterItem, now: number): Pause | null {
  return pause && now < (pause.until ?? Infinity) ? pause : null;
}

/** A group's mute holds an incident back only while no other group has a part in it. */
export function isMuted(
  { mutes }: ClusterItem,
  { topic, groups }: Pick<Incident, 'topic' | 'groups'>,
  now: number,
): boolean {
  const active = mutes.filter((mute) => now < mute.until && (mute.topic ?? topic) === topic);
  const isGroupMuted = ({ name }: { name: string }) => active.some(({ group = '*' }) => matchesPattern(group, name));
  return groups.length === 0 ? active.some(({ group }) => group === undefined) : groups.every(isGroupMuted);
}

export function blankItem(cluster: string, now: number): ClusterItem {
  return {
    cluster,
    installedAt: now,
    passes: 0,
    leasedUntil: 0,
    heartbeatAt: null,
    eventsReadAt: now,
    sweptAt: null,
    listing: null,
    blind: null,
    readableSince: null,
    nodesMissing: null,
    nodesBackAt: null,
    pause: null,
    mutes: [],
    replacements: [],
  };
}
