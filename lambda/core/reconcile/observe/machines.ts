// Starts a watch for each new member, and brings every watch up to date with EC2 and Auto Scaling.
import { group as groupBy } from 'd3-array';
import type { ReconcilerSettings } from '../../config/config.js';
import type { ClusterItem } from '../../model/cluster-item.js';
import { isPastFirstCheck } from '../../model/deadlines.js';
import type { FleetEvent } from '../../model/events.js';
import { machineOf } from '../../model/machine.js';
import type { Group, GroupMember, Instance } from '../../model/ec2.js';
import { defersToGroup, isMember } from '../../model/membership.js';
import { withEvent, withGroup, withInstance, withLifecycleState, withoutInstance } from '../../model/observations.js';
import type { ObserverPorts } from '../../model/ports.js';
import { activeWatches, withWatches, type Snapshot } from '../../model/snapshot.js';
import { autoScalingGroupOf } from '../../model/tags.js';
import { start } from '../../model/transitions.js';
import { byLaunch, idOf, isUnjoined, isWarm, type Watch } from '../../model/watch.js';
import { attempt } from '../../util/errors.js';
import { tolerate, type HasTime } from '../limits.js';
import { describeInstances } from './describe.js';

type Ports = Pick<ObserverPorts, 'clock' | 'compute' | 'scaling' | 'telemetry'>;

interface Options {
  events: FleetEvent[];
  /** True also where the stored watch is unreadable, and must be left alone. */
  hasWatch: (id: string) => boolean;
  hasTime: HasTime;
  /** Read every instance's group, not only the groups that a verdict depends on. */
  allGroups?: boolean;
}

/** A snapshot that has only what a listing gave. */
export function startSnapshot(
  settings: ReconcilerSettings,
  now: number,
  item: ClusterItem,
  listed: { instances: Instance[]; groups: Group[] },
): Snapshot {
  const instances = new Map(listed.instances.map((instance) => [instance.id, instance]));
  const nothing = { incidents: [], history: new Map(), groups: new Map(), members: new Map(), skipped: new Map() };
  return withGroups(
    { settings, now, item, instances, watches: [], unread: new Set(), swept: false, ...nothing },
    listed.groups,
  );
}

/** `eventsHandled` says that no event needs to be read again. */
export async function observeMachines(
  ports: Ports,
  stored: Snapshot,
  { events, hasWatch, hasTime, allGroups = false }: Options,
): Promise<{ snapshot: Snapshot; errors: Error[]; eventsHandled: boolean }> {
  const {
    settings: { cluster },
    item,
    now,
  } = stored;
  const named = events.flatMap(({ instanceId }) => instanceId ?? []);
  const present = activeWatches(stored).filter(({ leftAt }) => leftAt === undefined);
  const ids = [...present.map(idOf), ...[...named, ...stored.members.keys()].filter((id) => !hasWatch(id))];
  const described = await describeInstances(ports.compute, stored, ids, hasTime);

  const unwatched = [...described.snapshot.instances.values()].filter(({ id }) => !hasWatch(id));
  const grouped = await readGroups(ports, described.snapshot, [
    ...unwatched.filter(({ tags }) => defersToGroup(cluster, tags)).map(autoScalingGroupOf),
    ...events.map((event) => (event.kind === 'launch-failed' ? event.group : undefined)),
  ]);
  const { instances, groups, unread, skipped } = grouped.snapshot;
  const started = unwatched
    .filter((instance) => isMember(cluster, instance, groups))
    .map((instance) => start(machineOf(instance, cluster), item.installedAt));

  const eventsById = groupBy(events, ({ instanceId }) => instanceId);
  const update = (watch: Watch): Watch => {
    const id = idOf(watch);
    if (skipped.has(id)) return watch;
    const instance = instances.get(id);
    const seen = instance
      ? withInstance(watch, instance, cluster, now)
      : unread.has(id)
        ? watch
        : withoutInstance(watch, now);
    return (eventsById.get(id) ?? []).reduce((each, event) => withEvent(each, event, now), seen);
  };
  const watches = [...stored.watches, ...started].map(update).sort(byLaunch);
  const { snapshot, error } = await observeLifecycles(ports, { ...grouped.snapshot, watches }, allGroups);
  return {
    snapshot,
    errors: [described.error, grouped.error, error].filter((each) => each !== undefined),
    eventsHandled: !grouped.error && !named.some((id) => unread.has(id)),
  };
}

/** Hooks and warm pools delay the start of a grace. */
async function observeLifecycles(ports: Ports, before: Snapshot, allGroups: boolean) {
  const { settings, now } = before;
  const matters = (watch: Watch) => allGroups || (isUnjoined(watch) ? isPastFirstCheck(watch, now) : isWarm(watch));
  const concerned = activeWatches(before).filter(
    (watch) => watch.leftAt === undefined && autoScalingGroupOf(watch.instance) !== undefined && matters(watch),
  );
  const grouped = await readGroups(
    ports,
    before,
    concerned.map(({ instance }) => autoScalingGroupOf(instance)),
  );
  if (grouped.error) return grouped;

  // A group's own list leaves out its warm pool.
  const unlisted = concerned.map(idOf).filter((id) => !grouped.snapshot.members.has(id));
  const found = unlisted.length === 0 ? [] : await tolerate(ports.telemetry, ports.scaling.members(unlisted));
  const snapshot = withMembers(grouped.snapshot, found ?? []);
  const seenAt = ports.clock.now();
  const changed = concerned.map((watch) => {
    const state = snapshot.members.get(idOf(watch))?.lifecycle ?? (found && 'Detached');
    const tagged = withGroup(watch, snapshot.groups.get(watch.group ?? ''), settings.cluster);
    return state === undefined ? tagged : withLifecycleState(tagged, state, now, seenAt);
  });
  return { snapshot: withWatches(snapshot, changed), error: undefined };
}

export async function readGroups(
  { scaling }: Pick<Ports, 'scaling'>,
  snapshot: Snapshot,
  names: (string | undefined)[],
): Promise<{ snapshot: Snapshot; error?: Error }> {
  const missing = [...new Set(names)].flatMap((name) => (name === undefined || snapshot.groups.has(name) ? [] : name));
  const read = missing.length === 0 ? [] : await attempt(scaling.groups(missing));
  return read instanceof Error ? { snapshot, error: read } : { snapshot: withGroups(snapshot, read) };
}

function withGroups(snapshot: Snapshot, read: Group[]): Snapshot {
  const groups = new Map([...snapshot.groups, ...read.map((group) => [group.name, group] as const)]);
  return withMembers(
    { ...snapshot, groups },
    read.flatMap(({ members }) => members),
  );
}

function withMembers(snapshot: Snapshot, read: GroupMember[]): Snapshot {
  if (read.length === 0) return snapshot;
  return { ...snapshot, members: new Map([...snapshot.members, ...read.map((each) => [each.id, each] as const)]) };
}
