// What a Node list says beside the watches: whether it can be trusted, and which Nodes have no instance.
import type { Installation } from '../config/config.js';
import { MINUTE } from '../util/time.js';
import type { ClusterNode } from './kubernetes.js';
import { instanceIdOf, type NodeIndex } from './matching.js';
import type { Snapshot } from './snapshot.js';
import type { Watch } from './watch.js';

/** Time for the cloud controller to delete or initialise a Node. */
const CONTROLLER_GRACE = 10 * MINUTE;

const isRunning = ({ leftAt, instance }: Watch) => leftAt === undefined && instance.state === 'running';

/** Says so if the list lacks most of the instances that had joined. `watches` must be all of the cluster's. */
export function missingNodes(nodes: NodeIndex, watches: readonly Watch[]): string | null {
  const joined = watches.filter((watch) => watch.status === 'joined' && isRunning(watch));
  const missing = joined.filter(({ instance }) => !nodes.match(instance)).length;
  return missing * 2 > joined.length
    ? `The Node list lacks ${missing} of the ${joined.length} running instances that had joined.`
    : null;
}

/** Why the list may be another cluster's, or a restored one's; null if it is to be trusted. */
export function whyUntrusted(nodes: NodeIndex, watches: readonly Watch[]): string | null {
  const isBacked = watches.some((watch) => isRunning(watch) && nodes.match(watch.instance)?.ready);
  const noneReady = "The Node list has no Ready Node that is backed by one of this cluster's instances.";
  return missingNodes(nodes, watches) ?? (isBacked ? null : noneReady);
}

export type StrayCause = 'stale-node' | 'node-uninitialized';

/** Takes an instance that the snapshot lacks for gone, so EC2 must have been asked about it. */
export function strayCause(node: ClusterNode, { instances, settings, now }: Snapshot): StrayCause | null {
  if (now - node.createdAt < CONTROLLER_GRACE) return null;
  if (!node.providerId) return settings.cluster.expectProviderId ? 'node-uninitialized' : null;
  const id = instanceIdOf(node);
  if (node.ready || !id || now - (node.readyChangedAt ?? 0) < CONTROLLER_GRACE) return null;
  const isGone = (instances.get(id)?.state ?? 'terminated') === 'terminated';
  return isGone && wouldBeListed(node.providerId, id, settings.installation) ? 'stale-node' : null;
}

/** A machine of another cloud or region only seems to be gone. */
function wouldBeListed(providerId: string, id: string, { cloud, region }: Installation): boolean {
  if (cloud === 'hetzner') return providerId === `hcloud://${id}`;
  if (cloud === 'openstack') return [`openstack:///${id}`, `openstack://${region}/${id}`].includes(providerId);
  return id.startsWith('i-') && (/^aws:\/\/\/([^/]+)\//.exec(providerId)?.[1]?.startsWith(region) ?? true);
}
