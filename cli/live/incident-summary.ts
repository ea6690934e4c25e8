// An incident's record as the command line shows it.
import type { Alert } from '../../lambda/core/model/alert.js';
import { isResolved, type Incident } from '../../lambda/core/model/incident.js';
import { BLIND_TOPIC, causeOfTopic } from '../../lambda/core/model/topics.js';
import { headlineOf } from '../../lambda/core/reconcile/announce/wording.js';
import type { Severity } from '../../lambda/core/config/config.js';
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { attempt } from '../../lambda/core/util/errors.js';
import type { EvidenceStore } from '../../lambda/core/model/ports.js';
import type { Decision } from '../../lambda/core/store/formats.js';
import type { Report } from '../../lambda/core/report/report.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import { warn } from '../terminal.js';
import { findBundle } from './evidence.js';

export interface IncidentSummary {
  id: string;
  cluster: string;
  /** Null for an unreadable cluster, and for the digest of instances older than the installation. */
  cause: string | null;
  severity: Severity;
  headline: string;
  openedAt: string;
  resolvedAt: string | null;
  /** Its last message was held back by a mute. */
  muted: boolean;
  /** As of the last pass, which may be later than the last message. */
  counts: Incident['tally'];
  groups: Incident['groups'];
}

export interface IncidentDetail extends IncidentSummary {
  /** The last message; null in the moment before the first. */
  alert: Alert | null;
  instances: Alert['instances'];
  decisions: Decision[];
}

export function summariseIncident(incident: Incident): IncidentSummary {
  const { id, cluster, topic, severity, latest, tally, groups } = incident;
  return {
    id,
    cluster,
    cause: causeOfTopic(topic),
    severity,
    headline: headlineOf(incident),
    openedAt: formatInstant(incident.openedAt),
    resolvedAt: latest && isResolved(incident) ? latest.alert.at : null,
    muted: latest?.muted ?? false,
    counts: tally,
    groups: groups.map(({ name, failed }) => ({ name, failed })),
  };
}

/** With its example's logs while the bucket has them, and with the lines that the incident itself keeps after that. */
export async function reportOn(
  { cluster, topic, example: kept, latest }: Incident,
  store: EvidenceStore,
): Promise<Report> {
  const incident = latest?.alert;
  const example = topic === BLIND_TOPIC ? null : kept;
  if (!example) {
    const told = incident && { summary: incident.summary, nextSteps: incident.nextSteps };
    return { cluster, incident, sources: [], diagnosis: { ...diagnose({ sources: [] }), ...told } };
  }
  const { instanceId, stored, diagnosis, changes, gaps } = example;
  if (stored && instanceId !== null) {
    const bundle = await attempt(findBundle(store, [cluster], instanceId));
    if (bundle && !(bundle instanceof Error)) return { ...bundle, incident };
    warn(`the report has only the cited lines: ${bundle?.message ?? 'the logs have expired'}`);
  }
  return { cluster, instanceId: instanceId ?? undefined, incident, sources: [], diagnosis, facts: { changes }, gaps };
}
