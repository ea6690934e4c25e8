// The one place that terminates. A crash between any two steps loses nothing and repeats nothing harmful.
import { markPending } from '../alerts/marks.js';
import { attempt, ServiceError } from '../util/errors.js';
import type { Pass } from '../pass.js';
import type { ClusterItem, Replacement } from '../store/cluster-item.js';
import { MINUTE } from '../util/time.js';
import { NO_GROUP, type Watch } from '../model/watch.js';
import { recordDecision } from '../store/decisions.js';
import { doubtAboutEvidence } from './evidence-check.js';
import type { Facts } from './facts.js';
import { finalNodeCheck } from './final-check.js';
import { recordTermination } from './follow-up.js';
import { notOurs, updateUnderWay } from './group-update.js';
import { objectionTo, type Objection } from './guards.js';

/** Each attempt costs a list of every Node, and a group that refuses one termination refuses the next. */
const RETRY_REFUSED_AFTER = 10 * MINUTE;

/** Why an instance that passed the guards is still there, without any of them objecting. */
export interface Delay {
  reason: null;
  detail: string;
  advice: null;
}
export const delayed = (detail: string): Delay => ({ reason: null, detail, advice: null });

/** For an instance that has passed every guard. Undefined once it is replaced, or would have been. */
export async function replace(
  pass: Pass,
  watch: Watch,
  factsFrom: (item: ClusterItem) => Facts,
): Promise<Objection | Delay | undefined> {
  const { lease, watches, ports, settings, now } = pass;
  const { id } = watch.instance;
  const dryRun = settings.cluster.mode !== 'replace';
  const outOfTime = delayed('The pass ran out of time; the next one will try again.');
  if (!pass.hasTimeFor('replacing')) return outOfTime;

  const refusal = recentRefusal(pass, watch);
  if (refusal) return notOurs(refusal.detail);

  let objection = await checkProtections(pass, watch);
  if (objection) return objection;
  const doubt = await doubtAboutEvidence(pass, watch);
  if (doubt !== undefined) return delayed(doubt);
  // The verdict, its pending alert and the note that the evidence is stored must outlive the instance.
  await watches.save(watch);

  const resumed = lease.item.replacements.some(({ instanceId, status }) => instanceId === id && status !== 'dry-run');
  const others = (item: ClusterItem) => item.replacements.filter(({ instanceId }) => instanceId !== id);
  const claim: Replacement = {
    instanceId: id,
    group: watch.group ?? NO_GROUP,
    claimedAt: now,
    status: dryRun ? 'dry-run' : 'intent',
    successorId: null,
    outcome: null,
    vacatedAt: null,
  };
  await lease.update((item) => {
    objection = objectionTo(factsFrom(item));
    return objection ? undefined : { replacements: [...others(item), claim] };
  });
  if (objection) return objection;
  // An earlier attempt may have got through unseen, so its claim stays charged.
  const abandon = async (why: Objection | Delay) => {
    if (!resumed) await lease.update((item) => ({ replacements: others(item) }));
    return why;
  };

  const decision = {
    cluster: watch.cluster,
    instanceId: id,
    at: now,
    reason: null,
    detail: 'Every guard passed.',
    facts: { ...factsFrom(lease.item) },
  };
  await recordDecision(
    ports.table,
    { ...decision, decision: dryRun ? 'would-replace' : 'replace' },
    settings.retention,
  );

  objection = await finalNodeCheck(pass, watch);
  if (objection) return abandon(objection);
  // Listing Nodes takes seconds, in which someone may have paused.
  await lease.reload();
  objection = objectionTo(factsFrom(lease.item));
  if (objection) return abandon(objection);
  if (!pass.hasTimeFor('saving')) return abandon(outOfTime);

  if (dryRun) {
    watches.update(watch, { action: 'would-replace', reason: null });
    markPending(watches, watch, 'would-replace');
    return undefined;
  }

  return terminate(pass, watch, abandon);
}

/** Gives the claim back only if the instance was certainly not terminated. */
async function terminate(
  pass: Pass,
  watch: Watch,
  abandon: (why: Objection | Delay) => Promise<Objection | Delay>,
): Promise<Objection | Delay | undefined> {
  const { watches, ports, now } = pass;
  const { id } = watch.instance;
  const failure = await attempt(ports.scaling.terminate(id));
  if (!failure) {
    ports.telemetry.log('info', 'terminated an instance that never joined', {
      instanceId: id,
      group: watch.group,
      cause: watch.cause,
    });
    await recordTermination(pass, watch);
    return undefined;
  }
  ports.telemetry.log('warn', failure.message, { instanceId: id });
  const fault = failure instanceof ServiceError ? failure.fault : 'unavailable';
  if (fault === 'unavailable')
    return delayed('Auto Scaling did not answer the request to terminate it; the next pass will look.');
  if (fault === 'throttled')
    return abandon(delayed('Auto Scaling throttled the request to terminate it; the next pass will try again.'));
  const detail = `Auto Scaling refused: ${failure.message}`;
  if (fault !== 'not-found') watches.update(watch, { refusal: { at: now, detail } });
  return abandon(notOurs(detail));
}

function recentRefusal({ watches, now }: Pass, { group }: Watch): Watch['refusal'] | undefined {
  return watches.all.find(
    (other) => other.group === group && other.refusal && now - other.refusal.at < RETRY_REFUSED_AFTER,
  )?.refusal;
}

/** The two facts that cost a request each, and so are read only for an instance that is about to go. */
async function checkProtections({ ports, groups, watches }: Pass, watch: Watch): Promise<Objection | undefined> {
  const isProtected = await attempt(ports.compute.terminationProtected(watch.instance.id));
  if (isProtected instanceof Error)
    return {
      reason: 'protected',
      detail: `Its termination protection could not be read: ${isProtected.message}`,
      advice: null,
    };
  if (isProtected && watch.finding)
    watches.update(watch, { finding: { ...watch.finding, terminationProtected: true } });

  return updateUnderWay(ports.scaling, groups.get(watch.autoScalingGroup ?? ''));
}
