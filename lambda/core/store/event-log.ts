// Intake decides nothing and asks EC2 nothing, so each cluster's reconciler is the only writer of its watches, and a
// burst of launches costs one write for each batch.
import type { FleetEvent } from '../model/events.js';
import type { Clock, Table } from '../model/ports.js';
import { DAY } from '../util/time.js';
import { EVENT_BATCH } from './formats.js';
import { Records } from './records.js';

export async function recordEvents(
  events: FleetEvent[],
  { table, clock }: { table: Table; clock: Clock },
): Promise<void> {
  const receivedAt = clock.now();
  if (events.length > 0) await new Records(table, EVENT_BATCH, '').overwrite({ receivedAt, events }, receivedAt + DAY);
}
