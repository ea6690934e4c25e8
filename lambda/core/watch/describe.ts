// Asks EC2 about instances by id. While a zone is disrupted, a request fails unless it names only ids of other zones.
import { groupBy } from 'es-toolkit';
import type { Instance } from '../model/machines.js';
import type { Compute } from '../model/ports.js';
import { attempt, ServiceError } from '../util/errors.js';

const MAX_FALLBACK_REQUESTS = 40;

export interface Described {
  instances: Instance[];
  /** EC2 gave no answer about these, so their absence proves nothing. */
  unread: Set<string>;
  error?: Error;
}

const faultOf = (error: Error) => (error instanceof ServiceError ? error.fault : undefined);

/** `zones` has each wanted id, with its zone where that is known. */
export async function describeInstances(
  compute: Compute,
  zones: ReadonlyMap<string, string | undefined>,
  hasTime: () => boolean,
): Promise<Described> {
  const ids = [...zones.keys()];
  const all = ids.length === 0 ? [] : await attempt(compute.instances(ids));
  if (!(all instanceof Error)) return { instances: all, unread: new Set() };

  const result = { instances: [] as Instance[], unread: new Set(ids), error: all };
  if (faultOf(all) === 'denied' || faultOf(all) === 'throttled') return result;
  const batches = Object.values(groupBy(ids, (id) => zones.get(id) ?? ''));
  // The loop goes on to the halves that it adds.
  for (const [index, batch] of batches.entries()) {
    if (index >= MAX_FALLBACK_REQUESTS || !hasTime()) break;
    const read = await attempt(compute.instancesWithoutFilter(batch));
    const hasUnknownId = read instanceof Error && faultOf(read) === 'not-found';
    if (!(read instanceof Error)) result.instances.push(...read);
    if (!(read instanceof Error) || (hasUnknownId && batch.length === 1))
      for (const id of batch) result.unread.delete(id);
    else if (batch.length > 1 && (hasUnknownId || zones.get(batch[0] ?? '') === undefined))
      batches.push(batch.slice(0, batch.length >> 1), batch.slice(batch.length >> 1));
  }
  return result;
}
