// An incident's present state as the alert that people and machines receive.
import { groupBy } from '../util/collections.js';
import { runbookFor } from '../diagnosis/catalogue.js';
import { evidenceKeys } from '../evidence/bundle.js';
import { redact } from '../util/redact.js';
import type { Pass } from '../pass.js';
import type { Holds } from '../remediation/decide.js';
import { plural } from '../util/strings.js';
import { formatInstant } from '../util/time.js';
import type { Watch } from '../model/watch.js';
import { MAX_LISTED_GROUPS, type Alert, type Outcome } from '../model/alert.js';
import { memberCount, type Incident } from '../model/incident.js';
import { instanceConsoleUrl } from '../config/aws-partitions.js';
import { BLIND_TOPIC, causeOfTopic, DIGEST_TOPIC } from '../model/topics.js';
import { describeMove, explainBlindness, headlineOf, newsOf } from './wording.js';

export interface Situation {
  incident: Incident;
  /** Its members that still run. */
  failing: Watch[];
  holds: Holds;
}

export function composeAlert(
  pass: Pass,
  situation: Situation,
  kind: Alert['kind'],
  resolution: Alert['resolution'],
  movedTo?: string,
): Alert {
  const { settings, ports, lease, now } = pass;
  const { incident, failing } = situation;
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
    ...explanation(situation),
    ...(isBlind && explainBlindness(lease.item)),
    ...(movedTo && describeMove(incident, movedTo)),
    counts: { ...incident.tally, failing: failing.length + incident.strayNodes },
    groups: incident.groups.toSorted((a, b) => b.failed - a.failed).slice(0, MAX_LISTED_GROUPS),
    instances: incident.listed
      .map(({ id, group, action, reason }) => ({ id, group, action, reason }))
      .sort((a, b) => acted(b) - acted(a)),
    exampleInstanceId: example?.instanceId ?? null,
    evidence: example?.diagnosis.evidence ?? [],
    changes: example?.changes ?? [],
    outcomes: outcomesOf(situation),
    gaps: example?.gaps ?? [],
    runbook: example?.diagnosis.runbook ?? (cause === null ? null : runbookFor(cause, settings)),
    links: {
      instance: example?.instanceId ? instanceConsoleUrl(settings.installation, example.instanceId) : null,
      evidence: keys ? ports.evidence.locate(keys.report).consoleUrl : null,
      evidenceUri: keys ? ports.evidence.locate(keys.bundle).uri : null,
    },
    resolution,
    movedTo: movedTo ? causeOfTopic(movedTo) : null,
  };
}

function explanation({ incident, failing }: Situation): Pick<Alert, 'summary' | 'nextSteps'> {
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

function outcomesOf({ incident, failing, holds }: Situation): Outcome[] {
  const { tally, symptoms, strayNodes } = incident;
  const plain = (action: Outcome['action'], count: number, detail: string): Outcome[] =>
    count > 0 ? [{ action, reason: null, count, detail, advice: null }] : [];
  const held = groupBy(
    failing.flatMap((watch) => holds.get(watch) ?? []),
    ({ reason }) => reason,
  );
  const departed = symptoms.includes('gone')
    ? memberCount(incident) - tally.replaced - tally.joinedLate - failing.length
    : 0;
  return [
    ...plain('replaced', tally.replaced, 'Terminated in its Auto Scaling group, which launches a successor.'),
    ...plain('would-replace', tally.wouldReplace, 'Every guard passed, but the cluster is in dry-run mode.'),
    ...[...held.values()].flatMap(([first, ...rest]): Outcome[] =>
      first
        ? [
            {
              action: 'notified',
              reason: first.reason,
              count: rest.length + 1,
              detail: redact(first.detail),
              advice: first.advice,
            },
          ]
        : [],
    ),
    ...plain('notified', departed, 'Something other than joinwatch terminated it.'),
    ...plain(
      'notified',
      strayNodes,
      `joinwatch deletes no Node, and leaves ${plural(strayNodes, 'Node')} for you to look at.`,
    ),
  ];
}
