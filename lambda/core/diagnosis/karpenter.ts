// What Karpenter and Auto Mode say is about a launch or a Node, and never about the machine's own requests.
import { findDefinition } from './catalogue.js';
import { SIGN } from './definition.js';
import type { Sighting } from './reading/ledger.js';
import type { Signal } from './reading/read.js';
import type { Facts } from './types.js';

/** The source that holds one failed launch of a pool, as `REASON: MESSAGE`. */
export const FAILED_LAUNCH = 'karpenter/nodeclaim';
/** For a reason that no signature knows. */
export const LAUNCH_FAILED: Signal = { cause: 'launch-rejected', weight: SIGN, wrapper: true };

/** Whether a line of one of joinwatch's own sources cannot be about this cause. A user's files are never that. */
export function isMisattributed(signal: Signal, { source }: Sighting, { known = {} }: Facts): boolean {
  const stage = findDefinition(signal.cause)?.stage;
  if (!known.instanceId) {
    const isLaunch = source.name === FAILED_LAUNCH && known.group !== undefined;
    return isLaunch ? stage !== undefined && stage !== 'launch' : signal === LAUNCH_FAILED;
  }
  // This instance was launched, so the launches that failed were others.
  if (source.name === 'kubernetes/nodepool') return true;
  return source.name === 'kubernetes/nodeclaim' && stage !== 'ready' && signal.cause !== 'bootstrap-config-mismatch';
}

/** A condition in kubectl's output is the present state, so no line elsewhere can show that it is over. */
export function isCondition({ cause }: Signal, { text }: Sighting): boolean {
  const definition = findDefinition(cause);
  const applies = definition?.stage === 'launch' || definition?.outlives === 'readiness';
  return applies && /^ +(?:- )?(?:[Mm]essage|[Rr]eason|"message"|"reason"): /.test(text);
}
