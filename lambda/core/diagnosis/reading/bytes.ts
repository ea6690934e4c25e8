/** The line being read. Its bytes are scanned much faster than a string's characters, and one buffer serves all lines. */
export interface Bytes {
  data: Uint8Array;
  length: number;
}

/** No letter or space, even with case folded. */
const PADDING = 0x7f;
const encoder = new TextEncoder();
const current: Bytes = { data: new Uint8Array(16_384), length: 0 };

/** Valid until the next call. */
export function bytesOf(line: string): Bytes {
  current.length = encoder.encodeInto(line, current.data).written;
  // Scans look a little past the end, and must not find the line before.
  for (let at = current.length; at < current.length + 8; at++) current.data[at] = PADDING;
  return current;
}
