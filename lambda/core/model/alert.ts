import * as z from 'zod';
import { MODES, SEVERITIES } from '../config/config.js';
import { citationSchema, confidenceSchema, differenceSchema, gapSchema } from './findings.js';
import { ACTIONS, REASONS } from './reasons.js';

export const MAX_LISTED_INSTANCES = 20;
export const MAX_LISTED_GROUPS = 20;

const count = z.number().int().nonnegative();
const instant = z.iso.datetime();

/** What joinwatch did about some of an incident's instances, or why it did not. */
export const outcomeSchema = z.object({
  action: z.enum(ACTIONS),
  reason: z.enum(REASONS).nullable().describe('The first guard that forbade replacement.'),
  count,
  detail: z.string(),
  advice: z.string().nullable().describe('What a person can do instead.'),
});
export type Outcome = z.infer<typeof outcomeSchema>;

/** One change of an incident, with the incident's whole state. This is the public event: add to it, never rename. */
export const alertSchema = z.object({
  version: z.literal(1),
  id: z.string().describe('Unique to this change, and the same on a repeated delivery.'),
  incidentId: z.string().describe('The same for every change of one incident: the deduplication key.'),
  sequence: count.describe('Counts the changes of the incident, from 1.'),
  kind: z
    .enum(['opened', 'updated', 'escalated', 'resolved', 'blind'])
    .describe('`blind` opens an incident about an unreadable cluster.'),
  test: z.boolean().describe('Sent by `joinwatch doctor --send-test`.'),
  at: instant,
  openedAt: instant,
  severity: z.enum(SEVERITIES).describe('The highest that the incident has reached.'),
  partition: z.string(),
  account: z.string(),
  region: z.string(),
  cluster: z.string(),
  mode: z.enum(MODES),
  headline: z.string().describe('Where and how bad, in one line.'),
  news: z.string().nullable().describe('What changed since the last message; null in the first.'),
  cause: z.string().nullable().describe('A cause id; null where the incident is not about one cause.'),
  confidence: confidenceSchema.nullable(),
  summary: z.string().describe('Why it happened.'),
  counts: z.object({
    failed: count.describe('Members since the incident opened.'),
    failing: count.describe('Members that still run and have not joined.'),
    replaced: count,
    wouldReplace: count,
    joinedLate: count,
  }),
  groups: z.array(z.object({ name: z.string(), failed: count })).max(MAX_LISTED_GROUPS),
  instances: z
    .array(
      z.object({
        id: z.string(),
        group: z.string().nullable(),
        action: z.enum(ACTIONS),
        reason: z.enum(REASONS).nullable(),
      }),
    )
    .max(MAX_LISTED_INSTANCES)
    .describe('Replaced ones first. Empty for failed launches; a Node name where there is no instance.'),
  exampleInstanceId: z.string().nullable().describe('The instance that the evidence, changes and gaps are from.'),
  evidence: z.array(citationSchema),
  changes: z.array(differenceSchema).describe('How it differs from the last instance of its group that joined.'),
  sharedBy: z
    .object({ subnet: z.string(), zone: z.string(), image: z.string(), type: z.string(), templateVersion: z.string() })
    .partial()
    .default({})
    .describe('What two or more failures all have, and the recent joins lack.'),
  impact: z
    .array(z.string())
    .default([])
    .describe('Sentences on how bad it is and on what the failures share, the most important first.'),
  pendingPods: count.nullable().default(null).describe('Pods that wait for a node; null if that is unknown.'),
  reminder: z.boolean().default(false).describe('An `updated` alert that has no news: the incident is still open.'),
  outcomes: z.array(outcomeSchema),
  gaps: z.array(gapSchema).describe('What could not be collected.'),
  nextSteps: z.array(z.string()),
  runbook: z.string().nullable().describe('A URL, or the `joinwatch explain` command.'),
  links: z.object({
    instance: z.string().nullable(),
    evidence: z.string().nullable().describe('The report in the S3 console.'),
    evidenceUri: z.string().nullable().describe('The bundle, as s3://.'),
  }),
  resolution: z
    .enum(['recovered', 'unproven', 'moved'])
    .nullable()
    .describe('On `resolved`: whether anything shows that the fault is gone, or that it goes on in another incident.'),
  movedTo: z
    .string()
    .nullable()
    .default(null)
    .describe('With `moved`: the cause of that other incident, if it has one.'),
});
export type Alert = z.infer<typeof alertSchema>;

/** One alert on its way to one destination. */
export const envelopeSchema = z.object({ destination: z.string(), alert: alertSchema });
export type Envelope = z.infer<typeof envelopeSchema>;
