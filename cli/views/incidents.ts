import { group as groupBy } from 'd3-array';
import type { Severity } from '../../lambda/core/config/config.js';
import { FRESH_HEARTBEAT } from '../../lambda/core/doctor/cluster.js';
import { renderText } from '../../lambda/core/report/message/text.js';
import type { Decision } from '../../lambda/core/store/formats.js';
import { oneLine, plural } from '../../lambda/core/util/strings.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import type { ClusterStatus } from '../live/controls.js';
import type { IncidentDetail, IncidentSummary } from '../live/incident-summary.js';
import { style } from '../terminal.js';
import { holdsOn } from './controls.js';
import { ago, block, clockTime, columns, paragraphs, prose } from './layout.js';

const paint = (severity: Severity) =>
  ({ critical: style.red, error: style.red, warning: style.yellow, info: style.cyan })[severity];

/** `older` counts the resolved ones that are left out. */
export function renderIncidents(
  incidents: IncidentSummary[],
  statuses: ClusterStatus[],
  older: number,
  now: number,
): string {
  const open = incidents.filter(({ resolvedAt }) => resolvedAt === null);
  const resolved = incidents.filter(({ resolvedAt }) => resolvedAt !== null);
  const cautions = statuses.flatMap((status) =>
    [...silence(status, now), ...holdsOn(status, now)].map(
      (text) => `${style.yellow('!')} ${prose(`${status.cluster}: ${text}`, 2)}`,
    ),
  );
  const hints = [
    ...incidents.slice(0, 1).map(({ id }) => prose(`For all about one: \`joinwatch incidents show ${id}\``)),
    ...(older > 0 ? [style.dim(`--all adds ${plural(older, 'older incident')}.`)] : []),
  ];
  return paragraphs(
    open.length > 0 ? block('Open', entries(open, now)) : 'No open incident.',
    block('Resolved', entries(resolved, now)),
    cautions.join('\n'),
    hints.join('\n'),
  );
}

/** An empty list means nothing if nobody is looking. */
function silence({ lastPassAt }: ClusterStatus, now: number): string[] {
  if (lastPassAt !== null && now - Date.parse(lastPassAt) <= FRESH_HEARTBEAT) return [];
  const when = lastPassAt === null ? 'no pass has finished yet' : `the last pass ran ${ago(lastPassAt, now)}`;
  return [`${when}, so failures may be going unseen. Run \`joinwatch doctor\`.`];
}

function entries(incidents: IncidentSummary[], now: number): string[] {
  const heads = columns(
    incidents.map(({ id, severity, headline }) => [id, paint(severity)(severity), oneLine(headline)]),
  );
  return incidents.flatMap(({ id, cause, counts, openedAt, resolvedAt, muted }, index) => {
    const particulars = [
      cause,
      counts.replaced > 0 && `${counts.replaced} replaced`,
      `opened ${ago(openedAt, now)}`,
      resolvedAt !== null && `resolved ${ago(resolvedAt, now)}`,
      muted && 'muted',
    ];
    return [heads[index] ?? '', `${' '.repeat(id.length)}  ${style.dim(particulars.filter(Boolean).join(' · '))}`];
  });
}

export function renderIncident(detail: IncidentDetail, now: number): string {
  const { alert, counts, severity, instances } = detail;
  const [title = '', ...body] = alert ? renderText(alert, 'whole').split('\n') : [detail.headline];
  const told =
    alert && `The message above is from ${ago(alert.at, now)}${detail.muted ? ', and a mute held it back' : ''}.`;
  const hasMoved = !alert || counts.failed !== alert.counts.failed || counts.replaced !== alert.counts.replaced;
  const latest = hasMoved && `By now ${counts.failed} failed, and ${counts.replaced} replaced.`;
  const listed =
    counts.failed > instances.length ? ` (${instances.length} of ${counts.failed.toLocaleString('en-US')})` : '';
  const example = alert?.links.evidenceUri && alert.exampleInstanceId;
  return paragraphs(
    [style.bold(paint(severity)(title)), ...body].join('\n'),
    [told, latest].filter(Boolean).join(' '),
    block(`Instances and decisions${listed}`, histories(detail)),
    example ? prose(`For the logs: \`joinwatch evidence ${example} --html report.html\``) : null,
  );
}

const VERBS: Record<Decision['decision'], string> = {
  hold: 'not replaced',
  'would-replace': 'would replace',
  replace: 'replace',
};

/** Instances with the same story share one telling of it. */
function histories({ instances, decisions }: IncidentDetail): string[] {
  const byInstance = groupBy(decisions, ({ instanceId }) => instanceId);
  const story = (id: string) =>
    (byInstance.get(id) ?? []).map(({ at, decision, reason, detail }) => {
      const verdict = `${VERBS[decision]}${reason === null ? '' : ` (${reason})`}`;
      return `  ${style.dim(clockTime(formatInstant(at)))}  ${prose(`${verdict}: ${detail}`, 26)}`;
    });
  return [...groupBy(instances, ({ id }) => story(id).join('\n')).values()].flatMap((alike) => [
    ...columns(
      alike.map(({ id, group, action }) => [
        id,
        oneLine(group ?? ''),
        action === 'replaced' ? style.yellow(action) : action,
      ]),
    ),
    ...(alike.length > 1 && byInstance.has(alike[0]?.id ?? '')
      ? [style.dim(`  For each of these ${alike.length}:`)]
      : []),
    ...story(alike[0]?.id ?? ''),
  ]);
}
