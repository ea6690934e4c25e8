// An incident's present state as the alert that people and machines receive.
import { group as groupBy } from 'd3-array';
import { instanceConsoleUrl } from '../../config/aws-partitions.js';
import { isAtLeast } from '../../config/config.js';
import { runbookFor } from '../../diagnosis/catalogue.js';
import { evidenceKeys } from '../../evidence/bundle.js';
import { MAX_LISTED_GROUPS, type Alert, type Outcome } from '../../model/alert.js';
import { isMuted } from '../../model/cluster-item.js';
import { memberCount, type Incident } from '../../model/incident.js';
import type { EvidenceStore } from '../../model/ports.js';
import { BLIND_TOPIC, causeOfTopic, DIGEST_TOPIC } from '../../model/topics.js';
import { redact } from '../../util/redact.js';
import { plural } from '../../util/strings.js';
import { formatInstant } from '../../util/time.js';
import { resolutionOf } from './schedule.js';
import { holdsOn, type Situation } from './situation.js';
import { describeMove, explainBlindness, headlineOf, newsOf } from './wording.js';

/** Puts a new message on the incident, to be queued for each destination that is to get it. */
export function withMessage(
  incident: Incident,
  kind: Alert['kind'],
  situation: Situation,
  bucket: EvidenceStore,
): Incident {
  const { settings, item, now } = situation.snapshot;
  const { topic, heard, tally, brakes, expectsReplacement, listed } = incident;
  const alert = composeAlert(incident, kind, situation, bucket);
  // No mute may leave a page open for ever, or a termination untold.
  const muted = isMuted(item, topic, now) && !(kind === 'resolved' && (heard || tally.replaced > 0));
  return {
    ...incident,
    latest: { alert, brakes, expectsReplacement, muted },
    heard: heard || !muted,
    listed: muted ? listed : listed.map((entry) => ({ ...entry, told: true })),
    unqueued: settings.destinations
      .filter(({ type, minSeverity }) => isAtLeast(alert.severity, minSeverity) && (!muted || type === 'eventbridge'))
      .map(({ name }) => name),
  };
}

function composeAlert(incident: Incident, kind: Alert['kind'], situation: Situation, bucket: EvidenceStore): Alert {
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
    headline: headlineOf(incident),
    news: kind === 'opened' || kind === 'blind' ? null : newsOf(incident, resolution),
    cause,
    confidence: cause === null ? null : (example?.diagnosis.confidence ?? null),
    ...explanation(incident, situation),
    ...(isBlind && explainBlindness(item)),
    ...(movedTo && describeMove(incident, movedTo)),
    counts: { ...incident.tally, failing: failing.length + incident.strayNodes },
    groups: incident.groups.toSorted((a, b) => b.failed - a.failed).slice(0, MAX_LISTED_GROUPS),
    instances: incident.listed
      .map(({ id, group, action, reason }) => ({ id, group, action, reason }))
      .sort((a, b) => acted(b) - acted(a)),
    exampleInstanceId: example?.instanceId ?? null,
    evidence: example?.diagnosis.evidence ?? [],
    changes: example?.changes ?? [],
    sharedBy: {},
    impact: [],
    pendingPods: null,
    reminder: false,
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
  return { summary, nextSteps: allGone ? [saved, ...nextSteps] : nextSteps };
}

function outcomesOf(incident: Incident, situation: Situation): Outcome[] {
  const { tally, symptoms, strayNodes } = incident;
  const plain = (action: Outcome['action'], count: number, detail: string): Outcome[] =>
    count > 0 ? [{ action, reason: null, count, detail, advice: null }] : [];
  const held = groupBy(holdsOn(situation), ({ reason }) => reason);
  const departed = symptoms.includes('gone')
    ? memberCount(incident) - tally.replaced - tally.joinedLate - situation.failing.length
    : 0;
  return [
    ...plain('replaced', tally.replaced, 'Terminated in its Auto Scaling group, which launches a successor.'),
    ...plain('would-replace', tally.wouldReplace, 'Every guard passed, but the cluster is in dry-run mode.'),
    ...[...held.values()].flatMap((alike) =>
      alike.slice(0, 1).map(({ reason, detail, advice }): Outcome => ({
        action: 'notified',
        reason,
        count: alike.length,
        detail: redact(detail),
        advice,
      })),
    ),
    ...plain('notified', departed, 'Something other than joinwatch terminated it.'),
    ...plain(
      'notified',
      strayNodes,
      `joinwatch deletes no Node, and leaves ${plural(strayNodes, 'Node')} for you to look at.`,
    ),
  ];
}
