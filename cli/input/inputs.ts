// The command's arguments, opened so that each can be gone through more than once.
import { createReadStream, fstatSync, type Stats } from 'node:fs';
import { basename, resolve } from 'node:path';
import { InputError } from '../../lambda/core/util/errors.js';
import { warn } from '../terminal.js';
import { explaining, peek, type Chunks } from './chunks.js';
import { listFolder, readChunks, statOf, unreadable } from './disk.js';
import { formatOf, HEAD_BYTES } from './formats.js';
import { LIMITS, MIB } from './limits.js';
import type { Member } from './members.js';

/** This much of a pipe is kept, to check it against the limits beforehand and to quote it in a report afterwards. */
const KEPT_BYTES = 32 * MIB;

interface Named {
  /** As the user wrote it, for messages. */
  label: string;
  /** For citations. */
  name: string;
}

interface Single extends Named {
  file?: string;
  size?: number | undefined;
  /** A pipe gives all of itself once; unless `whole` is asked for, it gives what was kept of its start. */
  open(whole: boolean): Chunks;
}

export type Input = Single | (Named & { members: Member[] });

export async function openInputs(paths: string[]): Promise<Input[]> {
  const distinct = [...new Map(paths.map((path) => [path === '-' ? path : resolve(path), path])).values()];
  // Every path is looked up first, so that a typing error does not wait for a slow pipe.
  const found = distinct.map((path) => ({ path, stats: path === '-' ? undefined : statOf(path) }));
  const inputs: Input[] = [];
  for (const { path, stats } of found) {
    const short = basename(resolve(path));
    const shared = distinct.some((other) => other !== path && basename(resolve(other)) === short);
    const named = { label: path, name: shared ? path.replace(/\/+$/, '') : short };
    inputs.push(await (stats ? openPath(named, stats) : openStandardInput()));
  }
  return inputs;
}

async function openPath(named: Named, stats: Stats): Promise<Input> {
  const file = named.label;
  if (stats.isDirectory()) return { ...named, members: listFolder(file) };
  if (stats.isFile()) return { ...named, file, size: stats.size, open: () => readChunks(file) };
  return openPipe(named, createReadStream(file));
}

async function openStandardInput(): Promise<Input> {
  const { stdin } = process;
  if (stdin.isTTY) warn('paste the log, then press Ctrl-D');
  const stats = stdin.fd === undefined ? undefined : fstatSync(stdin.fd);
  if (stats?.isDirectory()) throw new InputError('standard input is a folder. Give its path instead.');
  const pipe = await openPipe({ label: 'standard input', name: 'stdin' }, stdin);
  return { ...pipe, size: stats?.isFile() ? stats.size : undefined };
}

async function openPipe(named: Named, stream: AsyncIterable<Buffer>): Promise<Single> {
  const bytes = explaining(stream, (error) => unreadable(named.label, error));
  const start = await peek(bytes, HEAD_BYTES);
  const { kind } = formatOf(Buffer.concat(start.head));
  const keep = kind === 'zip' ? LIMITS.heldZipBytes : kind === 'binary' || kind === 'unsupported' ? 0 : KEPT_BYTES;
  const { head, chunks } = keep ? await peek(start.chunks, keep) : start;
  return { ...named, open: (whole) => (whole ? chunks : head) };
}
