// Keeps the parts of a log that a reader wants, in bounded memory.
import type { Citation } from '../diagnosis/types.js';

const HEAD_LINES = 400;
const TAIL_LINES = 600;
const LINES_AROUND_CITATION = 60;
/** Well above what the page shows, so that a secret which this cuts in two is out of sight. */
const KEPT_LINE_LENGTH = 8192;

/** A log's head, its tail and the lines around those that are cited, by their true numbers. */
export class Excerpts {
  readonly lines = new Map<number, string>();
  lineCount = 0;
  #pending = '';

  constructor(
    readonly name: string,
    private readonly cited: readonly Citation[] = [],
  ) {}

  /** Chunks may be cut anywhere. */
  write(text: string): void {
    const lines = (this.#pending + text).split('\n').map((line) => line.slice(0, KEPT_LINE_LENGTH));
    this.#pending = lines.pop() ?? '';
    for (const line of lines) {
      this.lines.set(++this.lineCount, line);
      const old = this.lineCount - TAIL_LINES;
      const isNear = (citation: Citation): boolean => Math.abs(citation.line - old) <= LINES_AROUND_CITATION;
      if (old > HEAD_LINES && !this.cited.some(isNear)) this.lines.delete(old);
    }
  }

  end(): void {
    if (this.#pending !== '') this.write('\n');
  }
}
