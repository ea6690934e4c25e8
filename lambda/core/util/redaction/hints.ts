// Finds the few lines that may name a secret. One that shows by its own look is found wherever it is quoted.
import { bytesOf, FOLD, FOLD_WORD } from '../bytes.js';
import { endOfLine } from '../strings.js';
import { SECRET_WORDS } from './assignments.js';

const WORDS = [...SECRET_WORDS, 'bearer', 'cookie', 'login'];
/** A line without this names no secret. */
export const HINT = new RegExp(`${WORDS.join('|')}| -[a-z]|@`, 'i');
const HINT_HERE = new RegExp(HINT, 'iy');

// HINT is too slow for all of a large log, so it is tried only where two pairs of characters in a row fit a word.
// In these tables each word has a bit for starting at an even place, and one for an odd place.
const FIRST_PAIRS = new Int32Array((FOLD_WORD & 0xffff) + 1);
const SECOND_PAIRS = new Int32Array(FIRST_PAIRS.length);
const ANY_CODE = Array.from({ length: FOLD + 1 }, (_, code) => code).filter((code) => (code & FOLD) === code);

/** Where a pair reaches beyond the word, any character fits. */
function allow(table: Int32Array, bit: number, word: string, at: number): void {
  const codesOf = (character?: string): number[] => (character ? [character.charCodeAt(0) & FOLD] : ANY_CODE);
  for (const low of codesOf(word[at])) {
    for (const high of codesOf(word[at + 1])) table[low | (high << 8)] = (table[low | (high << 8)] as number) | bit;
  }
}

[...WORDS, ' -'].forEach((word, index) => {
  for (const odd of [0, 1]) {
    const [bit, start] = [1 << (2 * index + odd), word.length > 4 ? odd : -odd];
    allow(FIRST_PAIRS, bit, word, start);
    allow(SECOND_PAIRS, bit, word, start + 2);
  }
});

/** The next four bytes in which two fitting pairs start. This loop sees every byte of every log. */
function nextCandidate(words: Int32Array, from: number, end: number): number {
  let word = (words[from] as number) & FOLD_WORD;
  for (let at = from; at < end; at++) {
    const next = (words[at + 1] as number) & FOLD_WORD;
    const first = (FIRST_PAIRS[word & 0xffff] as number) & (SECOND_PAIRS[word >>> 16] as number);
    const second = (FIRST_PAIRS[word >>> 16] as number) & (SECOND_PAIRS[next & 0xffff] as number);
    if (first | second) return at;
    word = next;
  }
  return end;
}

/** A place or two in each line that HINT matches, and none in any other. */
export function findHints(text: string): number[] {
  const places = [];
  for (let at = text.indexOf('@'); at >= 0; at = text.indexOf('@', endOfLine(text, at))) places.push(at);
  const { words } = bytesOf(text);
  const end = (text.length + 3) >> 2;
  for (let word = 0, from = 0; (word = nextCandidate(words, word, end)) < end; word = Math.max(word + 1, from >> 2)) {
    for (let at = Math.max(from, 4 * word - 1); at < 4 * word + 4; at = Math.max(from, at + 1)) {
      HINT_HERE.lastIndex = at;
      if (!HINT_HERE.test(text)) continue;
      places.push(at);
      from = endOfLine(text, at);
    }
  }
  return places;
}
