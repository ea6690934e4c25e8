// Which instances are investigated in depth, and when.
import { countBy } from 'es-toolkit';
import { groupBy, interleave } from '../util/collections.js';
import type { Pass } from '../pass.js';
import { MINUTE } from '../util/time.js';
import { checkpoints, freshGraceEnd, graceEnd, isDueForLook } from '../model/deadlines.js';
import { batchOf, cohortOf, isUnjoined, waveOf, type Watch } from '../model/watch.js';

export const SAMPLE_PER_COHORT = 10;
/** Past this, only the first of each cohort is still sampled. */
const SAMPLE_PER_WAVE = 100;
/** Beyond those limits, each batch gets places of its own, and each sweep adds a few. Either may find a second cause. */
const SAMPLE_PER_BATCH = 2;
const EXTRA_PER_SWEEP = 5;
const MOST_PER_WAVE = 200;
/** The collector is started this early, to have finished when the grace ends. */
const COLLECTOR_LEAD = 2 * MINUTE;
/** Shorter, so that an instance that joins within three minutes costs no command. */
const CHECKPOINT_LEAD = MINUTE;
/** After each attempt that left something to try again for. */
const RETRY_DELAYS = [1, 2, 4, 8, 15, 15, 15].map((minutes) => minutes * MINUTE);

/** The first time after its finding at which new evidence is needed. */
export function nextDeadline(pass: Pass, watch: Watch): number {
  const deadlines = [...checkpoints(watch), graceEnd(watch)];
  if (watch.finding === null) return Math.min(...deadlines);
  const { at } = watch.finding;
  return Math.min(...[...deadlines, freshGraceEnd(watch, pass.lease.item.sightRestoredAt)].filter((due) => at < due));
}

export function nextInvestigationAt(pass: Pass, watch: Watch): number {
  const { finding } = watch;
  // Whatever ran before joinwatch came is healthy until a Node list says otherwise.
  if (watch.predatesInstallation && !watch.controlPlane && !pass.nodes) return Infinity;
  if (finding?.attempts === 0) return finding.at;
  const retryAt =
    !finding || finding.complete ? Infinity : finding.at + (RETRY_DELAYS[finding.attempts - 1] ?? Infinity);
  return Math.min(nextDeadline(pass, watch), retryAt);
}

/** Adds to the sample where there is room, and returns those of it that are about to be investigated, most urgent first. */
export function drawSample(pass: Pass, swept: boolean): Watch[] {
  const unjoined = pass.watches.all.filter(
    (watch) => !pass.bystanders.has(watch) && isUnjoined(watch) && isDueForLook(watch, pass.now),
  );
  const imminent = unjoined.filter((watch) => {
    const due = nextInvestigationAt(pass, watch);
    return due - (due < graceEnd(watch) ? CHECKPOINT_LEAD : COLLECTOR_LEAD) <= pass.now;
  });
  const sample = chooseSample(imminent, unjoined, swept ? EXTRA_PER_SWEEP : 0);
  for (const watch of sample) pass.watches.update(watch, { sampled: true });
  return sample;
}

/** The first, the middle, the quarters and so on: any start of the result is spread over the whole. */
function spreadOut<T>(items: T[]): T[] {
  if (items.length <= 2) return items;
  const half = Math.ceil(items.length / 2);
  return interleave([spreadOut(items.slice(0, half)), spreadOut(items.slice(half))]);
}

/** The candidates that are in the sample or fit into it, most urgent first. Any of `unjoined` may hold a place already. */
export function chooseSample(candidates: Watch[], unjoined = candidates, extra = 0): Watch[] {
  const holders = unjoined.filter(({ sampled }) => sampled);
  const [cohorts, batches, waves] = [countBy(holders, cohortOf), countBy(holders, batchOf), countBy(holders, waveOf)];
  const inOrder = (members: Watch[]) =>
    members.length <= SAMPLE_PER_COHORT ? members : interleave([...groupBy(members, batchOf).values()].map(spreadOut));
  const inTurn = interleave([...groupBy(candidates, cohortOf).values()].map(inOrder)).sort(
    (a, b) => Number(b.controlPlane) - Number(a.controlPlane),
  );
  return inTurn.filter((watch) => {
    if (watch.sampled) return true;
    const [cohort, batch, wave] = [cohortOf(watch), batchOf(watch), waveOf(watch)];
    const [ofCohort, ofBatch, ofWave] = [cohorts[cohort] ?? 0, batches[batch] ?? 0, waves[wave] ?? 0];
    const hasRoom =
      ofCohort === 0 || (ofCohort < SAMPLE_PER_COHORT && (ofWave < SAMPLE_PER_WAVE || watch.controlPlane));
    const isExtra = () =>
      ofWave < MOST_PER_WAVE && (ofBatch < SAMPLE_PER_BATCH || (watch.state === 'failed' && extra-- > 0));
    if (!hasRoom && !isExtra()) return false;
    [cohorts[cohort], batches[batch], waves[wave]] = [ofCohort + 1, ofBatch + 1, ofWave + 1];
    return true;
  });
}

/** The instance whose cause is the commonest among these. */
export function mostTypical(investigated: Watch[]): Watch | undefined {
  return [...groupBy(investigated, ({ cause }) => cause).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}
