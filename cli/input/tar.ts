import { extract } from 'tar-stream';
import { InputError, messageOf } from '../../lambda/core/util/errors.js';
import { DamageError, drain, explaining, type Chunks } from './chunks.js';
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

  function damage(cause: unknown): Error {
    if (sourceFailure instanceof InputError) return sourceFailure;
    const state = /unexpected end/i.test(messageOf(cause)) ? 'truncated' : 'corrupt';
    return new DamageError(`the tar archive is ${state}`, { cause });
  }

  const feeding = feed();
  try {
    for await (const entry of explaining(extractor, damage)) {
      const { name, size, type } = entry.header;
      const content = explaining(entry as AsyncIterable<Buffer>, damage);
      if (type !== 'directory') await visit({ path: name, size, open: type === 'file' ? () => content : undefined });
      await drain(content);
    }
    await feeding;
    if (sourceFailure) throw sourceFailure;
  } finally {
    extractor.destroy();
  }
}
