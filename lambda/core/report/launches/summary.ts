// What `joinwatch report --json` prints. Percentiles are taken last, from the merged histograms.
import { group as groupBy } from 'd3-array';
import { mapValues, range, round, sortBy, sumBy } from 'es-toolkit';
import { addUp, binsOf, type Tally, type Totals } from '../../model/tally.js';
import type { Period, Statistics } from '../../store/statistics.js';
import { DAY, formatDate, formatInstant, HOUR, startOfDay } from '../../util/time.js';

export interface ClusterStatistics extends Statistics {
  name: string;
  account: string;
  region: string;
}

export type Figures = ReturnType<typeof figuresOf>;
export type Percentiles = ReturnType<typeof percentilesOf>;

export interface LaunchReport extends Figures {
  from: string;
  to: string;
  notRecorded: ReturnType<typeof gapsOf>;
  groups: ReturnType<typeof groupOf>[];
  images: ReturnType<typeof imagesOf>;
  days: ReturnType<typeof daysOf>;
  clusters: (Omit<ClusterStatistics, keyof Statistics> & Figures)[];
}

/** By nearest rank, so each is the time of a real join. */
function percentilesOf(histogram: string) {
  const bins = binsOf(histogram);
  const total = sumBy(bins, ([, count]) => count);
  const at = (percent: number) => {
    let seen = 0;
    return bins.find(([, count]) => (seen += count) * 100 >= total * percent)?.[0] ?? null;
  };
  return { p50: at(50), p95: at(95) };
}

/** Most images are of one group, and merging a histogram takes as long as reading it. */
const totalOf = (parts: readonly Totals[]): Totals => (parts.length === 1 && parts[0]) || addUp(parts);

const hours = (duration: number) => round(duration / HOUR, 2);

/** What was not recorded is null, never zero. */
function figuresOf(parts: readonly Totals[], isRecorded = true) {
  const { joined, joinedLate, left, pending, launchErrors, failures, registered, ready, usable } = totalOf(parts);
  const failed = sumBy(failures, ({ count }) => count);
  const launches = joined + failed + left + pending;
  const wastedHours = hours(sumBy(failures, ({ ran }) => ran));
  return {
    ...mapValues({ launches, joined, joinedLate, failed, left, pending, launchErrors, wastedHours }, (figure) =>
      isRecorded || parts.length > 0 ? figure : null,
    ),
    failureRate: joined + failed === 0 ? null : failed / (joined + failed),
    causes: sortBy(failures, [({ count }) => -count, 'cause']).map(({ cause, count, ran }) => ({
      cause,
      count,
      wastedHours: hours(ran),
    })),
    registeredSeconds: percentilesOf(registered),
    readySeconds: percentilesOf(ready),
    joinSeconds: percentilesOf(usable),
  };
}

/** Oldest first. */
function imagesOf(tallies: Tally[]) {
  const images = [...groupBy(tallies, ({ image }) => image)].flatMap(([name, parts]) =>
    name === null ? [] : { name, totals: totalOf(parts) },
  );
  return sortBy(images, [({ totals }) => totals.firstAt, 'name']).map(({ name, totals }) => ({
    name,
    firstLaunchAt: formatInstant(totals.firstAt),
    ...figuresOf([totals]),
  }));
}

function groupOf(name: string, tallies: Tally[]) {
  let previous: number | null = null;
  const images = imagesOf(tallies).map((image) => {
    const { p50 } = image.joinSeconds;
    const slowerBySeconds = p50 === null || previous === null ? null : p50 - previous;
    previous = p50 ?? previous;
    return { ...image, slowerBySeconds };
  });
  return { name, ...figuresOf(tallies), images };
}

function daysOf(clusters: ClusterStatistics[], period: Period) {
  const byDay = groupBy(
    clusters.flatMap(({ tallies }) => tallies),
    ({ firstAt }) => startOfDay(firstAt),
  );
  return range(startOfDay(period.from), period.to + 1, DAY).map((day) => {
    const [from, to] = [Math.max(day, period.from), Math.min(day + DAY - 1, period.to)];
    const some = clusters.some(({ recorded }) => recorded.some((run) => run.from <= to && run.to >= from));
    const all = clusters.every(({ recorded }) => recorded.some((run) => run.from <= from && run.to >= to));
    return { date: formatDate(day), complete: all, ...figuresOf(byDay.get(day) ?? [], some) };
  });
}

function gapsOf({ name: cluster, account, region, recorded }: ClusterStatistics, period: Period) {
  return [period.from, ...recorded.map(({ to }) => to)]
    .map((from, index) => ({ from, to: recorded[index]?.from ?? period.to }))
    .filter(({ from, to }) => from < to)
    .map(({ from, to }) => ({ cluster, account, region, from: formatInstant(from), to: formatInstant(to) }));
}

export function summarise(clusters: ClusterStatistics[], period: Period): LaunchReport {
  // Every breakdown but the days' starts from these, which are far fewer than the stored items.
  const merged = clusters.map(({ tallies, ...cluster }) => ({
    ...cluster,
    tallies: [...groupBy(tallies, ({ group }) => group)].flatMap(([group, ofGroup]) =>
      [...groupBy(ofGroup, ({ image }) => image)].map(([image, parts]) => ({ ...addUp(parts), group, image })),
    ),
  }));
  const all = merged.flatMap(({ tallies }) => tallies);
  const groups = [...groupBy(all, ({ group }) => group)].map(([name, tallies]) => groupOf(name, tallies));
  return {
    from: formatInstant(period.from),
    to: formatInstant(period.to),
    notRecorded: clusters.flatMap((cluster) => gapsOf(cluster, period)),
    ...figuresOf(
      all,
      clusters.some(({ recorded }) => recorded.length > 0),
    ),
    groups: sortBy(groups, [({ failed }) => -(failed ?? 0), ({ launches }) => -(launches ?? 0), 'name']),
    images: imagesOf(all),
    days: daysOf(clusters, period),
    clusters: merged.map(({ name, account, region, recorded, tallies }) => ({
      ...{ name, account, region },
      ...figuresOf(tallies, recorded.length > 0),
    })),
  };
}
