// The first step of a pass for `check`, `scan` and `doctor`: over every instance, with no lease and no write.
import type { ReconcilerSettings } from '../config/config.js';
import { blankItem, type ClusterItem } from '../model/cluster-item.js';
import { graceEnd } from '../model/deadlines.js';
import type { GroupHistory } from '../model/group-history.js';
import { machineOf } from '../model/machine.js';
import { hasEnded, type Group, type Instance } from '../model/ec2.js';
import { instanceIdOf } from '../model/matching.js';
import type { ObserverPorts, Table } from '../model/ports.js';
import type { Snapshot } from '../model/snapshot.js';
import { start } from '../model/transitions.js';
import { isUsable } from '../model/usable.js';
import { idOf, whyIgnored, type Watch } from '../model/watch.js';
import { ClusterRecord } from '../store/cluster-record.js';
import { ClusterStore } from '../store/cluster-store.js';
import { UnreadableItemError } from '../store/records.js';
import { ServiceError } from '../util/errors.js';
import { observeMachines, startSnapshot } from './observe/machines.js';

/** What an installation has stored about one cluster. */
export interface Stored {
  item: ClusterItem;
  watches: readonly Watch[];
  history: GroupHistory[];
  unreadable: UnreadableItemError[];
}

/** As if joinwatch had always been installed, and had never had anything to do. */
export const nothingStored = (cluster: string): Stored => ({
  item: blankItem(cluster, 0),
  watches: [],
  history: [],
  unreadable: [],
});

/** The error, if the table or the cluster's own item cannot be read. */
export async function readStored(table: Table, cluster: string, now: number): Promise<Stored | Error> {
  const unreadable: UnreadableItemError[] = [];
  try {
    const store = new ClusterStore(table, await ClusterRecord.open(table, cluster, now), (error) =>
      unreadable.push(error),
    );
    return {
      item: store.cluster.item,
      watches: await store.allWatches(),
      history: await store.history.list(),
      unreadable,
    };
  } catch (error) {
    if (error instanceof ServiceError || error instanceof UnreadableItemError) return error;
    throw error;
  }
}

/** `asked` gets a watch even if no tag makes it a member. The caller adds the Nodes, and then classifies. */
export async function inspect(
  ports: Pick<ObserverPorts, 'clock' | 'compute' | 'scaling' | 'telemetry'>,
  settings: ReconcilerSettings,
  stored: Stored,
  listed: { instances: Instance[]; groups: Group[] },
  asked?: Instance,
): Promise<{ snapshot: Snapshot; errors: Error[] }> {
  // Whether the cluster can be read is about to be found out afresh.
  const item = { ...stored.item, blind: null };
  const isNew = asked && !stored.watches.some((watch) => idOf(watch) === asked.id);
  const watches = isNew
    ? [...stored.watches, start(machineOf(asked, settings.cluster), item.installedAt)]
    : stored.watches;
  const ids = new Set(watches.map(idOf));
  const snapshot = {
    ...startSnapshot(settings, ports.clock.now(), item, listed),
    watches,
    history: new Map(stored.history.map((each) => [each.group, each])),
  };
  return observeMachines(ports, snapshot, {
    events: [],
    hasWatch: (id) => ids.has(id),
    hasTime: () => true,
    allGroups: true,
  });
}

/** Unlike a watch's status, it is about now: an instance that joined last week can be `failing`. */
export type CurrentState = 'ready' | 'starting' | 'failing' | 'unseen' | 'ignored' | 'gone';

export function currentState(watch: Watch, snapshot: Snapshot): CurrentState {
  const { nodes, now } = snapshot;
  if (watch.leftAt !== undefined) return 'gone';
  if (isUsable(watch, nodes?.nodeOf(watch), snapshot)) return 'ready';
  if (whyIgnored(watch) !== undefined) return 'ignored';
  if (!nodes) return 'unseen';
  const mayYetJoin = now < graceEnd(watch) && watch.status !== 'joined' && watch.instance.state !== 'failed';
  return mayYetJoin ? 'starting' : 'failing';
}

/** Those whose instance EC2 still lists, oldest first. */
export function presentWatches({ watches, instances }: Snapshot): Watch[] {
  return watches.filter((watch) => !hasEnded(instances.get(idOf(watch)) ?? { state: 'terminated' }));
}

export function countStates(snapshot: Snapshot): Record<CurrentState, number> {
  const counts = { ready: 0, starting: 0, failing: 0, unseen: 0, ignored: 0, gone: 0 };
  for (const watch of presentWatches(snapshot)) counts[currentState(watch, snapshot)]++;
  return counts;
}

/** Instances that run a Node of the cluster, but that no tag makes members: their groups' failures would go unseen. */
export function unwatchedInstances({ nodes, instances, watches }: Snapshot): string[] {
  const watched = new Set(watches.map(idOf));
  return (nodes?.all ?? [])
    .flatMap((node) => instanceIdOf(node) ?? [])
    .filter((id) => instances.has(id) && !watched.has(id));
}
