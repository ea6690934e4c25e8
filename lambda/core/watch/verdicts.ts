// Turns an overdue or doomed watch into `failed`, or into `blind` if we could not look.
import { enrol } from '../alerts/enrol.js';
import { BLIND_TOPIC, OUTAGE_CAUSES } from '../alerts/topics.js';
import { groupBy } from '../util/collections.js';
import { failureOf } from '../evidence/gather.js';
import { mostTypical } from '../evidence/sampling.js';
import type { Pass } from '../pass.js';
import { MINUTE } from '../util/time.js';
import { freshGraceEnd, graceEnd } from './deadlines.js';
import { cohortOf, hasNamedCause, isUnjoined, type Watch } from './watch.js';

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
  for (const watch of undecided) if (watch.finding) judge(pass, watch, ownCause(watch));

  // The rest of a burst is counted with its sample.
  const investigated = groupBy(
    pass.watches.all.filter((watch) => watch.finding && (watch.state === 'failed' || watch.state === 'blind')),
    cohortOf,
  );
  const typical = new Map([...investigated].map(([cohort, watches]) => [cohort, mostTypical(watches)]));
  for (const watch of undecided) {
    if (watch.finding || pass.now < graceEnd(watch)) continue;
    const standIn = watch.sampled ? undefined : typical.get(cohortOf(watch));
    const waitedEnough = pass.now >= Math.max(graceEnd(watch), watch.collector?.startedAt ?? 0) + EVIDENCE_PATIENCE;
    judge(pass, watch, standIn ?? (watch.cause === null ? undefined : watch) ?? (waitedEnough ? UNKNOWN : undefined));
  }

  // The control plane first, so that workers can fold under its incident.
  const decided = undecided.filter(({ state }) => state !== 'waiting');
  enrol(pass, [
    ...decided.filter(({ controlPlane }) => controlPlane),
    ...decided.filter(({ controlPlane }) => !controlPlane),
  ]);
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
  const isOwnFault = hasNamedCause(found) && (watch.controlPlane || !OUTAGE_CAUSES.has(found.cause));
  return isOwnFault && (pass.now >= graceEnd(watch) || watch.finding?.diagnosis.fatal === true);
}
