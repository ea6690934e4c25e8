// Recognises a line that differs from an earlier one only in times, process ids and generated ids.
// Short numbers count: statuses, ports and addresses decide what a line means.
import type { Bytes } from './bytes.js';

const MOST_REMEMBERED = 16_384;
const [OTHER, LETTER, DIGIT] = [0, 1, 2];
const KINDS = Uint8Array.from({ length: 256 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /\d/.test(character) ? DIGIT : /[a-z]/i.test(character) ? LETTER : OTHER;
});
const [COLON, DOT, DASH, SPACE, CLOSE_BRACKET, ARROW] = [...':.- ]>'].map((character) => character.charCodeAt(0));
const LOWER_A = 'a'.charCodeAt(0);
/** A word with a digit in it is an id if it is this long; a UUID's groups and a pod's suffix are shorter. */
const ID_LENGTH = 8;

const isDigit = (data: Uint8Array, at: number): boolean => KINDS[data[at] as number] === DIGIT;

function skipDigits(data: Uint8Array, from: number): number {
  let at = from;
  while (isDigit(data, at)) at++;
  return at;
}

/** Where the reading goes on if the word from `start` to `end`, which holds a digit, does not count; else 0. */
function skipVolatile(data: Uint8Array, start: number, end: number, afterId: boolean): number {
  const next = data[end];
  if (next === COLON && data[end + 3] === COLON && isDigit(data, end + 1) && isDigit(data, end + 5)) {
    if (data[end + 6] !== DOT) return end + 6;
    const fractionEnd = skipDigits(data, end + 7);
    if (fractionEnd !== end + 13 || data[fractionEnd] !== SPACE || data[start - 1] !== SPACE) return fractionEnd;
    // klog puts the process id after the time.
    let at = fractionEnd;
    while (data[at] === SPACE) at++;
    return skipDigits(data, at);
  }
  if (next === DOT && skipDigits(data, end + 1) > end + 4) return skipDigits(data, end + 1);
  if (next === CLOSE_BRACKET && data[end + 1] === COLON) return end;
  const isSourcePort = next === DASH && data[end + 1] === ARROW;
  const isSuffix = data[start - 1] === DASH && end - start >= 4 && (afterId || end - start === 5);
  // Not an error code such as Ec2SubnetNotFound.
  const isId = end - start >= ID_LENGTH && (isDigit(data, start) || (data[start] as number) >= LOWER_A);
  return isId || isSourcePort || isSuffix ? end : 0;
}

/** The last part of a UUID or of a pod's name may have no digit. */
function skipSuffix(data: Uint8Array, start: number, end: number): number {
  return data[start - 1] === DASH && (end - start === 4 || end - start === 5) ? end : 0;
}

export class Repeats<Value> {
  private readonly known = new Map<number, { check: number; value: Value }>();
  private key = 0;
  private check = 0;

  /** What was remembered for a line like this one. */
  recall({ data, length }: Bytes): { value: Value } | undefined {
    const kinds = KINDS;
    let key = 0;
    let check = 0;
    let afterId = false;
    for (let at = 0; at < length; at++) {
      const start = at;
      let word = 0;
      let seen = 0;
      let code = data[at] as number;
      for (let kind = kinds[code] as number; kind !== 0; kind = kinds[code] as number) {
        seen |= kind;
        word = (Math.imul(word, 131) + code) | 0;
        code = data[++at] as number;
      }
      if (seen > 1 || afterId) {
        const resume: number = seen > 1 ? skipVolatile(data, start, at, afterId) : skipSuffix(data, start, at);
        afterId = resume !== 0;
        if (afterId) {
          at = resume;
          word = 1;
          code = data[at] as number;
        }
      }
      const part = (Math.imul(word, 257) + code) | 0;
      key = Math.imul(key ^ (key >>> 15) ^ part, 0x85ebca6b);
      check = (Math.imul(check, 0x01000193) + part) | 0;
    }
    this.key = key >>> 2;
    this.check = check;
    const entry = this.known.get(this.key);
    return entry?.check === check ? entry : undefined;
  }

  /** For lines like the one last given to `recall`. */
  remember(value: Value): void {
    if (this.known.size >= MOST_REMEMBERED) this.known.clear();
    this.known.set(this.key, { check: this.check, value });
  }
}
