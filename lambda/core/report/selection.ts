// Chooses the log lines that the page shows, so that its size is bounded whatever the logs hold.
import type { Citation, Diagnosis } from '../diagnosis/types.js';
import type { Redactor } from '../util/redact.js';
import { printable } from '../util/printable.js';
import { startExcerpts } from './excerpts.js';
import { citationsOf, type ExcerptedSource, type Report, type ReportSource } from './report.js';

const MAX_LOGS = 40;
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

function excerpted(source: ReportSource, diagnosis: Diagnosis, redactor: Redactor): ExcerptedSource {
  // In this order, because a colour code can split a token.
  const cleaned = (text: string): string => redactor.redact(printable(text));
  if ('excerpts' in source) {
    const excerpts = source.excerpts.map(({ firstLine, lines }) => ({
      firstLine,
      lines: cleaned(lines.join('\n')).split('\n'),
    }));
    return { ...source, excerpts };
  }
  const writer = startExcerpts(source.name, diagnosis);
  writer.write(cleaned(source.text));
  return writer.end();
}

function shortened(text: string): string {
  if (text.length <= MAX_LINE_LENGTH) return text;
  return `${text.slice(0, MAX_LINE_LENGTH).replace(/[\ud800-\udbff]$/, '')} […]`;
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

function linesOf(source: ExcerptedSource, diagnosis: Diagnosis): ShownLine[] {
  const lines = new Map<number, ShownLine>();
  for (const { firstLine, lines: texts } of source.excerpts) {
    texts.forEach((text, index) => lines.set(firstLine + index, { number: firstLine + index, text: shortened(text) }));
  }
  // In reverse, so that a line which both proves the cause and shows a stage ends up as proof.
  for (const citation of citationsOf(diagnosis).toReversed()) {
    if (citation.source !== source.name) continue;
    const text = lines.get(citation.line)?.text ?? shortened(citation.text);
    const role = diagnosis.evidence.includes(citation) ? 'proof' : 'stage';
    lines.set(citation.line, { number: citation.line, text, role });
  }
  return [...lines.values()];
}

/** Cited logs come first. */
export function selectLogs({ sources, diagnosis }: Report, redactor: Redactor): ShownLog[] {
  for (const source of sources) if ('text' in source) redactor.learn(source.text);
  const citedNames = new Set(citationsOf(diagnosis).map(({ source }) => source));
  const cited = [...citedNames].flatMap((name) => sources.find((source) => source.name === name) ?? []);
  const chosen = [...new Set([...cited, ...sources])].slice(0, MAX_LOGS);
  const uncited = { ...diagnosis, evidence: [], stages: [] };

  return chosen.map((source, index) => {
    const relevant = cited.includes(source) ? diagnosis : uncited;
    const parts = excerpted(source, relevant, redactor);
    const lines = withinBudget(linesOf(parts, relevant), parts.lineCount, PAGE_BUDGET / chosen.length);
    return { id: `log${index + 1}`, name: source.name, lineCount: parts.lineCount, lines };
  });
}

/** The id of a cited line on the page, if its log is there. */
export function anchorOf(logs: readonly ShownLog[], { source, line }: Citation): string | undefined {
  const log = logs.find(({ name }) => name === source);
  return log && `${log.id}-${line}`;
}
