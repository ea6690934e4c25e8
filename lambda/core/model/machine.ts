// What an instance is for and how long it gets: all from its tags and the configuration.
import * as z from 'zod';
import type { ClusterConfig, GroupConfig } from '../config/config.js';
import type { Installer } from '../diagnosis/installers.js';
import type { OtherCloud } from '../diagnosis/setup.js';
import { instanceSchema, type Instance } from './ec2.js';
import { belongsTo } from './membership.js';
import { ownerOf } from './owners/index.js';
import { DAY, MINUTE, parseDuration } from '../util/time.js';
import {
  CLUSTER_API_ROLE_TAG,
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
const ROLE_TAGS = Object.entries(CONTROL_PLANE_TAG_VALUES);

/** An instance, with what its tags and the configuration say of it. */
export const machineSchema = z.object({
  instance: instanceSchema,
  /** The Auto Scaling group, or else the installer's pool. */
  group: z.string().nullable(),
  template: z.string().nullable(),
  /** False for an instance that belongs only through its group's tags. */
  tagged: z.boolean(),
  controlPlane: z.boolean(),
  grace: z.number(),
  /** What its Auto Scaling group's tag asks for. */
  groupGrace: z.number().optional(),
  /** Its Node is Ready, and has yet to advertise a resource. Drivers take longer than boots. */
  awaitsResources: z.boolean().optional(),
  /** What its NodeClaim asks of its Node, for the passes that cannot read the claim. */
  claim: z.object({ startupTaints: z.array(z.string()), requests: z.array(z.string()) }).optional(),
  /** Why no Node is expected of it, if none is. */
  exemption: z.string().optional(),
});
export type Machine = z.infer<typeof machineSchema>;

export const NO_GROUP = '(no group)';

export function isControlPlane(tags: Tags): boolean {
  if (CONTROL_PLANE_TAG_KEYS.some((key) => key in tags)) return true;
  if (ROLE_TAGS.some(([key, roles]) => roles.includes(tags[key]?.trim().toLowerCase() ?? ''))) return true;
  // kOps gives every role but etcd a tag.
  return KOPS_GROUP_TAG in tags && !Object.keys(tags).some((key) => key.startsWith(KOPS_ROLE_PREFIX));
}

/** For the next steps of a machine whose logs are silent. */
export function installerOf(instance: Instance, { access }: ClusterConfig, cloud?: OtherCloud): Installer | undefined {
  if (KOPS_GROUP_TAG in instance.tags) return 'kops';
  const { installer } = ownerOf(instance);
  if (installer) return installer;
  if (access.kind === 'eks' && !cloud) return 'eks';
  // A machine pool of Cluster API is an Auto Scaling group.
  return CLUSTER_API_ROLE_TAG in instance.tags ? 'cluster-api' : undefined;
}

const groupNamesIn = (tags: Tags) =>
  [ownerOf({ tags }).groupOf(tags), ...POOL_TAGS.map((key) => tags[key])].filter((name) => name !== undefined);

/** From the first entry of `groups` that matches one of its group's names and has this key. */
export function groupSetting<Key extends keyof GroupConfig>(
  { groups }: ClusterConfig,
  tags: Tags,
  key: Key,
): GroupConfig[Key] | undefined {
  const matches = ({ pattern }: GroupConfig) => groupNamesIn(tags).some((name) => matchesPattern(pattern, name));
  return groups.find((group) => group[key] !== undefined && matches(group))?.[key];
}

/** What is not in the instance's own description. */
type Learnt = Pick<Machine, 'groupGrace' | 'awaitsResources'>;

export function machineOf(
  instance: Instance,
  cluster: ClusterConfig,
  { groupGrace, awaitsResources }: Learnt = {},
): Machine {
  const { tags } = instance;
  const setting = <Key extends keyof GroupConfig>(key: Key) => groupSetting(cluster, tags, key);
  const usualGrace =
    instance.windows || instance.type.includes('metal') || awaitsResources ? SLOW_BOOT_GRACE : DEFAULT_GRACE;
  return {
    instance,
    group: ownerOf(instance).groupOf(tags) ?? null,
    template: templateOf(tags),
    tagged: belongsTo(cluster, tags),
    controlPlane: isControlPlane(tags) || setting('role') === 'control-plane',
    grace: taggedGrace(tags) ?? groupGrace ?? setting('grace') ?? cluster.grace ?? usualGrace,
    groupGrace,
    awaitsResources,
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

export function taggedExemption(tags: Tags): string | undefined {
  if (IGNORE_TAG in tags && tags[IGNORE_TAG]?.trim().toLowerCase() !== 'false') return `it is tagged ${IGNORE_TAG}`;
  if (`${KOPS_ROLE_PREFIX}bastion` in tags || tags[CLUSTER_API_ROLE_TAG] === 'bastion') return 'it is a bastion';
  return 'kops.k8s.io/detached-from-asg' in tags ? 'kOps has detached it' : undefined;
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
