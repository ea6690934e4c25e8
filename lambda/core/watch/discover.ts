// Finds the cluster's instances, by events and by sweeping, and brings their watches up to date with EC2.
import { groupBy } from '../util/collections.js';
import { hasEnded, type Instance } from '../model/machines.js';
import type { Pass } from '../pass.js';
import type { ClusterItem } from '../store/cluster-item.js';
import { readEventsSince } from '../store/event-log.js';
import { HOUR, MINUTE, SECOND } from '../util/time.js';
import { findBystanders } from './bystanders.js';
import type { FailedLaunch, FleetEvent } from '../model/events.js';
import { describeInstances } from './describe.js';
import { noteGroups, readGroups } from './lifecycle.js';
import { listGroups, listInstances, readFailedLaunches } from './sweep.js';
import { belongsTo, defersToGroup, isMember, placementOf } from '../model/membership.js';
import { AUTO_SCALING_GROUP_TAG } from '../model/tags.js';
import { FRESH_BOOT, newWatch, type Watch } from '../model/watch.js';

/** Every fifth pass, although passes start a little early or late. */
const SWEEP_INTERVAL = 4.5 * MINUTE;
/** Events are read more than once: intake's write may land late, and EC2 may not know a new instance yet. */
const EVENT_OVERLAP = 90 * SECOND;
/** After a long stop, the sweep finds what older events would have told. */
const OLDEST_EVENT = HOUR;
/** EC2 is eventually consistent, so only a long absence means that an instance is gone. */
const MISSING_MEANS_GONE = 10 * MINUTE;

export interface Discovery {
  swept: boolean;
  listing: ClusterItem['listing'];
  /** Every event was acted on, and need not be read again. */
  eventsHandled: boolean;
  /** Those that made no instance. */
  failedLaunches: FailedLaunch[];
}

export async function discover(pass: Pass): Promise<Discovery> {
  const { ports, watches, now } = pass;
  const { sweptAt, replacements, listing: unfinished } = pass.lease.item;
  const swept = sweptAt === null || now - sweptAt >= SWEEP_INTERVAL;
  const due = unfinished ?? (swept ? { startedAt: now, page: null } : null);
  const { instances: listed, listing } = due ? await listInstances(pass, due) : { instances: [], listing: null };
  for (const instance of listed) pass.instances.set(instance.id, instance);
  const groups = swept ? await listGroups(pass) : [];
  noteGroups(pass, groups);
  const events = [...(await readEvents(pass)), ...(await readFailedLaunches(pass, groups))];

  const eventsById = groupBy(events, ({ instanceId }) => instanceId);
  const named = [...eventsById.keys()].flatMap((id) => id ?? []);
  const intents = replacements.filter(({ status }) => status === 'intent').map(({ instanceId }) => instanceId);
  await (swept ? watches.loadAll() : watches.loadOpen());
  await watches.load([...named, ...intents, ...pass.instances.keys()]);

  pass.bystanders = findBystanders(pass, eventsById, swept);
  const attended = () => watches.all.filter((watch) => !pass.bystanders.has(watch));
  const present = attended()
    .filter(({ leftAt }) => leftAt === null)
    .map(({ instance }) => instance.id);
  const unknown = [...named, ...pass.members.keys()].filter((id) => !watches.knows(id));
  const wanted = [...present, ...unknown].filter((id) => !pass.instances.has(id));
  const zones = new Map(wanted.map((id) => [id, watches.get(id)?.instance.zone]));
  const { instances, unread, error } = await describeInstances(ports.compute, zones, () => pass.hasTimeFor('evidence'));
  if (error) ports.telemetry.log('warn', error.message);
  if (unread.size > 0) pass.impaired = true;
  for (const instance of instances) pass.instances.set(instance.id, instance);

  const launchFailures = events.filter((event) => event.kind === 'launch-failed');
  const groupsRead = await adoptMembers(pass, launchFailures);
  for (const watch of attended()) {
    const instance = pass.instances.get(watch.instance.id);
    if (instance) refresh(pass, watch, instance);
    else if (!unread.has(watch.instance.id) && watch.leftAt === null) noteMissing(pass, watch);
    for (const event of eventsById.get(watch.instance.id) ?? []) applyEvent(pass, watch, event);
  }
  return {
    swept,
    listing,
    eventsHandled: !named.some((id) => unread.has(id)) && groupsRead,
    failedLaunches: launchFailures.filter(
      ({ instanceId, group }) => !watches.knows(instanceId ?? '') && isOurGroup(pass, group),
    ),
  };
}

