// Asks EC2 about instances by id. While a zone is disrupted, a request fails unless it names only ids of other zones.
import { group as groupBy } from 'd3-array';
import { chunk } from 'es-toolkit';
import type { Compute } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { attempt, ServiceError } from '../../util/errors.js';
import type { HasTime } from '../limits.js';

const MAX_FALLBACK_REQUESTS = 40;

const faultOf = (result: unknown) => (result instanceof ServiceError ? result.fault : undefined);

/** Adds those that the snapshot lacks to its `instances` or, without an answer, to its `unread`. */
export async function describeInstances(
  compute: Compute,
  snapshot: Snapshot,
  ids: string[],
  hasTime: HasTime,
): Promise<{ snapshot: Snapshot; error?: Error }> {
  const wanted = [...new Set(ids)].filter((id) => !snapshot.instances.has(id));
  if (wanted.length === 0) return { snapshot };
  const all = await attempt(compute.instances(wanted));
  const found = all instanceof Error ? [] : all;
  const unread = new Set(all instanceof Error ? wanted : []);

  if (all instanceof Error && faultOf(all) !== 'denied' && faultOf(all) !== 'throttled') {
    const zones = new Map(snapshot.watches.map(({ instance }) => [instance.id, instance.zone]));
    const batches = [...groupBy(wanted, (id) => zones.get(id))];
    // The loop goes on to the halves that it adds.
    for (const [index, [zone, batch]] of batches.entries()) {
      if (index >= MAX_FALLBACK_REQUESTS || !hasTime('evidence')) break;
      const read = await attempt(compute.instancesWithoutFilter(batch));
      const hasUnknownId = faultOf(read) === 'not-found';
      if (!(read instanceof Error)) found.push(...read);
      if (!(read instanceof Error) || (hasUnknownId && batch.length === 1)) for (const id of batch) unread.delete(id);
      else if (batch.length > 1 && (hasUnknownId || zone === undefined))
        for (const half of chunk(batch, Math.ceil(batch.length / 2))) batches.push([zone, half]);
    }
  }
  const instances = new Map([...snapshot.instances, ...found.map((instance) => [instance.id, instance] as const)]);
  return {
    snapshot: { ...snapshot, instances, unread: new Set([...snapshot.unread, ...unread]) },
    error: all instanceof Error && unread.size > 0 ? all : undefined,
  };
}
