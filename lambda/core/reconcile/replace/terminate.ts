// The one place that terminates. A crash between any two steps loses nothing and repeats nothing harmful.
import type { ClusterItem, ReplacementRecord } from '../../model/cluster-item.js';
import { NO_GROUP } from '../../model/machine.js';
import { ownerOf } from '../../model/owners/index.js';
import type { OwnerPorts } from '../../model/owners/owner.js';
import type { ReconcilerPorts } from '../../model/ports.js';
import type { Hold } from '../../model/reasons.js';
import type { Snapshot } from '../../model/snapshot.js';
import { act } from '../../model/transitions.js';
import type { Failing, Watch } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import type { Decision } from '../../store/formats.js';
import { attempt, ServiceError } from '../../util/errors.js';
import type { HasTime } from '../limits.js';
import type { FactsAbout, InstanceFacts } from './facts.js';
import { recordTermination } from './follow-up.js';
import { objectionTo } from './guards.js';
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
  factsAbout: FactsAbout,
  hasTime: HasTime,
): Promise<{ watch: Watch; hold?: Hold }> {
  const { settings, now } = snapshot;
  const { id } = candidate.instance;
  const { name: owner, replacement } = ownerOf(candidate.instance);
  const dryRun = settings.cluster.mode !== 'replace';
  if (!replacement || !hasTime('replacing')) return { watch: candidate, hold: OUT_OF_TIME };

  const protection = await checkProtection(ports, candidate);
  if (protection.hold) return protection;
  const obstacle = await replacement.lastObstacle(ports, candidate, snapshot);
  if (obstacle) return { watch: protection.watch, hold: notOurs(obstacle) };
  const { watch, hold: doubt } = await checkEvidence(ports, snapshot, protection.watch);
  if (doubt) return { watch, hold: doubt };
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
  const objection = (item = store.cluster.item) => objectionTo(factsAbout(watch, item));
  const claimed = await store.cluster.update((item) =>
    objection(item) ? undefined : { replacements: [...others(item), claim] },
  );
  if (!claimed) return { watch, hold: objection() };
  // An earlier attempt may have got through unseen, so its claim stays charged.
  const release = async (hold: Hold, changed: Watch = watch) => {
    if (!resumed) await store.cluster.update((item) => ({ replacements: others(item) }));
    return { watch: changed, hold };
  };
  const facts = factsAbout(watch, store.cluster.item);
  await recordDecision(store, snapshot, dryRun ? 'would-replace' : 'replace', delay('Every guard passed.'), facts);

  const last = await checkNodes(ports, snapshot, watch);
  if (last.hold) return release(last.hold, last.watch);
  // Listing Nodes takes seconds, in which someone may have paused.
  await store.cluster.reload();
  const late = objection() ?? (hasTime('saving') ? undefined : OUT_OF_TIME);
  if (late) return release(late);
  if (dryRun) return { watch: act(watch, 'would-replace', now) };

  const failure = await attempt(replacement.terminate(ports, watch, snapshot));
  if (!failure) {
    ports.telemetry.log('info', 'terminated an instance that never joined', {
      instanceId: id,
      group: watch.group,
      cause: watch.cause,
    });
    return { watch: await recordTermination(ports, store, watch, now) };
  }
  // The claim is given back only if the instance was certainly not terminated.
  ports.telemetry.log('warn', failure.message, { instanceId: id });
  const fault = failure instanceof ServiceError ? failure.fault : 'unavailable';
  if (fault === 'unavailable')
    return { watch, hold: delay(`${owner} did not answer the request to terminate it; the next pass will look.`) };
  if (fault === 'throttled')
    return release(delay(`${owner} throttled the request to terminate it; the next pass will try again.`));
  const detail = `${owner} refused: ${failure.message}`;
  const isLasting = fault !== 'not-found' && watch.status === 'failed';
  return release(notOurs(detail), isLasting ? { ...watch, refusal: { at: now, detail } } : watch);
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
