// An instance that is terminated before its verdict is not always innocent.
import { enrol } from '../alerts/enrol.js';
import { groupBy, interleave } from '../collections.js';
import type { Investigations } from '../evidence/investigate.js';
import { mostTypical, SAMPLE_PER_COHORT } from '../evidence/sampling.js';
import type { Pass } from '../pass.js';
import { MINUTE } from '../time.js';
import { FIRST_LOOK, startOf } from './deadlines.js';
import type { EventIndex } from './matching.js';
import { ownCause } from './verdicts.js';
import { cohortOf, hasNamedCause, type Watch } from './watch.js';

const LOOP_WINDOW = 30 * MINUTE;
const LOOP_DEPARTURES = 3;
/** Auto Scaling says why it let an instance go only once the instance has stopped. */
const WAIT_FOR_REASON = 3 * MINUTE;
/** The default timeout of a termination hook, which that word waits for. */
const WAIT_FOR_HOOK = 65 * MINUTE;
const INVESTIGATIONS_PER_PASS = 20;

export async function judgeDepartures(
  pass: Pass,
  investigations: Investigations,
  events: EventIndex | undefined,
): Promise<void> {
  const { watches, now } = pass;
  const age = (watch: Watch) => now - (watch.leftAt ?? now);
  const inState = (departure: Watch['departure']) => watches.all.filter((watch) => watch.departure === departure);

  for (const watch of inState('suspicious'))
    if (age(watch) > LOOP_WINDOW) watches.update(watch, { departure: 'settled' });
  for (const watch of inState('unjudged')) {
    const hadJoined = events?.about(watch).some(({ reason }) => reason === 'NodeReady');
    if (watch.plannedExit || hadJoined || watch.predatesInstallation)
      watches.update(watch, { departure: 'settled', cause: null, confidence: null });
  }

  const ripe = inState('unjudged').filter((watch) => age(watch) >= patienceFor(watch, events !== undefined));
  if (ripe.length === 0) return;
  const investigatedIn = () =>
    groupBy(
      watches.all.filter(
        (watch) => watch.finding && (watch.departure === 'unjudged' || watch.departure === 'suspicious'),
      ),
      cohortOf,
    );
  const before = investigatedIn();
  const unexamined = groupBy(
    ripe.filter(({ finding }) => !finding?.stored),
    cohortOf,
  );
  const sample = interleave(
    [...unexamined].map(([cohort, members]) =>
      members.slice(0, Math.max(0, SAMPLE_PER_COHORT - (before.get(cohort)?.length ?? 0))),
    ),
  );
  await investigations.investigateDeparted(sample.slice(0, INVESTIGATIONS_PER_PASS));

  const investigated = investigatedIn();
  for (const watch of ripe) if (watch.finding) watches.update(watch, { ...ownCause(watch) });
  for (const watch of ripe) {
    const found = watch.finding ? watch : mostTypical(investigated.get(cohortOf(watch)) ?? []);
    if (!found) continue;
    // It may well have joined if its log says so, or if it lived a while and we cannot look up its Events.
    const isUntraceable =
      !events || (watch.instance.privateDnsName === null && (watch.leftAt ?? now) - startOf(watch) > FIRST_LOOK);
    const mayHaveJoined = isUntraceable || found.finding?.diagnosis.cause === 'none';
    if (hasNamedCause(found))
      watches.update(watch, { departure: 'suspicious', cause: found.cause, confidence: found.confidence });
    else watches.update(watch, { departure: mayHaveJoined ? 'settled' : 'suspicious', cause: null, confidence: null });
  }

  for (const departed of groupBy(inState('suspicious'), ({ group }) => group).values()) {
    const looping = departed.length >= LOOP_DEPARTURES;
    const news = departed.filter((watch) => watch.topic === null && (looping || hasNamedCause(watch)));
    for (const watch of news) {
      if (!hasNamedCause(watch)) watches.update(watch, { cause: 'unknown', confidence: 'low' });
      pass.ports.telemetry.metric('Failed', 1, watch.cause ?? undefined);
    }
    enrol(pass, news);
  }
}

function patienceFor({ plannedExit, autoScalingGroup, lifecycle }: Watch, eventsRead: boolean): number {
  const awaitsReason = plannedExit === null && autoScalingGroup !== null;
  if (awaitsReason && lifecycle === 'Terminating:Wait') return WAIT_FOR_HOOK;
  return awaitsReason || !eventsRead ? WAIT_FOR_REASON : 0;
}
