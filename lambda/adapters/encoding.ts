export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

const SAMPLE_BYTES = 4096;

/** From a file's first bytes: its byte-order mark, or the zero bytes that UTF-16 puts beside ASCII. */
export function detectEncoding(head: Uint8Array): Encoding {
  if (head[0] === 0xff && head[1] === 0xfe) return 'utf-16le';
  if (head[0] === 0xfe && head[1] === 0xff) return 'utf-16be';
  const pairs = Math.floor(Math.min(head.length, SAMPLE_BYTES) / 2);
  let little = 0;
  let big = 0;
  for (let pair = 0; pair < pairs; pair++) {
    const [firstIsZero, secondIsZero] = [head[2 * pair] === 0, head[2 * pair + 1] === 0];
    if (secondIsZero && !firstIsZero) little++;
    if (firstIsZero && !secondIsZero) big++;
  }
  if (little > pairs / 2) return 'utf-16le';
  return big > pairs / 2 ? 'utf-16be' : 'utf-8';
}
