// An incident's present state as the alert that people and machines receive.
import { group as groupBy } from 'd3-array';
import { union } from 'es-toolkit';
import { instanceConsoleUrl } from '../../config/aws-partitions.js';
import { isAtLeast, type ReconcilerSettings } from '../../config/config.js';
import { runbookFor } from '../../diagnosis/catalogue.js';
import { evidenceKeys } from '../../evidence/bundle.js';
import { MAX_LISTED_GROUPS, type Alert, type Outcome } from '../../model/alert.js';
import { isMuted } from '../../model/cluster-item.js';
import type { Incident } from '../../model/incident.js';
import { matchesPattern } from '../../model/machine.js';
import type { EvidenceStore } from '../../model/ports.js';
import { BLIND_TOPIC, causeOfTopic, DIGEST_TOPIC } from '../../model/topics.js';
import { redact } from '../../util/redact.js';
import { plural } from '../../util/strings.js';
import { formatInstant } from '../../util/time.js';
import { resolutionOf, type Due } from './schedule.js';
import { impactOf } from './severity.js';
import { whatIsShared } from './shared.js';
import { holdsOn, type Situation } from './situation.js';
import {
  departedCount,
  describeLoop,
  describeMove,
  explainBlindness,
  headlineOf,
  newsOf,
  reminderOf,
} from './wording.js';

/** Puts a new message on the incident, to be queued for each destination that is to get it. */
export function withMessage(incident: Incident, due: Due, situation: Situation, bucket: EvidenceStore): Incident {
  const { settings, item, now } = situation.snapshot;
  const { heard, heardBy, tally, brakes, expectsReplacement, listed } = incident;
  const alert = composeAlert(incident, due, situation, bucket);
  // No mute may leave a page open for ever, or a termination untold.
  const muted = isMuted(item, incident, now) && !(due === 'resolved' && (heard || tally.replaced > 0));
  // Whoever is told that an incident has moved must hear of the one that it has moved to.
  const hasMovedHere = ({ moved, topic }: Incident) =>
    incident.topic in moved || (topic === BLIND_TOPIC && incident.controlPlane);
  const informed = [heardBy, ...situation.others.filter(hasMovedHere).map((other) => other.heardBy)].flat();
  const unqueued = settings.destinations
    .filter((destination) => informed.includes(destination.name) || wants(destination, incident))
    .filter(({ type }) => !muted || type === 'eventbridge')
    .map(({ name }) => name);
  return {
    ...incident,
    latest: { alert, brakes, expectsReplacement, muted },
    heard: heard || !muted,
    heardBy: union(heardBy, unqueued),
    listed: muted ? listed : listed.map((entry) => ({ ...entry, told: true })),
    notices: [],
    unqueued,
  };
}

function wants(
  { minSeverity, groups, causes }: ReconcilerSettings['destinations'][number],
  incident: Incident,
): boolean {
  const hasGroup = (pattern: string) => incident.groups.some(({ name }) => matchesPattern(pattern, name));
  return (
    isAtLeast(incident.severity, minSeverity) &&
    (groups?.some(hasGroup) ?? true) &&
    (causes?.includes(incident.topic) ?? true)
  );
}

