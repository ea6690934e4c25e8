// PEM private keys: over many lines, behind log prefixes, escaped onto one line, or cut off at either end.
import { MASK } from './mask.js';

const MARKER = /-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
/** A 8192-bit key with a long log prefix on every line fits. */
const MAX_LINES = 200;

// The look-behind leaves the `n` of an escaped line end where it is.
const BASE64_RUN = /(?<!\\)[A-Za-z0-9+/]+={0,2}/g;
const SHORTEST_FULL_LINE = 40;
const LINE_BREAK = /\n|\\n/;

export function redactPrivateKeys(text: string): string {
  if (!text.includes('PRIVATE KEY')) return text;
  let result = '';
  let position = 0;
  let inKey = false;
  for (const marker of text.matchAll(MARKER)) {
    const ends = marker[1] === 'END';
    const between = text.slice(position, marker.index);
    const before = ends ? maskShortLastLine(between) : between;
    const headDone = inKey ? maskLines(before, 'first') : before;
    result += (ends ? maskLines(headDone, 'last') : headDone) + marker[0];
    position = marker.index + marker[0].length;
    inKey = !ends;
  }
  const rest = text.slice(position);
  return result + (inKey ? maskLines(rest, 'first') : rest);
}

/** Other programs' lines come between a key's, so only what looks like key material goes. */
function maskLines(text: string, side: 'first' | 'last'): string {
  const lines = text.split('\n');
  const from = side === 'first' ? 0 : Math.max(0, lines.length - MAX_LINES);
  const near = lines.slice(from, from + MAX_LINES).join('\n');
  const masked = near.replace(BASE64_RUN, (run) => (isKeyMaterial(run) ? MASK : run));
  return [...lines.slice(0, from), masked, ...lines.slice(from + MAX_LINES)].join('\n');
}

/** Hashes and paths are as long, but have few capitals. */
function isKeyMaterial(run: string): boolean {
  if (run.length < SHORTEST_FULL_LINE || !/[^0-9A-Fa-f]/.test(run)) return false;
  return run.replace(/[^A-Z]+/g, '').length >= run.length / 10;
}

/** A key's last line may be of any length. It is known by following a full line and coming just before the END. */
function maskShortLastLine(text: string): string {
  const tail = text.slice(-1024);
  const lines = tail.split(LINE_BREAK);
  const [full, last, closing] = lines.length === 1 ? [tail, tail, ''] : lines.slice(-3);
  if (closing === undefined || last === undefined || !full?.match(BASE64_RUN)?.some(isKeyMaterial)) return text;
  const word = /(?<![^\s"'])[A-Za-z0-9+/]+={0,2}(?=["']?(?:\s|\\+r?)*$)/.exec(last);
  if (!word) return text;
  const start = text.length - tail.length + tail.lastIndexOf(last, tail.length - closing.length - last.length);
  return text.slice(0, start + word.index) + MASK + text.slice(start + word.index + word[0].length);
}
