// Keeps the parts of a log that a reader wants, in bounded memory.
import type { Diagnosis } from '../diagnosis/types.js';
import { citationsOf, type ExcerptedSource } from './report.js';

const HEAD_LINES = 400;
const TAIL_LINES = 600;
const LINES_AROUND_CITATION = 60;
/** Well above what the page shows, so that a secret which this cuts in two is out of sight. */
const KEPT_LINE_LENGTH = 8192;

export interface ExcerptWriter {
  /** Chunks may be cut anywhere. Redact them first: an excerpt can start inside a private key. */
  write(text: string): void;
  end(): ExcerptedSource;
}

function toExcerpts(lines: [number, string][]): ExcerptedSource['excerpts'] {
  const excerpts: ExcerptedSource['excerpts'] = [];
  for (const [number, text] of lines) {
    const last = excerpts.at(-1);
    if (last && last.firstLine + last.lines.length === number) last.lines.push(text);
    else excerpts.push({ firstLine: number, lines: [text] });
  }
  return excerpts;
}

/** Keeps a log's head and tail and, if the diagnosis is known by now, the lines around those that it cites. */
export function startExcerpts(name: string, diagnosis?: Diagnosis): ExcerptWriter {
  const cited = (diagnosis ? citationsOf(diagnosis) : []).filter(({ source }) => source === name);
  const kept = new Map<number, string>();
  const tail: [number, string][] = [];
  let lineCount = 0;
  let pending = '';

  function endLine(): void {
    const number = ++lineCount;
    if (number <= HEAD_LINES || cited.some(({ line }) => Math.abs(line - number) <= LINES_AROUND_CITATION)) {
      kept.set(number, pending);
    }
    tail[(number - 1) % TAIL_LINES] = [number, pending];
    pending = '';
  }

  return {
    write(text) {
      for (let start = 0; start < text.length;) {
        const lineFeed = text.indexOf('\n', start);
        const end = lineFeed === -1 ? text.length : lineFeed;
        pending += text.slice(start, Math.min(end, start + KEPT_LINE_LENGTH - pending.length));
        if (lineFeed !== -1) endLine();
        start = end + 1;
      }
    },
    end() {
      if (pending !== '') endLine();
      const lines = [...new Map([...kept, ...tail])].sort(([a], [b]) => a - b);
      return { name, lineCount, excerpts: toExcerpts(lines) };
    },
  };
}
