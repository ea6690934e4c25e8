// The last step, after every alert: a launch goes from its watch into its day's totals, and the watch is deleted.
// The totals name what they have counted, so a crash between the two writes counts nothing twice.
import { group as groupBy } from 'd3-array';
import { uniqBy } from 'es-toolkit';
import type { ClusterItem } from '../model/cluster-item.js';
import { timeGone } from '../model/deadlines.js';
import type { FailedLaunch } from '../model/events.js';
import { tallyOf } from '../model/outcome.js';
import type { Telemetry } from '../model/ports.js';
import type { Snapshot } from '../model/snapshot.js';
import { addUp, KEEP_STATISTICS, launchError, type Tally } from '../model/tally.js';
import { idOf, isOpen, type Watch } from '../model/watch.js';
import type { ClusterStore } from '../store/cluster-store.js';
import { LAUNCH_DAY } from '../store/formats.js';
import { DAY, HOUR, startOfDay } from '../util/time.js';
import { tolerate, type HasTime } from './limits.js';
import { poolFailures } from './observe/karpenter.js';

/** Longer than any guard looks back. */
const KEEP_DEPARTED = 3 * HOUR;
/** These bound the size of a day's item and of the cluster's. Further watches wait for the next sweep. */
const MAX_COUNTED = 2000;
const REMEMBERED_ERRORS = 200;

interface Launch {
  id: string;
  tally: Tally;
}

/** Returns the launch errors that are still to be counted. */
export async function recordStatistics(
  telemetry: Telemetry,
  store: ClusterStore,
  snapshot: Snapshot,
  failedLaunches: FailedLaunch[],
  hasTime: HasTime,
): Promise<ClusterItem['uncountedErrors']> {
  const { item, swept, now } = snapshot;
  const seen = [...failedLaunches, ...poolFailures(snapshot).filter(({ lasting }) => !lasting)];
  const errors = [...(item.uncountedErrors ?? []), ...seen.filter(({ at }) => at >= (item.recordedSince ?? now))];
  const departed = swept
    ? snapshot.watches.filter((watch) => isOver(watch, snapshot) && store.watches.isSaved(watch))
    : [];
  const tallies = new Map(departed.map((watch) => [watch, tallyOf(watch, item, now)]));

  const launches = [
    ...[...tallies].flatMap(([watch, tally]) => (tally ? { id: idOf(watch), tally } : [])),
    ...errors.map((error) => ({ id: error.activityId, tally: launchError(error) })),
  ];
  const counted = new Set(
    launches.length > 0 && hasTime('saving') ? await tolerate(telemetry, count(store, launches, hasTime)) : [],
  );
  await store.watches.removeAll(
    departed.filter((watch) => !tallies.get(watch) || counted.has(idOf(watch))),
    () => hasTime('saving'),
  );
  const uncounted = uniqBy(errors, ({ activityId }) => activityId)
    .filter(({ activityId }) => !counted.has(activityId))
    .map(({ activityId, group, at }) => ({ activityId, group, at }));
  return uncounted.length > 0 ? uncounted.slice(-REMEMBERED_ERRORS) : undefined;
}

function isOver(watch: Watch, { members, now }: Snapshot): boolean {
  // A termination hook can hold an instance for days, and the next sweep would take it for another launch.
  const isHeld = members.get(idOf(watch))?.lifecycle.startsWith('Terminating');
  return timeGone(watch, now) > KEEP_DEPARTED && !isOpen(watch) && !isHeld;
}

/** Returns the ids that the stored totals now include. */
async function count(store: ClusterStore, launches: Launch[], hasTime: HasTime): Promise<string[]> {
  const { launchDays, watches, cluster } = store;
  const byDay = groupBy(
    uniqBy(launches, ({ id }) => id),
    ({ tally }) => LAUNCH_DAY.id({ ...tally, counted: [] }),
  );
  await launchDays.getMany(byDay.keys());
  // A later pass may have counted these, deleted them and forgotten their ids. From here on, our writes would conflict.
  await cluster.reload();

  const days = [...byDay].flatMap(([key, ofDay]) => {
    const stored = launchDays.saved(key);
    const [known, offered] = [new Set(stored?.counted), new Set(ofDay.map(({ id }) => id))];
    const mayComeAgain = (id: string, index: number) =>
      stored?.image === null ? offered.has(id) || index >= known.size - REMEMBERED_ERRORS : watches.has(id);
    const kept = [...known].filter(mayComeAgain);
    const fresh = ofDay.filter(({ id }) => !known.has(id)).slice(0, MAX_COUNTED - kept.length);
    const [first] = fresh;
    if (!first) return [];
    const totals = addUp([...(stored ? [stored] : []), ...fresh.map(({ tally }) => tally)]);
    return { ...first.tally, ...totals, counted: [...kept, ...fresh.map(({ id }) => id)] };
  });
  await launchDays.saveAll(
    days,
    () => hasTime('saving'),
    ({ firstAt }) => startOfDay(firstAt) + DAY + KEEP_STATISTICS,
  );
  return [...byDay.keys()].flatMap((key) => launchDays.saved(key)?.counted ?? []);
}
