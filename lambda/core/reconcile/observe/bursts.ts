// In a burst, most failed instances have no evidence of their own and so cannot be replaced. Between sweeps
// they are only matched against the Nodes: EC2 is not asked about them, and the guards run for one of each kind.
import type { Snapshot } from '../../model/snapshot.js';
import { cohortOf, idOf, isFailing, type Watch } from '../../model/watch.js';
import { MINUTE } from '../../util/time.js';

/** With more than this many, two sweeps in three only confirm that each still runs. */
const LARGE_BURST = 1000;
const LARGE_BURST_INTERVAL = 15 * MINUTE;

/** See `Snapshot.skipped`. One that an event names is never skipped. */
export function chooseSkipped(
  { watches, instances, item, swept, now }: Snapshot,
  named: Set<string>,
): Map<string, string> {
  const unsampled = watches.filter(
    (watch) =>
      isFailing(watch) &&
      watch.status === 'failed' &&
      !watch.sampled &&
      !watch.finding &&
      watch.reason &&
      !named.has(idOf(watch)),
  );
  const isNewInterval =
    Math.floor(now / LARGE_BURST_INTERVAL) !== Math.floor((item.sweptAt ?? 0) / LARGE_BURST_INTERVAL);
  const isUnchanged = ({ instance }: Watch) => {
    const seen = instances.get(instance.id);
    return seen?.state === instance.state && seen.launchedAt === instance.launchedAt;
  };

  const firstOfKind = new Map<string, string>();
  const skipped = new Map<string, string>();
  if (swept && (unsampled.length <= LARGE_BURST || isNewInterval)) return skipped;
  for (const watch of swept ? unsampled.filter(isUnchanged) : unsampled) {
    const kind = `${cohortOf(watch)} ${watch.topic} ${watch.reason}`;
    const first = firstOfKind.get(kind);
    if (first) skipped.set(idOf(watch), first);
    else firstOfKind.set(kind, idOf(watch));
  }
  return skipped;
}
