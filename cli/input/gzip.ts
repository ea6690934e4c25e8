import { createGunzip } from 'node:zlib';
import { DamageError, type Chunks } from './chunks.js';

/** Deflate packs at most about 1,000 to 1, so one step unpacks to at most 16 MiB. */
const STEP_BYTES = 16 * 1024;
/** Large, since each costs a trip to another thread, and a bomb is measured by unpacking it. */
const OUTPUT_BYTES = 512 * 1024;

/** Driven step by step: a piped stream drops what it has buffered when it meets damage, and that is the log's end. */
export async function* gunzip(source: Chunks): AsyncGenerator<Buffer> {
  const stream = createGunzip({ chunkSize: OUTPUT_BYTES });
  const unpacked: Buffer[] = [];
  let wake = (): void => {};
  stream.on('data', (chunk: Buffer) => unpacked.push(chunk));
  for (const event of ['end', 'error']) stream.on(event, () => wake());

  async function* step(input?: Buffer): AsyncGenerator<Buffer> {
    if (!stream.errored && !stream.readableEnded) {
      await new Promise<void>((resolve) => {
        wake = resolve;
        if (input) stream.write(input, () => resolve());
        else stream.end();
      });
    }
    yield* unpacked.splice(0);
    const failure: NodeJS.ErrnoException | null = stream.errored;
    if (!failure) return;
    throw new DamageError(
      failure.code === 'Z_BUF_ERROR' ? 'the gzip data is truncated' : `the gzip data is corrupt (${failure.message})`,
    );
  }

  try {
    for await (const chunk of source) {
      for (let at = 0; at < chunk.length; at += STEP_BYTES) yield* step(chunk.subarray(at, at + STEP_BYTES));
      if (stream.readableEnded) break;
    }
    yield* step();
  } finally {
    stream.destroy();
  }
}
