// One cluster's launches of a period: the days' totals, and the watches that have not gone into them yet.
import { range } from 'es-toolkit';
import pMap from 'p-map';
import { tallyOf } from '../model/outcome.js';
import type { Table } from '../model/ports.js';
import { KEEP_STATISTICS, launchError, type Tally } from '../model/tally.js';
import { idOf } from '../model/watch.js';
import { DAY, formatDate, MINUTE, startOfDay } from '../util/time.js';
import { CLUSTER_ITEM, LAUNCH_DAY, WATCH } from './formats.js';
import { Records } from './records.js';

const CONCURRENT_READS = 8;
/** A reconciler that has seen no launch events for this long has stopped. */
const LONGEST_PAUSE = 10 * MINUTE;

export interface Period {
  from: number;
  to: number;
}

export interface Statistics {
  /** The parts of the period that were recorded, in order. */
  recorded: Period[];
  tallies: Tally[];
}

/** The period ends now. Rejects if an item is unreadable, since the totals would be too small. */
export async function readStatistics(table: Table, cluster: string, period: Period): Promise<Statistics> {
  const item = await new Records(table, CLUSTER_ITEM, cluster).get('');
  if (item?.recordedSince === undefined) return { recorded: [], tallies: [] };
  const earliest = Math.max(period.from, startOfDay(period.to - KEEP_STATISTICS));
  const from = Math.max(earliest, Math.min(item.recordedSince, period.to));
  const to = period.to - item.eventsReadAt > LONGEST_PAUSE ? item.eventsReadAt : period.to;
  if (from > to) return { recorded: [], tallies: [] };

  // In the order in which a launch moves, so that one that moves meanwhile is seen twice and not never.
  const watches = await new Records(table, WATCH, cluster).list();
  const readDay = (day: number) =>
    new Records(table, LAUNCH_DAY, cluster).list({ prefix: LAUNCH_DAY.prefix + formatDate(day) });
  const days = (await pMap(range(startOfDay(from), to + 1, DAY), readDay, { concurrency: CONCURRENT_READS })).flat();
  const counted = new Set(days.flatMap((day) => day.counted));
  const uncounted = [
    ...watches.flatMap((watch) => (counted.has(idOf(watch)) ? [] : (tallyOf(watch, item, to) ?? []))),
    ...(item.uncountedErrors ?? []).filter(({ activityId }) => !counted.has(activityId)).map(launchError),
  ];
  const stops = item.stops ?? [];
  const recorded = [from, ...stops.map((stop) => stop.to)]
    .map((start, index) => ({ from: Math.max(from, start), to: stops[index]?.from ?? to }))
    .filter((run) => run.from <= run.to);
  return { recorded, tallies: [...days, ...uncounted.filter(({ firstAt }) => firstAt >= earliest)] };
}
