// Counts into their incidents the failures that have no watch: launches that made no instance, and stray Nodes.
import { diagnose } from '../diagnosis/diagnose.js';
import type { Diagnosis } from '../diagnosis/types.js';
import type { Pass } from '../pass.js';
import type { FailedLaunch } from '../model/events.js';
import type { StrayNodes } from '../watch/stray-nodes.js';
import { MAX_LISTED_INSTANCES } from '../model/alert.js';
import type { IncidentBook } from './incident-book.js';
import type { Example } from '../model/incident.js';
import { addFailure, addToList } from './members.js';

const REMEMBERED_ACTIVITIES = 500;

export function foldFailedLaunches(pass: Pass, incidents: IncidentBook, launches: FailedLaunch[]): void {
  const counted = new Set(incidents.all.flatMap(({ countedActivities }) => countedActivities));
  for (const { activityId, group, message } of launches) {
    if (counted.has(activityId)) continue;
    counted.add(activityId);
    const known = { cluster: pass.settings.cluster.name, region: pass.settings.installation.region, group };
    const read = diagnose(
      { sources: [{ name: 'autoscaling/activity', text: message }], facts: { known } },
      pass.settings,
    );
    const isLaunchCause = read.cause === 'launch-capacity' || read.cause === 'launch-rejected';
    const diagnosis = isLaunchCause
      ? read
      : diagnoseFact(pass, 'launch-rejected', `Auto Scaling could not launch an instance in ${group}: ${message}`);

    const incident = incidents.getOrOpen(diagnosis.cause);
    incident.tally.failed++;
    incident.quietSince = null;
    incident.countedActivities = [...incident.countedActivities, activityId].slice(-REMEMBERED_ACTIVITIES);
    incident.example ??= withoutInstance(diagnosis);
    addFailure(incident, group, 'launch-failed', pass.now);
    pass.ports.telemetry.metric('Failed', 1, diagnosis.cause);
  }
}

export function foldStrayNodes(pass: Pass, incidents: IncidentBook, strays: StrayNodes[]): void {
  for (const { cause, nodes } of strays) {
    const [first] = nodes;
    const incident = first ? incidents.getOrOpen(cause) : incidents.get(cause);
    if (!incident) continue;
    const added = nodes.length - incident.strayNodes;
    incident.strayNodes = nodes.length;
    if (!first || added <= 0) continue;

    incident.tally.failed += added;
    addFailure(incident, null, 'stray-node', pass.now);
    for (const { name } of nodes.slice(0, MAX_LISTED_INSTANCES))
      addToList(incident, { id: name, group: null, action: 'notified', reason: null, told: false });
    const detail =
      cause === 'stale-node'
        ? `Node ${first.name} is still listed, but its instance (${first.providerId}) no longer exists.`
        : `Node ${first.name} has no providerID, so no cloud controller has initialised it.`;
    incident.example ??= withoutInstance(diagnoseFact(pass, cause, detail, first.name));
  }
}

function withoutInstance(diagnosis: Diagnosis): Example {
  return { instanceId: null, diagnosis, changes: [], gaps: [], stored: false };
}

/** The engine's wording and next steps for something that we observed ourselves. */
function diagnoseFact({ settings }: Pass, cause: string, detail: string, nodeName?: string): Diagnosis {
  const checks = [{ id: cause, title: 'Observed by joinwatch', status: 'fail' as const, detail, cause, proves: true }];
  const known = { cluster: settings.cluster.name, region: settings.installation.region, nodeName };
  return diagnose({ sources: [], facts: { checks, known } }, settings);
}
