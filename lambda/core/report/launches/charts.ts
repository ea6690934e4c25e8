// The page's policy forbids style attributes, so every length is an SVG attribute, in percent of the chart.
import { max } from 'd3-array';
import { markup, type Content, type Markup } from '../markup.js';
import type { Figures, LaunchReport } from './summary.js';
import { number, times } from './wording.js';

const share = (value: number | null, whole: number) => `${(((value ?? 0) / (whole || 1)) * 100).toFixed(2)}%`;

function legend(entries: Record<string, string>): Markup {
  const items = Object.entries(entries).map(([kind, label]) => markup`<li class="${kind}">${label}</li>`);
  return markup`<ul class="legend">${items}</ul>`;
}

export function daysChart({ days }: LaunchReport): Markup {
  const most = max(days, ({ launches }) => launches) ?? 0;
  const columns = days.map(({ date, complete, launches, joined, failed }, index) => {
    const bar = (kind: string, value: number | null, whole = most) =>
      markup`<rect class="${kind}" x="${share(index + 0.1, days.length)}" width="${share(0.8, days.length)}" y="${share((whole || 1) - (value ?? 0), whole)}" height="${share(value, whole)}"/>`;
    const backdrop = markup`<rect class="unrecorded" x="${share(index, days.length)}" width="${share(1, days.length)}" height="100%"/>`;
    const said = launches === null ? 'not recorded' : `${number(failed)} of ${number(launches)} failed`;
    // Each bar covers the foot of the one before it.
    return markup`<g><title>${date}: ${said}</title>${!complete && backdrop}${bar('other', launches)}${bar('joined', (joined ?? 0) + (failed ?? 0))}${bar('failed', failed)}</g>`;
  });
  const gaps = days.some(({ complete }) => !complete) && { unrecorded: 'not recorded, or only in part' };
  return markup`${legend({ joined: 'joined', failed: 'failed', other: 'no verdict', ...gaps })}
<p class="axis">${most > 0 && `${number(most)} launches`}</p>
<svg class="days" role="img" aria-label="Launches on each day">${columns}</svg>
<p class="axis"><span>${days[0]?.date}</span><span>${days.length > 1 && days.at(-1)?.date}</span></p>`;
}

function bars(rows: { name: string; value: string; shapes: Content }[]): Markup {
  const items = rows.map(
    ({ name, value, shapes }) =>
      markup`<li><span>${name}</span><svg aria-hidden="true">${shapes}</svg><span>${value}</span></li>`,
  );
  return markup`<ul class="bars">${items}</ul>`;
}

const bar = (kind: string, value: number | null, whole: number) =>
  markup`<rect class="${kind}" height="100%" width="${share(value, whole)}"/>`;

export function causesChart({ causes }: LaunchReport): Content {
  const rows = causes.map(({ cause, count, wastedHours }) => ({
    name: cause,
    value: `${number(count)} · ${number(wastedHours)} h`,
    shapes: bar('failed', count, causes[0]?.count ?? 0),
  }));
  return [legend({ failed: 'failed instances · hours wasted' }), bars(rows)];
}

const MAX_BARS = 12;

/** Those with the most joins, in the order given. */
export function timesChart(all: (Figures & { name: string })[]): Content {
  const timed = all.filter(({ joinSeconds }) => joinSeconds.p50 !== null);
  const busiest = timed.toSorted((a, b) => (b.joined ?? 0) - (a.joined ?? 0)).slice(0, MAX_BARS);
  const longest = max(busiest, ({ joinSeconds }) => joinSeconds.p95) ?? 0;
  const rows = timed
    .filter((each) => busiest.includes(each))
    .map(({ name, registeredSeconds, readySeconds, joinSeconds }) => ({
      name,
      value: times(joinSeconds),
      shapes: [
        markup`<rect class="tail" y="40%" height="20%" width="${share(joinSeconds.p95, longest)}"/>`,
        bar('usable', joinSeconds.p50, longest),
        bar('ready', readySeconds.p50, longest),
        bar('registered', registeredSeconds.p50, longest),
      ],
    }));
  return (
    rows.length > 0 && [
      legend({ registered: 'p50 until registered', ready: 'Ready', usable: 'usable', tail: 'p95 until usable' }),
      bars(rows),
      timed.length > MAX_BARS && markup`<p class="axis">The ${MAX_BARS} with the most joins, of ${timed.length}</p>`,
    ]
  );
}
