// Turns an overdue or doomed watch into `failed`, or into `blind` if we could not look.
import { enrol } from '../alerts/enrol.js';
import { BLIND_TOPIC, OUTAGE_CAUSES } from '../model/topics.js';
import { groupBy } from '../util/collections.js';
import { failureOf } from '../evidence/gather.js';
import { mostTypical } from '../evidence/sampling.js';
import type { Pass } from '../pass.js';
import { MINUTE } from '../util/time.js';
import { freshGraceEnd, graceEnd, hasConclusiveFinding } from '../model/deadlines.js';
import { batchOf, cohortOf, hasNamedCause, isUnjoined, type Watch } from '../model/watch.js';

/** How long a verdict waits for evidence that is on its way. After that, an alert without a cause beats none. */
const EVIDENCE_PATIENCE = 3 * MINUTE;
/** An API that keeps flickering holds back replacement for as long as it does so, but not the alert. */
const MAX_REPRIEVES = 3;

type Cause = Pick<Watch, 'cause' | 'confidence'>;
const UNKNOWN: Cause = { cause: 'unknown', confidence: 'low' };

export function ownCause({ finding }: Watch): Cause | undefined {
  if (!finding) return undefined;
  const { cause, confidence } = finding.diagnosis;
  return cause === 'none' ? UNKNOWN : { cause, confidence };
}

export function passVerdicts(pass: Pass): void {
  const undecided = pass.watches.all.filter((watch) => isUnjoined(watch) && !pass.bystanders.has(watch));
  const isJudgedAlone = (watch: Watch) =>
    watch.finding !== null && (watch.state !== 'waiting' || hasConclusiveFinding(watch));
  const others = undecided.filter((watch) => !isJudgedAlone(watch));
  for (const watch of undecided.filter(isJudgedAlone)) judge(pass, watch, ownCause(watch));

  // The rest of a burst is counted with its sample.
  const standInFor = standIns(
    pass.watches.all.filter((watch) => watch.finding && (watch.state === 'failed' || watch.state === 'blind')),
  );
  for (const watch of others) {
    if (pass.now < graceEnd(watch)) continue;
    const standIn = watch.sampled ? undefined : standInFor(watch);
    const waitedEnough = pass.now >= Math.max(graceEnd(watch), watch.collector?.startedAt ?? 0) + EVIDENCE_PATIENCE;
    const lastResort = waitedEnough ? (ownCause(watch) ?? UNKNOWN) : undefined;
    judge(pass, watch, standIn ?? (watch.cause === null ? undefined : watch) ?? lastResort);
  }

  // The control plane first, so that workers can fold under its incident.
  const decided = undecided.filter(({ state }) => state !== 'waiting');
  enrol(pass, [
    ...decided.filter(({ controlPlane }) => controlPlane),
    ...decided.filter(({ controlPlane }) => !controlPlane),
  ]);
}

/** The commonest cause of its batch, or else of its cohort. It keeps a named cause for as long as one of those has it. */
function standIns(investigated: Watch[]): (watch: Watch) => Watch | undefined {
  const [batches, cohorts] = [groupBy(investigated, batchOf), groupBy(investigated, cohortOf)];
  const typical = new Map([...batches.values(), ...cohorts.values()].map((peers) => [peers, mostTypical(peers)]));
  return (watch) => {
    const peers = batches.get(batchOf(watch)) ?? cohorts.get(cohortOf(watch)) ?? [];
    return peers.find((peer) => peer.cause === watch.cause && hasNamedCause(peer)) ?? typical.get(peers);
  };
}

function judge(pass: Pass, watch: Watch, found: Cause | undefined): void {
  const { watches, nodes, now } = pass;
  const named = found !== undefined && hasNamedCause(found);
  const cause = { cause: found?.cause ?? null, confidence: found?.confidence ?? null };

  if (watch.state === 'failed') {
    watches.update(watch, {
      ...cause,
      ...(nodes && { failure: failureOf(watch.registered, nodes.match(watch.instance)) }),
    });
  } else if (!nodes) {
    watches.update(watch, { state: 'blind', ...(named && cause) });
  } else if (found && isDue(pass, watch, found)) {
    watches.update(watch, {
      state: 'failed',
      failedAt: now,
      failure: failureOf(watch.registered, nodes.match(watch.instance)),
      ...cause,
    });
    pass.ports.telemetry.metric('Failed', 1, found.cause ?? undefined);
  } else if (watch.state === 'blind') {
    watches.update(watch, { state: 'waiting', cause: null, confidence: null, action: 'none', reason: null });
    // It stays on the blind incident's books, so that the next spell does not count it again.
    watches.update(watch, { reprieves: watch.reprieves + 1, topic: watch.topic === BLIND_TOPIC ? BLIND_TOPIC : null });
  }
}

function isDue(pass: Pass, watch: Watch, found: Cause): boolean {
  if (pass.now >= freshGraceEnd(watch, pass.lease.item.sightRestoredAt) || watch.reprieves >= MAX_REPRIEVES)
    return true;
  // Just after an outage, a worker that could not reach the API is likely to be about to join.
  const followsOutage = pass.now < (pass.lease.item.sightRestoredAt ?? -Infinity) + watch.grace;
  return hasNamedCause(found) && (watch.controlPlane || !followsOutage || !OUTAGE_CAUSES.has(found.cause));
}
