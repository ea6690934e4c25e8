// Counts each failure into its incident exactly once.
import { group as groupBy } from 'd3-array';
import { chunk, sortBy } from 'es-toolkit';
import { diagnose } from '../../diagnosis/diagnose.js';
import type { Diagnosis, Facts } from '../../diagnosis/types.js';
import { MAX_LISTED_INSTANCES } from '../../model/alert.js';
import type { FailedLaunch } from '../../model/events.js';
import { withFailedLaunch, withFailures, withListed, withUpdate } from '../../model/incident-members.js';
import { isResolved, mayReopen, newIncident, type Incident } from '../../model/incident.js';
import { instanceIdOf } from '../../model/matching.js';
import { whyUntrusted, strayCause } from '../../model/node-list.js';
import type { Telemetry } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { BLIND_TOPIC } from '../../model/topics.js';
import { isUnjoined } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import { OPEN_INCIDENT } from '../../store/formats.js';
import type { HasTime } from '../limits.js';
import type { PoolFailure } from '../observe/karpenter.js';

/** Bounds an incident's list of counted updates, and so its size. */
const WATCHES_PER_WRITE = 500;
const REMEMBERED_ACTIVITIES = 500;

/** The incidents that a pass counts into. A topic has at most one that is not resolved. */
export class OpenIncidents {
  private readonly byKey: Map<string, Incident>;

  constructor(
    private readonly store: ClusterStore,
    private readonly snapshot: Snapshot,
  ) {
    this.byKey = new Map(snapshot.incidents.map((each) => [OPEN_INCIDENT.id(each), each]));
  }

  get open(): Incident[] {
    return [...this.byKey.values()].filter((each) => !isResolved(each));
  }

  /** Unsent resolutions first. People hear of an incident before they hear that another has moved to it. */
  get inOrder(): Incident[] {
    const rank = (each: Incident) =>
      isResolved(each) ? 0 : each.topic === BLIND_TOPIC || Object.keys(each.moved).length > 0 ? 2 : 1;
    return sortBy([...this.byKey.values()], [rank]);
  }

  get(topic: string): Incident | undefined {
    return this.open.find((each) => each.topic === topic);
  }

  /** Opens or reopens it if need be. */
  update(topic: string, change: (incident: Incident) => Incident): Incident {
    const incident = change(this.get(topic) ?? this.start(topic));
    this.byKey.set(OPEN_INCIDENT.id(incident), incident);
    return incident;
  }

  private start(topic: string): Incident {
    const {
      settings: { cluster, installation },
      incidents,
      now,
    } = this.snapshot;
    const unproven = incidents.find((each) => each.topic === topic && mayReopen(each, now));
    if (unproven) return { ...unproven, reopenedAfter: unproven.latest?.alert.sequence };
    let incident = newIncident(cluster.name, topic, `${installation.account}/${installation.region}`, now);
    // It opens beside a resolved or unreadable one, so that no alert is lost.
    while (this.store.incidents.has(OPEN_INCIDENT.id(incident))) incident = { ...incident, slot: incident.slot + 1 };
    return incident;
  }
}

/**
 * The incident is written first and the outboxes cleared after, so a crash in between neither loses an update nor
 * counts it twice. Says whether there was time to clear them all.
 */
export async function countOutboxes(
  store: ClusterStore,
  snapshot: Snapshot,
  incidents: OpenIncidents,
  hasTime: HasTime,
): Promise<boolean> {
  const watches = snapshot.watches.filter(({ outbox }) => outbox.length > 0);
  const outstanding = new Set(watches.flatMap(({ outbox }) => outbox.map(({ id }) => id)));
  const saved = watches.filter((watch) => store.watches.isSaved(watch));
  for (const batch of chunk(saved, WATCHES_PER_WRITE)) {
    const updates = batch.flatMap((watch) => watch.outbox.map((update) => ({ watch, update })));
    for (const [topic, ofTopic] of groupBy(updates, ({ update }) => update.topic)) {
      // A late join or a move is no reason to open an incident.
      if (!incidents.get(topic) && ofTopic.every(({ update }) => update.kind === 'joined' || update.kind === 'moved'))
        continue;
      const incident = incidents.update(topic, (before) => {
        const counted = new Set(before.countedUpdates.filter((id) => outstanding.has(id)));
        const fresh = ofTopic.filter(({ update }) => !counted.has(update.id));
        const after = fresh.reduce((each, { watch, update }) => withUpdate(each, watch, update, snapshot), before);
        return { ...after, countedUpdates: [...counted, ...fresh.map(({ update }) => update.id)] };
      });
      await store.incidents.save(incident);
    }
    const cleared = batch.map((watch) => ({ ...watch, outbox: [] }));
    if (!(await store.watches.saveAll(cleared, () => hasTime('saving')))) return false;
    for (const { update } of updates) outstanding.delete(update.id);
  }
  return outstanding.size === 0;
}

