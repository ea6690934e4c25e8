import { setImmediate as letRequestLeave } from 'node:timers/promises';
import * as z from 'zod';
import { ClusterError } from '../../core/util/errors.js';
import { bodyOf, type Get, type Reply } from './api.js';

const PAGE_SIZE = 500;
const PEEK_BYTES = 2048;
const NOT_FOUND = 404;
const GONE = 410;

export interface ListRequest<T> {
  path: string;
  kind: string;
  /** Reduces one object to its summary, so that only one page is ever held whole. */
  item: z.ZodType<T>;
  fields?: Record<string, string>;
}

function fieldSelector(fields: Record<string, string>): string {
  return Object.entries(fields)
    .map(([field, value]) => `${field}=${value.replace(/[\\,=]/g, '\\$&')}`)
    .join(',');
}

/** A list's metadata precedes its items, so the next page can be on its way while this one is parsed. */
function peekToken({ body }: Reply): string | undefined {
  return /^[^[]*"continue":"([^"\\]+)"/.exec(body.toString('utf8', 0, PEEK_BYTES))?.[1];
}

class NotServed extends ClusterError {}

/** Undefined if the snapshot expired part-way. */
async function readPages<T>(get: Get, { path, kind, item, fields }: ListRequest<T>): Promise<T[] | undefined> {
  const pageSchema = z.object({
    kind: z.literal(kind),
    metadata: z.object({ continue: z.string().optional() }),
    // Go writes an empty slice as null.
    items: z.array(item).nullable(),
  });
  // Never a resourceVersion: with one, the server may answer from a cache that lags behind etcd.
  const query = { limit: String(PAGE_SIZE), ...(fields && { fieldSelector: fieldSelector(fields) }) };
  const pages: T[][] = [];
  const tokens = new Set<string>();
  let reply = await get(path, query);
  if (reply.status === NOT_FOUND) throw new NotServed('incomplete', `the Kubernetes API has no ${kind} (HTTP 404)`);
  while (reply.status !== GONE) {
    const peeked = reply.status === 200 ? peekToken(reply) : undefined;
    const early = peeked === undefined ? undefined : get(path, { ...query, continue: peeked });
    // If this page proves bad, nobody waits for the next.
    early?.catch(() => undefined);
    await letRequestLeave();

    const page = bodyOf(reply, pageSchema, kind);
    pages.push(page.items ?? []);
    const token = page.metadata.continue;
    if (!token) return pages.flat();
    if (tokens.has(token)) throw new ClusterError('incomplete', `the ${kind}'s pages go round in a circle`);
    tokens.add(token);
    reply = await (early && token === peeked ? early : get(path, { ...query, continue: token }));
  }
  return undefined;
}

/** One consistent snapshot, whole, or a ClusterError. */
export async function list<T>(get: Get, request: ListRequest<T>): Promise<T[]> {
  // A 410 offers a token to go on with, but that would join two snapshots and could miss a Node.
  const items = (await readPages(get, request)) ?? (await readPages(get, request));
  if (!items) throw new ClusterError('incomplete', `the ${request.kind} expired twice before its last page (HTTP 410)`);
  return items;
}

/** For a custom resource: null if the cluster lacks its definition. */
export function listIfServed<T>(get: Get, request: ListRequest<T>): Promise<T[] | null> {
  return list(get, request).catch((error: Error) => (error instanceof NotServed ? null : Promise.reject(error)));
}
