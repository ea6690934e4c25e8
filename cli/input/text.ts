import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { peek, type Chunks } from './chunks.js';
import { HEAD_BYTES } from './formats.js';

/** V8 asks the system for the memory of each string over 128 KiB, which takes longer than searching it. */
const BLOCK = 48 * 1024;
const LONGEST_OBJECT = 64 * 1024;
const LONGEST_LINE = 1024 * 1024;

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

/** Regroups text into blocks that end with a line, unless one is too long to hold. What precedes damage still comes. */
export async function* wholeLines(source: Chunks<string>): AsyncGenerator<string> {
  let held = '';
  try {
    for await (const chunk of source) {
      held += chunk;
      if (held.length < BLOCK || (held.length < LONGEST_LINE && !chunk.includes('\n'))) continue;
      const end = endOfBlock(held);
      const block = held.slice(0, end);
      held = held.slice(end);
      if (block) yield block;
    }
  } finally {
    yield held;
  }
}

/** A JSON object that is spread over many lines stays in one block. */
function endOfBlock(text: string): number {
  const openings = /(?<![^\n])[ \t]*\{\r?\n/g;
  openings.lastIndex = Math.max(0, text.length - LONGEST_OBJECT);
  const last = text.includes('{\n') || text.includes('{\r') ? [...text.matchAll(openings)].at(-1) : undefined;
  return last?.index ?? (text.lastIndexOf('\n') + 1 || (text.length < LONGEST_LINE ? 0 : text.length));
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