/** Launches that made no instance. */
export function countFailedLaunches(
  telemetry: Telemetry,
  snapshot: Snapshot,
  incidents: OpenIncidents,
  launches: (FailedLaunch | PoolFailure)[],
): void {
  const { settings } = snapshot;
  const counted = new Map(
    snapshot.incidents.flatMap(({ countedActivities, topic }) => countedActivities.map((id) => [id, topic])),
  );
  for (const launch of launches) {
    const { activityId, group, message, at } = launch;
    const pool = 'nodeClass' in launch ? launch : undefined;
    const topic = counted.get(activityId);
    if (topic !== undefined && pool?.lasting)
      incidents.update(topic, (incident) => ({ ...incident, quietSince: null }));
    if (topic !== undefined) continue;

    const known = { group, owner: pool ? 'karpenter' : 'auto-scaling', nodeClass: pool?.nodeClass };
    const sources = [{ name: pool ? 'karpenter/nodeclaim' : 'autoscaling/activity', text: message }];
    const read = diagnose(
      { sources, facts: { known: { ...known, cluster: settings.cluster.name, region: settings.installation.region } } },
      settings,
    );
    const diagnosis =
      read.cause === 'launch-capacity' || read.cause === 'launch-rejected'
        ? read
        : diagnoseFact(
            snapshot,
            'launch-rejected',
            `${pool ? 'Karpenter' : 'Auto Scaling'} could not launch an instance in ${group}: ${message}`,
            known,
          );
    counted.set(activityId, diagnosis.cause);
    incidents.update(diagnosis.cause, (incident) => ({
      ...withFailedLaunch(withDiagnosis(incident, diagnosis), 'launch-failed', group, at, snapshot),
      quietSince: null,
      countedActivities: [...incident.countedActivities, activityId].slice(-REMEMBERED_ACTIVITIES),
    }));
    telemetry.metric('Failed', 1, diagnosis.cause);
  }
}

/** Nodes that outlive their instance, and Nodes that name none. A list that cannot be trusted may end a report, but starts none. */
export function countStrayNodes(snapshot: Snapshot, incidents: OpenIncidents): void {
  const { nodes, watches, unread, swept, now } = snapshot;
  if (!swept || !nodes) return;
  const watched = new Set(watches.filter(isUnjoined).map(({ nodeName }) => nodeName));
  const strays = groupBy(
    nodes.all.filter(({ name }) => !watched.has(name)),
    (node) => strayCause(node, snapshot),
  );
  for (const cause of ['stale-node', 'node-uninitialized'] as const) {
    const found = strays.get(cause) ?? [];
    const [first] = found;
    const isUnsure = () =>
      whyUntrusted(nodes, watches) !== null || found.some((node) => unread.has(instanceIdOf(node) ?? ''));
    if (first ? isUnsure() : !incidents.get(cause)) continue;
    incidents.update(cause, (before) => {
      const added = found.length - before.strayNodes;
      const incident = { ...before, strayNodes: found.length };
      if (!first || added <= 0) return incident;
      const detail =
        cause === 'stale-node'
          ? `Node ${first.name} is still listed, but its instance (${first.providerId}) no longer exists.`
          : `Node ${first.name} has no providerID, so no cloud controller has initialised it.`;
      return found
        .slice(0, MAX_LISTED_INSTANCES)
        .reduce(
          (each, { name }) => withListed(each, { id: name, group: null, action: 'notified', reason: null }),
          withFailures(
            withDiagnosis(incident, diagnoseFact(snapshot, cause, detail, { nodeName: first.name })),
            'stray-node',
            now,
            added,
          ),
        );
    });
  }
}

function withDiagnosis(incident: Incident, diagnosis: Diagnosis): Incident {
  return {
    ...incident,
    example: incident.example ?? { instanceId: null, diagnosis, changes: [], gaps: [], stored: false },
  };
}

/** The diagnosis' wording and next steps for something that we observed ourselves. */
function diagnoseFact({ settings }: Snapshot, cause: string, detail: string, more: Facts['known']): Diagnosis {
  const checks = [{ id: cause, title: 'Observed by joinwatch', status: 'fail' as const, detail, cause, proves: true }];
  const known = { cluster: settings.cluster.name, region: settings.installation.region, ...more };
  return diagnose({ sources: [], facts: { checks, known } }, settings);
}
