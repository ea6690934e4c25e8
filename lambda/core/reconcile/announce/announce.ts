// Step 6: count what happened into the incidents, and queue what each has to say. A message is stored with the
// incident before it is queued, and marked as queued after, so a crash may repeat it but cannot lose it.
import { group as groupBy } from 'd3-array';
import { isResolved, type Incident } from '../../model/incident.js';
import type { ReconcilerPorts } from '../../model/ports.js';
import type { Hold } from '../../model/reasons.js';
import { BLIND_TOPIC } from '../../model/topics.js';
import { isFailing } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import { tolerate, type HasTime } from '../limits.js';
import type { Observed } from '../observe/observe.js';
import { isBlindnessExplained, isBlindnessWorthTelling, outageTopic } from './blindness.js';
import { withMessage } from './compose.js';
import { countFailedLaunches, countOutboxes, countStrayNodes, OpenIncidents } from './count.js';
import { messageDue } from './schedule.js';
import { refresh } from './situation.js';

type Ports = Pick<ReconcilerPorts, 'queue' | 'evidence' | 'telemetry'>;

/** Says whether every message has been queued. */
export async function announce(
  ports: Ports,
  store: ClusterStore,
  { snapshot, incidents: stored, failedLaunches, holds }: Observed & { holds: Map<string, Hold> },
  hasTime: HasTime,
): Promise<boolean> {
  const incidents = new OpenIncidents(store, snapshot, stored);
  const outboxesCleared = await countOutboxes(store, snapshot, incidents, hasTime);
  countFailedLaunches(ports.telemetry, snapshot, incidents, failedLaunches);
  countStrayNodes(snapshot, incidents);
  const isExplained = isBlindnessExplained(snapshot, incidents.all);
  if (!isExplained && isBlindnessWorthTelling(snapshot)) incidents.update(BLIND_TOPIC, (incident) => incident);

  const members = groupBy(snapshot.watches.filter(isFailing), ({ topic }) => topic);
  const keepUntil = snapshot.now + snapshot.settings.retention;
  // People hear of an incident before they hear that another has moved to it.
  const mayMove = ({ topic, moved }: Incident) => Number(topic === BLIND_TOPIC || Object.keys(moved).length > 0);
  let allQueued = true;
  for (const counted of [...stored.filter(isResolved), ...incidents.all.sort((a, b) => mayMove(a) - mayMove(b))]) {
    // An earlier message goes first, so that a queue's outage neither reorders them nor piles them up.
    let incident = await queue(ports, store, counted, keepUntil);
    if (!isResolved(incident)) {
      const isBlind = incident.topic === BLIND_TOPIC;
      const movedTo = isBlind
        ? outageTopic(snapshot, incidents.all)
        : Object.keys(incident.moved).find((topic) => members.has(topic));
      const situation = { snapshot, failing: members.get(incident.topic) ?? [], holds, movedTo };
      incident = refresh(incident, situation);
      const isUntoldBlindness = isBlind && !incident.latest;
      if (isUntoldBlindness && incident.quietSince !== null && outboxesCleared) {
        await store.incidents.removeAll([incident]);
        continue;
      }
      const mustWait =
        incident.unqueued.length > 0 || (isUntoldBlindness && (isExplained || incident.quietSince !== null));
      const kind = mustWait ? undefined : messageDue(incident, situation);
      // Only an open incident remembers which updates it has counted.
      if (kind && (kind !== 'resolved' || outboxesCleared))
        incident = withMessage(incident, kind, situation, ports.evidence);
      await store.incidents.save(incident);
      if (!mustWait) incident = await queue(ports, store, incident, keepUntil);
    }
    allQueued &&= incident.unqueued.length === 0;
  }
  return allQueued;
}

/** Queues its last message for each destination that lacks it. A resolved incident is then archived. */
async function queue(ports: Ports, store: ClusterStore, pending: Incident, keepUntil: number): Promise<Incident> {
  const alert = pending.latest?.alert;
  if (!alert || (pending.unqueued.length === 0 && !isResolved(pending))) return pending;
  const unqueued: string[] = [];
  for (const destination of pending.unqueued) {
    const sent = await tolerate(
      ports.telemetry,
      ports.queue.send({ destination, alert }).then(() => true),
    );
    if (!sent) unqueued.push(destination);
  }
  const incident = { ...pending, unqueued };
  if (isResolved(incident) && unqueued.length === 0) {
    await store.resolvedIncidents.overwrite(incident, keepUntil);
    await store.incidents.removeAll([incident]);
  } else await store.incidents.save(incident);
  return incident;
}
