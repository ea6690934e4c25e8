// What is read afresh before a termination. Nothing here comes from a cache, and any error stops it.
import { fetchBundle } from '../../evidence/stored.js';
import { EventIndex, NodeIndex, possibleNames } from '../../model/matching.js';
import { whyUntrusted } from '../../model/node-list.js';
import type { ReconcilerPorts } from '../../model/ports.js';
import type { Hold } from '../../model/reasons.js';
import type { Snapshot } from '../../model/snapshot.js';
import { isUsable } from '../../model/usable.js';
import type { Failing } from '../../model/watch.js';
import { attempt } from '../../util/errors.js';

const DECISIVE = ['cause', 'registered', 'controlPlane'] as const;

/** `watch` has what the check has learnt, which the guards are then asked about again. */
interface Checked {
  watch: Failing;
  hold?: Hold;
}

const held = (watch: Failing, reason: Hold['reason'], detail: string): Checked => ({
  watch,
  hold: { reason, detail, advice: null },
});

export async function checkProtection({ compute }: Pick<ReconcilerPorts, 'compute'>, watch: Failing): Promise<Checked> {
  const answer = await attempt(compute.terminationProtected(watch.instance.id));
  if (answer instanceof Error)
    return held(watch, 'protected', `Its termination protection could not be read: ${answer.message}`);
  return { watch: { ...watch, finding: watch.finding && { ...watch.finding, terminationProtected: answer } } };
}

/** A pass can die between storing a bundle and recording it, so the watch's word that it is stored is not enough. */
export async function checkEvidence(
  ports: Pick<ReconcilerPorts, 'evidence' | 'telemetry'>,
  { settings }: Snapshot,
  before: Failing,
): Promise<Checked> {
  const bundle = await fetchBundle(ports, settings.cluster.name, before.instance.id);
  if (bundle instanceof Error)
    return held(before, null, `Its stored evidence could not be read back: ${bundle.message}`);

  const stored = bundle?.diagnosis;
  const watch = stored?.registered ? { ...before, registered: true } : before;
  const { finding } = watch;
  if (finding && DECISIVE.every((field) => stored?.[field] === finding.diagnosis[field])) return { watch };
  return held(
    { ...watch, finding: finding && { ...finding, stored: false, complete: false } },
    null,
    'The bucket does not hold the evidence that the verdict rests on, so it will be collected again.',
  );
}

export async function checkNodes(
  { cluster }: Pick<ReconcilerPorts, 'cluster'>,
  snapshot: Snapshot,
  watch: Failing,
  mayBeDrained = false,
): Promise<Checked> {
  const unverified = (detail: string) => held(watch, 'cluster-unverified', detail);
  const events = await attempt(cluster.nodeEvents(possibleNames(watch)));
  if (events instanceof Error) return unverified(`The last check of the cluster's Events failed: ${events.message}`);
  // Nodes last, to leave the least time between this answer and the termination.
  const listed = await attempt(cluster.nodes());
  if (listed instanceof Error) return unverified(`The last check of the cluster's Nodes failed: ${listed.message}`);

  const nodes = new NodeIndex(listed);
  const node = nodes.mayBe(watch);
  if (mayBeDrained ? isUsable(watch, node, snapshot) : (node ?? new EventIndex(events).registration(watch)))
    return held(
      { ...watch, registered: true },
      'registered',
      'The last check showed that it has registered as a Node.',
    );
  const doubt = whyUntrusted(nodes, snapshot.watches);
  return doubt === null ? { watch } : unverified(doubt);
}
