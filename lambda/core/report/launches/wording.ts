// The report's sentences and tables, which the terminal and the page share.
import { group as groupBy } from 'd3-array';
import { oneLine, plural } from '../../util/strings.js';
import type { Figures, LaunchReport, Percentiles } from './summary.js';

export interface TextTable {
  title: string;
  head: string[];
  /** A row that starts with spaces is a part of the one above. */
  rows: string[][];
}

export const NONE = '-';

export const number = (value: number | null): string => value?.toLocaleString('en-US') ?? NONE;
export const percent = (rate: number | null): string =>
  rate === null ? NONE : `${Number((rate * 100).toPrecision(3))}%`;
export const times = ({ p50, p95 }: Percentiles): string => (p50 === null ? NONE : `${p50}s / ${p95}s`);

const minute = (instant: string) => `${instant.slice(0, 10)} ${instant.slice(11, 16)}`;
export const periodOf = ({ from, to }: { from: string; to: string }): string => `${minute(from)} to ${minute(to)} UTC`;

export function headlineOf({ launches, failed, failureRate, wastedHours }: LaunchReport): string {
  if (launches === null) return 'Nothing was recorded in this period';
  if (!failed) return launches === 0 ? 'No launches' : `${plural(launches, 'launch', 'launches')}, and none failed`;
  return `${number(failed)} of ${plural(launches, 'launch', 'launches')} failed (${percent(failureRate)}), wasting ${plural(wastedHours ?? 0, 'instance-hour')}`;
}

/** What became of the launches that did not fail. */
export function detailOf({ joined, joinedLate, left, pending, launchErrors }: LaunchReport): string {
  return [
    joined && `${number(joined)} joined${joinedLate ? `, ${number(joinedLate)} of them after being reported` : ''}.`,
    left && `${plural(left, 'was', 'were')} terminated before a verdict.`,
    pending && `${plural(pending, 'has', 'have')} no verdict yet, and the failure rate leaves those out.`,
    launchErrors && `Besides these, ${plural(launchErrors, 'attempt')} made no instance.`,
  ]
    .filter(Boolean)
    .join(' ');
}

const labelOf = (name: string, { account, region }: { account: string; region: string }) =>
  `${name} (${account}, ${region})`;

export function gapsOf({ notRecorded }: LaunchReport): string[] {
  return [...groupBy(notRecorded, periodOf)].map(
    ([period, gaps]) => `${period}: ${gaps.map((gap) => labelOf(gap.cluster, gap)).join(', ')}`,
  );
}

/** Within a group, since different groups' machines differ in more than their image. Worst first. */
export function slowdownsOf({ groups }: LaunchReport): string[] {
  return groups
    .flatMap(({ name: group, images }) => images.map((image) => ({ group, ...image, by: image.slowerBySeconds ?? 0 })))
    .filter(({ by, joinSeconds }) => by >= Math.max(10, (joinSeconds.p50 ?? 0) / 10))
    .sort((a, b) => b.by - a.by)
    .map(
      ({ group, name, by, joined }) =>
        `${oneLine(group)} takes ${by}s longer with ${oneLine(name)} than with the image before it (p50 of ${plural(joined ?? 0, 'join')}).`,
    );
}

function row(label: string, figures: Figures): string[] {
  const { launches, failed, failureRate, wastedHours, registeredSeconds, readySeconds, joinSeconds } = figures;
  if (launches === null) return [label, 'not recorded'];
  const counts = [number(launches), number(failed), percent(failureRate), number(wastedHours)];
  return [label, ...counts, ...[registeredSeconds, readySeconds, joinSeconds].map(times)];
}

type Breakdown = 'causes' | 'groups' | 'images' | 'days' | 'clusters';

export function tablesOf(report: LaunchReport): Record<Breakdown, TextTable> {
  const { causes, groups, images, days, clusters, launchErrors } = report;
  const table = (subject: string, rows: string[][]): TextTable => ({
    title: `By ${subject.toLowerCase()}`,
    head: [subject, 'Launches', 'Failed', 'Rate', 'Hours wasted', 'Registered', 'Ready', 'Usable'],
    rows,
  });
  const byGroup = table(
    'Group',
    groups.flatMap((group) => [
      [...row(oneLine(group.name), group), ...(launchErrors ? [number(group.launchErrors)] : [])],
      ...(group.images.length > 1 ? group.images.map((image) => row(`  ${oneLine(image.name)}`, image)) : []),
    ]),
  );
  const recordedDays = days.filter(({ launches }) => launches !== null);
  return {
    causes: {
      title: 'Causes',
      head: ['Cause', 'Failed', 'Hours wasted'],
      rows: causes.map(({ cause, count, wastedHours }) => [oneLine(cause), number(count), number(wastedHours)]),
    },
    groups: { ...byGroup, head: [...byGroup.head, ...(launchErrors ? ['No instance'] : [])] },
    images: table(
      'Image',
      images.map((image) => row(oneLine(image.name), image)),
    ),
    days: table(
      'Day',
      recordedDays.map((day) => row(day.complete ? day.date : `${day.date} (in part)`, day)),
    ),
    clusters: table('Cluster', clusters.length > 1 ? clusters.map((each) => row(labelOf(each.name, each), each)) : []),
  };
}

export const TIMES_NOTE = 'Times are p50 / p95, from the launch.';
