// Reads the cluster's Nodes, once a pass, and keeps count of the passes that could not.
import { attempt, ClusterError } from '../util/errors.js';
import { redact } from '../util/redact.js';
import type { Pass } from '../pass.js';
import type { ClusterItem } from '../store/cluster-item.js';
import { graceEnd, isDueForLook, isRipeForJudging } from '../model/deadlines.js';
import { NodeIndex } from '../model/matching.js';
import { isUnjoined, type Watch } from '../model/watch.js';

/** One failed read is a blip. */
const BLIND_SPELL_PASSES = 2;
const MAX_MESSAGE_LENGTH = 500;

export function isBlindSpell({ blind }: ClusterItem): boolean {
  return blind !== null && blind.passes >= BLIND_SPELL_PASSES;
}

/** The API itself seems to be down, rather than refusing us. */
export function isApiDown(item: ClusterItem): boolean {
  return isBlindSpell(item) && item.blind?.fault === 'unreachable';
}

export async function observeNodes(pass: Pass, swept: boolean): Promise<void> {
  const { lease, now, ports } = pass;
  const needsNodes = (watch: Watch) =>
    watch.leftAt === null
      ? isUnjoined(watch) && isDueForLook(watch, now)
      : watch.state === 'waiting' || isRipeForJudging(watch, now);
  if (!swept && !lease.item.blind && !lease.item.doubt && !pass.watches.all.some(needsNodes)) return;

  const nodes = await attempt(ports.cluster.nodes());
  ports.telemetry.metric('Blind', nodes instanceof Error ? 1 : 0);
  // Written at once: a crash later in the pass must not forget a spell, nor the fresh grace that follows it.
  if (nodes instanceof Error) {
    const fault = nodes instanceof ClusterError ? nodes.fault : 'misconfigured';
    const message = redact(nodes.message).slice(0, MAX_MESSAGE_LENGTH);
    ports.telemetry.log('warn', 'the cluster cannot be read', { fault, detail: message });
    await lease.update(({ blind }) => ({
      blind: { since: blind?.since ?? now, passes: (blind?.passes ?? 0) + 1, fault, message },
    }));
    return;
  }
  pass.nodes = new NodeIndex(nodes);
  await lease.update((item) =>
    item.blind ? { blind: null, ...(isBlindSpell(item) && { sightRestoredAt: now }) } : undefined,
  );
  const isUpForVerdict = (watch: Watch) => isUnjoined(watch) && watch.state !== 'failed' && now >= graceEnd(watch);
  if (swept || lease.item.doubt || pass.watches.all.some(isUpForVerdict)) await noteDoubt(pass, pass.nodes);
}

async function noteDoubt({ watches, lease, now }: Pass, nodes: NodeIndex): Promise<void> {
  await watches.loadAll();
  const detail = missingNodes(corroborate(nodes, watches.all));
  await lease.update(({ doubt }) => {
    if (detail === null) return doubt ? { doubt: null, doubtEndedAt: now } : undefined;
    return doubt?.detail === detail ? undefined : { doubt: { since: doubt?.since ?? now, detail } };
  });
}

export interface Corroboration {
  /** Ready Nodes that are backed by this cluster's instances. */
  readyNodes: number;
  /** Instances that had joined and still run, and how many of them the list lacks. */
  joined: number;
  joinedButMissing: number;
}

/** How well a Node list agrees with what we know. `watches` must be all of the cluster's. */
export function corroborate(nodes: NodeIndex, watches: readonly Watch[]): Corroboration {
  const result = { readyNodes: 0, joined: 0, joinedButMissing: 0 };
  for (const { instance, state, leftAt } of watches) {
    if (leftAt !== null || instance.state !== 'running') continue;
    const node = nodes.match(instance);
    if (node?.ready) result.readyNodes++;
    if (state === 'joined') result.joined++;
    if (state === 'joined' && !node) result.joinedButMissing++;
  }
  return result;
}

function missingNodes({ joined, joinedButMissing }: Corroboration): string | null {
  return joinedButMissing * 2 > joined
    ? `The Node list lacks ${joinedButMissing} of the ${joined} running instances that had joined.`
    : null;
}

/** Why the list may be another cluster's, or a restored one's; null if it is to be trusted. */
export function doubtAbout(corroboration: Corroboration): string | null {
  const noneReady = "The Node list has no Ready Node that is backed by one of this cluster's instances.";
  return missingNodes(corroboration) ?? (corroboration.readyNodes === 0 ? noneReady : null);
}
