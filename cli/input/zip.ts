import type { Readable } from 'node:stream';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { messageOf } from '../../lambda/core/util/errors.js';
import { DamageError, explaining, type Chunks } from './chunks.js';
import type { Member } from './members.js';

// Names are never used as paths, so yauzl need not refuse the absolute ones.
const OPTIONS = { decodeStrings: false, autoClose: false };

/** Opens a zip, from a file or from memory. `use` gets its members, with the sizes that yauzl holds them to. */
export async function readZip(
  from: string | Buffer,
  checkCount: (members: number) => void,
  use: (members: Member[]) => Promise<void>,
): Promise<void> {
  const opening = typeof from === 'string' ? yauzl.openPromise(from, OPTIONS) : yauzl.fromBufferPromise(from, OPTIONS);
  const zip = await opening.catch((error: unknown) => Promise.reject(damage(error)));
  const opened: Readable[] = [];
  try {
    checkCount(zip.entryCount);
    const members: Member[] = [];
    for await (const entry of explaining(zip.eachEntry(), damage)) {
      const path = yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false);
      const open = (): Chunks => explaining(content(zip, entry, opened), damage);
      if (!path.endsWith('/')) members.push({ path, size: entry.uncompressedSize, open });
    }
    await use(members);
  } finally {
    for (const stream of opened) stream.destroy();
    zip.close();
  }
}

async function* content(zip: ZipFile, entry: Entry, opened: Readable[]): AsyncGenerator<Buffer> {
  if (entry.isEncrypted()) throw new DamageError('it is encrypted; unzip it with its password first');
  // yauzl's streams share one reader, so the member before is let go first.
  opened.pop()?.destroy();
  const stream = await zip.openReadStreamPromise(entry);
  opened.push(stream);
  yield* stream as AsyncIterable<Buffer>;
}

function damage(cause: unknown): DamageError {
  if (cause instanceof DamageError) return cause;
  const detail = messageOf(cause);
  const why = /central directory record/i.test(detail) ? 'truncated: its index is missing' : `corrupt (${detail})`;
  return new DamageError(`the zip archive is ${why}`, { cause });
}
