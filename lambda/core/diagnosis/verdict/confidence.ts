// How far to trust a candidate. Its weight ranks it; a proof may still leave room for doubt.
import { findDefinition } from '../catalogue.js';
import { HINT, PROOF } from '../definition.js';
import type { Confidence } from '../types.js';
import { yieldsTo, type Candidate, type Observation } from './weigh.js';

/** As systemctl and pagers leave a line. An error says why last. */
const CUT_SHORT = /…\s*$|^[^<]*>\s*$/;

function isConclusive({ signal, tally: { first, last } }: Observation): boolean {
  if (signal.weight < PROOF || signal.shallow) return false;
  return signal.exclusive === true || !CUT_SHORT.test(first.text) || !CUT_SHORT.test(last.text);
}

/** A line that usually means this fault does mean it, if the user's script ended on it. */
function endedScript({ signal, tally: { outcome, last } }: Observation): boolean {
  const failure = [...last.source.marks].find(([{ name }]) => name === 'scripts-failed')?.[1].last;
  return (
    signal.weight > HINT &&
    !signal.shallow &&
    outcome === 'ended' &&
    failure !== undefined &&
    failure.order > last.order
  );
}

const isAside = ({ explained, passed, weight }: Candidate): boolean => explained || passed || weight === HINT;

/** Two faults of one stage are both proven, and only the catalogue's order chose between them. */
function isContested({ cause }: Candidate, rivals: Candidate[]): boolean {
  const stage = findDefinition(cause)?.stage;
  return rivals.some(
    (rival) =>
      rival.weight === PROOF &&
      !rival.explained &&
      !rival.passed &&
      !yieldsTo(rival.cause, cause) &&
      findDefinition(rival.cause)?.stage === stage,
  );
}

export function confidenceOf(candidate: Candidate, rivals: Candidate[] = []): Confidence {
  const { weight, checks, observations, cause, stopped } = candidate;
  const definition = findDefinition(cause);
  // No machine is replaced on low confidence.
  if (definition && !stopped) return weight === HINT || definition.replace !== 'no' ? 'low' : 'medium';
  if (weight === HINT) return 'low';
  if (weight < PROOF) return observations.some(endedScript) && rivals.every(isAside) ? 'high' : 'medium';
  if (checks.length > 0 || !definition) return 'high';
  return observations.some(isConclusive) && !isContested(candidate, rivals) ? 'high' : 'medium';
}
