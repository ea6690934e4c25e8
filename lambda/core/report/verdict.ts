// The top of the page: the cause, how far the boot got, the proof, and what to do.
import { findCause } from '../diagnosis/catalogue.js';
import type { Citation, Diagnosis, Failure } from '../diagnosis/types.js';
import { formatInstant } from '../util/time.js';
import { linkOrCode, markup, prose, section, type Content, type Markup } from './markup.js';
import type { Report } from './report.js';
import { anchorOf, type ShownLog } from './selection.js';

const FAILURES: Record<Failure, string> = {
  'never-registered': 'Never registered',
  'not-ready': 'Registered, not Ready',
  'not-usable': 'Ready, but not usable',
  vanished: 'Registered, then vanished',
};

/** A user's own rule has no title but its id. */
export function titleOf({ cause }: Diagnosis): string {
  return findCause(cause)?.title ?? cause;
}

export function toneOf({ cause }: Diagnosis): string {
  if (cause === 'none') return 'good';
  return cause === 'unknown' ? 'unsure' : 'bad';
}

export function heading({ diagnosis, instanceId, cluster, group, facts, collectedAt }: Report): Markup {
  const particulars = Object.entries({
    Instance: instanceId,
    Cluster: cluster,
    Group: group,
    Role: (facts?.controlPlane === true || diagnosis.controlPlane) && 'Control plane',
    Installer: diagnosis.installer,
    State: facts?.failure && FAILURES[facts.failure],
    Collected: collectedAt !== undefined && formatInstant(collectedAt),
  }).map(([label, value]) => value && markup`<div><dt>${label}</dt><dd>${value}</dd></div>`);
  return markup`
<header>
<p class="tags"><b>joinwatch</b> <code class="tag toned">${diagnosis.cause}</code> <span class="tag">${diagnosis.confidence} confidence</span></p>
<h1>${titleOf(diagnosis)}</h1>
<p class="summary">${prose(diagnosis.summary)}</p>
${particulars.some(Boolean) && markup`<dl>${particulars}</dl>`}
</header>`;
}

export function stageTrack({ stages }: Diagnosis, logs: readonly ShownLog[]): Content {
  const steps = stages.map(({ stage, status, evidence }) => {
    const anchor = evidence && anchorOf(logs, evidence);
    const name = anchor ? markup`<a href="#${anchor}">${stage}</a>` : stage;
    return markup`<li class="${status}"><b>${name}</b> <span>${status.replace('-', ' ')}</span></li>`;
  });
  return steps.length > 0 && markup`<ol id="stages" aria-label="Stages of the join">${steps}</ol>`;
}

function citationView(citation: Citation, logs: readonly ShownLog[]): Markup {
  const place = `${citation.source}:${citation.line}`;
  const anchor = anchorOf(logs, citation);
  const repeats = citation.repeats !== undefined && markup` <span class="quiet">· ${citation.repeats} like it</span>`;
  return markup`<li><p>${anchor ? markup`<a href="#${anchor}">${place}</a>` : place}${repeats}</p><samp>${citation.text}</samp></li>`;
}

export function evidenceSection({ cause, evidence }: Diagnosis, logs: readonly ShownLog[]): Content {
  const title = cause === 'unknown' ? 'Most suspicious lines' : 'Evidence';
  const items = evidence.map((citation) => citationView(citation, logs));
  return items.length > 0 && section('evidence', title, markup`<ul class="citations">${items}</ul>`);
}

export function nextStepsSection({ nextSteps, runbook, cause }: Diagnosis): Markup {
  return section('next-steps', 'What to do next', [
    nextSteps.length > 0 && markup`<ol>${nextSteps.map((step) => markup`<li>${prose(step)}</li>`)}</ol>`,
    markup`<p>Runbook: ${linkOrCode(runbook, cause)}</p>`,
  ]);
}

export function alternativesSection({ alternatives }: Diagnosis): Content {
  const items = alternatives.map(
    ({ cause, confidence, summary }) =>
      markup`<li><p><code>${cause}</code> <span class="quiet">${confidence} confidence</span></p>${prose(summary)}</li>`,
  );
  return items.length > 0 && section('alternatives', 'Also possible', markup`<ul class="rows">${items}</ul>`);
}
