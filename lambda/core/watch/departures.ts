// An instance that is terminated before its verdict is not always innocent.
import { enrol } from '../alerts/enrol.js';
import { groupBy, interleave } from '../util/collections.js';
import type { Investigations } from '../evidence/investigate.js';
import { mostTypical, SAMPLE_PER_COHORT } from '../evidence/sampling.js';
import type { Pass } from '../pass.js';
import { HOUR, MINUTE } from '../util/time.js';
import { bootOf, FIRST_LOOK, isRipeForJudging, startOf, timeGone } from '../model/deadlines.js';
import type { EventIndex } from '../model/matching.js';
import { ownCause } from './verdicts.js';
import { cohortOf, hasNamedCause, type Watch } from '../model/watch.js';

const LOOP_WINDOW = HOUR;
const LOOP_DEPARTURES = 3;
/** The last of a loop is judged some minutes after it left, and the first must still count then. */
const SUSPICIOUS_FOR = LOOP_WINDOW + 5 * MINUTE;
/** Long enough to have joined, whatever its grace. */
const LONG_RUN = 8 * MINUTE;
const WAIT_FOR_EVENTS_WITHOUT_CAUSE = 30 * MINUTE;
/** How long even a named cause waits for Events that cannot be read: they may show that the instance had joined. */
const WAIT_FOR_EVENTS = 3 * MINUTE;
const INVESTIGATIONS_PER_PASS = 20;
/** Later departures may have another cause, and must not wait for the earlier to be closed. */
const PLACE_HELD_FOR = 5 * MINUTE;
/** The API server's default. */
const EVENTS_LAST = HOUR;
const INNOCENT = { departure: 'settled', failure: null, cause: null, confidence: null } as const;

export async function judgeDepartures(
  pass: Pass,
  investigations: Investigations,
  events: EventIndex | undefined,
): Promise<void> {
  closeWithoutEvidence(pass, events);
  const ripe = pass.watches.all.filter(
    (watch) => isRipeForJudging(watch, pass.now) && (events || timeGone(watch, pass.now) >= WAIT_FOR_EVENTS),
  );
  if (ripe.length === 0) return;
  await investigations.investigateDeparted(sampleOf(pass, ripe));
  judge(pass, ripe, events !== undefined);
  await reportSuspicious(pass);
}

function departuresThatAre(departure: Watch['departure'], { watches }: Pass): Watch[] {
  return watches.all.filter((watch) => watch.departure === departure);
}

function investigatedByCohort({ watches }: Pass): Map<string, Watch[]> {
  return groupBy(
    watches.all.filter(
      (watch) => isExamined(watch) && (watch.departure === 'unjudged' || watch.departure === 'suspicious'),
    ),
    cohortOf,
  );
}

/** Closes those too old to be part of a loop, and those that need no investigation. */
function closeWithoutEvidence(pass: Pass, events: EventIndex | undefined): void {
  const { watches, now } = pass;
  for (const watch of departuresThatAre('suspicious', pass))
    if (timeGone(watch, now) > SUSPICIOUS_FOR) watches.update(watch, { departure: 'settled' });
  for (const watch of departuresThatAre('unjudged', pass)) {
    const hadJoined = events?.about(watch).some(({ reason }) => reason === 'NodeReady');
    if (watch.plannedExit || hadJoined || watch.predatesInstallation) watches.update(watch, INNOCENT);
  }
}

/** Evidence from while it ran is enough only if it names a cause: the console has gone on since. */
function isExamined({ finding, leftAt }: Watch): boolean {
  return finding !== null && (finding.at >= (leftAt ?? 0) || (finding.stored && hasNamedCause(finding.diagnosis)));
}

/** Tops up each cohort's sample with its latest departures, taking from the cohorts in turn. */
function sampleOf(pass: Pass, ripe: Watch[]): Watch[] {
  const investigated = investigatedByCohort(pass);
  const placesTaken = (cohort: string) =>
    investigated.get(cohort)?.filter(({ finding }) => pass.now - (finding?.at ?? 0) < PLACE_HELD_FOR).length ?? 0;
  const unexamined = groupBy(
    ripe.filter((watch) => !isExamined(watch)).sort((a, b) => (b.leftAt ?? 0) - (a.leftAt ?? 0)),
    cohortOf,
  );
  return interleave(
    [...unexamined].map(([cohort, members]) => members.slice(0, Math.max(0, SAMPLE_PER_COHORT - placesTaken(cohort)))),
  ).slice(0, INVESTIGATIONS_PER_PASS);
}

/** Each by its own finding or, without one, by its cohort's. */
function judge(pass: Pass, ripe: Watch[], eventsRead: boolean): void {
  const { watches, now } = pass;
  const investigated = investigatedByCohort(pass);
  for (const watch of ripe) if (watch.finding) watches.update(watch, { ...ownCause(watch) });
  for (const watch of ripe) {
    const found = isExamined(watch) ? watch : mostTypical(investigated.get(cohortOf(watch)) ?? []);
    if (!found) continue;
    // Only its Events can tell whether it had joined, so without a cause it waits for them.
    if (!eventsRead && !hasNamedCause(found) && timeGone(watch, now) < WAIT_FOR_EVENTS_WITHOUT_CAUSE) continue;
    const mayHaveJoined = !eventsRead || isUntraceable(pass, watch) || found.finding?.diagnosis.cause === 'none';
    if (hasNamedCause(found))
      watches.update(watch, { departure: 'suspicious', cause: found.cause, confidence: found.confidence });
    else watches.update(watch, mayHaveJoined ? INNOCENT : { departure: 'suspicious', cause: null, confidence: null });
  }
}

/** It lived a while, and we either do not know its name, or were blind for so long that its Events have expired. */
function isUntraceable({ lease, now }: Pass, watch: Watch): boolean {
  const leftAt = watch.leftAt ?? now;
  const leftUnseen = (lease.item.sightRestoredAt ?? 0) >= leftAt;
  return (
    (watch.instance.privateDnsName === null && leftAt - startOf(watch) > FIRST_LOOK) ||
    (leftUnseen && now - watch.instance.launchedAt >= EVENTS_LAST)
  );
}

/** One that had no time to join, and shows no cause, is news only as part of a loop. */
async function reportSuspicious(pass: Pass): Promise<void> {
  const { watches } = pass;
  const untold = departuresThatAre('suspicious', pass).filter(({ topic }) => topic === null);
  const isNews = (watch: Watch) =>
    hasNamedCause(watch) ||
    watch.failure !== null ||
    watch.launchFailure !== null ||
    startOf(watch) === Infinity ||
    (watch.leftAt ?? 0) - bootOf(watch) >= LONG_RUN;
  if (!untold.every(isNews)) await watches.loadAll();
  const leftUnjoined = watches.all.filter(
    ({ state, departure, topic, plannedExit, leftAt }) =>
      leftAt !== null &&
      !plannedExit &&
      (state === 'failed' || departure === 'suspicious' || (state === 'gone' && topic !== null)),
  );
  const times = leftUnjoined.map(({ leftAt }) => leftAt ?? 0).sort((a, b) => b - a);
  const [latest = 0] = times;
  const isLooping = latest - (times[LOOP_DEPARTURES - 1] ?? -Infinity) <= LOOP_WINDOW;
  const news = untold.filter((watch) => isLooping || isNews(watch));
  for (const watch of news) {
    if (!hasNamedCause(watch)) watches.update(watch, { cause: 'unknown', confidence: 'low' });
    pass.ports.telemetry.metric('Failed', 1, watch.cause ?? undefined);
  }
  enrol(pass, news);
}
