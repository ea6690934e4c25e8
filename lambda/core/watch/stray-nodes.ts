// The sweep's other half: Nodes that outlive their instance, and Nodes that name none. It deletes neither.
import type { ClusterNode } from '../model/machines.js';
import type { Pass } from '../pass.js';
import { MINUTE } from '../util/time.js';
import { instanceIdOf } from './matching.js';
import { corroborate, doubtAbout } from './sight.js';
import { isUnjoined } from './watch.js';

/** Time for the cloud controller to delete or initialise the Node. */
const CONTROLLER_GRACE = 10 * MINUTE;

export interface StrayNodes {
  cause: 'stale-node' | 'node-uninitialized';
  nodes: ClusterNode[];
}

/** `liveIds` are all the live instances of the account and region. */
export function isStale(node: ClusterNode, liveIds: Pick<Set<string>, 'has'>, region: string): boolean {
  const id = instanceIdOf(node);
  if (node.ready || !id?.startsWith('i-')) return false;
  const zone = /^aws:\/\/\/([^/]+)\//.exec(node.providerId ?? '')?.[1];
  return (zone?.startsWith(region) ?? true) && !liveIds.has(id);
}

/** Only after a sweep. A Node list that cannot be trusted may end a report, but starts none. */
export function findStrayNodes({ nodes, watches, instances, settings, now }: Pass): StrayNodes[] {
  if (!nodes) return [];
  const isTrusted = doubtAbout(corroborate(nodes, watches.all)) === null;
  const live = new Set([...instances.values()].filter(({ state }) => state !== 'terminated').map(({ id }) => id));
  const watched = new Set(watches.all.filter(isUnjoined).map(({ nodeName }) => nodeName));
  const settled = nodes.all.filter((node) => !watched.has(node.name) && now - node.createdAt >= CONTROLLER_GRACE);
  const hasOutlived = (node: ClusterNode) =>
    isStale(node, live, settings.installation.region) && now - (node.readyChangedAt ?? 0) >= CONTROLLER_GRACE;
  const found: StrayNodes[] = [
    { cause: 'stale-node', nodes: settled.filter(hasOutlived) },
    {
      cause: 'node-uninitialized',
      nodes: settings.cluster.expectProviderId ? settled.filter(({ providerId }) => !providerId) : [],
    },
  ];
  return found.filter((strays) => isTrusted || strays.nodes.length === 0);
}
