import type { Readable } from 'node:stream';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { messageOf } from '../../lambda/core/util/errors.js';
import { DamageError } from './chunks.js';
import type { Member } from './members.js';

// Names are never used as paths, so yauzl need not refuse the absolute ones.
const OPTIONS = { decodeStrings: false, autoClose: false };

/** Opens a zip, from a file or from memory. `use` gets its members, with the sizes that yauzl holds them to. */
export async function readZip(
  from: string | Buffer,
  checkCount: (members: number) => void,
  use: (members: Member[]) => Promise<void>,
): Promise<void> {
  const zip = await explained(
    typeof from === 'string' ? yauzl.openPromise(from, OPTIONS) : yauzl.fromBufferPromise(from, OPTIONS),
  );
  const opened: Readable[] = [];
  try {
    checkCount(zip.entryCount);
    const members = (await explained(listEntries(zip))).map((entry): Member => {
      const path = yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false);
      return { path, size: entry.uncompressedSize, open: () => Promise.resolve(content(zip, entry, opened)) };
    });
    await use(members.filter(({ path }) => !path.endsWith('/')));
  } finally {
    for (const stream of opened) stream.destroy();
    zip.close();
  }
}

async function listEntries(zip: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  return entries;
}

async function* content(zip: ZipFile, entry: Entry, opened: Readable[]): AsyncGenerator<Buffer> {
  if (entry.isEncrypted()) throw new DamageError('it is encrypted; unzip it with its password first');
  // yauzl's streams share one reader, so the member before is let go first.
  opened.pop()?.destroy();
  try {
    const stream = await zip.openReadStreamPromise(entry);
    opened.push(stream);
    yield* stream as AsyncIterable<Buffer>;
  } catch (error) {
    throw damage(error);
  }
}

function explained<T>(work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => Promise.reject(damage(error)));
}

function damage(cause: unknown): DamageError {
  const detail = messageOf(cause);
  const why = /central directory record/i.test(detail) ? 'truncated: its index is missing' : `corrupt (${detail})`;
  return new DamageError(`the zip archive is ${why}`, { cause });
}
