// Which instances are investigated in depth, and when.
import { groupBy, interleave } from '../util/collections.js';
import type { Pass } from '../pass.js';
import { MINUTE } from '../util/time.js';
import { freshGraceEnd, graceEnd, isDueForLook } from '../watch/deadlines.js';
import { cohortOf, isUnjoined, waveOf, type Watch } from '../watch/watch.js';

export const SAMPLE_PER_COHORT = 10;
/** Past this, only the first of each cohort is still sampled. */
const SAMPLE_PER_WAVE = 100;
/** The collector is started this early, to have finished when the grace ends. */
const COLLECTOR_LEAD = 2 * MINUTE;
/** After each attempt that left something to try again for. */
const RETRY_DELAYS = [1, 2, 4, 8, 15, 15, 15].map((minutes) => minutes * MINUTE);

export function nextInvestigationAt(pass: Pass, watch: Watch): number {
  const { finding } = watch;
  // Whatever ran before joinwatch came is healthy until a Node list says otherwise.
  if (watch.predatesInstallation && !watch.controlPlane && !pass.nodes) return Infinity;
  if (finding === null) return graceEnd(watch);
  if (finding.attempts === 0) return finding.at;
  const deadlines = [graceEnd(watch), freshGraceEnd(watch, pass.lease.item.sightRestoredAt)].filter(
    (deadline) => finding.at < deadline,
  );
  const retryAt = finding.complete ? Infinity : finding.at + (RETRY_DELAYS[finding.attempts - 1] ?? Infinity);
  return Math.min(...deadlines, retryAt);
}

/** Adds to the sample where there is room, and returns those of it that are about to be investigated, most urgent first. */
export function drawSample(pass: Pass): Watch[] {
  const unjoined = pass.watches.all.filter(
    (watch) => !pass.bystanders.has(watch) && isUnjoined(watch) && isDueForLook(watch, pass.now),
  );
  const imminent = unjoined.filter((watch) => nextInvestigationAt(pass, watch) - COLLECTOR_LEAD <= pass.now);
  const sample = chooseSample(imminent, unjoined);
  for (const watch of sample) pass.watches.update(watch, { sampled: true });
  return sample;
}

/** The candidates that are in the sample or fit into it, most urgent first. Any of `unjoined` may hold a place already. */
export function chooseSample(candidates: Watch[], unjoined = candidates): Watch[] {
  const holders = unjoined.filter(({ sampled }) => sampled);
  const taken = new Map([...groupBy(holders, cohortOf)].map(([cohort, { length }]) => [cohort, length]));
  const totals = new Map([...groupBy(holders, waveOf)].map(([wave, { length }]) => [wave, length]));

  const inTurn = interleave(groupBy(candidates, cohortOf).values()).sort(
    (a, b) => Number(b.controlPlane) - Number(a.controlPlane),
  );
  return inTurn.filter((watch) => {
    if (watch.sampled) return true;
    const ofCohort = taken.get(cohortOf(watch)) ?? 0;
    const total = totals.get(waveOf(watch)) ?? 0;
    if (ofCohort >= SAMPLE_PER_COHORT || (ofCohort > 0 && total >= SAMPLE_PER_WAVE && !watch.controlPlane))
      return false;
    taken.set(cohortOf(watch), ofCohort + 1);
    totals.set(waveOf(watch), total + 1);
    return true;
  });
}

/** The instance whose cause is the commonest among these. */
export function mostTypical(investigated: Watch[]): Watch | undefined {
  return [...groupBy(investigated, ({ cause }) => cause).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}
