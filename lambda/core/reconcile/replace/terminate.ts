// The one place that terminates. A crash between any two steps loses nothing and repeats nothing harmful.
import type { ClusterItem, ReplacementRecord } from '../../model/cluster-item.js';
import { NO_GROUP } from '../../model/machine.js';
import { ownerOf } from '../../model/owners/index.js';
import type { OwnerPorts } from '../../model/owners/owner.js';
import type { ReconcilerPorts } from '../../model/ports.js';
import type { Hold } from '../../model/reasons.js';
import type { Snapshot } from '../../model/snapshot.js';
import { KEPT_UNTIL_TAG } from '../../model/tags.js';
import { recordAction } from '../../model/transitions.js';
import type { Failing, Watch } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import type { Decision } from '../../store/formats.js';
import { attempt } from '../../util/errors.js';
import { formatInstant } from '../../util/time.js';
import type { HasTime } from '../limits.js';
import type { FactsAbout, InstanceFacts } from './facts.js';
import { recordReplacement } from './follow-up.js';
import { runGuards } from './guards.js';
import { checkEvidence, checkNodes, checkProtection } from './last-checks.js';

export type TerminatePorts = OwnerPorts & Pick<ReconcilerPorts, 'compute' | 'cluster' | 'evidence' | 'telemetry'>;

export const delay = (detail: string): Hold => ({ reason: null, detail, advice: null });
export const notOurs = (detail: string): Hold => ({ reason: 'not-ours-to-replace', detail, advice: null });
const OUT_OF_TIME = delay('The pass ran out of time; the next one will try again.');

/** For an instance that has passed every guard. There is no `hold` once it is replaced, or would have been. */
export async function terminate(
  ports: TerminatePorts,
  store: ClusterStore,
  snapshot: Snapshot,
  candidate: Failing,
  { factsAbout, hasTime, keepFor }: { factsAbout: FactsAbout; hasTime: HasTime; keepFor: number | undefined },
): Promise<{ watch: Watch; hold?: Hold }> {
  const { settings, now } = snapshot;
  const { id } = candidate.instance;
  const { name: owner, replacement } = ownerOf(candidate.instance);
  const dryRun = settings.cluster.mode !== 'replace';
  if (typeof replacement === 'string') return { watch: candidate, hold: notOurs(replacement) };
  if (!hasTime('replacing')) return { watch: candidate, hold: OUT_OF_TIME };

  const protection = await checkProtection(ports, candidate);
  if (protection.hold) return protection;
  const obstacle = await replacement.lastObstacle?.(ports, candidate, snapshot);
  if (obstacle) return { watch: protection.watch, hold: notOurs(obstacle) };
  const evidence = await checkEvidence(ports, snapshot, protection.watch);
  if (evidence.hold) return evidence;
  const keptUntil = keepFor !== undefined && replacement.detach && !dryRun ? now + keepFor : undefined;
  const watch = evidence.watch.status === 'failed' ? { ...evidence.watch, keptUntil } : evidence.watch;
  // The verdict, its pending alert and the note that the evidence is stored must outlive the instance.
  await store.watches.save(watch);

  const others = (item: ClusterItem) => item.replacements.filter(({ instanceId }) => instanceId !== id);
  const resumed = store.cluster.item.replacements.some(
    ({ instanceId, status }) => instanceId === id && status !== 'dry-run',
  );
  const claim: ReplacementRecord = {
    instanceId: id,
    group: watch.group ?? NO_GROUP,
    claimedAt: now,
    status: dryRun ? 'dry-run' : 'intent',
    successorId: null,
    outcome: null,
    vacatedAt: null,
  };
  const objection = (item = store.cluster.item) => runGuards(factsAbout(watch, item));
  const claimed = await store.cluster.update((item) =>
    objection(item) ? undefined : { replacements: [...others(item), claim] },
  );
  if (!claimed) return { watch, hold: objection() };
  // An earlier attempt may have got through unseen, so its claim stays charged.
  const release = async (hold: Hold, changed: Watch = watch) => {
    // `replace` records a guard's objection, but not a mere delay.
    if (hold.reason === null) await recordDecision(store, snapshot, 'hold', hold, factsAbout(changed));
    if (!resumed) await store.cluster.update((item) => ({ replacements: others(item) }));
    return { watch: changed, hold };
  };
  const facts = factsAbout(watch, store.cluster.item);
  await recordDecision(store, snapshot, dryRun ? 'would-replace' : 'replace', delay('Every guard passed.'), facts);

  const last = await checkNodes(ports, snapshot, watch, facts.mayBeDrained);
  if (last.hold) return release(last.hold, last.watch);
  // Listing Nodes takes seconds, in which someone may have paused.
  await store.cluster.reload();
  const late = objection() ?? (hasTime('saving') ? undefined : OUT_OF_TIME);
  if (late) return release(late);
  if (dryRun) return { watch: recordAction(watch, 'would-replace', now) };

  const keep = async (until: number) => {
    await ports.compute.tag(id, { [KEPT_UNTIL_TAG]: formatInstant(until) });
    // Past the lease, another pass may have decided otherwise.
    if (!hasTime('saving')) return 'The pass ran out of time.';
    await replacement.detach?.(ports, watch);
  };
  const failure = await attempt(
    watch.keptUntil === undefined ? replacement.terminate(ports, watch, snapshot) : keep(watch.keptUntil),
  );
  if (typeof failure === 'string') return release(delay(`${failure} The next pass will decide again.`));
  if (!failure) {
    const done = watch.keptUntil === undefined ? 'terminated' : 'kept';
    ports.telemetry.log('info', `${done} an instance that never joined`, {
      instanceId: id,
      group: watch.group,
      cause: watch.cause,
    });
    return { watch: await recordReplacement(ports, store, watch, done === 'kept' ? 'kept' : 'replaced', now) };
  }
  // The claim is given back only if the instance was certainly not terminated.
  ports.telemetry.log('warn', failure.message, { instanceId: id });
  const { fault } = failure;
  if (fault === 'unavailable' || fault === 'unreachable' || fault === 'incomplete')
    return { watch, hold: delay(`${owner} did not answer the request to terminate it; the next pass will look.`) };
  if (fault === 'throttled')
    return release(delay(`${owner} throttled the request to terminate it; the next pass will try again.`));
  const detail = `${owner} refused: ${failure.message}`;
  const isLasting = fault !== 'not-found' && watch.status === 'failed';
  return release(notOurs(detail), isLasting ? { ...watch, refusal: { at: now, detail } } : watch);
}

