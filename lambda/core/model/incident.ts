// The record of one incident. It holds counts and a few examples, so its size does not grow with the fleet's.
import { createHash } from 'node:crypto';
import { sum } from 'es-toolkit';
import * as z from 'zod';
import { SEVERITIES } from '../config/config.js';
import { diagnosisSchema, differenceSchema, findingSchema, gapSchema } from './findings.js';
import { REASONS } from './reasons.js';
import { DAY } from '../util/time.js';
import { alertSchema } from './alert.js';

const tallySchema = z.object({
  failed: z.number(),
  replaced: z.number(),
  wouldReplace: z.number(),
  joinedLate: z.number(),
});

/** The failures since the join at `after`. A later join makes it void. */
const streakSchema = z.object({ after: z.number(), count: z.number(), firstLaunchedAt: z.number() });
export type Streak = z.infer<typeof streakSchema>;

export const FACTORS = ['subnet', 'zone', 'image', 'type', 'templateVersion'] as const;
export type Factor = (typeof FACTORS)[number];

/** The member whose diagnosis the messages show. */
const exampleSchema = z.object({
  instanceId: z.string().nullable(),
  diagnosis: diagnosisSchema,
  changes: z.array(differenceSchema),
  gaps: z.array(gapSchema),
  stored: z.boolean(),
});
export type Example = z.infer<typeof exampleSchema>;

/** How its members failed. */
const symptomSchema = z.enum([
  'never-registered',
  'not-ready',
  'not-usable',
  'vanished',
  'gone',
  'unseen',
  'launch-failed',
  'stray-node',
]);
export type Symptom = z.infer<typeof symptomSchema>;

const listedSchema = alertSchema.shape.instances.element.extend({ told: z.boolean() });
export type Listed = z.infer<typeof listedSchema>;

export const incidentSchema = z.object({
  cluster: z.string(),
  topic: z.string(),
  slot: z.number(),
  id: z.string(),
  openedAt: z.number(),
  lastFailureAt: z.number(),
  /** When its last failing member went; null while one remains. */
  quietSince: z.number().nullable(),
  tally: tallySchema,
  /** Members that have gone on to other incidents, by the topics of those. */
  moved: z.record(z.string(), z.number()).default({}),
  /** As of the last sweep. */
  strayNodes: z.number(),
  symptoms: z.array(symptomSchema),
  groups: z.array(z.object({ name: z.string(), failed: z.number(), streak: streakSchema.optional() })),
  streak: streakSchema.optional(),
  /** When its first and its latest member were launched, and the factors on which all of them agree. */
  launches: z
    .object({ first: z.number(), last: z.number(), common: z.partialRecord(z.enum(FACTORS), z.string()) })
    .optional(),
  networkFault: findingSchema.shape.networkFault,
  /** Instances that joinwatch has kept for debugging. */
  kept: z.number().default(0),
  /** Sentences that the next message is to carry. */
  notices: z.array(z.string()).default([]),
  /** The sequence of the `resolved` message after which its cause last came back. */
  reopenedAfter: z.number().optional(),
  /** Short hashes of the groups that `groups` has no room for. */
  otherGroups: z.array(z.string()).default([]),
  listed: z.array(listedSchema),
  example: exampleSchema.nullable(),
  controlPlane: z.boolean(),
  severity: z.enum(SEVERITIES),
  brakes: z.array(z.enum(REASONS)),
  /** Some member has passed every guard, and only waits. */
  expectsReplacement: z.boolean(),
  /** Updates that are counted but may still be in their watches' outboxes, and failed launches that may be read again. */
  countedUpdates: z.array(z.string()),
  countedActivities: z.array(z.string()),
  /** The last message, and what it knew. */
  latest: z
    .object({
      alert: alertSchema,
      brakes: z.array(z.enum(REASONS)),
      expectsReplacement: z.boolean(),
      muted: z.boolean(),
    })
    .nullable(),
  /** Some message about it got past the mutes. */
  heard: z.boolean(),
  /** Destinations that have had a message, and so get the later ones whatever their filters say. */
  heardBy: z.array(z.string()).default([]),
  /** Destinations for which `latest` is still to be queued. Written together with it. */
  unqueued: z.array(z.string()),
});
export type Incident = Readonly<z.infer<typeof incidentSchema>>;

export function isResolved({ latest, reopenedAfter }: Incident): boolean {
  return latest?.alert.kind === 'resolved' && latest.alert.sequence !== reopenedAfter;
}

/** If its cause comes back now, this is the incident to say so. */
export function mayReopen({ latest }: Incident, now: number): boolean {
  return latest?.alert.resolution === 'unproven' && now - Date.parse(latest.alert.at) <= DAY;
}

/** Its members, less those that turned out to belong to another. */
export const memberCount = ({ tally, moved }: Incident): number => tally.failed - sum(Object.values(moved));

/** The last message led people to expect a replacement, and a guard has since objected. */
export function missedReplacement({ latest, expectsReplacement, quietSince, tally }: Incident): boolean {
  if (!latest?.expectsReplacement || expectsReplacement || quietSince !== null) return false;
  const { replaced, wouldReplace } = latest.alert.counts;
  return tally.replaced === replaced && tally.wouldReplace === wouldReplace;
}

/** `scope` tells this cluster from its namesakes in other accounts and regions, which may share a destination. */
export function newIncident(cluster: string, topic: string, scope: string, now: number): Incident {
  const day = new Date(now).toISOString().slice(0, 10).replaceAll('-', '');
  return {
    cluster,
    topic,
    slot: 0,
    id: `${day}-${createHash('sha256').update([scope, cluster, topic, now].join('\n')).digest('hex').slice(0, 10)}`,
    openedAt: now,
    lastFailureAt: now,
    quietSince: null,
    tally: { failed: 0, replaced: 0, wouldReplace: 0, joinedLate: 0 },
    moved: {},
    otherGroups: [],
    strayNodes: 0,
    symptoms: [],
    groups: [],
    listed: [],
    example: null,
    controlPlane: false,
    severity: 'info',
    brakes: [],
    expectsReplacement: false,
    countedUpdates: [],
    countedActivities: [],
    latest: null,
    heard: false,
    heardBy: [],
    kept: 0,
    notices: [],
    unqueued: [],
  };
}
