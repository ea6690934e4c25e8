// Step 1: read the table, EC2, Auto Scaling and the Nodes into a snapshot.
import type { ReconcilerSettings } from '../../config/config.js';
import type { ClusterItem } from '../../model/cluster-item.js';
import type { FailedLaunch } from '../../model/events.js';
import { belongsTo } from '../../model/membership.js';
import type { ObserverPorts } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { idOf } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import { HOUR, SECOND } from '../../util/time.js';
import type { HasTime } from '../limits.js';
import { chooseSkipped } from './bursts.js';
import { needsClaims, observeKarpenter } from './karpenter.js';
import { observeMachines, startSnapshot } from './machines.js';
import { observeNodes } from './nodes.js';
import { sweep } from './sweep.js';

/** Events are read more than once: intake's write may land late, and EC2 may not know a new instance yet. */
const EVENT_OVERLAP = 90 * SECOND;
/** After a long stop, the sweep finds what older events would have told. */
const OLDEST_EVENT = HOUR;
const REMEMBERED_STOPS = 20;

export interface Observed {
  snapshot: Snapshot;
  /** Those that made no instance. */
  failedLaunches: FailedLaunch[];
  /** EC2 and Auto Scaling gave every answer that we need to see each launch. */
  complete: boolean;
  /** What later passes need not read again, once this one has saved its watches. */
  progress: Partial<ClusterItem>;
}

export async function observe(
  ports: Pick<ObserverPorts, 'clock' | 'compute' | 'scaling' | 'cluster' | 'telemetry'>,
  store: ClusterStore,
  settings: ReconcilerSettings,
  now: number,
  hasTime: HasTime,
): Promise<Observed> {
  const { item } = store.cluster;
  // Before the watches: an update in an outbox is then either uncounted, or listed here, or our write conflicts.
  const incidents = await store.incidents.list();
  const found = await sweep(ports, settings.cluster, item, now);
  const { swept, listing } = found;
  const logged = await store.eventsSince(Math.max(item.eventsReadAt - EVENT_OVERLAP, now - OLDEST_EVENT));
  const events = [...logged, ...found.failedLaunches];

  const named = new Set(events.flatMap(({ instanceId }) => instanceId ?? []));
  const claimed = item.replacements.flatMap(({ status, instanceId }) => (status === 'intent' ? instanceId : []));
  const watches = await (swept
    ? store.allWatches()
    : store.openWatches([...named, ...claimed, ...found.instances.map(({ id }) => id)]));
  const stored = { ...startSnapshot(settings, now, item, found), watches, incidents, swept };

  const machines = await observeMachines(
    ports,
    { ...stored, skipped: chooseSkipped(stored, named) },
    { events, hasWatch: (id) => store.watches.has(id), hasTime },
  );
  const withNodes = await observeNodes(ports, store, machines.snapshot, hasTime);
  const snapshot = needsClaims(withNodes) ? await observeKarpenter(ports, withNodes) : withNodes;
  const history = !swept && snapshot.watches.length + incidents.length === 0 ? [] : await store.history.list();

  const errors = [...found.errors, ...machines.errors];
  for (const { message } of errors) ports.telemetry.log('warn', message);
  const isWatched = ({ instanceId }: FailedLaunch) => snapshot.watches.some((watch) => idOf(watch) === instanceId);
  const isOurs = ({ group }: FailedLaunch) => belongsTo(settings.cluster, snapshot.groups.get(group)?.tags ?? {});
  return {
    snapshot: { ...snapshot, history: new Map(history.map((each) => [each.group, each])) },
    failedLaunches: events
      .filter((event) => event.kind === 'launch-failed')
      .filter((launch) => isOurs(launch) && !(launch.instanceId && isWatched(launch))),
    complete: errors.length === 0,
    progress: { listing, ...(swept && { sweptAt: now }), ...(machines.eventsHandled && eventsRead(item, now)) },
  };
}

function eventsRead({ eventsReadAt: from, stops = [] }: ClusterItem, now: number): Partial<ClusterItem> {
  const to = now - OLDEST_EVENT;
  return { eventsReadAt: now, ...(from < to && { stops: [...stops, { from, to }].slice(-REMEMBERED_STOPS) }) };
}
