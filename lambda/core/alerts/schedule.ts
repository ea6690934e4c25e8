// When an incident is worth a message.
import { MINUTE } from '../util/time.js';
import type { Alert } from '../model/alert.js';
import type { Incident } from '../model/incident.js';
import { BLIND_TOPIC } from '../model/topics.js';

const UPDATE_INTERVAL = 10 * MINUTE;
export const QUIET_PERIOD = 15 * MINUTE;

/** The last message led people to expect a replacement, and a guard has since objected. */
export function isLetDown({ latest, expectsReplacement, quietSince, tally }: Incident): boolean {
  if (!latest?.expectsReplacement || expectsReplacement || quietSince !== null) return false;
  const { replaced, wouldReplace } = latest.alert.counts;
  return tally.replaced === replaced && tally.wouldReplace === wouldReplace;
}

export function messageDue(incident: Incident, muted: boolean, now: number): Alert['kind'] | undefined {
  const { latest, quietSince, tally, severity } = incident;
  const opening = incident.topic === BLIND_TOPIC ? 'blind' : 'opened';
  if (!latest) return opening;
  // A mute only delays: when it ends, people hear where things stand.
  if (latest.muted && !muted) return incident.heard ? 'updated' : opening;

  const told = latest.alert;
  const brakeTripped = incident.brakes.some((brake) => !latest.brakes.includes(brake));
  if (brakeTripped || (severity === 'critical' && told.severity !== 'critical')) return 'escalated';

  const { failed, replaced, wouldReplace } = told.counts;
  const hasNews =
    tally.failed > failed ||
    tally.replaced > replaced ||
    tally.wouldReplace > wouldReplace ||
    severity !== told.severity;
  if (hasNews || isLetDown(incident)) return now - Date.parse(told.at) >= UPDATE_INTERVAL ? 'updated' : undefined;
  return quietSince !== null && now - quietSince >= QUIET_PERIOD ? 'resolved' : undefined;
}
