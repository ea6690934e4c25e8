/** A byte for each character of a text. Bytes are read much faster than a string's characters, and four at a time. */
export interface Bytes {
  bytes: Buffer;
  /** The same bytes in fours. The first is the lowest, as on every processor of Lambda, Windows and macOS. */
  words: Int32Array;
}

/** Drops the bit that tells the cases apart, and the one above ASCII. That confuses a few other characters too. */
export const FOLD = 0x5f;
export const FOLD_WORD = 0x5f5f5f5f;

const allocate = (words: Int32Array): Bytes => ({ bytes: Buffer.from(words.buffer), words });
let shared = allocate(new Int32Array(0));

/** Valid until the next call. At least eight bytes follow the text, and hold what an earlier one left there. */
export function bytesOf(text: string): Bytes {
  if (shared.bytes.length < text.length + 8) shared = allocate(new Int32Array((text.length >> 1) + 4));
  shared.bytes.write(text, 'latin1');
  return shared;
}
