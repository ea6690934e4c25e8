// Where each of a cluster's instances stands right now. `doctor`, `check` and `scan` all start here. It only reads.
import type { ClusterConfig } from '../config.js';
import type { ClusterNode, Group, GroupMember, Instance } from '../machines.js';
import { attempt } from '../pass.js';
import type { ObserverPorts } from '../ports.js';
import type { View } from '../remediation/facts.js';
import { graceEnd, isHeld } from '../watch/deadlines.js';
import { isWarm } from '../watch/lifecycle.js';
import { hasJoined, instanceIdOf, type NodeIndex } from '../watch/matching.js';
import { belongsTo, clustersNamedBy, placementOf } from '../watch/membership.js';
import { AUTO_SCALING_GROUP_TAG } from '../watch/tags.js';
import { byLaunch, newWatch, type Watch } from '../watch/watch.js';
import type { Memory } from './memory.js';

/** Unlike a watch's state, it is about now: an instance that joined last week can be `failing`. */
export type Standing = 'ready' | 'starting' | 'failing' | 'unseen' | 'ignored' | 'gone';

export interface Sighting {
  watch: Watch;
  node: ClusterNode | null;
  standing: Standing;
}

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

export interface Census {
  view: View;
  memory: Memory;
  /** Oldest first. */
  sightings: Sighting[];
  /** Oldest first, with the stored ones of instances that have left, which the guards still count. */
  watches: Watch[];
}

const groupOf = ({ tags }: Instance) => tags[AUTO_SCALING_GROUP_TAG];

/** By its own tags or, if they name no cluster, by its group's. */
export function isMember(cluster: ClusterConfig, instance: Instance, groups: ReadonlyMap<string, Group>): boolean {
  if (belongsTo(cluster, instance.tags)) return true;
  return (
    clustersNamedBy(instance.tags).length === 0 && belongsTo(cluster, groups.get(groupOf(instance) ?? '')?.tags ?? {})
  );
}

export async function callRoll(
  { compute, scaling }: Pick<ObserverPorts, 'compute' | 'scaling'>,
  cluster: ClusterConfig,
  asked?: Instance,
): Promise<Roll> {
  const live = await compute.liveInstances();
  const instances = new Map([...live, ...(asked ? [asked] : [])].map((instance) => [instance.id, instance]));
  const possible = [...instances.values()].filter(
    (instance) =>
      instance === asked || belongsTo(cluster, instance.tags) || clustersNamedBy(instance.tags).length === 0,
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

/** `nodes` is undefined if the cluster could not be read. */
export function takeCensus(
  cluster: ClusterConfig,
  { instances, groups, members, ours }: Roll,
  nodes: NodeIndex | undefined,
  memory: Memory,
  now: number,
): Census {
  const view = { cluster, item: memory.item, now, nodes, instances, groups, members };
  const sightings = ours.map((instance) => sight(view, watchOf(view, instance, memory.watches.get(instance.id))));
  const departed = [...memory.watches.values()]
    .filter(({ instance }) => !instances.has(instance.id))
    .map((watch) => ({ ...watch, leftAt: watch.leftAt ?? now }));
  return {
    view,
    memory,
    sightings: sightings.sort((a, b) => byLaunch(a.watch, b.watch)),
    watches: [...sightings.map(({ watch }) => watch), ...departed].sort(byLaunch),
  };
}

function watchOf({ cluster, item, members, now }: View, instance: Instance, stored: Watch | undefined): Watch {
  const watch =
    stored?.instance.launchedAt === instance.launchedAt
      ? { ...stored, instance, ...placementOf(instance, cluster), sampled: false }
      : { ...newWatch(instance, cluster, item.installedAt), registered: stored?.registered ?? false };
  watch.lifecycle = members.get(instance.id)?.lifecycle ?? watch.lifecycle;
  if (isHeld(watch.lifecycle)) Object.assign(watch, { heldAt: now, seenInServiceAt: null });
  else if (watch.heldAt !== null) watch.seenInServiceAt ??= now;
  const isLeaving = instance.state === 'shutting-down' || watch.lifecycle?.startsWith('Terminat');
  if (isLeaving || instance.state === 'terminated') watch.leftAt ??= now;
  return watch;
}

const STATE_OF = {
  ready: 'joined',
  starting: 'waiting',
  failing: 'failed',
  unseen: 'blind',
  ignored: 'ignored',
  gone: 'gone',
} as const satisfies Record<Standing, Watch['state']>;

function sight(view: View, watch: Watch): Sighting {
  const matched = view.nodes?.match(watch.instance);
  // A departed instance's address may be another's by now.
  const node = matched && (watch.leftAt === null || matched.providerId) ? matched : null;
  if (node) Object.assign(watch, { registered: true, nodeName: node.name });
  const standing = standingOf(view, watch, node);
  // The guards must still see that it had joined, to notice a Node list that has lost it.
  if (watch.state !== 'joined') watch.state = STATE_OF[standing];
  return { watch, node, standing };
}

function standingOf({ nodes, now }: View, watch: Watch, node: ClusterNode | null): Standing {
  if (watch.leftAt !== null) return 'gone';
  if (whyIgnored(watch) !== null && !(node && hasJoined(node))) return 'ignored';
  if (!nodes) return 'unseen';
  if (node && hasJoined(node)) return 'ready';
  return now < graceEnd(watch) && watch.state !== 'joined' ? 'starting' : 'failing';
}

/** Why no Node is expected of it now, if none is. */
export function whyIgnored(watch: Watch): string | null {
  const { state } = watch.instance;
  if (isWarm(watch)) return 'it is in a warm pool';
  return watch.exemption ?? (state === 'stopping' || state === 'stopped' ? `it is ${state}` : null);
}

/** Instances that run a Node of the cluster, but that no tag makes members: their groups' failures would go unseen. */
export function unwatchedInstances({ view: { nodes, instances }, sightings }: Census): string[] {
  const watched = new Set(sightings.map(({ watch }) => watch.instance.id));
  const ids = (nodes?.all ?? []).flatMap((node) => instanceIdOf(node) ?? []);
  return ids.filter((id) => instances.has(id) && !watched.has(id));
}

export function countStandings(sightings: Sighting[]): Record<Standing, number> {
  const counts = { ready: 0, starting: 0, failing: 0, unseen: 0, ignored: 0, gone: 0 };
  for (const { standing } of sightings) counts[standing]++;
  return counts;
}
