// The pieces that the views are made of.
import { wrapLines } from '../../lambda/core/util/lines.js';
import { oneLine } from '../../lambda/core/util/strings.js';
import { DAY, formatDuration, HOUR, MINUTE, SECOND } from '../../lambda/core/util/time.js';
import { style, visibleLength } from '../terminal.js';

/** Empty if there are no lines. */
export function block(title: string, lines: string[]): string {
  return lines.length === 0 ? '' : [style.bold(title), ...lines].join('\n  ');
}

export const paragraphs = (...parts: (string | false | null)[]): string => parts.filter(Boolean).join('\n\n');

/** Outside text as wrapped prose, for a line that is already `indent` columns in. */
export function prose(text: string, indent = 0): string {
  const lines = wrapLines(oneLine(text), style.width - indent);
  return lines.map((line) => line.replace(/`[^`]+`/g, style.cyan)).join(`\n${' '.repeat(indent)}`);
}

/** Aligns cells, which may be styled. */
export function columns(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, visibleLength(cell))));
  const pad = (cell: string, index: number) => cell + ' '.repeat((widths[index] ?? 0) - visibleLength(cell));
  return rows.map((row) =>
    row
      .map(pad)
      .filter((_, index) => widths[index] !== 0)
      .join('  ')
      .trimEnd(),
  );
}

/** To the unit that a person cares about. */
export function roughly(duration: number): string {
  const size = Math.abs(duration);
  const unit = size < 2 * MINUTE ? SECOND : size < DAY ? MINUTE : HOUR;
  return formatDuration(Math.round(size / unit) * unit);
}

export const ago = (instant: string, now: number): string => `${roughly(Math.max(0, now - Date.parse(instant)))} ago`;

export const clockTime = (instant: string): string => `${instant.slice(0, 10)} ${instant.slice(11, 16)} UTC`;