function composeAlert(incident: Incident, due: Due, situation: Situation, bucket: EvidenceStore): Alert {
  const kind = due === 'reminder' ? 'updated' : due;
  const { sharedBy, sentences, rollBack } =
    incident.topic === BLIND_TOPIC ? { sharedBy: {}, sentences: [] } : whatIsShared(incident, situation.snapshot);
  const { summary, nextSteps } = explanation(incident, situation);
  const { pendingPods = null } = situation;
  const impact = [
    impactOf(incident, situation).why,
    pendingPods ? `${plural(pendingPods, 'pod is', 'pods are')} waiting for a node.` : undefined,
  ];
  const {
    snapshot: { settings, item, now },
    failing,
  } = situation;
  const resolution = kind === 'resolved' ? resolutionOf(incident, situation) : null;
  const movedTo = resolution === 'moved' ? situation.movedTo : undefined;
  const sequence = (incident.latest?.alert.sequence ?? 0) + 1;
  const isBlind = incident.topic === BLIND_TOPIC;
  const example = isBlind ? null : incident.example;
  const cause = causeOfTopic(incident.topic);
  const keys = example?.stored && example.instanceId ? evidenceKeys(incident.cluster, example.instanceId) : undefined;
  const acted = ({ action }: { action: string }) => Number(action === 'replaced');
  return {
    version: 1,
    id: `${incident.id}.${sequence}`,
    incidentId: incident.id,
    sequence,
    kind,
    test: false,
    at: formatInstant(now),
    openedAt: formatInstant(incident.openedAt),
    severity: incident.severity,
    ...settings.installation,
    cluster: incident.cluster,
    mode: settings.cluster.mode,
    headline: headlineOf(incident) + describeLoop(incident, failing),
    news:
      kind === 'opened' || kind === 'blind'
        ? null
        : due === 'reminder'
          ? reminderOf(incident, failing, now)
          : newsOf(incident, resolution),
    cause,
    confidence: cause === null ? null : (example?.diagnosis.confidence ?? null),
    summary,
    nextSteps: rollBack ? [rollBack, ...nextSteps.filter((step) => !step.includes('amiSelectorTerms'))] : nextSteps,
    ...(isBlind && explainBlindness(item, settings.cluster.mode)),
    ...(movedTo && describeMove(incident, movedTo)),
    counts: { ...incident.tally, failing: failing.length + incident.strayNodes },
    groups: incident.groups
      .toSorted((a, b) => b.failed - a.failed)
      .slice(0, MAX_LISTED_GROUPS)
      .map(({ name, failed }) => ({ name, failed })),
    instances: incident.listed
      .map(({ id, group, action, reason }) => ({ id, group, action, reason }))
      .sort((a, b) => acted(b) - acted(a)),
    exampleInstanceId: example?.instanceId ?? null,
    evidence: example?.diagnosis.evidence ?? [],
    changes: example?.changes ?? [],
    sharedBy,
    impact:
      kind === 'resolved'
        ? []
        : [...impact, ...sentences, incident.networkFault?.detail].filter((each) => each !== undefined),
    pendingPods,
    reminder: due === 'reminder',
    outcomes: outcomesOf(incident, situation),
    gaps: example?.gaps ?? [],
    runbook: example?.diagnosis.runbook ?? (cause === null ? null : runbookFor(cause, settings)),
    links: {
      instance: example?.instanceId ? instanceConsoleUrl(settings.installation, example.instanceId) : null,
      evidence: keys ? bucket.locate(keys.report).consoleUrl : null,
      evidenceUri: keys ? bucket.locate(keys.bundle).uri : null,
    },
    resolution,
    movedTo: movedTo ? causeOfTopic(movedTo) : null,
  };
}

function explanation(incident: Incident, { failing }: Situation): Pick<Alert, 'summary' | 'nextSteps'> {
  const { topic, example, cluster, latest } = incident;
  const scan = `Run \`joinwatch scan --cluster ${cluster}\` for each instance's cause.`;
  if (topic === BLIND_TOPIC)
    return { summary: latest?.alert.summary ?? 'joinwatch could not list Nodes.', nextSteps: [] };
  if (topic === DIGEST_TOPIC) {
    const causes = [...groupBy(failing, ({ cause }) => cause)].map(([cause, { length }]) => `${cause} (${length})`);
    const exempt =
      'For a machine that is not meant to be a Node, set `expectNode: false` on its group or tag it `joinwatch:ignore`.';
    return {
      summary: causes.length > 0 ? `Causes: ${causes.join(', ')}.` : 'None of them is still failing.',
      nextSteps: [scan, exempt],
    };
  }
  if (!example) return { summary: 'No evidence has been collected yet.', nextSteps: [scan] };
  const { summary, nextSteps } = example.diagnosis;
  const allGone = example.stored && incident.symptoms.every((symptom) => symptom === 'gone');
  const saved = `The machine is gone; run \`joinwatch evidence ${example.instanceId}\` for what was saved. Take any step that needs a machine on the next that fails.`;
  return { summary, nextSteps: allGone ? [...nextSteps, saved] : nextSteps };
}

function outcomesOf(incident: Incident, situation: Situation): Outcome[] {
  const { tally, strayNodes } = incident;
  const plain = (action: Outcome['action'], count: number, detail: string): Outcome[] =>
    count > 0 ? [{ action, reason: null, count, detail, advice: null }] : [];
  const held = groupBy(holdsOn(situation), ({ reason, kept }) => kept ?? reason);
  const departed = departedCount(incident, situation.failing);
  return [
    ...plain('replaced', tally.replaced, 'Terminated through its owner, which launches a successor.'),
    ...plain('would-replace', tally.wouldReplace, 'Every guard passed, but the cluster is in dry-run mode.'),
    ...[...held.values()].flatMap((alike) =>
      alike.slice(0, 1).map(({ reason, detail, advice, kept }): Outcome => ({
        action: kept ? 'kept' : 'notified',
        reason,
        count: alike.length,
        detail: redact(detail),
        advice,
      })),
    ),
    ...plain('notified', departed, 'Terminated by something other than joinwatch.'),
    ...plain(
      'notified',
      strayNodes,
      `joinwatch deletes no Node, and leaves ${plural(strayNodes, 'Node')} for you to look at.`,
    ),
  ];
}
