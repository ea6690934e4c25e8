import { extract } from 'tar-stream';
import { InputError, messageOf } from '../../lambda/core/util/errors.js';
import { DamageError, drain, peek, type Chunks } from './chunks.js';
import type { Member } from './members.js';

/** Hands each member of a tar stream to `visit` in turn. Links and devices have no content. */
export async function readTar(source: Chunks, visit: (member: Member) => Promise<void>): Promise<void> {
  const extractor = extract();
  let sourceFailure: Error | undefined;
  let wake = (): void => {};
  extractor.on('drain', () => wake()).on('close', () => wake());

  // A failing source ends the archive rather than destroying it, so that the members before it are still read.
  async function feed(): Promise<void> {
    try {
      for await (const chunk of source) {
        if (extractor.destroyed) return;
        if (!extractor.write(chunk)) await new Promise<void>((resolve) => (wake = resolve));
      }
    } catch (error) {
      sourceFailure = error instanceof Error ? error : new Error(String(error));
    }
    extractor.end(undefined);
  }

  async function* explained<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
    try {
      yield* items;
    } catch (error) {
      if (sourceFailure instanceof InputError) throw sourceFailure;
      const cut = /unexpected end/i.test(messageOf(error));
      throw new DamageError(`the tar archive is ${cut ? 'truncated' : 'corrupt'}`, { cause: error });
    }
  }

  const feeding = feed();
  try {
    for await (const entry of explained(extractor)) {
      const { name, size, type } = entry.header;
      const content = explained(entry as AsyncIterable<Buffer>);
      // Through peek, so that a visitor who stops early does not close the whole archive.
      const open = async (): Promise<Chunks> => (await peek(content, -1)).chunks;
      if (type !== 'directory') await visit({ path: name, size, open: type === 'file' ? open : undefined });
      await drain(content);
    }
    await feeding;
    if (sourceFailure) throw sourceFailure;
  } finally {
    extractor.destroy();
  }
}
