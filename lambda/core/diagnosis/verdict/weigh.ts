// From the failures that stand and the checks that failed to a ranked list of causes.
import { DEFINITIONS, findDefinition } from '../catalogue.js';
import { HINT, PROOF, SIGN, type Weight } from '../definition.js';
import { isMachineFault, isSetUpFault, isTransient } from '../phases.js';
import type { Sighting } from '../reading/ledger.js';
import { secondsBetween } from '../reading/timestamps.js';
import type { CheckResult } from '../types.js';
import { isAfter } from './boots.js';
import type { Progress } from './progress.js';
import { isWhereItStopped, observe, unstartedJoin, type Observation } from './standing.js';

export type { Observation };

export interface Candidate {
  cause: string;
  weight: Weight;
  /** The strongest first. */
  observations: Observation[];
  checks: CheckResult[];
  /** Another candidate explains this one. */
  explained: boolean;
  /** The boot went on after all its lines. */
  passed: boolean;
  /** It is where the boot stopped, or a check proves it. */
  stopped: boolean;
}

/** Users' rules are about their user data, so they rank where the bootstrap starts. */
const USER_RULE_ORDER = DEFINITIONS.findIndex(({ stage }) => stage === 'bootstrap') - 0.5;

/** Two errors that both still repeat end closer together than this. */
const OUTLASTING_SECONDS = 120;

function orderOf(cause: string): number {
  const order = DEFINITIONS.findIndex(({ id }) => id === cause);
  return order === -1 ? USER_RULE_ORDER : order;
}

function gather(progress: Progress): Candidate[] {
  const candidates = new Map<string, Candidate>();
  const candidateFor = (cause: string): Candidate => {
    const candidate = candidates.get(cause) ?? {
      cause,
      weight: HINT,
      observations: [],
      checks: [],
      explained: false,
      passed: false,
      stopped: false,
    };
    candidates.set(cause, candidate);
    return candidate;
  };
  for (const observation of [...observe(progress), ...unstartedJoin(progress)]) {
    candidateFor(observation.signal.cause).observations.push(observation);
  }
  for (const check of progress.facts.checks ?? []) {
    if (check.status !== 'fail' || !check.cause || !findDefinition(check.cause)) continue;
    if (check.proves || !progress.healthy) candidateFor(check.cause).checks.push(check);
  }
  for (const candidate of candidates.values()) {
    const { observations, checks } = candidate;
    observations.sort(
      (a, b) =>
        b.signal.weight - a.signal.weight ||
        Number(a.wentOn ?? 0) - Number(b.wentOn ?? 0) ||
        Number(a.signal.wrapper ?? 0) - Number(b.signal.wrapper ?? 0),
    );
    const fromLines = observations[0]?.signal.weight ?? 0;
    const support = checks.length > 0 ? 1 : 0;
    candidate.weight = checks.some(({ proves }) => proves) ? PROOF : (Math.min(PROOF, fromLines + support) as Weight);
  }
  return [...candidates.values()];
}

const isProvenByCheck = ({ checks }: Candidate): boolean => checks.some(({ proves }) => proves);

function isWrapper(candidate: Candidate): boolean {
  return (
    !isProvenByCheck(candidate) &&
    candidate.observations.every(({ signal }) => signal.wrapper ?? signal.weight === HINT)
  );
}

const isLastResort = ({ weight, observations }: Candidate): boolean =>
  weight === HINT && observations.every(({ signal }) => signal.wrapper);

export function yieldsTo(cause: string, deeper: string): boolean {
  return findDefinition(cause)?.yieldsTo?.includes(deeper) ?? false;
}

function explains(deeper: Candidate, candidate: Candidate): boolean {
  if (deeper === candidate || deeper.weight < SIGN) return false;
  // What the boot got past can still be why the next step of its script failed.
  if (deeper.passed && !isSetUpFault(candidate) && candidate.cause !== 'bootstrap-never-ran') return false;
  if (yieldsTo(candidate.cause, deeper.cause)) return true;
  if (!isWrapper(candidate) || isWrapper(deeper) || yieldsTo(deeper.cause, candidate.cause)) return false;
  // What happens to a Node cannot be why its machine failed to become one.
  return findDefinition(deeper.cause)?.stage !== 'ready' || findDefinition(candidate.cause)?.stage === 'ready';
}

/** Whether the boot got from one fault to another that does not follow from it. */
function overtakes(later: Candidate, earlier: Candidate): boolean {
  if (later === earlier || later.weight < SIGN || isMachineFault(earlier.cause) || !findDefinition(earlier.cause))
    return false;
  if (yieldsTo(later.cause, earlier.cause) || (isWrapper(later) && isSetUpFault(later))) return false;
  // A Node's troubles do not show that a fault is over, and without a network every request fails.
  if (findDefinition(later.cause)?.stage === 'ready' || (earlier.cause === 'network-down' && isTransient(later.cause)))
    return false;
  const isBehind = (last: Sighting, { tally, wentOn }: Observation): boolean => {
    if (wentOn || !isAfter(tally.last, last)) return false;
    const isFurther = !isSetUpFault(later) || tally.outcome === 'ended';
    const isNextStep = isFurther && isSetUpFault(earlier) && isAfter(tally.first, last) === true && !isWrapper(later);
    return isNextStep || (secondsBetween(last.text, tally.last.text) ?? 0) > OUTLASTING_SECONDS;
  };
  return earlier.observations.every(
    ({ signal, tally }) => !signal.fatal && later.observations.some((other) => isBehind(tally.last, other)),
  );
}

/**
 * The best first: what nothing else explains, then what the boot did not get past, then the strongest, then what the
 * machine itself says, then the earliest.
 */
export function weigh(progress: Progress): Candidate[] {
  const candidates = gather(progress);
  for (const candidate of candidates) {
    const { observations } = candidate;
    const isBehind =
      observations.every(({ wentOn }) => wentOn) || candidates.some((other) => overtakes(other, candidate));
    candidate.passed = observations.length > 0 && isBehind && !isProvenByCheck(candidate);
    candidate.stopped =
      isProvenByCheck(candidate) || (!candidate.passed && observations.some((one) => isWhereItStopped(one, progress)));
  }
  for (const candidate of candidates) candidate.explained = candidates.some((other) => explains(other, candidate));
  const seenInLogs = ({ observations }: Candidate): number => Number(observations.length > 0);
  return candidates.sort(
    (a, b) =>
      Number(b.weight > HINT) - Number(a.weight > HINT) ||
      Number(a.explained) - Number(b.explained) ||
      Number(a.passed) - Number(b.passed) ||
      b.weight - a.weight ||
      seenInLogs(b) - seenInLogs(a) ||
      Number(isLastResort(a)) - Number(isLastResort(b)) ||
      orderOf(a.cause) - orderOf(b.cause),
  );
}
