import type { Clock, Table } from './model/ports.js';
import { appendEvents } from './store/event-log.js';
import type { FleetEvent } from './model/events.js';

/**
 * Intake decides nothing and asks EC2 nothing, so each cluster's reconciler is the only writer of its
 * watches, and a burst of launches costs one write for each batch.
 */
export async function recordEvents(
  events: FleetEvent[],
  { table, clock }: { table: Table; clock: Clock },
): Promise<void> {
  if (events.length > 0) await appendEvents(table, events, clock.now());
}
