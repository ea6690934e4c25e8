// A Node is usable when it is Ready, has no startup taint, and advertises the resources that are expected of it.
import { union } from 'es-toolkit';
import { isWellKnownStartupTaint } from '../diagnosis/startup-taints.js';
import { groupSetting, type Machine } from './machine.js';
import type { ClusterNode } from './kubernetes.js';
import type { Snapshot } from './snapshot.js';

/** The startup taints that it still has, and the expected resources that it lacks. */
export function whyUnusable(
  { instance, group, claim: lastRead }: Machine,
  node: ClusterNode,
  { settings: { cluster }, karpenter, history }: Snapshot,
): { taints: string[]; resources: string[] } {
  const claim = karpenter?.claims.get(instance.id) ?? lastRead;
  const named = [claim?.startupTaints, cluster.startupTaints, groupSetting(cluster, instance.tags, 'startupTaints')];
  const configured = groupSetting(cluster, instance.tags, 'expectResources');
  // An empty list is how people say that the group's Nodes no longer have what they used to.
  const usual = configured?.length === 0 || group === null ? [] : (history.get(group)?.resources[instance.type] ?? []);
  return {
    taints: node.taints.filter((key) => isWellKnownStartupTaint(key) || named.some((keys) => keys?.includes(key))),
    resources: union(claim?.requests ?? [], union(configured ?? [], usual)).filter(
      (name) => !node.resources.includes(name),
    ),
  };
}

export function isUsable(machine: Machine, node: ClusterNode | undefined, snapshot: Snapshot): boolean {
  if (!node?.ready) return false;
  const { taints, resources } = whyUnusable(machine, node, snapshot);
  return taints.length === 0 && resources.length === 0;
}
