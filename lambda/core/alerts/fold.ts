// Counts the pass's failures into their incidents, each exactly once.
import { chunks, groupBy } from '../collections.js';
import { diagnose } from '../diagnosis/diagnose.js';
import type { Diagnosis } from '../diagnosis/types.js';
import type { Pass } from '../pass.js';
import type { FailedLaunch } from '../watch/events.js';
import type { StrayNodes } from '../watch/stray-nodes.js';
import { NO_GROUP, type Mark, type Watch } from '../watch/watch.js';
import { MAX_LISTED_INSTANCES } from './alert.js';
import type { IncidentBook } from './incident-book.js';
import type { Example, Incident, Listed, Symptom } from './incident.js';

/** Bounds the incident's list of counted marks, and so its size. */
const WATCHES_PER_WRITE = 500;
const REMEMBERED_ACTIVITIES = 500;
const COUNTED_GROUPS = 100;

const TALLY_OF = {
  failed: 'failed',
  replaced: 'replaced',
  'would-replace': 'wouldReplace',
  joined: 'joinedLate',
} as const;

/** The incident is written first and the marks cleared after, so a crash in between neither loses one nor counts it twice. */
export async function foldMarks(pass: Pass, incidents: IncidentBook): Promise<void> {
  const { watches } = pass;
  const marked = watches.all.filter((watch) => watch.pending.length > 0 && watches.isSaved(watch));
  const outstanding = new Set(watches.all.flatMap(({ pending }) => pending.map(({ id }) => id)));

  for (const batch of chunks(marked, WATCHES_PER_WRITE)) {
    const marks = batch.flatMap((watch) => watch.pending.map((mark) => ({ watch, mark })));
    for (const [topic, ofTopic] of groupBy(marks, ({ mark }) => mark.topic)) {
      // A late join is no reason to reopen an incident.
      if (!incidents.get(topic) && ofTopic.every(({ mark }) => mark.kind === 'joined')) continue;
      const incident = incidents.getOrOpen(topic);
      const counted = new Set(incident.countedMarks.filter((id) => outstanding.has(id)));
      for (const { watch, mark } of ofTopic) {
        if (!counted.has(mark.id)) count(incident, watch, mark, pass.now);
        counted.add(mark.id);
      }
      incident.countedMarks = [...counted];
      await incidents.save(incident);
    }
    for (const watch of batch) watches.update(watch, { pending: [] });
    if (!(await watches.saveAll(() => pass.hasTimeFor('saving')))) return;
    for (const { mark } of marks) outstanding.delete(mark.id);
  }
}

function count(incident: Incident, watch: Watch, { kind }: Mark, now: number): void {
  incident.tally[TALLY_OF[kind]]++;
  if (kind === 'joined') return;
  if (kind === 'failed')
    addFailure(incident, watch.group, watch.state === 'gone' ? 'gone' : (watch.failure ?? 'unseen'), now);
  incident.quietSince = null;
  incident.controlPlane ||= watch.controlPlane && watch.cause === incident.topic;
  list(incident, {
    id: watch.instance.id,
    group: watch.group,
    action: watch.action,
    reason: watch.reason,
    told: false,
  });
  offerExample(incident, watch);
}

function addFailure(incident: Incident, group: string | null, symptom: Symptom, now: number): void {
  incident.lastFailureAt = now;
  if (!incident.symptoms.includes(symptom)) incident.symptoms.push(symptom);
  if (symptom === 'stray-node') return;
  const name = group ?? NO_GROUP;
  const known = incident.groups.find((candidate) => candidate.name === name);
  if (known) known.failed++;
  else if (incident.groups.length < COUNTED_GROUPS) incident.groups.push({ name, failed: 1 });
}

/** When the list is full, it keeps what people have not been told, and terminations above all. */
function list(incident: Incident, entry: Listed): void {
  const rank = ({ told, action }: Listed) =>
    (told ? 2 : 0) + (action === 'replaced' || action === 'would-replace' ? 0 : 1);
  const others = incident.listed.filter(({ id }) => id !== entry.id);
  incident.listed = [...others, entry].sort((a, b) => rank(a) - rank(b)).slice(0, MAX_LISTED_INSTANCES);
}

/** Takes the member's diagnosis if it explains the incident better than the one shown so far. */
export function offerExample(incident: Incident, { finding, instance }: Watch): void {
  if (!finding) return;
  const { diagnosis, changes, gaps, stored } = finding;
  const offered = { instanceId: instance.id, diagnosis, changes, gaps, stored };
  const merit = (example: Example) =>
    (example.diagnosis.cause === incident.topic ? 8 : 0) +
    (example.stored ? 4 : 0) +
    ['low', 'medium', 'high'].indexOf(example.diagnosis.confidence);
  const current = incident.example;
  if (
    !current ||
    merit(offered) > merit(current) ||
    (current.instanceId === instance.id && merit(offered) === merit(current))
  )
    incident.example = offered;
}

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
      list(incident, { id: name, group: null, action: 'notified', reason: null, told: false });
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
