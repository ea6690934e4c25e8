// Whose an instance is, what it is for, and how long it gets: all from its tags and the configuration.
import type { ClusterConfig, GroupConfig } from '../config/config.js';
import type { Installer } from '../diagnosis/installers.js';
import type { Instance, Group } from './machines.js';
import { DAY, MINUTE, parseDuration } from '../util/time.js';
import {
  AUTO_SCALING_GROUP_TAG,
  CLUSTER_API_ROLE_TAG,
  CLUSTER_KEY_PREFIXES,
  CLUSTER_NAME_TAGS,
  clusterTagKeys,
  CONTROL_PLANE_TAG_KEYS,
  CONTROL_PLANE_TAG_VALUES,
  GRACE_TAG,
  IGNORE_TAG,
  KOPS_GROUP_TAG,
  KOPS_ROLE_PREFIX,
  POOL_TAGS,
  templateOf,
  type Tags,
} from './tags.js';

const DEFAULT_GRACE = 8 * MINUTE;
const SLOW_BOOT_GRACE = 20 * MINUTE;
const SHORTEST_TAGGED_GRACE = MINUTE;
const GROUP_NAME_TAGS = [AUTO_SCALING_GROUP_TAG, ...POOL_TAGS];
const ROLE_TAGS = Object.entries(CONTROL_PLANE_TAG_VALUES);

export interface Placement {
  /** The Auto Scaling group, or else the installer's pool. */
  group: string | null;
  autoScalingGroup: string | null;
  template: string | null;
  /** False for an instance that belongs only through its group's tags. */
  tagged: boolean;
  controlPlane: boolean;
  grace: number;
  /** Why no Node is expected of it, if none is. */
  exemption: string | null;
}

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

export function isControlPlane(tags: Tags): boolean {
  if (CONTROL_PLANE_TAG_KEYS.some((key) => key in tags)) return true;
  if (ROLE_TAGS.some(([key, roles]) => roles.includes(tags[key]?.trim().toLowerCase() ?? ''))) return true;
  // kOps gives every role but etcd a tag.
  return KOPS_GROUP_TAG in tags && !Object.keys(tags).some((key) => key.startsWith(KOPS_ROLE_PREFIX));
}

/** For the next steps of a machine whose logs are silent. */
export function installerOf(tags: Tags, { access }: ClusterConfig): Installer | undefined {
  if (KOPS_GROUP_TAG in tags) return 'kops';
  if ('eks:kubernetes-node-pool-name' in tags) return 'eks-auto-mode';
  if (access.kind === 'eks') return 'eks';
  return CLUSTER_API_ROLE_TAG in tags ? 'cluster-api' : undefined;
}

const groupNamesIn = (tags: Tags) => GROUP_NAME_TAGS.map((key) => tags[key]).filter((name) => name !== undefined);

/** From the first entry of `groups` that matches one of its group's names and has this key. */
export function groupSetting<Key extends keyof GroupConfig>(
  { groups }: ClusterConfig,
  tags: Tags,
  key: Key,
): GroupConfig[Key] | undefined {
  const matches = ({ pattern }: GroupConfig) => groupNamesIn(tags).some((name) => matchesPattern(pattern, name));
  return groups.find((group) => group[key] !== undefined && matches(group))?.[key];
}

/** `groupGrace` is what its Auto Scaling group's tag asks for, which need not propagate to the instance. */
export function placementOf(instance: Instance, cluster: ClusterConfig, groupGrace: number | null = null): Placement {
  const { tags } = instance;
  const autoScalingGroup = tags[AUTO_SCALING_GROUP_TAG] ?? null;
  const setting = <Key extends keyof GroupConfig>(key: Key) => groupSetting(cluster, tags, key);
  const slowBoot = instance.windows || instance.type.includes('metal');
  return {
    group: groupNamesIn(tags)[0] ?? null,
    autoScalingGroup,
    template: templateOf(tags),
    tagged: belongsTo(cluster, tags),
    controlPlane: isControlPlane(tags) || setting('role') === 'control-plane',
    grace:
      taggedGrace(tags) ??
      groupGrace ??
      setting('grace') ??
      cluster.grace ??
      (slowBoot ? SLOW_BOOT_GRACE : DEFAULT_GRACE),
    exemption: setting('expectNode') === false ? 'its group has expectNode: false' : taggedExemption(tags),
  };
}

/** The tag's value, if it is there and is no usable duration. Its owner wanted some other grace, and we cannot tell which. */
export function unusableGraceTag(tags: Tags): string | null {
  return taggedGrace(tags) === undefined ? (tags[GRACE_TAG] ?? null) : null;
}

export function taggedGrace(tags: Tags): number | undefined {
  const written = tags[GRACE_TAG];
  const grace = written === undefined ? undefined : parseDuration(written);
  return grace !== undefined && grace >= SHORTEST_TAGGED_GRACE && grace <= DAY ? grace : undefined;
}

export function taggedExemption(tags: Tags): string | null {
  if (IGNORE_TAG in tags && tags[IGNORE_TAG]?.trim().toLowerCase() !== 'false') return `it is tagged ${IGNORE_TAG}`;
  if (`${KOPS_ROLE_PREFIX}bastion` in tags || tags[CLUSTER_API_ROLE_TAG] === 'bastion') return 'it is a bastion';
  if ('kops.k8s.io/detached-from-asg' in tags) return 'kOps has detached it';
  return null;
}

export function matchesPattern(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let from = first.length;
  for (const part of rest) {
    const at = name.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return name.length - last.length >= from && name.endsWith(last);
}
