// The sweep's other half: Nodes that outlive their instance, and Nodes that name none. It deletes neither.
import type { ClusterConfig } from '../config/config.js';
import type { ClusterNode, Instance } from '../model/machines.js';
import type { Pass } from '../pass.js';
import { MINUTE } from '../util/time.js';
import { instanceIdOf } from '../model/matching.js';
import { corroborate, doubtAbout } from './sight.js';
import { isUnjoined } from '../model/watch.js';

/** Time for the cloud controller to delete or initialise the Node. */
const CONTROLLER_GRACE = 10 * MINUTE;

export interface StrayNodes {
  cause: 'stale-node' | 'node-uninitialized';
  nodes: ClusterNode[];
}

/** `instances` must have the Node's instance if it exists. */
export function strayCause(
  node: ClusterNode,
  instances: ReadonlyMap<string, Instance>,
  { cluster, region, now }: { cluster: ClusterConfig; region: string; now: number },
): StrayNodes['cause'] | null {
  if (now - node.createdAt < CONTROLLER_GRACE) return null;
  if (!node.providerId) return cluster.expectProviderId ? 'node-uninitialized' : null;
  const id = instanceIdOf(node);
  if (node.ready || !id?.startsWith('i-') || now - (node.readyChangedAt ?? 0) < CONTROLLER_GRACE) return null;
  const zone = /^aws:\/\/\/([^/]+)\//.exec(node.providerId)?.[1];
  const isGone = (instances.get(id)?.state ?? 'terminated') === 'terminated';
  return isGone && (zone?.startsWith(region) ?? true) ? 'stale-node' : null;
}

/** Only after a sweep. A Node list that cannot be trusted may end a report, but starts none. */
export async function findStrayNodes(pass: Pass): Promise<StrayNodes[]> {
  const { nodes, watches, settings, now } = pass;
  if (!nodes) return [];
  const where = { cluster: settings.cluster, region: settings.installation.region, now };
  const watched = new Set(watches.all.filter(isUnjoined).map(({ nodeName }) => nodeName));
  const strays = (cause: StrayNodes['cause'], instances: ReadonlyMap<string, Instance>) =>
    nodes.all.filter((node) => !watched.has(node.name) && strayCause(node, instances, where) === cause);

  // A listing has only the cluster's own instances, and may be partial, so it proves no absence.
  const suspects = strays('stale-node', pass.instances).flatMap((node) => instanceIdOf(node) ?? []);
  const read = suspects.length === 0 ? [] : await pass.tolerate(pass.ports.compute.instances(suspects));
  const instances = new Map([...pass.instances, ...(read ?? []).map((instance) => [instance.id, instance] as const)]);
  const causes = read ? (['stale-node', 'node-uninitialized'] as const) : (['node-uninitialized'] as const);
  const isTrusted = doubtAbout(corroborate(nodes, watches.all)) === null;
  return causes
    .map((cause) => ({ cause, nodes: strays(cause, instances) }))
    .filter((found) => isTrusted || found.nodes.length === 0);
}
