// Streams as plain async iterables. Whoever opens one closes it; these helpers never do.
import { InputError } from '../../lambda/core/util/errors.js';

export type Chunks<T = Buffer> = AsyncIterable<T> | Iterable<T>;

/** An archive that is cut short or corrupt. What came before the damage has been delivered. */
export class DamageError extends InputError {}

export interface Peeked<T> {
  head: T[];
  /** The length of all of `head`. */
  length: number;
  /** Whether `head` is all that there is. */
  complete: boolean;
  /** Everything, from the start. */
  chunks: AsyncIterable<T>;
}

/** Reads ahead by at least `length`. An error on the way is kept until the reader gets that far. */
export async function peek<T extends { length: number }>(source: Chunks<T>, length: number): Promise<Peeked<T>> {
  const iterator = Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
  const head: T[] = [];
  let complete = false;
  let seen = 0;
  let failure: { error: unknown } | undefined;
  try {
    while (seen <= length && !complete) {
      const next = await iterator.next();
      if (next.done) complete = true;
      else {
        head.push(next.value);
        seen += next.value.length;
      }
    }
  } catch (error) {
    failure = { error };
  }

  async function* replay(): AsyncGenerator<T> {
    yield* head;
    if (failure) throw failure.error;
    if (complete) return;
    for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
  }
  return { head, length: seen, complete, chunks: { [Symbol.asyncIterator]: replay } };
}

export async function* counted(source: Chunks, count: (bytes: number) => void): AsyncGenerator<Buffer> {
  for await (const chunk of source) {
    count(chunk.length);
    yield chunk;
  }
}

/** Passes the items on, and an error of the source as `explain` words it. */
export async function* explaining<T>(source: Chunks<T>, explain: (error: unknown) => Error): AsyncGenerator<T> {
  try {
    yield* source;
  } catch (error) {
    throw explain(error);
  }
}

export async function drain(source: Chunks): Promise<void> {
  for await (const chunk of source) void chunk;
}
