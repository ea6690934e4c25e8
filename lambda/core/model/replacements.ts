// Arithmetic on the cluster's recent replacements.
import { maxBy } from 'es-toolkit';
import type { Mode } from '../config/config.js';
import type { ClusterItem, ReplacementRecord } from './cluster-item.js';
import { DAY, HOUR, MINUTE } from '../util/time.js';

export const FAILED_REPLACEMENTS_LIMIT = 3;

/** An hour, and the minute by which a termination can follow its claim. */
const BUDGET_WINDOW = HOUR + MINUTE;
const STREAK_MEMORY = 7 * DAY;

export interface Spending {
  group: number;
  cluster: number;
}

/** An instance's own earlier claim is not charged again. Dry runs count only against dry runs. */
export function spending(
  { replacements }: ClusterItem,
  subject: { id: string; group: string | null },
  mode: Mode,
  now: number,
): Spending {
  const charged = replacements.filter(
    ({ instanceId, claimedAt, status }) =>
      instanceId !== subject.id && now - claimedAt < BUDGET_WINDOW && (status !== 'dry-run' || mode === 'dry-run'),
  );
  return { group: charged.filter(({ group }) => group === subject.group).length, cluster: charged.length };
}

/** How many of the group's replacements failed too, since a successor last joined or a person resumed. */
export function failedInARow({ replacements }: ClusterItem, group: string | null): number {
  return replacements.filter((entry) => entry.group === group && entry.outcome === 'failed').length;
}

/** The same for the cluster. One group's failures alone are that group's affair. */
export function failedAcrossGroups(item: ClusterItem): ReplacementRecord[] {
  const since = lastSuccess(item)?.claimedAt ?? -Infinity;
  const failed = item.replacements.filter(({ outcome, claimedAt }) => outcome === 'failed' && claimedAt > since);
  return new Set(failed.map(({ group }) => group)).size > 1 ? failed : [];
}

function lastSuccess({ replacements }: ClusterItem): ReplacementRecord | undefined {
  return maxBy(
    replacements.filter(({ outcome }) => outcome === 'joined'),
    ({ claimedAt }) => claimedAt,
  );
}

/** A successor's join ends its group's streak; a person's resume ends every group's. */
export function forgive(entry: ReplacementRecord): ReplacementRecord {
  return entry.outcome === 'failed' ? { ...entry, outcome: 'forgiven' } : entry;
}

/** Drops the entries that no guard will ask about again. A short streak fades, but a tripped brake holds. */
export function prune(item: ClusterItem, now: number): ReplacementRecord[] {
  const streak = failedAcrossGroups(item);
  const endOfStreak = item.replacements.some(({ outcome }) => outcome === 'failed') && lastSuccess(item);
  return item.replacements.filter((entry) => {
    const { claimedAt, outcome, successorId, group } = entry;
    if (entry === endOfStreak || (streak.length >= FAILED_REPLACEMENTS_LIMIT && streak.includes(entry))) return true;
    if (outcome === 'failed' && failedInARow(item, group) >= FAILED_REPLACEMENTS_LIMIT) return true;
    const mayStillCount = outcome === 'failed' || (outcome === null && successorId !== null);
    return now - claimedAt < (mayStillCount ? STREAK_MEMORY : BUDGET_WINDOW);
  });
}
