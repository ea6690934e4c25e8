// The launches of a period, as one self-contained page.
import { markup, section, type Content, type Markup } from '../markup.js';
import { renderPage } from '../page.js';
import { STYLE } from '../style.js';
import { causesChart, daysChart, timesChart } from './charts.js';
import type { LaunchReport } from './summary.js';
import * as words from './wording.js';

const CHART_STYLE = markup`${STYLE}
.joined { --fill: #3f9d68; } .failed { --fill: #d8434f; } .other, .tail { --fill: var(--quiet); } .unrecorded { --fill: var(--rule); }
.registered { --fill: #2456a6; } .ready { --fill: #5b93e0; } .usable { --fill: #e0a030; }
rect.unrecorded { opacity: .6; shape-rendering: crispEdges; }
h1 { text-wrap: balance; }
rect { fill: var(--fill); }
svg { display: block; width: 100%; height: 1rem; }
svg.days { height: 10rem; border: solid var(--rule); border-width: 1px 0; }
.legend, .axis { display: flex; flex-wrap: wrap; gap: 0 1rem; color: var(--quiet); font-size: .8rem; }
.legend { margin-bottom: .6rem; }
.legend li::before { content: '■ '; color: var(--fill); }
.axis { justify-content: space-between; }
.bars li { display: grid; grid-template-columns: 16rem 1fr 8rem; gap: .1rem .8rem; align-items: center; margin: .35rem 0; }
.bars li > :last-child, .wide td, .wide thead th + th { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.wide { overflow-x: auto; margin-top: .8rem; }
.wide tbody th { min-width: 15rem; overflow-wrap: anywhere; }
.wide .part th { padding-left: 1rem; font-weight: 400; }
@media (max-width: 44rem) {
  .bars li { grid-template-columns: 1fr auto; margin: .6rem 0; }
  .wide { font-size: .8rem; }
  .wide tbody th { min-width: 12.5rem; }
  .bars svg { grid-area: 2 / 1 / 3 / 3; }
}
`;

function table({ title, head, rows }: words.TextTable): Markup {
  const body = rows.map(
    ([label = '', ...cells]) =>
      markup`<tr class="${label.startsWith(' ') && 'part'}"><th scope="row">${label.trim()}</th>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>`,
  );
  const titles = head.map((each) => markup`<th scope="col">${each}</th>`);
  return markup`<div class="wide" role="region" aria-label="${title}" tabindex="0"><table><thead><tr>${titles}</tr></thead><tbody>${body}</tbody></table></div>`;
}

function list(id: string, title: string, lines: string[]): Content {
  return lines.length > 0 && section(id, title, markup`<ul>${lines.map((line) => markup`<li>${line}</li>`)}</ul>`);
}

export function renderLaunchPage(report: LaunchReport): string {
  const { launches, failed, registeredSeconds, readySeconds, joinSeconds } = report;
  const tables = words.tablesOf(report);
  const part = (id: keyof typeof tables, body: Content) =>
    tables[id].rows.length > 0 && section(id, tables[id].title, body);
  const figures = Object.entries({ Registered: registeredSeconds, Ready: readySeconds, Usable: joinSeconds }).map(
    ([label, seconds]) => markup`<div><dt>${label}, p50 / p95</dt><dd>${words.times(seconds)}</dd></div>`,
  );
  return renderPage({
    title: `Launches · ${words.periodOf(report)} · joinwatch`,
    tone: failed ? 'bad' : launches ? 'good' : 'neutral',
    style: CHART_STYLE,
    body: markup`<p class="tags"><b>joinwatch</b> <span class="quiet">${words.periodOf(report)}</span></p>
<h1>${words.headlineOf(report)}</h1>
<p class="summary">${words.detailOf(report)}</p>
${joinSeconds.p50 !== null && markup`<dl class="figures">${figures}</dl>`}
${list('not-recorded', 'Not recorded', words.gapsOf(report))}
${list('slower', 'Slower images', words.slowdownsOf(report))}
${part('days', [daysChart(report), markup`<details><summary>Each day's figures</summary>${table(tables.days)}</details>`])}
${part('causes', causesChart(report))}
${part('images', [timesChart(report.images), table(tables.images)])}
${part('groups', [timesChart(report.groups), table(tables.groups)])}
${part('clusters', table(tables.clusters))}
<footer>${words.TIMES_NOTE} Wasted hours are how long the failed instances ran.</footer>`,
  });
}
