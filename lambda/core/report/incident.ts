// The incident that the instance belongs to: how big it is, and what joinwatch did.
import type { Alert, Outcome } from '../model/alert.js';
import { plural } from '../util/strings.js';
import { linkOrCode, markup, prose, section, type Content, type Markup } from './markup.js';

const ACTIONS: Record<Outcome['action'], string> = {
  none: 'No action',
  notified: 'Not replaced',
  'would-replace': 'Would replace',
  replaced: 'Replaced',
  kept: 'Kept for debugging',
};

function stateOf({ kind, resolution }: Alert): string {
  if (kind !== 'resolved') return 'open';
  if (resolution === 'moved') return 'moved to another incident';
  return resolution === 'unproven' ? 'resolved, fix unproven' : 'resolved';
}

function figures({ counts }: Alert): Markup {
  const always = Object.entries({ Failed: counts.failed, 'Still failing': counts.failing, Replaced: counts.replaced });
  const ifAny = Object.entries({ 'Would replace': counts.wouldReplace, 'Joined late': counts.joinedLate });
  const items = [...always, ...ifAny.filter(([, count]) => count > 0)].map(
    ([label, count]) => markup`<div><dt>${label}</dt><dd>${count}</dd></div>`,
  );
  return markup`<dl class="figures">${items}</dl>`;
}

function outcomeView({ action, reason, count, detail, advice }: Outcome): Markup {
  return markup`<li><b>${ACTIONS[action]}: ${count}</b> ${reason && markup`<code>${reason}</code>`}
<p>${prose(detail)}</p>${advice && markup`<p class="quiet">${prose(advice)}</p>`}</li>`;
}

function members({ instances, groups, counts }: Alert): Content {
  if (instances.length === 0) return undefined;
  const rows = instances.map(
    ({ id, group, action, reason }) =>
      markup`<tr><td><samp>${id}</samp></td><td>${group}</td><td>${ACTIONS[action]} ${reason && markup`<code>${reason}</code>`}</td></tr>`,
  );
  const listed = counts.failed > instances.length ? `${instances.length} of ` : '';
  const total = plural(Math.max(counts.failed, instances.length), 'instance');
  const where = groups.length > 0 && `: ${groups.map(({ name, failed }) => `${name} (${failed})`).join(', ')}`;
  return markup`<details><summary>${listed}${total}${where}</summary>
<table><thead><tr><th>Instance</th><th>Group</th><th>Action</th></tr></thead><tbody>${rows}</tbody></table></details>`;
}

export function incidentSection(alert: Alert | undefined): Content {
  if (!alert) return undefined;
  const tags = [alert.severity, stateOf(alert), `${alert.mode} mode`].map(
    (tag) => markup`<span class="tag">${tag}</span> `,
  );
  const link = alert.links.instance && [' · ', linkOrCode(alert.links.instance, 'Instance in the AWS console')];
  return section('incident', 'Incident', [
    markup`<p class="tags"><b>${alert.headline}</b> ${tags}</p>`,
    alert.news && markup`<p>${prose(alert.news)}</p>`,
    markup`<p class="quiet"><samp>${alert.incidentId}</samp> · opened ${alert.openedAt} · ${alert.account}, ${alert.region}${link}</p>`,
    figures(alert),
    alert.outcomes.length > 0 && markup`<ul class="rows">${alert.outcomes.map(outcomeView)}</ul>`,
    members(alert),
  ]);
}
