// One instance: where it stands, why, and what joinwatch would do.
import type { CheckResult, Difference, Failure } from '../../lambda/core/diagnosis/types.js';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import { hasNamedCause, type Gap } from '../../lambda/core/model/findings.js';
import { oneLine, plural } from '../../lambda/core/util/strings.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import type { CheckedInstance } from '../live/check.js';
import type { WouldDo } from '../live/would-do.js';
import { style } from '../terminal.js';
import { renderDiagnosis } from './diagnosis.js';
import { ago, block, clockTime, paragraphs, prose, roughly } from './layout.js';

const FAILURES: Record<Failure, (node: string | null) => string> = {
  'never-registered': () => 'It has no Node, and nothing shows that it ever had one.',
  'not-ready': (node) => `Its Node ${node} is not Ready, or not initialised.`,
  'not-usable': (node) => `Its Node ${node} is Ready, but has a startup taint or lacks a resource.`,
  vanished: () => 'It registered, but its Node has vanished.',
};

const ACTIONS: Record<WouldDo['action'], string> = {
  none: 'Nothing',
  alert: 'Alert, and not replace it',
  'would-replace': 'Alert that it would be replaced',
  replace: 'Replace it, and alert',
};

/** Both the verdict and the exit code follow this, and a check marked ✗ makes it true. */
export function hasFault({ state, diagnosis, checks }: CheckedInstance): boolean {
  return state === 'failing' || hasNamedCause(diagnosis) || checks.some(({ proves }) => proves);
}

export function renderCheck(result: CheckedInstance): string {
  const { instanceId, name, cluster, group, launchedAt, state, diagnosis } = result;
  const now = Date.parse(result.checkedAt);
  const heading = `${title(instanceId, [name ?? null, cluster, group, `launched ${ago(launchedAt, now)}`])}\n${describeState(result, now)}`;
  // Where no Node is due, logs that show no cause are no mystery.
  const isHarmless = state !== 'unseen' && !hasFault(result);
  if (state === 'ready') return heading;
  return paragraphs(
    heading,
    isHarmless ? noFault(result) : renderDiagnosis(diagnosis),
    ...findings(result.changes, result.checks, result.gaps),
    wouldDoBlock(result),
  );
}

export function renderEvidence(bundle: Bundle, saved: boolean): string {
  const { instanceId, cluster, group, collectedAt, diagnosis, facts, gaps, sources } = bundle;
  const keep = saved ? '' : ' To keep it, add --output FILE; to read the logs, --html FILE.';
  return paragraphs(
    title(instanceId, [cluster, group, `collected ${clockTime(formatInstant(collectedAt))}`]),
    renderDiagnosis(diagnosis),
    ...findings(facts.changes ?? [], facts.checks ?? [], gaps),
    style.dim(`The bundle holds ${plural(sources.length, 'log')}.${keep}`),
  );
}

function noFault({ checks, diagnosis: { cause } }: CheckedInstance): string {
  if (checks.some(({ status }) => status === 'fail')) return 'No fault is proven, but the checks below name a suspect.';
  if (cause === 'none' || cause === 'unknown') return 'What could be read of it shows no fault.';
  return `No fault is proven, but its logs hint at ${cause}.`;
}

/** A suspect only might be the reason, so it does not get a failure's mark. */
function failedCheck({ title, detail, proves }: CheckResult): string {
  return proves
    ? `${style.red('✗')} ${prose(`${title}: ${detail}`, 4)}`
    : `${style.yellow('?')} ${prose(`${title} (a suspect, not proven): ${detail}`, 4)}`;
}

function title(id: string, particulars: (string | null)[]): string {
  return `${style.bold(id)}  ${style.dim(oneLine(particulars.filter(Boolean).join(' · ')))}`;
}

function describeState(
  { state, failure, node, graceEndsAt, ignoredBecause, clusterError }: CheckedInstance,
  now: number,
): string {
  switch (state) {
    case 'ready':
      return style.green(`✓ It is the Ready Node ${node}.`);
    case 'failing':
      return FAILURES[failure ?? 'never-registered'](node);
    case 'starting':
      return graceEndsAt === null
        ? 'It is still starting: a lifecycle hook holds it, so its grace has not begun.'
        : `It is still starting, with ${roughly(Date.parse(graceEndsAt) - now)} of its grace left.`;
    case 'ignored':
      return `No Node is expected of it: ${ignoredBecause}.`;
    case 'gone':
      return 'It is terminated, or on its way there.';
    case 'unseen':
      return blindness('whether it is a Node is unknown', clusterError ?? '');
  }
}

export function blindness(consequence: string, why: string): string {
  return [
    style.yellow(`? The cluster cannot be read, so ${consequence}.`),
    prose(why, 2),
    style.dim('--kubeconfig or --context names another way in.'),
  ].join('\n  ');
}

function findings(changes: Difference[], checks: CheckResult[], gaps: Gap[]): string[] {
  const having = (wanted: CheckResult['status']) => checks.filter(({ status }) => status === wanted);
  const unchecked = having('not-checked').length;
  const tally = `${having('pass').length} passed${unchecked > 0 ? `, ${unchecked} could not be judged` : ''}; --html or --json has each.`;
  return [
    block(
      'What changed since the last instance that joined',
      changes.map(({ field, before, after }) => oneLine(`${field}: ${before || '(none)'} → ${after || '(none)'}`)),
    ),
    block('Checks from outside', [
      ...having('fail').map(failedCheck),
      ...(checks.length > 0 ? [style.dim(tally)] : []),
    ]),
    gapsBlock(gaps),
  ];
}

export function gapsBlock(gaps: Gap[]): string {
  const distinct = new Map(gaps.map((gap) => [`${gap.source}: ${gap.why.replace(/(?<![.!?])$/, '.')}`, gap.advice]));
  return block(
    'Not collected',
    [...distinct].map(([what, advice]) => `- ${prose(`${what} ${advice}`, 4)}`),
  );
}

function wouldDoBlock({ wouldDo: { configured, inReplaceMode }, state, stack, settings }: CheckedInstance): string {
  const condition = { starting: ' if it has not joined by then', unseen: ' if it could not read the cluster either' };
  const heading = `What joinwatch would do${state === 'starting' || state === 'unseen' ? condition[state] : ''}`;
  if (configured.action === 'none')
    return block('What joinwatch would do', [prose(`Nothing. ${configured.detail}`, 2)]);
  const lines = ({ mode, action, reason, detail, advice }: WouldDo, origin: string) => {
    const verdict = `${ACTIONS[action]}${reason === null || reason === 'mode' ? '' : ` (${reason})`}.`;
    const explanation = reason === 'mode' ? [] : [detail, advice ?? []].flat().map((text) => `  ${prose(text, 4)}`);
    return [`In ${mode} mode${style.dim(origin)}: ${style.bold(verdict)}`, ...explanation];
  };
  return block(heading, [
    ...lines(
      configured,
      ` (${settings === 'defaults' && stack === null ? 'the default' : settings === 'defaults' ? `stack ${stack}` : settings})`,
    ),
    ...(configured.mode === 'replace' ? [] : lines(inReplaceMode, '')),
  ]);
}
