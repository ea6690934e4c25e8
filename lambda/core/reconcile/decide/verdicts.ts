// Turns an overdue or doomed watch into `failed`, or into `blind` if we could not look.
import { greatest, group as groupBy } from 'd3-array';
import { freshGraceEnd, graceEnd, hasConclusiveFinding, namedCauseDeadline } from '../../model/deadlines.js';
import { hasNamedCause } from '../../model/findings.js';
import { failureOf } from '../../model/matching.js';
import { activeWatches, withWatches, type Snapshot } from '../../model/snapshot.js';
import { OUTAGE_CAUSES } from '../../model/topics.js';
import { fail, goBlind, waitAgain } from '../../model/transitions.js';
import {
  batchOf,
  causeOf,
  cohortOf,
  isUnjoined,
  ownCause,
  UNKNOWN,
  type Cause,
  type Unjoined,
  type Watch,
} from '../../model/watch.js';
import { withChanges } from '../../util/json.js';
import { MINUTE } from '../../util/time.js';

/** How long a verdict waits for evidence that is on its way. After that, an alert without a cause beats none. */
const EVIDENCE_PATIENCE = 3 * MINUTE;
/** An API that keeps flickering holds back replacement for as long as it does so, but not the alert. */
const MAX_BLIND_SPELLS = 3;

export function giveVerdicts(before: Snapshot): Snapshot {
  const { now } = before;
  const unjoined = activeWatches(before).filter(isUnjoined);
  const hasEvidence = (watch: Watch) => watch.finding && (watch.status !== 'waiting' || hasConclusiveFinding(watch));
  const snapshot = withWatches(
    before,
    unjoined.filter(hasEvidence).map((watch) => judge(watch, ownCause(watch), before)),
  );

  // The rest of a burst is counted with its sample.
  const findPeer = typicalPeers(
    snapshot.watches.filter(({ finding, status }) => finding && (status === 'failed' || status === 'blind')),
  );
  const rest = unjoined
    .filter((watch) => !hasEvidence(watch) && now >= namedCauseDeadline(watch))
    .map((watch) => {
      const peer = watch.sampled ? undefined : findPeer(watch);
      if (now < graceEnd(watch)) return peer && hasNamedCause(peer) ? judge(watch, ownCause(peer), snapshot) : watch;
      const waitedEnough = now >= Math.max(graceEnd(watch), watch.collector?.startedAt ?? 0) + EVIDENCE_PATIENCE;
      const lastResort = waitedEnough ? (ownCause(watch) ?? UNKNOWN) : undefined;
      return judge(watch, (peer && ownCause(peer)) ?? causeOf(watch) ?? lastResort, snapshot);
    });
  return withWatches(snapshot, rest);
}

function judge(watch: Unjoined, cause: Cause | undefined, snapshot: Snapshot): Unjoined {
  const { nodes, now } = snapshot;
  const failure = nodes && failureOf(watch, nodes.match(watch.instance));
  if (watch.status === 'failed') {
    // Whatever kept it from becoming Ready is over, so it is investigated again.
    const isOutdated = failure === 'not-usable' && watch.failure !== failure;
    const finding = watch.finding && isOutdated ? { ...watch.finding, attempts: 1, complete: false } : watch.finding;
    return withChanges(watch, { finding, failure: failure ?? watch.failure, ...cause });
  }
  if (!failure) return goBlind(watch, cause && hasNamedCause(cause) ? cause : undefined);
  if (cause && (watch.blindSpells >= MAX_BLIND_SPELLS || isDue(watch, cause, snapshot)))
    return fail(watch, cause, failure, now);
  return watch.status === 'blind' ? waitAgain(watch) : watch;
}

function isDue(watch: Watch, cause: Cause, { item: { readableSince }, now }: Snapshot): boolean {
  if (now >= freshGraceEnd(watch, readableSince)) return true;
  // Just after an outage, a worker that could not reach the API is likely to be about to join.
  const followsOutage = now < (readableSince ?? -Infinity) + watch.grace;
  const isOwnFault = hasNamedCause(cause) || watch.finding?.diagnosis.fatal === true;
  return isOwnFault && (watch.controlPlane || !followsOutage || !OUTAGE_CAUSES.has(cause.cause));
}

/** The one whose cause is the commonest among these. */
export function mostTypical(examined: Watch[]): Watch | undefined {
  return greatest(groupBy(examined, (watch) => ownCause(watch)?.cause).values(), ({ length }) => length)?.[0];
}

/** The most typical of an instance's batch, or else of its cohort. A named cause is kept while one of those has it. */
export function typicalPeers(examined: Watch[]): (watch: Watch) => Watch | undefined {
  const [batches, cohorts] = [groupBy(examined, batchOf), groupBy(examined, cohortOf)];
  const typical = new Map([...batches.values(), ...cohorts.values()].map((peers) => [peers, mostTypical(peers)]));
  return (watch) => {
    const peers = batches.get(batchOf(watch)) ?? cohorts.get(cohortOf(watch)) ?? [];
    return peers.find((peer) => peer.cause === watch.cause && hasNamedCause(peer)) ?? typical.get(peers);
  };
}
