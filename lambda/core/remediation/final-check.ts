// The last look before a termination. Nothing here comes from a cache, and any match or error aborts.
import { attempt } from '../util/errors.js';
import type { Pass } from '../pass.js';
import { EventIndex, NodeIndex, possibleNames } from '../model/matching.js';
import { corroborate, doubtAbout } from '../watch/sight.js';
import type { Watch } from '../model/watch.js';
import type { Objection } from './guards.js';

export async function finalNodeCheck({ ports, watches }: Pass, watch: Watch): Promise<Objection | undefined> {
  const unverified = (detail: string): Objection => ({ reason: 'cluster-unverified', detail, advice: null });
  const events = await attempt(ports.cluster.nodeEvents(possibleNames(watch)));
  if (events instanceof Error) return unverified(`The last check of the cluster's Events failed: ${events.message}`);
  // Nodes last, to leave the least time between this answer and the termination.
  const listed = await attempt(ports.cluster.nodes());
  if (listed instanceof Error) return unverified(`The last check of the cluster's Nodes failed: ${listed.message}`);

  const nodes = new NodeIndex(listed);
  if (nodes.mayBe(watch) ?? new EventIndex(events).registration(watch)) {
    watches.update(watch, { registered: true });
    return { reason: 'registered', detail: 'The last check showed that it has registered as a Node.', advice: null };
  }
  const doubt = doubtAbout(corroborate(nodes, watches.all));
  return doubt === null ? undefined : unverified(doubt);
}
