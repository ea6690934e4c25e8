// When a cluster that cannot be read is an incident of its own.
import { isApiDown, isBlindSpell, isMuted } from '../../model/cluster-item.js';
import type { Incident } from '../../model/incident.js';
import type { Snapshot } from '../../model/snapshot.js';
import { isFailing, isUnjoined, type Watch } from '../../model/watch.js';
import { MINUTE } from '../../util/time.js';

/** While no instance is overdue, a short spell of blindness harms nobody. */
const IDLE_BLIND_PASSES = 5;
/** A default grace, and time for the evidence. */
const WAIT_FOR_CONTROL_PLANE_PASSES = 11;
/** In a rolling update, Nodes are deleted shortly before their instances go. */
const NODES_MISSING_FOR = 10 * MINUTE;

const isRunning = ({ leftAt, instance }: Watch) => leftAt === undefined && instance.state === 'running';

/** Without any, the cluster has been deleted or scaled to nothing. These two need all of its watches. */
export const hasMachines = ({ watches }: Snapshot): boolean =>
  watches.some((watch) => isRunning(watch) && !watch.exemption);

/** Some running machine has been a Node, so this is no cluster that is only being created. */
export function hasWorked({ watches }: Snapshot): boolean {
  const hasBeenNode = (watch: Watch) =>
    (watch.reopenedFrom ?? watch).status === 'joined' || (watch.predatesInstallation && !watch.exemption);
  return watches.some((watch) => isRunning(watch) && hasBeenNode(watch));
}

export function isBlindnessWorthTelling(snapshot: Snapshot): boolean {
  const { item, watches, now } = snapshot;
  const hindered =
    isBlindSpell(item) && watches.some((watch) => isFailing(watch) && watch.status === 'blind' && !watch.reopenedFrom);
  const lacksNodes = item.nodesMissing !== null && now - item.nodesMissing.since >= NODES_MISSING_FOR;
  return hindered || lacksNodes || ((item.blind?.passes ?? 0) >= IDLE_BLIND_PASSES && hasWorked(snapshot));
}

/** The incident about the control plane that explains why the API is down, if people get to hear of it. */
export function outageTopic({ item, now }: Snapshot, incidents: Incident[]): string | undefined {
  return incidents.find((incident) => isApiDown(item) && incident.controlPlane && !isMuted(item, incident, now))?.topic;
}

/** By such an incident, or soon: a control-plane machine is about to be investigated. */
export function isBlindnessExplained(snapshot: Snapshot, incidents: Incident[]): boolean {
  const { item, watches } = snapshot;
  const isYoung = isApiDown(item) && (item.blind?.passes ?? 0) < WAIT_FOR_CONTROL_PLANE_PASSES;
  const isAwaited =
    isYoung && watches.some((watch) => watch.controlPlane && isUnjoined(watch) && watch.status === 'waiting');
  return isAwaited || outageTopic(snapshot, incidents) !== undefined;
}
