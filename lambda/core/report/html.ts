// One self-contained page about one instance. It runs no script and loads nothing.
import { createHash } from 'node:crypto';
import { Redactor } from '../util/redact.js';
import { changesSection, checksSection, gapsSection, timelineSection } from './findings.js';
import { incidentSection } from './incident.js';
import { logsSection } from './logs.js';
import { markup } from './markup.js';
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

function contentSecurityPolicy(): string {
  const styleHash = createHash('sha256').update(STYLE.html).digest('base64');
  return `default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'`;
}

/** Logs are redacted here. All other text must be already, as a diagnosis and a bundle are. */
export function renderReport(report: Report, redactor = new Redactor()): string {
  const { diagnosis, facts } = report;
  const logs = selectLogs(report, redactor);
  const title = [titleOf(diagnosis), report.instanceId, 'joinwatch'].filter(Boolean).join(' · ');
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentSecurityPolicy()}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}</style>
</head>
<body class="${toneOf(diagnosis)}">
<main>
${heading(report)}
${stageTrack(diagnosis, logs)}
${incidentSection(report.incident)}
${evidenceSection(diagnosis, logs)}
${nextStepsSection(diagnosis)}
<div class="pair">${changesSection(facts?.changes)}${timelineSection(report.timeline)}</div>
${checksSection(facts?.checks)}
<div class="pair">${gapsSection(report.gaps)}${alternativesSection(diagnosis)}</div>
${logsSection(logs, report.sources.length)}
<footer>Known kinds of secret are redacted. Read the logs before you share this page.</footer>
</main>
</body>
</html>
`.html;
}
