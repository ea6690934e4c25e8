import { StringDecoder } from 'node:string_decoder';
import { detectEncoding } from '../../lambda/adapters/encoding.js';
import { peek, type Chunks } from './chunks.js';
import { HEAD_BYTES } from './formats.js';

/** Bytes to text, whatever the encoding. Invalid bytes become U+FFFD; byte-order marks and NULs go. */
export async function* decode(source: Chunks): AsyncGenerator<string> {
  const { head, chunks } = await peek(source, HEAD_BYTES);
  const start = Buffer.concat(head);
  const decoder = decoderFor(start);
  // A CR within a line is a progress bar's, unless the file has no other line ends.
  const sample = decoderFor(start).write(start).trimEnd();
  const endsLinesWithCr = sample.includes('\r') && !sample.includes('\n');
  for await (const chunk of chunks) {
    let text = decoder.write(chunk);
    if (text.includes('\0') || text.includes('\ufeff')) text = text.replace(/[\0\ufeff]+/g, '');
    if (text) yield endsLinesWithCr ? text.replace(/\r\n?/g, '\n') : text;
  }
  const rest = decoder.end();
  if (rest) yield rest;
}

function decoderFor(start: Buffer): { write(chunk: Buffer): string; end(): string } {
  const encoding = detectEncoding(start);
  // Several times faster than TextDecoder.
  if (encoding === 'utf-8') return new StringDecoder('utf8');
  const decoder = new TextDecoder(encoding);
  return { write: (chunk) => decoder.decode(chunk, { stream: true }), end: () => decoder.decode() };
}
