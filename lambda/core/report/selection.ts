// Chooses the log lines that the page shows, so that its size is bounded whatever the logs hold.
import type { Citation, LogSource } from '../diagnosis/types.js';
import type { Redactor } from '../util/redact.js';
import { printable } from '../util/printable.js';
import { clip } from '../util/strings.js';
import { Excerpts } from './excerpts.js';
import { citationsOf, type Report } from './report.js';

export const MAX_LOGS = 40;
const MAX_LINE_LENGTH = 2000;
/** Characters for all logs together, and what a line costs besides its text. */
const PAGE_BUDGET = 1_000_000;
const LINE_COST = 40;

export interface ShownLine {
  number: number;
  text: string;
  /** It proves the cause, or shows a stage. */
  role?: 'proof' | 'stage';
}

export interface ShownLog {
  id: string;
  name: string;
  lineCount: number;
  lines: ShownLine[];
}

function excerpted({ name, text }: LogSource, cited: Citation[]): Excerpts {
  const excerpts = new Excerpts(name, cited);
  excerpts.write(text);
  excerpts.end();
  return excerpts;
}

/** Cited lines, then outward from them, from the end and, more slowly, from the start, while the budget lasts. */
function withinBudget(lines: ShownLine[], lineCount: number, budget: number): ShownLine[] {
  const cited = lines.filter(({ role }) => role !== undefined);
  const remoteness = ({ number }: ShownLine): number =>
    Math.min(2 * number, lineCount - number + 1, ...cited.map((line) => Math.abs(line.number - number)));
  let left = budget;
  return lines
    .toSorted((a, b) => remoteness(a) - remoteness(b))
    .filter(({ text, role }) => (left -= text.length + LINE_COST) >= 0 || role !== undefined)
    .sort((a, b) => a.number - b.number);
}

/** Cited logs come first. */
export function selectLogs({ sources, diagnosis }: Report, redactor: Redactor): ShownLog[] {
  for (const source of sources) if ('text' in source) redactor.learn(source.text);
  const citations = citationsOf(diagnosis);
  const logOf = (citation: Citation): typeof sources =>
    sources.filter(({ name }) => name === citation.source).slice(0, 1);
  const chosen = [...new Set([...citations.flatMap(logOf), ...sources])].slice(0, MAX_LOGS);
  // In this order, because a colour code can split a token.
  const cleaned = (text: string): string => redactor.redact(printable(text));

  return chosen.map((source, index) => {
    const cited = citations.filter((citation) => logOf(citation).includes(source));
    const { lines, lineCount } =
      'text' in source ? excerpted({ ...source, text: cleaned(source.text) }, cited) : source;
    const numbers = [...lines.keys()].sort((a, b) => a - b);
    const texts = cleaned(numbers.map((number) => lines.get(number)).join('\n')).split('\n');
    const shown = new Map<number, ShownLine>(
      numbers.map((number, at) => [number, { number, text: clip(texts[at] ?? '', MAX_LINE_LENGTH, ' […]') }]),
    );
    // In reverse, so that a line which both proves the cause and shows a stage ends up as proof.
    for (const citation of cited.toReversed()) {
      const role = diagnosis.evidence.includes(citation) ? 'proof' : 'stage';
      shown.set(citation.line, { number: citation.line, text: shown.get(citation.line)?.text || citation.text, role });
    }
    const budget = PAGE_BUDGET / chosen.length;
    return {
      id: `log${index + 1}`,
      name: source.name,
      lineCount,
      lines: withinBudget([...shown.values()], lineCount, budget),
    };
  });
}

/** The id of a cited line on the page, if its log is there. */
export function anchorOf(logs: readonly ShownLog[], { source, line }: Citation): string | undefined {
  const log = logs.find(({ name }) => name === source);
  return log && `${log.id}-${line}`;
}
