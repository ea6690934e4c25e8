import { chunk, uniq } from 'es-toolkit';
import pMap from 'p-map';
import { ServiceError } from '../../core/util/errors.js';

const CONCURRENCY = 4;

/** Looks up distinct values, `size` to a request. No values means no request: to AWS an empty filter means "all". */
export async function inChunks<Value, Item>(
  values: Value[],
  size: number,
  lookUp: (some: Value[]) => Promise<Item[]>,
): Promise<Item[]> {
  return (await pMap(chunk(uniq(values), size), lookUp, { concurrency: CONCURRENCY })).flat();
}

/** Follows tokens to the end, through empty pages too. */
export async function allPages<Item, Token = string>(
  action: string,
  readPage: (token: Token | undefined) => Promise<{ items: Item[]; next: Token | undefined }>,
): Promise<Item[]> {
  const pages: Item[][] = [];
  const seen = new Set<string>();
  let token: Token | undefined;
  do {
    const { items, next } = await readPage(token);
    pages.push(items);
    token = next;
    if (seen.has(JSON.stringify(token)))
      throw new ServiceError(action, 'unavailable', 'the pages go round in a circle');
    seen.add(JSON.stringify(token));
  } while (token);
  return pages.flat();
}
