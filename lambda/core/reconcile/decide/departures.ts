// An instance that is terminated before its verdict is not always innocent.
import { bootStart, FIRST_CHECK, graceStart, timeGone } from '../../model/deadlines.js';
import { dueForReview, examinedDepartures, isExamined, isHarmless } from '../../model/departures.js';
import { hasNamedCause } from '../../model/findings.js';
import { withWatches, type Snapshot } from '../../model/snapshot.js';
import { dismiss, suspect } from '../../model/transitions.js';
import { cohortOf, ownCause, UNKNOWN, type Watch, type WatchIn } from '../../model/watch.js';
import { HOUR, MINUTE } from '../../util/time.js';
import { mostTypical } from './verdicts.js';

const LOOP_WINDOW = HOUR;
const LOOP_DEPARTURES = 3;
/** The last of a loop is judged some minutes after it left, and the first must still count then. */
const SUSPICIOUS_FOR = LOOP_WINDOW + 5 * MINUTE;
/** Long enough to have joined, whatever its grace. */
const LONG_RUN = 8 * MINUTE;
/** Only its Events can tell whether it had joined, so without a cause it waits this long for them. */
const WAIT_FOR_EVENTS = 30 * MINUTE;
/** The API server's default. */
const EVENTS_LAST = HOUR;

type Gone = WatchIn<'gone'>;

export function reviewDepartures(before: Snapshot): Snapshot {
  const due = new Set<Watch>(dueForReview(before));
  const examined = examinedDepartures(before);
  const reviewed = before.watches
    .filter((watch) => watch.status === 'gone')
    .map((watch): Gone => {
      if (watch.review === 'suspicious' && timeGone(watch, before.now) > SUSPICIOUS_FOR)
        return { ...watch, review: 'closed' };
      if (watch.review === 'pending' && isHarmless(watch, before)) return dismiss(watch);
      const source =
        due.has(watch) && (isExamined(watch, before.now) ? watch : mostTypical(examined.get(cohortOf(watch)) ?? []));
      return source ? review(watch, source, before) : watch;
    });
  const snapshot = withWatches(before, reviewed);
  if (due.size === 0) return snapshot;

  // Once it has a cause, even `unknown`, it is told of.
  const isLoop = isLooping(snapshot);
  const news = reviewed.filter(
    (watch) => watch.review === 'suspicious' && !watch.cause && (isLoop || hadTimeToJoin(watch)),
  );
  return withWatches(
    snapshot,
    news.map((watch) => suspect(watch, UNKNOWN)),
  );
}

/** By the evidence of `examined`, which is the instance itself or one of its cohort. */
function review(watch: Gone, examined: Watch, snapshot: Snapshot): Gone {
  const { nodeEvents, now } = snapshot;
  const cause = ownCause(examined);
  if (cause && hasNamedCause(cause)) return suspect(watch, cause);
  if (!nodeEvents) return timeGone(watch, now) < WAIT_FOR_EVENTS ? watch : dismiss(watch);
  const mayHaveJoined = isUntraceable(watch, snapshot) || examined.finding?.diagnosis.cause === 'none';
  return mayHaveJoined ? dismiss(watch) : suspect(watch, undefined);
}

/** It lived a while, and we either do not know its name, or were blind for so long that its Events have expired. */
function isUntraceable(watch: Gone, { item, now }: Snapshot): boolean {
  const { instance, leftAt = now } = watch;
  const leftUnseen = (item.readableSince ?? 0) >= leftAt;
  return (
    (instance.privateDnsName === null && leftAt - graceStart(watch) > FIRST_CHECK) ||
    (leftUnseen && now - instance.launchedAt >= EVENTS_LAST)
  );
}

/** Or else a launch hook gave up on it. */
function hadTimeToJoin(watch: Gone): boolean {
  const { instance, registered, lifecycle, failure, exit, leftAt = 0 } = watch;
  // A restart gives it a new grace, but does not undo the time that it has already failed to join.
  const runningSince =
    registered || lifecycle.heldAt !== undefined ? bootStart(watch) : (watch.expectedSince ?? instance.firstLaunchedAt);
  const wasAbandoned = exit.launchFailure !== undefined || graceStart(watch) === Infinity;
  return failure !== undefined || wasAbandoned || leftAt - runningSince >= LONG_RUN;
}

function isLooping({ watches }: Snapshot): boolean {
  const times = watches
    .filter(
      ({ status, review, topic, exit }) =>
        !exit.planned && (status === 'failed' || review === 'suspicious' || (review && topic)),
    )
    .flatMap(({ leftAt }) => leftAt ?? [])
    .sort((a, b) => b - a);
  return (times[0] ?? 0) - (times[LOOP_DEPARTURES - 1] ?? -Infinity) <= LOOP_WINDOW;
}
