// Reads the cluster's Nodes, once a pass, and keeps count of the passes that could not.
import { isBlindSpell } from '../../model/cluster-item.js';
import { graceEnd, isDueForReview, isPastFirstCheck } from '../../model/deadlines.js';
import { instanceIdOf, NodeIndex } from '../../model/matching.js';
import { missingNodes, strayCause } from '../../model/node-list.js';
import type { ObserverPorts } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { isUnjoined, type Watch } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import { attempt, ClusterError } from '../../util/errors.js';
import { redact } from '../../util/redact.js';
import type { HasTime } from '../limits.js';
import { describeInstances } from './describe.js';

const MAX_MESSAGE_LENGTH = 500;

/** What it learns is written at once: a crash later in the pass must not forget a spell, nor the grace that follows. */
export async function observeNodes(
  { cluster, compute, telemetry }: Pick<ObserverPorts, 'cluster' | 'compute' | 'telemetry'>,
  store: ClusterStore,
  snapshot: Snapshot,
  hasTime: HasTime,
): Promise<Snapshot> {
  const { item, swept, now } = snapshot;
  const hasLeftUndecided = (watch: Watch) =>
    (watch.leftAt !== undefined && (watch.status === 'waiting' || watch.status === 'blind')) ||
    isDueForReview(watch, now);
  const needsNodes = (watch: Watch) => (isUnjoined(watch) && isPastFirstCheck(watch, now)) || hasLeftUndecided(watch);
  if (!swept && !item.blind && !item.nodesMissing && !snapshot.watches.some(needsNodes)) return snapshot;

  const listed = await attempt(cluster.nodes());
  telemetry.metric('Blind', listed instanceof Error ? 1 : 0);
  if (listed instanceof Error) {
    const fault = listed instanceof ClusterError ? listed.fault : 'misconfigured';
    const message = redact(listed.message).slice(0, MAX_MESSAGE_LENGTH);
    telemetry.log('warn', 'the cluster cannot be read', { fault, detail: message });
    await store.cluster.update(({ blind }) => ({
      blind: { since: blind?.since ?? now, passes: (blind?.passes ?? 0) + 1, fault, message },
    }));
    // Closed watches show the control plane and whether the cluster has machines at all, and a departure is judged beside earlier ones.
    const needsAll = isBlindSpell(store.cluster.item) || snapshot.watches.some(hasLeftUndecided);
    const watches = needsAll ? await store.allWatches(snapshot.watches) : snapshot.watches;
    return { ...snapshot, watches, item: store.cluster.item };
  }

  const nodes = new NodeIndex(listed);
  const isUpForVerdict = (watch: Watch) =>
    hasLeftUndecided(watch) || (isUnjoined(watch) && watch.status !== 'failed' && now >= graceEnd(watch));
  const needsAll = swept || item.nodesMissing !== null || snapshot.watches.some(isUpForVerdict);
  await store.cluster.update((each) => ({ blind: null, ...(isBlindSpell(each) && { readableSince: now }) }));
  const watches = needsAll ? await store.allWatches(snapshot.watches) : snapshot.watches;
  if (needsAll) await noteMissingNodes(store, missingNodes(nodes, watches), now);

  // A listing has only the cluster's own instances, and may be partial, so it proves no absence.
  const seen = { ...snapshot, watches, nodes, item: store.cluster.item };
  const stale = swept ? listed.filter((node) => strayCause(node, seen) === 'stale-node') : [];
  return (
    await describeInstances(
      compute,
      seen,
      stale.flatMap((node) => instanceIdOf(node) ?? []),
      hasTime,
    )
  ).snapshot;
}

function noteMissingNodes({ cluster }: ClusterStore, detail: string | null, now: number): Promise<unknown> {
  return cluster.update(({ nodesMissing }) => {
    if (detail === null) return nodesMissing ? { nodesMissing: null, nodesBackAt: now } : undefined;
    return { nodesMissing: { since: nodesMissing?.since ?? now, detail } };
  });
}
