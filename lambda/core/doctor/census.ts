// Where each of a cluster's instances stands right now. `doctor`, `check` and `scan` all start here. It only reads.
import type { ClusterConfig } from '../config/config.js';
import { hasEnded, type ClusterNode, type Instance } from '../model/machines.js';
import type { View } from '../remediation/facts.js';
import { graceEnd, isHeld } from '../model/deadlines.js';
import { isTerminating, isWarm } from '../watch/lifecycle.js';
import { hasJoined, instanceIdOf, type NodeIndex } from '../model/matching.js';
import { placementOf } from '../model/membership.js';
import { byLaunch, newWatch, wasStopped, type Watch } from '../model/watch.js';
import type { Memory } from './memory.js';
import type { Roll } from './roll.js';

/** Unlike a watch's state, it is about now: an instance that joined last week can be `failing`. */
export type Standing = 'ready' | 'starting' | 'failing' | 'unseen' | 'ignored' | 'gone';

export interface Sighting {
  watch: Watch;
  node: ClusterNode | null;
  standing: Standing;
}

export interface Census {
  view: View;
  memory: Memory;
  /** Oldest first. */
  sightings: Sighting[];
  /** Oldest first, with the stored ones of instances that have left, which the guards still count. */
  watches: Watch[];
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
      ? { ...stored, instance, ...placementOf(instance, cluster, stored.groupGrace), sampled: false }
      : { ...newWatch(instance, cluster, item.installedAt), registered: stored?.registered ?? false };
  watch.lifecycle = members.get(instance.id)?.lifecycle ?? watch.lifecycle;
  if (isHeld(watch.lifecycle)) Object.assign(watch, { heldAt: now, seenInServiceAt: null });
  else if (watch.heldAt !== null) watch.seenInServiceAt ??= now;
  if (hasEnded(instance) || isTerminating(watch.lifecycle)) watch.leftAt ??= now;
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
  const node = view.nodes?.nodeOf(watch) ?? null;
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
  if (isWarm(watch)) return 'it is in a warm pool';
  return watch.exemption ?? (wasStopped(watch) ? `it is ${watch.instance.state}` : null);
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
