// When an incident is worth a message.
import { isAtLeast } from '../../config/config.js';
import type { Alert } from '../../model/alert.js';
import { isMuted } from '../../model/cluster-item.js';
import { memberCount, missedReplacement, type Incident } from '../../model/incident.js';
import { NO_GROUP } from '../../model/machine.js';
import type { Snapshot } from '../../model/snapshot.js';
import { BLIND_TOPIC } from '../../model/topics.js';
import { DAY, HOUR, MINUTE } from '../../util/time.js';
import { isProvenFixed } from './shared.js';
import type { Situation } from './situation.js';

/** The wait before an update doubles with each message. */
const FIRST_UPDATE_AFTER = 10 * MINUTE;
const LONGEST_BACK_OFF = 4 * HOUR;
const REMIND_AFTER = { info: Infinity, warning: DAY, error: 4 * HOUR, critical: 4 * HOUR };
const QUIET_PERIOD = 15 * MINUTE;

export type Due = Alert['kind'] | 'reminder';

export function messageDue(incident: Incident, situation: Situation): Due | undefined {
  const { snapshot, movedTo } = situation;
  const { item, now } = snapshot;
  const { latest, quietSince, tally, severity, topic, notices } = incident;
  const opening = topic === BLIND_TOPIC ? 'blind' : 'opened';
  if (!latest) return opening;
  const told = latest.alert;
  if (movedTo && (topic === BLIND_TOPIC || (memberCount(incident) <= 0 && quietSince !== null))) return 'resolved';
  // A mute only delays: when it ends, people hear where things stand.
  if (latest.muted && !isMuted(item, incident, now)) return incident.heard ? 'updated' : opening;

  const brakeTripped = incident.brakes.some((brake) => !latest.brakes.includes(brake));
  if (brakeTripped || !isAtLeast(told.severity, severity)) return 'escalated';
  // It has reopened, or a machine has been kept for a limited time.
  if (told.kind === 'resolved' || notices.length > 0) return 'updated';
  if (isOver(incident, situation)) return 'resolved';

  const silence = now - Date.parse(told.at);
  const hasGrown = (['failed', 'replaced', 'wouldReplace'] as const).some((key) => tally[key] > told.counts[key]);
  const backOff = Math.min(FIRST_UPDATE_AFTER * 2 ** (told.sequence - 1), LONGEST_BACK_OFF);
  if ((hasGrown || missedReplacement(incident)) && silence >= backOff) return 'updated';
  return quietSince === null && silence >= REMIND_AFTER[severity] ? 'reminder' : undefined;
}

function isOver(incident: Incident, situation: Situation): boolean {
  const { snapshot, movedTo } = situation;
  const quiet = snapshot.now - (incident.quietSince ?? Infinity);
  if (quiet < QUIET_PERIOD) return false;
  if (movedTo) return true;
  if (awaitsLaunch(incident, snapshot)) return false;
  // A quarter of an hour has misled us once already.
  return incident.reopenedAfter === undefined || quiet >= DAY || resolutionOf(incident, situation) === 'recovered';
}

/** A launch of one of its groups, begun before the quiet period ended, may yet fail the same way. */
function awaitsLaunch({ groups, quietSince }: Incident, { watches }: Snapshot): boolean {
  return watches.some(
    ({ status, review, group, instance }) =>
      (status === 'waiting' || review === 'pending') &&
      instance.launchedAt < (quietSince ?? 0) + QUIET_PERIOD &&
      groups.some(({ name }) => name === (group ?? NO_GROUP)),
  );
}

export function resolutionOf(incident: Incident, { snapshot, movedTo }: Situation): Alert['resolution'] {
  const { blind, readableSince } = snapshot.item;
  if (movedTo) return 'moved';
  if (incident.topic === BLIND_TOPIC) return blind === null ? 'recovered' : 'unproven';
  const isApiBack = incident.controlPlane && blind === null && (readableSince ?? 0) > incident.lastFailureAt;
  return isApiBack || isProvenFixed(incident, snapshot) ? 'recovered' : 'unproven';
}
