// When an incident is worth a message.
import type { Alert } from '../../model/alert.js';
import { isMuted } from '../../model/cluster-item.js';
import { memberCount, missedReplacement, type Incident } from '../../model/incident.js';
import { NO_GROUP } from '../../model/machine.js';
import type { Snapshot } from '../../model/snapshot.js';
import { BLIND_TOPIC } from '../../model/topics.js';
import { MINUTE } from '../../util/time.js';
import type { Situation } from './situation.js';

const UPDATE_INTERVAL = 10 * MINUTE;
const QUIET_PERIOD = 15 * MINUTE;

export function messageDue(incident: Incident, { snapshot, movedTo }: Situation): Alert['kind'] | undefined {
  const { item, now } = snapshot;
  const { latest, quietSince, tally, severity, topic } = incident;
  const opening = topic === BLIND_TOPIC ? 'blind' : 'opened';
  if (!latest) return opening;
  if (movedTo && (topic === BLIND_TOPIC || (memberCount(incident) <= 0 && quietSince !== null))) return 'resolved';
  // A mute only delays: when it ends, people hear where things stand.
  if (latest.muted && !isMuted(item, topic, now)) return incident.heard ? 'updated' : opening;

  const told = latest.alert;
  const brakeTripped = incident.brakes.some((brake) => !latest.brakes.includes(brake));
  if (brakeTripped || (severity === 'critical' && told.severity !== 'critical')) return 'escalated';

  const hasGrown = (['failed', 'replaced', 'wouldReplace'] as const).some((key) => tally[key] > told.counts[key]);
  if (hasGrown || severity !== told.severity || missedReplacement(incident))
    return now - Date.parse(told.at) >= UPDATE_INTERVAL ? 'updated' : undefined;
  const isQuiet = quietSince !== null && now - quietSince >= QUIET_PERIOD;
  return isQuiet && (movedTo || !awaitsLaunch(incident, snapshot)) ? 'resolved' : undefined;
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
  const { item, history } = snapshot;
  const { groups, topic, controlPlane, lastFailureAt } = incident;
  if (movedTo) return 'moved';
  const isApiBack = item.blind === null && (item.sightRestoredAt ?? 0) > lastFailureAt;
  if (topic === BLIND_TOPIC || (controlPlane && isApiBack)) return 'recovered';
  return groups.every(({ name }) => (history.get(name)?.lastJoinedAt ?? 0) > lastFailureAt) ? 'recovered' : 'unproven';
}
