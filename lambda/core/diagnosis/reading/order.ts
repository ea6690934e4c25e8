// Hands a log's lines on oldest first, also when it was saved newest first, as by `journalctl -r`.
import { gapBetween, timeOf, type Time } from './timestamps.js';

/** In characters. A longer log that is newest first is turned round block by block. */
const BLOCK = 1_000_000;

export interface LineReader {
  /** `hasKeyword` is left out if the line has not been searched. */
  take(line: string, number: number, hasKeyword?: boolean): void;
  /** The lines that follow do not continue those before. */
  cut(): void;
}

/** From where the lines run backwards, or -1. Logs that were pasted together also step back, but seldom. */
function startOfReversal(lines: string[]): number {
  let [start, score, best] = [-1, 0, 2];
  let below: Time | undefined;
  for (let index = lines.length - 1; index >= 0; index--) {
    // Other machines' lines are left empty, and may be most.
    const line = lines[index];
    const time = line && timeOf(line);
    if (!time) continue;
    const gap = gapBetween(time, below ?? time);
    score += gap > 0 ? 1 : 2 * Math.sign(gap);
    if (score >= best) [start, best] = [index, score];
    below = time;
  }
  return start;
}

export function oldestFirst(reader: LineReader): { take(line: string, hasKeyword?: boolean): void; end(): void } {
  let held: string[] | null = [];
  let searched: (boolean | undefined)[] = [];
  let size = 0;
  let count = 0;
  const release = (lines: string[]): void => {
    const first = count - lines.length + 1;
    const start = startOfReversal(lines);
    const pass = (index: number): void => reader.take(lines[index] ?? '', first + index, searched[index]);
    for (let index = 0; index < (start === -1 ? lines.length : start); index++) pass(index);
    if (start !== -1) {
      reader.cut();
      for (let index = lines.length - 1; index >= start; index--) pass(index);
    }
    [held, searched, size] = [start === -1 ? null : [], [], 0];
  };
  return {
    take(line, hasKeyword) {
      count++;
      if (!held) return reader.take(line, count, hasKeyword);
      held.push(line);
      searched.push(hasKeyword);
      if ((size += line.length + 1) > BLOCK) release(held);
    },
    end: () => release(held ?? []),
  };
}
