// A small text file's content, whichever editor saved it.
import { closeSync, openSync, readSync } from 'node:fs';
import { InputError, messageOf } from '../../core/util/errors.js';
import { detectEncoding } from '../encoding.js';

const MAX_MEBIBYTES = 2;
const MAX_BYTES = MAX_MEBIBYTES * 2 ** 20;
const REASONS: Record<string, string> = {
  ENOENT: 'no such file.',
  ENOTDIR: 'no such file.',
  EISDIR: 'this is a folder. Expected a file.',
  EACCES: 'permission to read it was denied.',
};

/** Reads rather than asks for the size, since a pipe has none. */
function readUpTo(path: string, limit: number): Buffer {
  const buffer = Buffer.allocUnsafe(limit);
  const descriptor = openSync(path, 'r');
  try {
    let length = 0;
    while (length < limit) {
      const count = readSync(descriptor, buffer, length, limit - length, null);
      if (count === 0) break;
      length += count;
    }
    return buffer.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

function decode(bytes: Buffer): string {
  const encoding = detectEncoding(bytes);
  try {
    return new TextDecoder(encoding, { fatal: encoding === 'utf-8' }).decode(bytes);
  } catch {
    // Notepad's "ANSI". Streaming avoids a fast path in which some Node versions decode it as Latin-1.
    return new TextDecoder('windows-1252').decode(bytes, { stream: true });
  }
}

/** Decoded, and otherwise as it is: a log may hold any character. */
export function readRawText(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readUpTo(path, MAX_BYTES + 1);
  } catch (error) {
    const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new InputError(`${path}: ${reason}`, { cause: error });
  }
  if (bytes.length > MAX_BYTES) throw new InputError(`${path}: the file is over the limit of ${MAX_MEBIBYTES} MiB.`);
  return decode(bytes);
}

export function readText(path: string): string {
  const text = readRawText(path)
    .replace(/\r\n?/g, '\n')
    .replace(/[\u00a0\u2007\u202f]/g, ' ')
    .replace(/[\ufeff\u200b]/g, '');
  if (/[^\P{Cc}\n\t]/u.test(text)) {
    throw new InputError(`${path}: the file is binary, or holds control characters. Expected YAML or JSON text.`);
  }
  return text;
}
