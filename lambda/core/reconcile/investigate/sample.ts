// Which instances are investigated in depth, and when.
import { group as groupBy } from 'd3-array';
import { countBy, sortBy } from 'es-toolkit';
import { COLLECTOR_LEAD, evidenceDeadlines, freshGraceEnd, graceEnd, isPastFirstCheck } from '../../model/deadlines.js';
import { dueForReview, examinedDepartures, isExamined, isHarmless } from '../../model/departures.js';
import { activeWatches, type Snapshot } from '../../model/snapshot.js';
import {
  batchOf,
  cohortOf,
  isUnjoined,
  waveOf,
  type Examinable,
  type Unjoined,
  type Watch,
} from '../../model/watch.js';
import { MINUTE } from '../../util/time.js';

const SAMPLE_PER_COHORT = 10;
/** Past this, only the first of each cohort is still sampled. */
const SAMPLE_PER_WAVE = 100;
/** Beyond those limits, each batch gets places of its own, and each sweep adds a few. Either may find a second cause. */
const SAMPLE_PER_BATCH = 2;
const EXTRA_PER_SWEEP = 5;
const MOST_PER_WAVE = 200;
const DEPARTURES_PER_PASS = 20;
/** Later departures may have another cause, and must not wait for the earlier to be closed. */
const PLACE_HELD_FOR = 5 * MINUTE;
/** Shorter than for the grace's end, so that an instance that joins within three minutes costs no command. */
const CHECKPOINT_LEAD = MINUTE;
/** After each attempt that left something to try again for. */
const RETRY_DELAYS = [1, 2, 4, 8, 15, 15, 15].map((minutes) => minutes * MINUTE);

/** The first time after its finding at which new evidence is needed. */
export function nextDeadline({ item }: Snapshot, watch: Watch): number {
  const since = watch.finding?.at ?? -Infinity;
  return Math.min(
    ...[...evidenceDeadlines(watch), freshGraceEnd(watch, item.readableSince)].filter((at) => since < at),
  );
}

export function nextInvestigationAt(snapshot: Snapshot, watch: Watch): number {
  const { finding } = watch;
  // Whatever ran before joinwatch came is healthy until a Node list says otherwise.
  if (watch.predatesInstallation && !watch.controlPlane && !snapshot.nodes) return Infinity;
  if (finding?.attempts === 0) return finding.at;
  const retryAt =
    !finding || finding.complete ? Infinity : finding.at + (RETRY_DELAYS[finding.attempts - 1] ?? Infinity);
  return Math.min(nextDeadline(snapshot, watch), retryAt);
}

/** Those that are about to be investigated, most urgent first. */
export function drawSample(snapshot: Snapshot): Unjoined[] {
  const { now, swept } = snapshot;
  const unjoined = activeWatches(snapshot)
    .filter(isUnjoined)
    .filter((watch) => isPastFirstCheck(watch, now));
  const imminent = unjoined.filter((watch) => {
    const due = nextInvestigationAt(snapshot, watch);
    return due - (due < graceEnd(watch) ? CHECKPOINT_LEAD : COLLECTOR_LEAD) <= now;
  });
  return chooseSample(imminent, unjoined, swept ? EXTRA_PER_SWEEP : 0);
}

/** The candidates that are in the sample or fit into it, most urgent first. Any of `others` may hold a place already. */
export function chooseSample<Each extends Examinable>(candidates: Each[], others: Watch[], extra = 0): Each[] {
  const holders = others.filter(({ sampled }) => sampled);
  const [cohorts, batches, waves] = [countBy(holders, cohortOf), countBy(holders, batchOf), countBy(holders, waveOf)];
  const inOrder = (members: Each[]) =>
    members.length <= SAMPLE_PER_COHORT ? members : inTurn([...groupBy(members, batchOf).values()].map(spreadOut));
  return inTurn([...groupBy(candidates, cohortOf).values()].map(inOrder)).filter((watch) => {
    if (watch.sampled) return true;
    const [cohort, batch, wave] = [cohortOf(watch), batchOf(watch), waveOf(watch)];
    const [ofCohort, ofBatch, ofWave] = [cohorts[cohort] ?? 0, batches[batch] ?? 0, waves[wave] ?? 0];
    const hasRoom =
      ofCohort === 0 || (ofCohort < SAMPLE_PER_COHORT && (ofWave < SAMPLE_PER_WAVE || watch.controlPlane));
    const isExtra = () =>
      ofWave < MOST_PER_WAVE && (ofBatch < SAMPLE_PER_BATCH || (watch.status === 'failed' && extra-- > 0));
    if (!hasRoom && !isExtra()) return false;
    [cohorts[cohort], batches[batch], waves[wave]] = [ofCohort + 1, ofBatch + 1, ofWave + 1];
    return true;
  });
}

/** Tops up each cohort's sample with its latest departures. */
export function sampleDepartures(snapshot: Snapshot): Examinable[] {
  const unexamined = dueForReview(snapshot).filter(
    (watch) => !isExamined(watch, snapshot.now) && !isHarmless(watch, snapshot),
  );
  const examined = examinedDepartures(snapshot);
  const placesLeft = (cohort: string) =>
    SAMPLE_PER_COHORT -
    (examined.get(cohort) ?? []).filter(({ finding }) => snapshot.now - (finding?.at ?? 0) < PLACE_HELD_FOR).length;
  const byCohort = groupBy(sortBy(unexamined, [({ leftAt = 0 }) => -leftAt]), cohortOf);
  return inTurn([...byCohort].map(([cohort, members]) => members.slice(0, Math.max(0, placesLeft(cohort))))).slice(
    0,
    DEPARTURES_PER_PASS,
  );
}

/** The control plane first. Then the first of each queue, the second of each, and so on. */
export function inTurn<Each extends Watch>(queues: Iterable<Each[]>): Each[] {
  return [...queues]
    .flatMap((queue) => queue.map((watch, turn) => ({ watch, turn })))
    .sort((a, b) => Number(b.watch.controlPlane) - Number(a.watch.controlPlane) || a.turn - b.turn)
    .map(({ watch }) => watch);
}

/** The first, the middle, the quarters and so on: any start of the result is spread over the whole. */
function spreadOut<Each extends Watch>(watches: Each[]): Each[] {
  if (watches.length <= 2) return watches;
  const half = Math.ceil(watches.length / 2);
  const halves = [spreadOut(watches.slice(0, half)), spreadOut(watches.slice(half))];
  return watches.map((watch, index) => halves[index % 2]?.[index >> 1] ?? watch);
}
