// Follows each replacement to its end: was the instance really terminated, and did its successor join?
import type { ReconcilerPorts } from '../../model/ports.js';
import { prune } from '../../model/replacements.js';
import { withWatches, type Snapshot } from '../../model/snapshot.js';
import { autoScalingGroupOf, KEPT_UNTIL_TAG } from '../../model/tags.js';
import { recordAction } from '../../model/transitions.js';
import { idOf, type Watch } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import { MINUTE } from '../../util/time.js';
import { traceSuccessors } from './successors.js';

/** An instance that still runs this long after the claim was not terminated by it. */
const INTENT_LAPSES = 5 * MINUTE;

type Ports = Pick<ReconcilerPorts, 'telemetry'>;

export async function followUp(ports: Ports, store: ClusterStore, before: Snapshot): Promise<Snapshot> {
  const { instances, now } = before;
  const terminated: Watch[] = [];
  for (const { instanceId, status, claimedAt } of store.cluster.item.replacements) {
    const watch = status === 'intent' && before.watches.find((each) => idOf(each) === instanceId);
    if (!watch) continue;
    // The call's reply was lost, or we crashed before we could record it.
    const isDetached = watch.lifecycle.state === 'Detached' || autoScalingGroupOf(watch.instance) === undefined;
    // One that has joined or restarted since has only its tag to show for it.
    const isKept = isDetached && (watch.keptUntil !== undefined || KEPT_UNTIL_TAG in watch.instance.tags);
    if (watch.leftAt !== undefined || isKept)
      terminated.push(
        await recordReplacement(ports, store, watch, isKept || watch.keptUntil ? 'kept' : 'replaced', now),
      );
    else if (now - claimedAt >= INTENT_LAPSES && instances.has(instanceId))
      await closeIntent(store, instanceId, 'lapsed');
  }
  const snapshot = withWatches(before, terminated);
  await store.cluster.update((item) => ({
    replacements: prune({ ...item, replacements: traceSuccessors(snapshot.watches, item) }, now),
  }));
  return { ...snapshot, item: store.cluster.item };
}

export async function recordReplacement(
  { telemetry }: Ports,
  store: ClusterStore,
  watch: Watch,
  action: 'replaced' | 'kept',
  now: number,
): Promise<Watch> {
  const replaced = recordAction(watch, action, now);
  if (replaced !== watch) telemetry.metric('Replaced', 1);
  // The watch first: until the intent is closed, a crash only brings us back here.
  await store.watches.save(replaced);
  await closeIntent(store, idOf(watch), 'done');
  return replaced;
}

async function closeIntent({ cluster }: ClusterStore, instanceId: string, status: 'done' | 'lapsed'): Promise<void> {
  await cluster.update(({ replacements }) => ({
    replacements: replacements.map((entry) => (entry.instanceId === instanceId ? { ...entry, status } : entry)),
  }));
}