async function readEvents(pass: Pass): Promise<FleetEvent[]> {
  const since = Math.max(pass.lease.item.eventsReadAt - EVENT_OVERLAP, pass.now - OLDEST_EVENT);
  const { records, unreadable } = await readEventsSince(pass.ports.table, since);
  unreadable.forEach(pass.reportUnreadable);
  return records.flatMap(({ value }) => value.events);
}

function isOurGroup(pass: Pass, name: string): boolean {
  const group = pass.groups.get(name);
  return group !== undefined && belongsTo(pass.settings.cluster, group.tags);
}

/** Starts a watch for each member that has none. Says whether the groups could be read. */
async function adoptMembers(pass: Pass, launchFailures: FailedLaunch[]): Promise<boolean> {
  const { cluster } = pass.settings;
  const unknown = [...pass.instances.values()].filter(({ id }) => !pass.watches.knows(id));
  const tagged = unknown.filter(({ tags }) => belongsTo(cluster, tags));
  const untagged = unknown.filter(({ tags }) => defersToGroup(cluster, tags));
  const groupsRead = await readGroups(pass, [
    ...untagged.flatMap(({ tags }) => tags[AUTO_SCALING_GROUP_TAG] ?? []),
    ...launchFailures.map(({ group }) => group),
  ]);
  for (const instance of [...tagged, ...untagged.filter((each) => isMember(cluster, each, pass.groups))]) {
    pass.watches.add(newWatch(instance, cluster, pass.lease.item.installedAt));
  }
  return groupsRead;
}

function refresh(pass: Pass, watch: Watch, instance: Instance): void {
  const { watches, now } = pass;
  const known = watch.instance;
  if (watch.leftAt !== null || instance.launchedAt < known.launchedAt) return;
  if (hasEnded(instance)) {
    // A terminated instance loses its addresses and soon its tags, so keep those that we knew.
    const { state, stateReason } = instance;
    watches.update(watch, { instance: { ...known, state, stateReason }, leftAt: now });
    if (stateReason?.startsWith('Server.Spot')) watches.update(watch, { plannedExit: true });
    return;
  }
  if (instance.launchedAt > known.launchedAt)
    watches.update(watch, { ...FRESH_BOOT, restarted: true, plannedExit: null });
  watches.update(watch, { ...placementOf(instance, pass.settings.cluster, watch.groupGrace), missingSince: null });
  // Only a change that later passes depend on is worth a write.
  if (
    instance.state !== known.state ||
    instance.privateDnsName !== known.privateDnsName ||
    instance.launchedAt !== known.launchedAt
  ) {
    watches.update(watch, { instance });
  } else watch.instance = instance;
}

function noteMissing({ watches, now }: Pass, watch: Watch): void {
  const missingSince = watch.missingSince ?? now;
  watches.update(watch, { missingSince, leftAt: now - missingSince >= MISSING_MEANS_GONE ? now : null });
}

/** The same in any order and any number of times. */
function applyEvent({ watches, now }: Pass, watch: Watch, event: FleetEvent): void {
  switch (event.kind) {
    case 'seen':
      return;
    case 'in-service':
      // Nothing depends on it once the instance has joined.
      if (watch.state !== 'joined') watches.update(watch, { inServiceAt: Math.max(event.at, watch.inServiceAt ?? 0) });
      return;
    case 'warmed':
      if (event.at > Math.max(watch.inServiceAt ?? 0, watch.seenInServiceAt ?? 0, watch.heldAt ?? 0)) {
        watches.update(watch, { lifecycle: 'Warmed', heldAt: event.at, seenInServiceAt: null });
      }
      return;
    case 'spot-warning':
      return watches.update(watch, { plannedExit: true });
    case 'left':
      return watches.update(watch, {
        leftAt: Math.min(watch.leftAt ?? now, event.at),
        plannedExit: watch.plannedExit || (event.planned ?? watch.plannedExit),
      });
    case 'launch-failed':
      return watches.update(watch, { launchFailure: event.message, plannedExit: watch.plannedExit ?? false });
  }
}
