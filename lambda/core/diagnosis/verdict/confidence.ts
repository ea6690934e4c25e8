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

/** Two faults of one stage are both proven, and only the catalogue's order chose between them. */
function isContested({ cause }: Candidate, rivals: Candidate[]): boolean {
  const stage = findDefinition(cause)?.stage;
  return rivals.some(
    (rival) =>
      rival.weight === PROOF &&
      !rival.explained &&
      !yieldsTo(rival.cause, cause) &&
      findDefinition(rival.cause)?.stage === stage,
  );
}

export function confidenceOf(candidate: Candidate, rivals: Candidate[] = []): Confidence {
  const { weight, checks, observations, cause } = candidate;
  if (weight < PROOF) return weight === HINT ? 'low' : 'medium';
  if (checks.length > 0 || !findDefinition(cause)) return 'high';
  return observations.some(isConclusive) && !isContested(candidate, rivals) ? 'high' : 'medium';
}
