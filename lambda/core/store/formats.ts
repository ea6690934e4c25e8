// Everything that the table holds: each kind's key and format.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import { clusterItemSchema } from '../model/cluster-item.js';
import { fleetEventSchema } from '../model/events.js';
import { groupHistorySchema } from '../model/group-history.js';
import { incidentSchema } from '../model/incident.js';
import { REASONS } from '../model/reasons.js';
import { tallySchema } from '../model/tally.js';
import { idOf, isOpen, watchSchema, type Watch } from '../model/watch.js';
import { formatDate } from '../util/time.js';
import { clusterItemFromFormat1, incidentFromFormat1, watchFromFormat1 } from './format-1.js';
import { clusterPartition, deliveryPartition, historyPartition, EVENTS_PARTITION } from './partitions.js';
import type { RecordKind } from './records.js';

const kind = <T>(definition: RecordKind<T>) => definition;
const sortable = (instant: number) => new Date(instant).toISOString();
const digest = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);

export const CLUSTER_ITEM = kind({
  schema: clusterItemSchema,
  fromFormat1: clusterItemFromFormat1,
  partition: clusterPartition,
  prefix: 'cluster',
  id: () => '',
});

export const WATCH = kind<Watch>({
  schema: watchSchema,
  fromFormat1: watchFromFormat1,
  partition: clusterPartition,
  prefix: 'watch#',
  id: idOf,
  isOpen,
});

export const GROUP_HISTORY = kind({
  schema: groupHistorySchema,
  partition: clusterPartition,
  prefix: 'group#',
  id: ({ group }) => group,
});

/** Keyed by topic, so that two passes cannot both open one. */
export const OPEN_INCIDENT = kind({
  schema: incidentSchema,
  fromFormat1: incidentFromFormat1,
  partition: clusterPartition,
  prefix: 'incident#',
  id: ({ topic, slot }) => `${topic}#${slot}`,
  firstRevision: ({ openedAt }) => openedAt,
});

export const RESOLVED_INCIDENT: typeof OPEN_INCIDENT = {
  ...OPEN_INCIDENT,
  partition: historyPartition,
  id: ({ id }) => id,
};

/** What was decided about an instance, with the facts that it rested on. */
const decisionSchema = z.object({
  cluster: z.string(),
  instanceId: z.string(),
  at: z.number(),
  /** `replace` is written before the termination; a `hold` follows it if a last check then objects. */
  decision: z.enum(['hold', 'would-replace', 'replace']),
  reason: z.enum(REASONS).nullable(),
  detail: z.string(),
  facts: z.record(z.string(), z.unknown()),
});
export type Decision = z.infer<typeof decisionSchema>;

export const DECISION = kind({
  schema: decisionSchema,
  partition: historyPartition,
  prefix: 'decision#',
  // Within one instant, a hold comes after the attempt that it ended.
  id: ({ instanceId, at, decision }) => `${instanceId}#${sortable(at)}#${decision === 'hold' ? 2 : 1}`,
});

/** The launches of one UTC day, group and image. `counted` has the ids that a later pass could come across again. */
export const LAUNCH_DAY = kind({
  schema: tallySchema.extend({ counted: z.array(z.string()) }),
  partition: historyPartition,
  prefix: 'launches#',
  // A group's name alone can be longer than a key.
  id: ({ firstAt, group, image }) => `${formatDate(firstAt)}#${digest([group, image])}`,
});

/** Intake appends these, and every reconciler reads on from where it last stopped. */
export const EVENT_BATCH = kind({
  schema: z.object({ receivedAt: z.number(), events: z.array(fleetEventSchema) }),
  partition: () => EVENTS_PARTITION,
  prefix: '',
  id: ({ receivedAt, events }) => `${sortable(receivedAt)}#${digest(events)}`,
});

const threadSchema = z.object({
  /** As configured, to notice when the destination moves. */
  channel: z.string(),
  channelId: z.string(),
  ts: z.string(),
});

/** An incident's message in Slack. */
export type Thread = z.infer<typeof threadSchema>;

/** What one destination has received of an incident. */
export const DELIVERY = kind({
  schema: z.object({
    incidentId: z.string(),
    destination: z.string(),
    sequences: z.array(z.number()),
    /** The latest of them resolved the incident. */
    resolved: z.boolean().optional(),
    thread: threadSchema.optional(),
  }),
  partition: deliveryPartition,
  prefix: 'destination#',
  id: ({ destination }) => destination,
});
