// What is known besides the logs.
import type { CheckResult, Difference } from '../diagnosis/types.js';
import type { Gap } from '../model/findings.js';
import { plural } from '../util/strings.js';
import { formatDuration, formatInstant } from '../util/time.js';
import { markup, prose, section, type Content, type Markup } from './markup.js';
import type { Report } from './report.js';

export function timelineSection(timeline: Report['timeline'] = []): Content {
  const entries = timeline.toSorted((a, b) => a.at - b.at);
  const [first] = entries;
  if (!first) return undefined;
  const items = entries.map(({ at, event }) => {
    const instant = formatInstant(at);
    const offset = `+${formatDuration(at - first.at)}`;
    return markup`<li><time datetime="${instant}" title="${instant}">${offset}</time><span>${event}</span></li>`;
  });
  return section('timeline', 'Timeline', markup`<p class="quiet">From ${formatInstant(first.at)}</p><ol>${items}</ol>`);
}

export function changesSection(changes: readonly Difference[] = []): Content {
  if (changes.length === 0) return undefined;
  const rows = changes.map(
    ({ field, before, after }) =>
      markup`<tr><th scope="row">${field}</th><td><samp>${before}</samp></td><td><samp><ins>${after}</ins></samp></td></tr>`,
  );
  const head = markup`<tr><td></td><th scope="col">Last that joined</th><th scope="col">This instance</th></tr>`;
  return section('changes', 'What changed', markup`<table><thead>${head}</thead><tbody>${rows}</tbody></table>`);
}

function verdictOn({ status, proves }: CheckResult): { label: string; tone: string } {
  if (status === 'pass') return { label: 'passed', tone: 'good' };
  if (status === 'not-checked') return { label: 'not checked', tone: 'neutral' };
  return proves === false ? { label: 'suspect', tone: 'unsure' } : { label: 'failed', tone: 'bad' };
}

function checkList(checks: readonly CheckResult[]): Markup {
  const items = checks.map((check) => {
    const { label, tone } = verdictOn(check);
    const advice = check.advice && markup`<p class="quiet">${prose(check.advice)}</p>`;
    return markup`<li class="${tone}"><span class="tag toned">${label}</span><div><b>${check.title}</b><p>${prose(check.detail)}</p>${advice}</div></li>`;
  });
  return markup`<ul class="rows checks">${items}</ul>`;
}

export function checksSection(checks: readonly CheckResult[] = []): Content {
  if (checks.length === 0) return undefined;
  const having = (status: CheckResult['status']): CheckResult[] => checks.filter((check) => check.status === status);
  const passed = having('pass');
  return section('checks', 'Checks from outside', [
    passed.length < checks.length && checkList([...having('fail'), ...having('not-checked')]),
    passed.length > 0 &&
      markup`<details><summary>${plural(passed.length, 'check')} passed</summary>${checkList(passed)}</details>`,
  ]);
}

export function gapsSection(gaps: readonly Gap[] = []): Content {
  const items = gaps.map(
    ({ source, why, advice }) =>
      markup`<li><b>${source}</b><p>${prose(why)}</p><p class="quiet">${prose(advice)}</p></li>`,
  );
  return items.length > 0 && section('gaps', 'Not collected', markup`<ul class="rows">${items}</ul>`);
}
