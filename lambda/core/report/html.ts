// One self-contained page about one instance.
import { Redactor } from '../util/redact.js';
import { changesSection, checksSection, gapsSection, timelineSection } from './findings.js';
import { incidentSection } from './incident.js';
import { logsSection } from './logs.js';
import { markup } from './markup.js';
import { renderPage } from './page.js';
import type { Report } from './report.js';
import { selectLogs } from './selection.js';
import { STYLE } from './style.js';
import {
  alternativesSection,
  evidenceSection,
  heading,
  nextStepsSection,
  stageTrack,
  titleOf,
  toneOf,
} from './verdict.js';

/** Logs are redacted here. All other text must be already, as a diagnosis and a bundle are. */
export function renderReport(report: Report, redactor = new Redactor()): string {
  const { diagnosis, facts } = report;
  const logs = selectLogs(report, redactor);
  const title = [titleOf(diagnosis), report.instanceId, 'joinwatch'].filter(Boolean).join(' · ');
  const body = markup`${heading(report)}
${stageTrack(diagnosis, logs)}
${incidentSection(report.incident)}
${evidenceSection(diagnosis, logs)}
${nextStepsSection(diagnosis)}
<div class="pair">${changesSection(facts?.changes)}${timelineSection(report.timeline)}</div>
${checksSection(facts?.checks)}
<div class="pair">${gapsSection(report.gaps)}${alternativesSection(diagnosis)}</div>
${logsSection(logs, report.sources.length)}
<footer>Known kinds of secret are redacted. Read the logs before you share this page.</footer>`;
  return renderPage({ title, tone: toneOf(diagnosis), style: STYLE, body });
}
