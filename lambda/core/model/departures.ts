// What is known of the instances that were terminated before their verdict.
import { group as groupBy } from 'd3-array';
import { MINUTE } from '../util/time.js';
import { isDueForReview, timeGone } from './deadlines.js';
import { hasNamedCause } from './findings.js';
import type { Snapshot } from './snapshot.js';
import { cohortOf, type Watch, type WatchIn } from './watch.js';

/** How long even a named cause waits for Events that cannot be read: they may show that the instance had joined. */
const WAIT_FOR_EVENTS = 3 * MINUTE;

export function dueForReview({ watches, nodeEvents, now }: Snapshot): WatchIn<'gone'>[] {
  return watches
    .filter((watch) => watch.status === 'gone')
    .filter((watch) => isDueForReview(watch, now) && (nodeEvents || timeGone(watch, now) >= WAIT_FOR_EVENTS));
}

/** It needs no investigation. */
export function isInnocent(watch: Watch, { nodeEvents }: Snapshot): boolean {
  const hadJoined = nodeEvents?.about(watch).some(({ reason }) => reason === 'NodeReady');
  return watch.exit.planned || hadJoined || watch.predatesInstallation;
}

/** Evidence from while it ran is enough only if it names a cause: the console has gone on since. */
export function isExamined({ finding, leftAt = 0 }: Watch): boolean {
  return finding !== undefined && (finding.at >= leftAt || (finding.stored && hasNamedCause(finding.diagnosis)));
}

/** By cohort. The rest of a cohort is judged by these. */
export function examinedDepartures(snapshot: Snapshot): Map<string, Watch[]> {
  const counts = (watch: Watch) =>
    watch.review === 'suspicious' || (watch.review === 'pending' && !isInnocent(watch, snapshot));
  return groupBy(
    snapshot.watches.filter((watch) => counts(watch) && isExamined(watch)),
    cohortOf,
  );
}
