// PEM private keys: over many lines, behind log prefixes, escaped onto one line, or cut off at either end.
import { matchesOf, type Span } from './spans.js';

const MARKER = /-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
/** A 8192-bit key with a long log prefix on every line fits. */
const LONGEST_KEY = 32 * 1024;

// The look-behind leaves the `n` of an escaped line end where it is.
const FULL_LINE = /(?<!\\)[A-Za-z0-9+/]{40}[A-Za-z0-9+/]*={0,2}/g;
/** A key's last line may be of any length. It stands between a full line and the END. */
const LINE_END = String.raw`(?:\r?\n(?:[^\n]{0,120}[\]:] )?|(?:\\{1,4}[rn]){1,2}| )[ \t]{0,32}`;
const LAST_LINE = new RegExp(`^(${LINE_END})([A-Za-z0-9+/]+={0,2})${LINE_END}$`);

export function findPrivateKeys(text: string): Span[] {
  const markers = matchesOf(MARKER, text);
  return markers.flatMap(({ index, 1: side }, nth) => {
    if (side === 'BEGIN') {
      return keyLines(text, index, Math.min(index + LONGEST_KEY, markers[nth + 1]?.index ?? text.length));
    }
    const lines = keyLines(text, Math.max(index - LONGEST_KEY, markers[nth - 1]?.index ?? 0), index);
    const end = lines.at(-1)?.to ?? -Infinity;
    const [, gap = '', last] = (index - end < 400 && LAST_LINE.exec(text.slice(end, index))) || [];
    return last ? [...lines, { from: end + gap.length, to: end + gap.length + last.length }] : lines;
  });
}

/** Other programs' lines come between a key's. Hashes and paths are as long, but have few capitals. */
function keyLines(text: string, from: number, to: number): Span[] {
  return matchesOf(FULL_LINE, text.slice(from, to))
    .filter(([run]) => /[^0-9A-Fa-f]/.test(run) && run.replace(/[^A-Z]+/g, '').length >= run.length / 10)
    .map(({ index, 0: run }) => ({ from: from + index, to: from + index + run.length }));
}
