// One pass over one cluster. It is level-triggered: whatever a pass leaves undone, the next finds again.
import type { ReconcilerSettings } from '../config/config.js';
import { noteOutcomes } from '../model/outcome.js';
import type { ReconcilerPorts } from '../model/ports.js';
import { isFailing } from '../model/watch.js';
import { ClusterRecord } from '../store/cluster-record.js';
import { ClusterStore, reportUnreadable } from '../store/cluster-store.js';
import { UnreadableItemError } from '../store/records.js';
import { ConflictError } from '../util/errors.js';
import { SECOND } from '../util/time.js';
import { announce } from './announce/announce.js';
import { emitMetrics } from './announce/metrics.js';
import { classify } from './classify.js';
import { decide } from './decide/decide.js';
import { investigate } from './investigate/investigate.js';
import { timeLimit, type HasTime } from './limits.js';
import { observe } from './observe/observe.js';
import { replace } from './replace/replace.js';
import { recordStatistics } from './statistics.js';

const LEASE_MARGIN = 10 * SECOND;

export type PassSummary =
  { ran: false; why: string } | { ran: true; watches: number; failing: number; blind: boolean; swept: boolean };

export async function reconcile(
  ports: ReconcilerPorts,
  settings: ReconcilerSettings,
  stopBy: number,
): Promise<PassSummary> {
  const now = ports.clock.now();
  const onUnreadable = (error: UnreadableItemError) => reportUnreadable(ports.telemetry, error);
  try {
    const cluster = await ClusterRecord.open(ports.table, settings.cluster.name, now);
    if (!(await cluster.takeLease(now, stopBy + LEASE_MARGIN)))
      return { ran: false, why: 'another pass holds the lease' };
    const store = new ClusterStore(ports.table, cluster, onUnreadable);
    return await runPass(ports, store, settings, now, timeLimit(ports.clock, stopBy));
  } catch (error) {
    if (error instanceof ConflictError) return { ran: false, why: error.message };
    if (error instanceof UnreadableItemError) onUnreadable(error);
    throw error;
  }
}

async function runPass(
  ports: ReconcilerPorts,
  store: ClusterStore,
  settings: ReconcilerSettings,
  now: number,
  hasTime: HasTime,
): Promise<PassSummary> {
  const observed = await observe(ports, store, settings, now, hasTime);
  const classified = classify(observed.snapshot);
  const investigated = await investigate(ports, store, classified, hasTime);
  const decided = noteOutcomes(decide(investigated));
  const { snapshot, holds } = await replace(ports, store, decided, hasTime);
  const saved = await store.watches.saveAll(snapshot.watches, () => hasTime('saving'));
  const announced = await announce(ports, store, snapshot, { holds, failedLaunches: observed.failedLaunches }, hasTime);

  emitMetrics(ports.telemetry, snapshot, (id) => store.watches.asRead(id));
  const uncountedErrors = await recordStatistics(ports.telemetry, store, snapshot, observed.failedLaunches, hasTime);
  // No heartbeat after a failure that lets launches go unseen or alerts unsent.
  const healthy = observed.complete && saved && announced;
  await store.cluster.update(() => ({
    ...(saved && observed.progress),
    ...(healthy && { heartbeatAt: now }),
    uncountedErrors,
    leasedUntil: 0,
  }));
  if (healthy) ports.telemetry.metric('Heartbeat', 1);

  const { watches, item, swept } = snapshot;
  return {
    ran: true,
    watches: watches.length,
    failing: watches.filter(isFailing).length,
    blind: item.blind !== null,
    swept,
  };
}
