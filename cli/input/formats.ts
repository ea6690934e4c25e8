// What a file is, by its first bytes. Names lie.
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

export const HEAD_BYTES = 8192;

export type Format =
  | { kind: 'text' | 'gzip' | 'zip' | 'tar' }
  /** Logs that joinwatch cannot open, and `binary` for anything else. `why` follows the file's name. */
  | { kind: 'unsupported' | 'binary'; why: string };

const compressedWith = (tool: string): Format => ({
  kind: 'unsupported',
  why: `is binary, compressed with ${tool}. Try: ${tool} -dc FILE | joinwatch diagnose -`,
});
const unsupported = (why: string): Format => ({ kind: 'unsupported', why });
const PICTURE: Format = { kind: 'binary', why: 'is a binary file, a picture. Give the log as text.' };
const BINARY: Format = { kind: 'binary', why: 'is a binary file, not a text log.' };

/* eslint-disable no-control-regex -- file signatures and control bytes are this file's subject */
const SIGNATURES: [RegExp, Format][] = [
  [/^\x1f\x8b/, { kind: 'gzip' }],
  [/^PK(?:\x03\x04|\x05\x06|\x07\x08)/, { kind: 'zip' }],
  [/^[^]{257}ustar(?:\0| {2}\0)/, { kind: 'tar' }],
  [/^\xfd7zXZ\0/, compressedWith('xz')],
  [/^\x28\xb5\x2f\xfd/, compressedWith('zstd')],
  [/^BZh\d1AY&SY/, compressedWith('bzip2')],
  [/^(?:7z\xbc\xaf|Rar!\x1a)/, unsupported('is a binary 7z or RAR archive. Unpack it first.')],
  [/^LPKSHHRH/, unsupported('is a binary systemd journal. Try: journalctl --file FILE | joinwatch diagnose -')],
  [/^ElfFile\0/, unsupported('is a binary Windows event log. Export it with: wevtutil qe FILE /lf /f:text')],
  [/^(?:\xff\xfe\0\0|\0\0\xfe\xff)/, unsupported('is UTF-32 text. Save it as UTF-8.')],
  [/^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a)/, PICTURE],
  [/^(?:\x7fELF|%PDF-|SQLite format 3\0)/, BINARY],
];

const NEVER_IN_TEXT = /[\x01-\x06\x10-\x1a\x1c\x1d\x1f\x7f]/g;
const CLEAN_LINE = /^[\t\x1b -~]{10,}$/gm;
/* eslint-enable no-control-regex */

export function formatOf(head: Buffer): Format {
  const sample = head.subarray(0, HEAD_BYTES);
  const bytes = sample.toString('latin1');
  const known = SIGNATURES.find(([signature]) => signature.test(bytes));
  return known?.[1] ?? (looksLikeText(legacyHookDecode(sample)) ? { kind: 'text' } : BINARY);
}

/** NULs prove nothing, since a crash leaves runs of them in a log; nor does a serial line's burst of noise. */
function looksLikeText(sample: string): boolean {
  const text = sample.replaceAll('\0', '');
  const share = (pattern: RegExp): number => (text.match(pattern)?.join('').length ?? 0) / (text.length || 1);
  return (share(NEVER_IN_TEXT) < 0.03 && share(/\ufffd/g) < 0.3) || share(CLEAN_LINE) > 0.25;
}
