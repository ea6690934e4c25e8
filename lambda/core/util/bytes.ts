// A byte for each character of one text. Bytes are read much faster than a string's characters, and four at a time.

/** Drops the bit that tells the cases apart, and the one above ASCII. That confuses a few other characters too. */
export const FOLD = 0x5f;
export const FOLD_WORD = 0x5f5f5f5f;

/** More than a block of a log. The arrays never grow, since V8 reads constant ones a third faster. */
const LONGEST = 128 * 1024;
/** The first byte is the lowest, as on every processor of Lambda, Windows and macOS. */
export const WORDS = new Int32Array(LONGEST / 4 + 4);
export const BYTES = new DataView(WORDS.buffer);
const BUFFER = Buffer.from(WORDS.buffer);
let loaded = '';

/** Puts the text into the arrays, with a word of zeros after it. */
export function loadBytes(text: string): void {
  // Each block is searched twice: for secrets, then for keywords.
  if (text === loaded) return;
  if (text.length > LONGEST) throw new RangeError(`At most ${LONGEST} characters can be searched at once.`);
  BYTES.setInt32(BUFFER.write(text, 'latin1'), 0);
  loaded = text;
}

/** Several times faster than the hash that a Map takes of a long string. Different texts may share one. */
export function hashOf(text: string): number {
  loadBytes(text);
  let hash = 0;
  for (let at = 0; 4 * at < text.length; at++)
    hash = Math.imul(hash ^ (hash >>> 15) ^ (WORDS[at] as number), 0x9e3779b1);
  return hash >>> 2;
}

/** One wide character makes V8 hold a whole block at two bytes each, and compile every pattern a second time for its lines. */
export function narrowed(text: string): string {
  loadBytes(text);
  const copy = BUFFER.toString('latin1', 0, text.length);
  return copy === text ? copy : text;
}
