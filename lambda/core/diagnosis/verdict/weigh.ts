// From the failures that stand and the checks that failed to a ranked list of causes.
import { DEFINITIONS, findDefinition } from '../catalogue.js';
import { HINT, PROOF, SIGN, type Weight } from '../definition.js';
import type { Ledger, SignalTally } from '../reading/ledger.js';
import type { Signal } from '../reading/read.js';
import type { CheckResult } from '../types.js';
import type { Progress } from './progress.js';
import { stillStands } from './recovery.js';

export interface Observation {
  signal: Signal;
  tally: SignalTally;
}

export interface Candidate {
  cause: string;
  weight: Weight;
  /** The strongest first. */
  observations: Observation[];
  checks: CheckResult[];
  /** Another candidate explains this one. */
  explained: boolean;
}

/** Users' rules are about their user data, so they rank where the bootstrap starts. */
const USER_RULE_ORDER = DEFINITIONS.findIndex(({ stage }) => stage === 'bootstrap') - 0.5;

function orderOf(cause: string): number {
  const order = DEFINITIONS.findIndex(({ id }) => id === cause);
  return order === -1 ? USER_RULE_ORDER : order;
}

function gather(ledger: Ledger, progress: Progress): Candidate[] {
  const candidates = new Map<string, Candidate>();
  const candidateFor = (cause: string): Candidate => {
    const candidate = candidates.get(cause) ?? { cause, weight: HINT, observations: [], checks: [], explained: false };
    candidates.set(cause, candidate);
    return candidate;
  };
  for (const [signal, tally] of ledger.sources.flatMap(({ signals }) => [...signals])) {
    if (stillStands(signal, tally, progress)) candidateFor(signal.cause).observations.push({ signal, tally });
  }
  for (const check of progress.facts.checks ?? []) {
    if (check.status !== 'fail' || !check.cause || !findDefinition(check.cause)) continue;
    if (check.proves || !progress.healthy) candidateFor(check.cause).checks.push(check);
  }
  for (const candidate of candidates.values()) {
    const { observations, checks } = candidate;
    observations.sort(
      (a, b) => b.signal.weight - a.signal.weight || Number(a.signal.wrapper ?? 0) - Number(b.signal.wrapper ?? 0),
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
  if (yieldsTo(candidate.cause, deeper.cause)) return true;
  if (!isWrapper(candidate) || isWrapper(deeper) || yieldsTo(deeper.cause, candidate.cause)) return false;
  // What happens to a Node cannot be why its machine failed to become one.
  return findDefinition(deeper.cause)?.stage !== 'ready' || findDefinition(candidate.cause)?.stage === 'ready';
}

/** The best first: what nothing else explains, then the strongest, then what the machine itself says, then the earliest. */
export function weigh(ledger: Ledger, progress: Progress): Candidate[] {
  const candidates = gather(ledger, progress);
  for (const candidate of candidates) candidate.explained = candidates.some((other) => explains(other, candidate));
  const seenInLogs = ({ observations }: Candidate): number => Number(observations.length > 0);
  return candidates.sort(
    (a, b) =>
      Number(b.weight > HINT) - Number(a.weight > HINT) ||
      Number(a.explained) - Number(b.explained) ||
      b.weight - a.weight ||
      seenInLogs(b) - seenInLogs(a) ||
      Number(isLastResort(a)) - Number(isLastResort(b)) ||
      orderOf(a.cause) - orderOf(b.cause),
  );
}
