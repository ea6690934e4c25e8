// Which cluster an instance or a group belongs to, by its tags.
import type { ClusterConfig } from '../config/config.js';
import type { Group, Instance } from './ec2.js';
import { AUTO_SCALING_GROUP_TAG, CLUSTER_KEY_PREFIXES, CLUSTER_NAME_TAGS, clusterTagKeys, type Tags } from './tags.js';

/** Every cluster that the tags name. */
export function clustersNamedBy(tags: Tags): string[] {
  const names = new Set<string>();
  for (const key in tags) {
    const prefix = CLUSTER_KEY_PREFIXES.find((candidate) => key.startsWith(candidate));
    if (prefix) names.add(key.slice(prefix.length));
    else if (tags[key] && CLUSTER_NAME_TAGS.includes(key)) names.add(tags[key]);
  }
  return [...names];
}

export function belongsTo({ name, selector }: ClusterConfig, tags: Tags): boolean {
  const wanted = Object.entries(selector ?? {});
  const selected =
    wanted.length > 0 && wanted.every(([key, value]) => key in tags && (value === '*' || tags[key] === value));
  return selected || clustersNamedBy(tags).includes(name);
}

/** Every member, and every group of members, has one of these tags. */
export function membershipTagKeys({ name, selector = {} }: ClusterConfig): string[] {
  return [...new Set([...clusterTagKeys(name), ...CLUSTER_NAME_TAGS, ...Object.keys(selector).slice(0, 1)])];
}

/** Its own tags neither make it this cluster's nor name another, so its group's decide. */
export function defersToGroup(cluster: ClusterConfig, tags: Tags): boolean {
  return !belongsTo(cluster, tags) && clustersNamedBy(tags).length === 0;
}

/** By its own tags or, if they name no cluster, by its group's. */
export function isMember(cluster: ClusterConfig, { tags }: Instance, groups: ReadonlyMap<string, Group>): boolean {
  const deciding = defersToGroup(cluster, tags) ? groups.get(tags[AUTO_SCALING_GROUP_TAG] ?? '')?.tags : tags;
  return deciding !== undefined && belongsTo(cluster, deciding);
}

/** A tag that the selector itself names is this cluster's, as where it holds an id instead of the name. */
export function otherClustersIn(tags: Tags, { name, selector = {} }: ClusterConfig): string[] {
  const own = [
    name,
    ...clustersNamedBy(Object.fromEntries(Object.keys(selector).map((key) => [key, tags[key] ?? '']))),
  ];
  return clustersNamedBy(tags).filter((other) => !own.includes(other));
}
