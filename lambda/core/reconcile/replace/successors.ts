// Which instance took a replaced one's place, and how it fared. Its owner does not say, so we take the group's next.
import type { ClusterItem, ReplacementRecord } from '../../model/cluster-item.js';
import { forgive } from '../../model/replacements.js';
import { isUnjoined, type Watch } from '../../model/watch.js';
import { MINUTE, SECOND } from '../../util/time.js';

/** Any launch this soon after a termination may be its successor. */
const SUCCESSOR_WINDOW = 55 * SECOND;

export function traceSuccessors(watches: readonly Watch[], { replacements }: ClusterItem): ReplacementRecord[] {
  const taken = new Set(replacements.map(({ successorId }) => successorId));
  const replacedByUs = new Set(replacements.map(({ instanceId }) => instanceId));
  const recovered = new Set<string>();

  /** The oldest that fits. No instance is the successor of two. */
  const take = (fits: (watch: Watch) => boolean): string | null => {
    const id = watches.find((watch) => fits(watch) && !taken.has(watch.instance.id))?.instance.id ?? null;
    taken.add(id);
    return id;
  };

  const traced = replacements.map((known): ReplacementRecord => {
    if (known.status !== 'done' || known.outcome === 'joined' || known.outcome === 'forgiven') return known;
    const entry = { ...known };
    entry.successorId ??= take((watch) => fillsVacancy(watch, entry));
    const successor = watches.find(({ instance }) => instance.id === entry.successorId);
    if (!successor) return entry;

    if (successor.status === 'joined') {
      const rival = entry.outcome === null ? take((watch) => isRival(watch, entry)) : null;
      if (rival !== null) return { ...entry, successorId: rival };
      recovered.add(entry.group);
      return { ...entry, outcome: 'joined' };
    }
    if (successor.status === 'failed' || successor.review === 'suspicious') entry.outcome = 'failed';
    const isOurs = replacedByUs.has(successor.instance.id) || successor.action === 'replaced';
    if (successor.leftAt === undefined || successor.review === 'pending' || isOurs) return entry;
    // We see a departure up to a pass late, by when the next launch may have begun.
    return { ...entry, successorId: null, vacatedAt: successor.leftAt - MINUTE };
  });
  // A failure first seen in the same pass as the join starts the next streak.
  const isForgiven = (entry: ReplacementRecord, index: number) =>
    recovered.has(entry.group) && replacements[index]?.outcome === 'failed';
  return traced.map((entry, index) => (isForgiven(entry, index) ? forgive(entry) : entry));
}

function fillsVacancy({ group, instance, leftAt }: Watch, entry: ReplacementRecord): boolean {
  const vacantSince = entry.vacatedAt ?? entry.claimedAt;
  return (
    group === entry.group &&
    instance.firstLaunchedAt > vacantSince &&
    (entry.vacatedAt === null || leftAt === undefined)
  );
}

/** In a busy group, a healthy launch that came first must not hide a successor that fails. */
function isRival(watch: Watch, { group, claimedAt }: ReplacementRecord): boolean {
  const delay = watch.instance.firstLaunchedAt - claimedAt;
  return watch.group === group && delay > 0 && delay <= SUCCESSOR_WINDOW && isUnjoined(watch);
}
