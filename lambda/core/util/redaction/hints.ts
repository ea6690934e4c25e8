// Finds the few lines that may name a secret. One that shows by its own look is found wherever it is quoted.
import { FOLD, FOLD_WORD, loadBytes, WORDS } from '../bytes.js';
import { endOfLine } from '../strings.js';
import { SECRET_WORDS } from './assignments.js';

const HINT_WORDS = [...SECRET_WORDS, 'bearer', 'cookie', 'login', 'securestring'];
/** A line without this names no secret. */
export const HINT = new RegExp(`${HINT_WORDS.join('|')}| -[a-z]|@`, 'i');
const LONGEST_WORD = Math.max(...HINT_WORDS.map(({ length }) => length));

// HINT is too slow for all of a large log, so it is tried only where two pairs of characters in a row fit a word.
// The table has 16 bits that say which words a pair may start, and 16 more for which it may continue.
const PAIRS = new Int32Array((FOLD_WORD & 0xffff) + 1);
const BITS = 16;
/** Four known characters are rare enough for several words to share a bit. */
const SHARED_BITS = 3;
const ANY_CODE = Array.from({ length: FOLD + 1 }, (_, code) => code).filter((code) => (code & FOLD) === code);

/** Where a pair reaches beyond the word, any character fits. */
function allow(bit: number, word: string, at: number): void {
  const codesOf = (character?: string): number[] => (character ? [character.charCodeAt(0) & FOLD] : ANY_CODE);
  for (const low of codesOf(word[at])) {
    for (const high of codesOf(word[at + 1]))
      PAIRS[low | (high << 8)] = (PAIRS[low | (high << 8)] as number) | (1 << bit);
  }
}

let ownBit = SHARED_BITS;
[...HINT_WORDS, ' -'].forEach((word, index) => {
  // A word may start at an even place or at an odd one.
  for (const start of [0, word.length > 4 ? 1 : -1]) {
    const bit = start >= 0 && word.length >= 4 ? index % SHARED_BITS : ownBit++ % BITS;
    allow(BITS + bit, word, start);
    allow(bit, word, start + 2);
  }
});

/** The next four bytes in which two fitting pairs end. This loop sees every byte of every log. */
function nextCandidate(from: number, end: number): number {
  let before = from > 0 ? (PAIRS[((WORDS[from - 1] as number) & FOLD_WORD) >>> 16] as number) : 0;
  for (let at = from; at < end; at++) {
    const word = (WORDS[at] as number) & FOLD_WORD;
    const first = PAIRS[word & 0xffff] as number;
    const second = PAIRS[word >>> 16] as number;
    if (((before >>> BITS) & first) | ((first >>> BITS) & second)) return at;
    before = second;
  }
  return end;
}

/** A place or two in each line that HINT matches, and none in any other. */
export function findHints(text: string): number[] {
  const places = [];
  for (let at = text.indexOf('@'); at >= 0; at = text.indexOf('@', endOfLine(text, at))) places.push(at);
  loadBytes(text);
  const end = (text.length >> 2) + 1;
  for (let word = 0, from = 0; (word = nextCandidate(word, end)) < end; word = Math.max(word + 1, from >> 2)) {
    for (let at = Math.max(from, 4 * word - 3); at < 4 * word + 2; at = from) {
      const offset = text.slice(at, 4 * word + 1 + LONGEST_WORD).search(HINT);
      if (offset < 0) break;
      places.push(at + offset);
      from = endOfLine(text, at + offset);
    }
  }
  return places;
}
