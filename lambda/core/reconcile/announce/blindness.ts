// When a cluster that cannot be read is an incident of its own.
import { isApiDown, isBlindSpell, isMuted } from '../../model/cluster-item.js';
import type { Incident } from '../../model/incident.js';
import type { Snapshot } from '../../model/snapshot.js';
import { isFailing, isUnjoined } from '../../model/watch.js';
import { MINUTE } from '../../util/time.js';

/** While no instance is overdue, a short spell of blindness harms nobody. */
const IDLE_BLIND_PASSES = 5;
/** A default grace, and time for the evidence. */
const WAIT_FOR_CONTROL_PLANE_PASSES = 11;
/** In a rolling update, Nodes are deleted shortly before their instances go. */
const LASTING_DOUBT = 10 * MINUTE;

export function isBlindnessWorthTelling({ item, watches, now }: Snapshot): boolean {
  const hindered =
    isBlindSpell(item) && watches.some((watch) => isFailing(watch) && watch.status === 'blind' && !watch.reopenedFrom);
  const isDoubtLasting = item.doubt !== null && now - item.doubt.since >= LASTING_DOUBT;
  return hindered || isDoubtLasting || (item.blind?.passes ?? 0) >= IDLE_BLIND_PASSES;
}

/** The incident about the control plane that explains why the API is down, if people get to hear of it. */
export function outageTopic({ item, now }: Snapshot, incidents: Incident[]): string | undefined {
  return incidents.find(({ controlPlane, topic }) => isApiDown(item) && controlPlane && !isMuted(item, topic, now))
    ?.topic;
}

/** By such an incident, or soon: a control-plane machine is about to be investigated. */
export function isBlindnessExplained(snapshot: Snapshot, incidents: Incident[]): boolean {
  const { item, watches } = snapshot;
  const isYoung = isApiDown(item) && (item.blind?.passes ?? 0) < WAIT_FOR_CONTROL_PLANE_PASSES;
  const isAwaited =
    isYoung && watches.some((watch) => watch.controlPlane && isUnjoined(watch) && watch.status === 'waiting');
  return isAwaited || outageTopic(snapshot, incidents) !== undefined;
}
