// Intake appends, and every reconciler reads on from where it last stopped.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Table } from '../model/ports.js';
import { DAY } from '../util/time.js';
import { fleetEventSchema, type FleetEvent } from '../model/events.js';
import { EVENTS_PARTITION } from './partitions.js';
import { Records, type Listing, type RecordKind } from './records.js';

const batchSchema = z.object({ receivedAt: z.number(), events: z.array(fleetEventSchema) });
type Batch = z.infer<typeof batchSchema>;

const position = (instant: number) => new Date(instant).toISOString();

export const EVENT_BATCH: RecordKind<Batch> = {
  schema: batchSchema,
  key: ({ receivedAt, events }) => ({
    pk: EVENTS_PARTITION,
    sk: `${position(receivedAt)}#${createHash('sha256').update(JSON.stringify(events)).digest('hex').slice(0, 16)}`,
  }),
};

export async function appendEvents(table: Table, events: FleetEvent[], receivedAt: number): Promise<void> {
  await new Records(table, EVENT_BATCH).save({ receivedAt, events }, 'any', receivedAt + DAY);
}

export function readEventsSince(table: Table, instant: number): Promise<Listing<Batch>> {
  return new Records(table, EVENT_BATCH).list({ pk: EVENTS_PARTITION, from: position(instant) });
}
