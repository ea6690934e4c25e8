// The gzip and base64 around user data, and inside it.
import { gunzipSync } from 'node:zlib';

/** EC2 takes 16 KB, so anything that unpacks to more than this is no configuration. */
export const MOST_UNPACKED = 1 << 20;
const MOST_LAYERS = 3;
export const BASE64_RUN = /(?:[A-Za-z0-9+/]{40,}\r?\n)*[A-Za-z0-9+/]{40,}(?:\r?\n[A-Za-z0-9+/]{1,39})?={0,2}/g;

export const isGzip = (bytes: Uint8Array): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

/** As Go and Rust read it: padded, with nothing but line breaks between. */
export function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
}

/** Bytes that are not gzip come back as they are. */
export function gunzip(bytes: Uint8Array): Uint8Array | 'damaged' | 'too-large' {
  try {
    return isGzip(bytes) ? gunzipSync(bytes, { maxOutputLength: MOST_UNPACKED }) : bytes;
  } catch (error) {
    return (error as { code?: string }).code === 'ERR_BUFFER_TOO_LARGE' ? 'too-large' : 'damaged';
  }
}

/** Null if it holds gzip that cannot be unpacked. */
export function fromBase64(text: string): string | null {
  const bytes = gunzip(Buffer.from(text, 'base64'));
  return typeof bytes === 'string' ? null : Buffer.from(bytes).toString();
}

/** The text, and whatever it embeds as base64: MIME parts, `write_files`, Ignition's data URLs. */
export function layersOf(text: string): { text: string; partial: boolean } {
  const layers = [text];
  let [room, partial] = [MOST_UNPACKED, false];
  for (let depth = 0; depth < MOST_LAYERS; depth++) {
    const inner: string[] = [];
    for (const [run] of (layers[depth] ?? '').matchAll(BASE64_RUN)) {
      const decoded = room > 0 ? fromBase64(run) : null;
      partial ||= decoded === null;
      room -= decoded?.length ?? 0;
      inner.push(decoded ?? '');
    }
    layers.push(inner.join('\n'));
  }
  return { text: layers.join('\n'), partial };
}

/** Lines stay where they were. */
export const withoutComments = (text: string): string => text.replace(/^[^\S\r\n\u2028\u2029]*#.*/gm, '');
