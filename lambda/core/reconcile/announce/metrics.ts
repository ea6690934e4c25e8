import { graceStart } from '../../model/deadlines.js';
import type { Telemetry } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { idOf, isOld, type Watch } from '../../model/watch.js';
import { SECOND } from '../../util/time.js';

const hasFailed = (watch?: Watch) =>
  watch?.status === 'failed' || (watch?.review === 'suspicious' && watch.topic !== undefined);

/** Counts the joins and failures of this pass. */
export function emitMetrics(telemetry: Telemetry, before: Snapshot, { watches, nodes, now }: Snapshot): void {
  const earlier = new Map(before.watches.map((watch) => [idOf(watch), watch]));
  for (const watch of watches) {
    const was = earlier.get(idOf(watch)) ?? watch;
    if (hasFailed(watch) && !hasFailed(was)) telemetry.metric('Failed', 1, watch.cause);
    if (watch.joinedAt !== now || was.joinedAt === now || isOld(watch)) continue;
    const start = graceStart(watch) === Infinity ? watch.instance.launchedAt : graceStart(watch);
    telemetry.metric('Joined', 1);
    telemetry.metric('TimeToJoin', Math.max(0, (nodes?.nodeOf(watch)?.readyChangedAt ?? now) - start) / SECOND);
  }
}
