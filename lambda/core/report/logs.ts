import { plural } from '../util/strings.js';
import { markup, section, type Content, type Markup } from './markup.js';
import type { ShownLine, ShownLog } from './selection.js';

/** Lines on each side of a proving one that are in view without a click. */
const CONTEXT = 5;
const SHORTEST_FOLD = 4;

function lineView(log: ShownLog, { number, text, role }: ShownLine): Markup {
  if (role === undefined) return markup`<div data-line="${number}"><samp>${text}</samp></div>`;
  const content = role === 'proof' ? markup`<mark>${text}</mark>` : text;
  return markup`<div data-line="${number}" id="${log.id}-${number}" class="${role}"><samp>${content}</samp></div>`;
}

function omission(count: number): Content {
  return count > 0 && markup`<p class="omitted">${plural(count, 'line')} left out of this page</p>`;
}

/** Neighbouring lines that are all in view, or all folded away. */
function runsOf(lines: ShownLine[]): { lines: ShownLine[]; inView: boolean; start: number; end: number }[] {
  const proofs = lines.filter(({ role }) => role === 'proof');
  const runs: ReturnType<typeof runsOf> = [];
  for (const line of lines) {
    const { number, role } = line;
    const nearProof = proofs.some((proof) => Math.abs(proof.number - number) <= CONTEXT);
    const inView = proofs.length === 0 || nearProof || role !== undefined;
    const run = runs.at(-1);
    if (run?.inView === inView && run.end + 1 === number) {
      run.lines.push(line);
      run.end = number;
    } else runs.push({ lines: [line], inView, start: number, end: number });
  }
  return runs;
}

function logView(log: ShownLog): Markup {
  const runs = runsOf(log.lines);
  const body = runs.map(({ lines, inView, start, end }, index) => {
    const rows = lines.map((line) => lineView(log, line));
    const folded = markup`<details class="fold"><summary>Lines ${start}–${end}</summary>${rows}</details>`;
    return [omission(start - 1 - (runs[index - 1]?.end ?? 0)), inView || lines.length < SHORTEST_FOLD ? rows : folded];
  });
  const marked = log.lines.filter(({ role }) => role === 'proof').length;
  const size = log.lineCount === 0 ? 'empty' : plural(log.lineCount, 'line');
  return markup`
<details class="log" id="${log.id}"${marked > 0 && ' open'}>
<summary><b>${log.name}</b> <span class="quiet">${size}${marked > 0 && `, ${marked} marked`}</span></summary>
<div class="lines">${body}${omission(log.lineCount - (runs.at(-1)?.end ?? 0))}</div>
</details>`;
}

export function logsSection(logs: readonly ShownLog[], total: number): Markup {
  const rest = total - logs.length;
  return section('logs', 'Logs', [
    total === 0 && markup`<p class="quiet">No log was collected.</p>`,
    logs.map(logView),
    rest > 0 && markup`<p class="quiet">${plural(rest, 'more log')} with no cited line left out of this page.</p>`,
  ]);
}
