// Step 6: count what happened into the incidents, and queue what each has to say. A message is stored with the
// incident before it is queued, and marked as queued after, so a crash may repeat it but cannot lose it.
import { group as groupBy } from 'd3-array';
import { once } from 'es-toolkit';
import type { FailedLaunch } from '../../model/events.js';
import { isResolved, mayReopen, type Incident } from '../../model/incident.js';
import type { ReconcilerPorts } from '../../model/ports.js';
import type { Hold } from '../../model/reasons.js';
import type { Snapshot } from '../../model/snapshot.js';
import { BLIND_TOPIC } from '../../model/topics.js';
import { isFailing } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import { attempt } from '../../util/errors.js';
import { tolerate, type HasTime } from '../limits.js';
import { poolFailures } from '../observe/karpenter.js';
import { readGroups } from '../observe/machines.js';
import { isBlindnessExplained, isBlindnessWorthTelling, outageTopic } from './blindness.js';
import { withMessage } from './compose.js';
import { countFailedLaunches, countOutboxes, countStrayNodes, OpenIncidents } from './count.js';
import { messageDue } from './schedule.js';
import { refresh, type Situation } from './situation.js';

type Ports = Pick<ReconcilerPorts, 'queue' | 'evidence' | 'cluster' | 'scaling' | 'telemetry'>;

/** Says whether everything has been counted and queued. */
export async function announce(
  ports: Ports,
  store: ClusterStore,
  snapshot: Snapshot,
  { failedLaunches, holds }: { failedLaunches: FailedLaunch[]; holds: Map<string, Hold> },
  hasTime: HasTime,
): Promise<boolean> {
  const incidents = new OpenIncidents(store, snapshot);
  const outboxesCleared = await countOutboxes(store, snapshot, incidents, hasTime);
  countFailedLaunches(ports.telemetry, snapshot, incidents, [...failedLaunches, ...poolFailures(snapshot)]);
  countStrayNodes(snapshot, incidents);
  const isExplained = isBlindnessExplained(snapshot, incidents.open);
  if (!isExplained && isBlindnessWorthTelling(snapshot)) incidents.update(BLIND_TOPIC, (incident) => incident);

  const members = groupBy(snapshot.watches.filter(isFailing), ({ topic }) => topic);
  const situationOf = ({ topic, moved }: Incident): Situation => ({
    snapshot,
    holds,
    others: incidents.open.filter((other) => other.topic !== topic),
    failing: members.get(topic) ?? [],
    movedTo:
      topic === BLIND_TOPIC
        ? outageTopic(snapshot, incidents.open)
        : Object.keys(moved).find((other) => members.has(other)),
  });
  const forMessages = once(() => readForMessages(ports, store, snapshot, incidents.open, hasTime));

  let allQueued = true;
  for (const counted of incidents.inOrder) {
    // An earlier message goes first, so that a queue's outage neither reorders them nor piles them up.
    let incident = await queue(ports, store, counted, snapshot);
    if (!isResolved(incident)) {
      const situation = situationOf(incident);
      const refreshed = refresh(incident, situation);
      // Members that we merely could not see get a verdict of their own later. Those that seemed to fail do not.
      const isUntoldBlindness =
        incident.topic === BLIND_TOPIC &&
        !incident.latest &&
        incident.symptoms.every((symptom) => symptom === 'unseen');
      const isOver = refreshed.quietSince !== null;
      if (isUntoldBlindness && isOver && outboxesCleared) {
        await store.incidents.removeAll([incident]);
        continue;
      }
      const mustWait = incident.unqueued.length > 0 || (isUntoldBlindness && (isExplained || isOver));
      // What seems to be due is judged again beside the recent joins, which most passes do not load.
      const whole = !mustWait && messageDue(refreshed, situation) && { ...situation, ...(await forMessages()) };
      incident = whole ? refresh(incident, whole) : { ...refreshed, severity: incident.severity };
      const kind = whole && messageDue(incident, whole);
      // Only an open incident remembers which updates it has counted.
      if (whole && kind && (kind !== 'resolved' || outboxesCleared))
        incident = withMessage(incident, kind, whole, ports.evidence);
      await store.incidents.save(incident);
      if (!mustWait) incident = await queue(ports, store, incident, snapshot);
    }
    allQueued &&= incident.unqueued.length === 0;
  }
  return allQueued && outboxesCleared;
}

async function readForMessages(
  ports: Ports,
  store: ClusterStore,
  seen: Snapshot,
  incidents: Incident[],
  hasTime: HasTime,
) {
  const watches = await store.allWatches(seen.watches);
  // A message does without these rather than wait for a service that is slow or down.
  const mayAsk = hasTime('replacing');
  const tiedToSubnet = incidents.filter(
    ({ latest, quietSince }) => mayAsk && quietSince !== null && latest?.alert.sharedBy.subnet,
  );
  const { snapshot } = await readGroups(
    ports,
    { ...seen, watches },
    tiedToSubnet.flatMap(({ groups }) => groups.map(({ name }) => name)),
  );
  const pods = mayAsk && !seen.item.blind ? await attempt(ports.cluster.pendingPods()) : undefined;
  return { snapshot, pendingPods: typeof pods === 'number' ? pods : undefined };
}

/** Queues its last message for each destination that lacks it. A resolved incident is then archived. */
async function queue(
  ports: Ports,
  store: ClusterStore,
  pending: Incident,
  { settings, now }: Snapshot,
): Promise<Incident> {
  const alert = pending.latest?.alert;
  if (!alert) return pending;
  const unqueued: string[] = [];
  for (const destination of pending.unqueued) {
    const sent = await tolerate(
      ports.telemetry,
      ports.queue.send({ destination, alert }).then(() => true),
    );
    if (!sent) unqueued.push(destination);
  }
  const incident = { ...pending, unqueued };
  if (isResolved(incident) && unqueued.length === 0 && !mayReopen(incident, now)) {
    await store.resolvedIncidents.overwrite(incident, now + settings.retention);
    await store.incidents.removeAll([incident]);
  } else if (pending.unqueued.length > 0) await store.incidents.save(incident);
  return incident;
}
