// What is known of the instances that were terminated before their verdict.
import { group as groupBy } from 'd3-array';
import { MINUTE } from '../util/time.js';
import { isDueForReview, timeGone } from './deadlines.js';
import { hasNamedCause } from './findings.js';
import type { Snapshot } from './snapshot.js';
import { cohortOf, type Watch, type WatchIn } from './watch.js';

/** How long even a named cause waits for Events that cannot be read: they may show that the instance had joined. */
const WAIT_FOR_EVENTS = 3 * MINUTE;

const RETRY_CONSOLE_AFTER = 3 * MINUTE;

/** EC2 did not give us its console, which it keeps for an hour and which may be all that shows a cause. */
function needsConsoleAgain({ finding }: Watch, now: number): boolean {
  if (!finding || finding.complete || now - finding.at < RETRY_CONSOLE_AFTER) return false;
  return !hasNamedCause(finding.diagnosis) && finding.gaps.some(({ why }) => why.startsWith('ec2:GetConsoleOutput'));
}

export function dueForReview({ watches, nodeEvents, now }: Snapshot): WatchIn<'gone'>[] {
  // Once more in the pass that has asked for it again.
  const mayShowCause = (watch: Watch) =>
    watch.review === 'suspicious' && !watch.cause && (needsConsoleAgain(watch, now) || watch.finding?.at === now);
  return watches
    .filter((watch) => watch.status === 'gone')
    .filter(
      (watch) =>
        (isDueForReview(watch, now) || mayShowCause(watch)) && (nodeEvents || timeGone(watch, now) >= WAIT_FOR_EVENTS),
    );
}

/** It needs no investigation. */
export function isHarmless(watch: Watch, { nodeEvents }: Snapshot): boolean {
  const hadJoined = nodeEvents?.about(watch).some(({ reason }) => reason === 'NodeReady');
  return watch.exit.planned || hadJoined || watch.predatesInstallation;
}

/** Evidence from while it ran is enough only if it names a cause: the console has gone on since. */
export function isExamined(watch: Watch, now: number): boolean {
  const { finding, leftAt = 0 } = watch;
  if (!finding || needsConsoleAgain(watch, now)) return false;
  return finding.at >= leftAt || (finding.stored && hasNamedCause(finding.diagnosis));
}

/** By cohort. The rest of a cohort is judged by these. */
export function examinedDepartures(snapshot: Snapshot): Map<string, Watch[]> {
  const counts = (watch: Watch) =>
    watch.review === 'suspicious' || (watch.review === 'pending' && !isHarmless(watch, snapshot));
  return groupBy(
    snapshot.watches.filter((watch) => counts(watch) && isExamined(watch, snapshot.now)),
    cohortOf,
  );
}
