// Reads a cluster's instances and groups afresh, for a census.
import type { ClusterConfig } from '../config/config.js';
import { attempt } from '../util/errors.js';
import type { Group, GroupMember, Instance } from '../model/machines.js';
import type { ObserverPorts } from '../model/ports.js';
import { belongsTo, defersToGroup, isMember } from '../model/membership.js';
import { AUTO_SCALING_GROUP_TAG } from '../model/tags.js';

/** What EC2 and Auto Scaling say. */
export interface Roll {
  /** Every live instance of the account and region, and any that was asked for. */
  instances: Map<string, Instance>;
  groups: Map<string, Group>;
  members: Map<string, GroupMember>;
  /** The cluster's instances, and any that was asked for. */
  ours: Instance[];
  /** Why Auto Scaling could not be read, if it could not. */
  scalingError: Error | undefined;
}

const groupOf = ({ tags }: Instance) => tags[AUTO_SCALING_GROUP_TAG];

export async function callRoll(
  { compute, scaling }: Pick<ObserverPorts, 'compute' | 'scaling'>,
  cluster: ClusterConfig,
  asked?: Instance,
): Promise<Roll> {
  const live = await compute.liveInstances();
  const instances = new Map([...live, ...(asked ? [asked] : [])].map((instance) => [instance.id, instance]));
  const possible = [...instances.values()].filter(
    (instance) => instance === asked || belongsTo(cluster, instance.tags) || defersToGroup(cluster, instance.tags),
  );
  const read = await attempt(scaling.groups(possible.flatMap((instance) => groupOf(instance) ?? [])));
  const groups = new Map(read instanceof Error ? [] : read.map((group) => [group.name, group]));
  const members = new Map([...groups.values()].flatMap((group) => group.members).map((each) => [each.id, each]));
  const ours = possible.filter((instance) => instance === asked || isMember(cluster, instance, groups));

  // A group's own list leaves out its warm pool.
  const unlisted = ours.filter((instance) => groups.has(groupOf(instance) ?? '') && !members.has(instance.id));
  const found = await attempt(scaling.members(unlisted.map(({ id }) => id)));
  for (const member of found instanceof Error ? [] : found) members.set(member.id, member);
  return { instances, groups, members, ours, scalingError: [read, found].find((result) => result instanceof Error) };
}
