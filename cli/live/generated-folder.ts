// A folder that is generated again and again, among files of the user's. Its checksums tell the two apart.
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { reasonFor } from '../../lambda/adapters/documents/file-errors.js';
import { InputError } from '../../lambda/core/util/errors.js';

/** In the format of sha256sum. */
const CHECKSUMS = 'joinwatch.sha256';
const CHECKSUM_LINE = /^([0-9a-f]{64}) {2}((?:assets\/)?\w+\.\w+)$/;

const sha256 = (content: Buffer): string => createHash('sha256').update(content).digest('hex');
const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
const contentOf = (path: string): Buffer | undefined =>
  lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;

/** Replaces or removes only files that are still as an earlier run wrote them. If another is in the way, writes nothing. */
export function writeGenerated(folder: string, files: Map<string, Buffer>): void {
  try {
    const ours = unchangedFiles(folder);
    for (const [name, content] of files) {
      const path = join(folder, name);
      if (exists(path) && !ours.includes(name) && !contentOf(path)?.equals(content)) throw inTheWay(path);
    }
    for (const name of files.keys()) mkdirSync(dirname(join(folder, name)), { recursive: true });
    for (const name of ours) rmSync(join(folder, name));
    for (const [name, content] of files) writeFileSync(join(folder, name), content);
    const lines = [...files].map(([name, content]) => `${sha256(content)}  ${name}\n`);
    writeFileSync(join(folder, CHECKSUMS), lines.join(''));
  } catch (error) {
    if (error instanceof InputError) throw error;
    const { path = folder, code } = error as NodeJS.ErrnoException;
    const reason = code === 'ENOTDIR' ? 'a file is where a folder has to be' : reasonFor(error);
    throw new InputError(`cannot write ${path}: ${reason}`, { cause: error });
  }
}

function unchangedFiles(folder: string): string[] {
  const list = join(folder, CHECKSUMS);
  const text = contentOf(list)?.toString();
  if (text === undefined && exists(list)) throw inTheWay(list);
  const lines = text?.split(/\r?\n/).filter(Boolean) ?? [];
  return lines.flatMap((line) => {
    const [, checksum, name] = CHECKSUM_LINE.exec(line) ?? [];
    if (name === undefined) throw inTheWay(list);
    const content = contentOf(join(folder, name));
    if (!content) return [];
    // Git on Windows checks text out with CRLF.
    const asWritten = Buffer.from(content.toString().replaceAll('\r\n', '\n'));
    return [content, asWritten].map(sha256).includes(checksum ?? '') ? [name] : [];
  });
}

function inTheWay(path: string): InputError {
  return new InputError(
    `${path} is not as joinwatch wrote it, so nothing was written. Move it away, or give another --out.`,
  );
}
