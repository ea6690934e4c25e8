import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { peek, type Chunks } from './chunks.js';
import { HEAD_BYTES } from './formats.js';

/** UTF-8, or what a byte-order mark says. Invalid bytes become U+FFFD, and the NULs that a crash leaves go. */
export async function* decode(source: Chunks): AsyncGenerator<string> {
  const { head, chunks } = await peek(source, HEAD_BYTES);
  const start = Buffer.concat(head);
  const decoder = new TextDecoder(getBOMEncoding(start) ?? 'utf-8');
  // A CR within a line is a progress bar's, unless the file has no other line ends.
  const sample = legacyHookDecode(start).trimEnd();
  const endsLinesWithCr = sample.includes('\r') && !sample.includes('\n');
  for await (const chunk of chunks) {
    const text = decoder.decode(chunk, { stream: true }).replaceAll('\0', '').replaceAll('\ufeff', '');
    yield endsLinesWithCr ? text.replace(/\r\n?/g, '\n') : text;
  }
  yield decoder.decode();
}
