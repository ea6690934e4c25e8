// Hands a log's lines on oldest first, also when it was saved newest first, as by `journalctl -r`.
import { gapBetween, timeOf } from './timestamps.js';

/** In characters. A longer log that is newest first is turned round block by block. */
const BLOCK = 1_000_000;
const SAMPLES = 200;

export interface LineReader {
  take(line: string, number: number): void;
  /** The lines that follow do not continue those before. */
  cut(): void;
}

/** Where the lines start to run backwards, or -1. Logs that were pasted together also step back, but seldom. */
function startOfReversal(lines: string[]): number {
  const step = Math.ceil(lines.length / SAMPLES);
  const times = lines.flatMap((line, index) => (index % step === 0 && timeOf(line)) || []);
  const gaps = times.slice(1).map((time, index) => gapBetween(time, times[index] ?? time));
  const [back, forth] = [gaps.filter((gap) => gap < 0).length, gaps.filter((gap) => gap > 0).length];
  if (back < 2 || back <= 2 * forth) return -1;
  return lines.findIndex((line) => timeOf(line));
}

export function oldestFirst(reader: LineReader): { take(line: string): void; end(): void } {
  let held: string[] | null = [];
  let size = 0;
  let count = 0;
  const release = (lines: string[]): void => {
    const first = count - lines.length + 1;
    const start = startOfReversal(lines);
    lines.slice(0, start === -1 ? undefined : start).forEach((line, index) => reader.take(line, first + index));
    [held, size] = [start === -1 ? null : [], 0];
    if (start === -1) return;
    reader.cut();
    for (let index = lines.length - 1; index >= start; index--) reader.take(lines[index] ?? '', first + index);
  };
  return {
    take(line) {
      count++;
      if (!held) return reader.take(line, count);
      held.push(line);
      if ((size += line.length + 1) > BLOCK) release(held);
    },
    end: () => release(held ?? []),
  };
}
