// Files and folders. Reads are synchronous: nothing else is going on, and they are the fastest.
import { closeSync, openSync, readdirSync, readSync, statSync, type Dirent, type Stats } from 'node:fs';
import { join } from 'node:path';
import { reasonFor } from '../../lambda/adapters/documents/file-errors.js';
import { InputError, messageOf } from '../../lambda/core/util/errors.js';
import { warn } from '../terminal.js';
import { Allowance } from './limits.js';
import { oldestFirst, type Member } from './members.js';

/** Each makes one block of text, which must stay small: see `wholeLines`. */
const CHUNK_BYTES = 56 * 1024;
const READ_BYTES = 4 * CHUNK_BYTES;
const NEVER_ENTERED = ['.git', 'node_modules'];

export class UnreadableError extends InputError {}

export const unreadable = (path: string, cause: unknown): Error =>
  new UnreadableError(`cannot read ${path}: ${reasonFor(cause)}`, { cause });

function attempt<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw unreadable(path, error);
  }
}

export function statOf(path: string): Stats {
  return attempt(path, () => statSync(path));
}

/** Holds no descriptor between chunks, so a reader may stop anywhere, and 10,000 files need only one. */
export function* readChunks(path: string): Generator<Buffer> {
  for (let position = 0; ;) {
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    const length = attempt(path, () => {
      const descriptor = openSync(path, 'r');
      try {
        return readSync(descriptor, buffer, 0, READ_BYTES, position);
      } finally {
        closeSync(descriptor);
      }
    });
    if (length === 0) return;
    // A chunk that ends with a line need not be joined to the next, which would copy both.
    for (let at = 0; at === 0 || at + CHUNK_BYTES <= length;) {
      const chunk = buffer.subarray(at, Math.min(at + CHUNK_BYTES, length));
      const size = chunk.lastIndexOf('\n') + 1 || chunk.length;
      yield chunk.subarray(0, size);
      at += size;
      position += size;
    }
  }
}

/**
 * Every file below a folder, once. Links to files are followed. Links to folders are not, as they may loop
 * or lead anywhere: each gets a warning, as does whatever cannot be read below the root.
 */
export function listFolder(root: string): Member[] {
  const allowance = new Allowance();
  const files = new Map<string, Member>();
  const folders = [''];
  for (const folder of folders) {
    const entries = folder === '' ? entriesOf(root) : orWarn(() => entriesOf(join(root, folder)));
    for (const entry of entries ?? []) {
      const path = folder + entry.name;
      const file = join(root, path);
      allowance.takeMembers(root);
      if (entry.isDirectory()) {
        if (!NEVER_ENTERED.includes(entry.name)) folders.push(`${path}/`);
        continue;
      }
      const stats = orWarn(() => statOf(file));
      if (stats?.isDirectory()) warn(`${file} is a link to a folder, and was not followed`);
      if (!stats?.isFile()) continue;
      // Some network and Windows file systems number no inodes.
      const identity = stats.ino ? `${stats.dev}:${stats.ino}` : file;
      if (files.has(identity) && entry.isSymbolicLink()) continue;
      files.set(identity, { path, file, size: stats.size, open: () => readChunks(file) });
    }
  }
  return [...files.values()].sort(oldestFirst);
}

function orWarn<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    warn(messageOf(error));
    return undefined;
  }
}

function entriesOf(folder: string): Dirent[] {
  return attempt(folder, () => readdirSync(folder, { withFileTypes: true }));
}