/** For a kept instance whose time is up, and to which no guard objects. It was paid for when it was kept. */
export async function terminateKept(
  ports: TerminatePorts,
  store: ClusterStore,
  snapshot: Snapshot,
  kept: Failing,
  { objection, hasTime }: { objection: (watch: Watch) => Hold | undefined; hasTime: HasTime },
): Promise<{ watch: Watch; hold?: Hold }> {
  if (!hasTime('replacing')) return { watch: kept, hold: OUT_OF_TIME };
  const protection = await checkProtection(ports, kept);
  const { watch, hold } = protection.hold ? protection : await checkNodes(ports, snapshot, protection.watch);
  await store.cluster.reload();
  const late = hold ?? objection(watch) ?? (hasTime('saving') ? undefined : OUT_OF_TIME);
  if (late) return { watch, hold: late };
  const failure = await attempt(ports.compute.terminate(watch.instance.id));
  if (failure) return { watch, hold: notOurs(`Its time is up, but EC2 did not terminate it: ${failure.message}`) };
  ports.telemetry.log('info', 'terminated a kept instance', { instanceId: watch.instance.id });
  return { watch: { ...watch, leftAt: snapshot.now } };
}

export function recordDecision(
  store: ClusterStore,
  { settings, now }: Snapshot,
  decision: Decision['decision'],
  { reason, detail }: Hold,
  facts: InstanceFacts,
): Promise<void> {
  const { cluster, instanceId } = facts;
  return store.decisions.overwrite(
    { cluster, instanceId, at: now, decision, reason, detail, facts: { ...facts } },
    now + settings.retention,
  );
}
