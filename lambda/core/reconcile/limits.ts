// What keeps one slow or failing service from costing a whole pass.
import type { Clock, Telemetry } from '../model/ports.js';
import { attempt } from '../util/errors.js';
import { SECOND } from '../util/time.js';

/** Time kept back, before the pass must stop, for the steps that follow each kind of work. */
const RESERVES = { evidence: 14 * SECOND, replacing: 10 * SECOND, urgentEvidence: 5 * SECOND, saving: 0 };

export type HasTime = (work: keyof typeof RESERVES) => boolean;

export function timeLimit(clock: Clock, stopBy: number): HasTime {
  return (work) => clock.now() < stopBy - RESERVES[work];
}

/** Undefined, with a warning, if the service fails: a later pass will ask again. */
export async function tolerate<T>(telemetry: Telemetry, request: Promise<T>): Promise<T | undefined> {
  const result = await attempt(request);
  if (!(result instanceof Error)) return result;
  telemetry.log('warn', result.message);
  return undefined;
}
