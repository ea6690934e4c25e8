// What an alert says to a person and in which order, before any destination's markup.
import type { Alert, Outcome } from '../../model/alert.js';
import { clip, oneLine } from '../../util/strings.js';
import { formatDuration } from '../../util/time.js';
import { NO_GROUP } from '../../model/machine.js';
import type { Action } from '../../model/reasons.js';

const MAX_ITEM_LENGTH = 1500;
const MAX_LOG_LINE_LENGTH = 600;
const MAX_ITEMS = 15;
const MAX_URL_LENGTH = 2000;
const NAMED_GROUPS = 5;
const NAMED_INSTANCES = 5;

export interface Section {
  heading: string;
  /** `step` is the first thing to do, and `steps` are numbered on from it. */
  style: 'prose' | 'log' | 'list' | 'step' | 'steps';
  items: string[];
}

export interface Pointer {
  label: string;
  /** A URL if `isLink`, else a command or location to copy. */
  target: string;
  isLink: boolean;
}

/** Every string is one printable line of bounded length, and none is escaped. */
export interface Message {
  title: string;
  /** What to read first: the news, then how bad it is. */
  lead: string[];
  sections: Section[];
  pointers: Pointer[];
  footer: string;
}

/** `whole` is for a reader who has no earlier message, or who last heard that it was resolved; `follow-up` leaves out what they have already. */
export type Depth = 'whole' | 'follow-up';

export function composeMessage(alert: Alert, depth: Depth): Message {
  return {
    title: tidy(`[${statusOf(alert, depth)}] ${alert.headline}`),
    lead: bounded({ style: 'prose', items: [newsOf(alert), ...impactOf(alert)] }),
    sections: sectionsOf(alert, depth)
      .map((section) => ({ ...section, heading: clip(oneLine(section.heading), 200), items: bounded(section) }))
      .filter(({ items }) => items.length > 0),
    pointers: pointersOf(alert),
    footer: tidy(`Incident ${alert.incidentId} · ${durationOf(alert)} · ${alert.mode} mode`),
  };
}

const tidy = (text: string): string => clip(oneLine(text), MAX_ITEM_LENGTH);

function bounded({ style, items }: Omit<Section, 'heading'>): string[] {
  const length = style === 'log' ? MAX_LOG_LINE_LENGTH : MAX_ITEM_LENGTH;
  const shown = items.slice(0, MAX_ITEMS).map((item) => clip(oneLine(item), length));
  if (items.length > MAX_ITEMS) shown.push(`… and ${items.length - MAX_ITEMS} more`);
  return shown.filter((item) => item !== '');
}

function statusOf({ test, kind, severity, resolution, reminder }: Alert, depth: Depth): string {
  if (test) return 'TEST';
  if (resolution === 'moved') return 'MOVED';
  if (kind === 'resolved') return resolution === 'unproven' ? 'RESOLVED, fix unproven' : 'RESOLVED';
  const level = severity.toUpperCase();
  if (reminder) return `${level}, still open`;
  if (kind === 'escalated') return `${level}, escalated`;
  return kind === 'updated' && depth === 'follow-up' ? `${level}, update` : level;
}

function newsOf({ test, news, resolution }: Alert): string {
  if (test) return 'This is a test. Nothing is wrong, and there is nothing to do.';
  if (news?.trim()) return news;
  if (resolution === 'unproven') return 'No failed instance remains, but nothing shows yet that the fault is gone.';
  return resolution === 'recovered' ? 'The fault is gone.' : '';
}

/** How bad it is, and whether joinwatch has acted: the details of that lie below the first screen. */
export function impactOf({ kind, news, impact, instances, counts: { replaced, failed } }: Alert): string[] {
  if (kind === 'resolved') return [];
  // A later message has it among its news.
  const kept = news === null ? instances.filter(({ action }) => action === 'kept') : [];
  return [
    ...impact,
    ...(replaced > 0 ? [`joinwatch has replaced ${failed === 1 ? 'it' : `${replaced} of ${failed}`}.`] : []),
    ...kept.map(({ id }) => `${id} is kept for debugging.`),
  ];
}

function durationOf({ kind, at, openedAt }: Alert): string {
  const opened = `opened ${openedAt.slice(0, 10)} ${openedAt.slice(11, 16)} UTC`;
  const age = formatDuration(Date.parse(at) - Date.parse(openedAt));
  if (age === '0s') return opened;
  return kind === 'resolved' ? `${opened}, lasted ${age}` : `${opened}, open for ${age}`;
}

function factsOf(alert: Alert): string[] {
  const { cluster, region, account, counts, groups, instances, kind, cause } = alert;
  const facts = [`Cluster ${cluster} · ${region} · account ${account}`];
  const tally = Object.entries({
    // Without a cause the members may be healthy, and only out of sight.
    [cause === null ? 'affected' : 'failed']: counts.failed,
    [cause === null ? 'remaining' : 'still failing']: counts.failing === counts.failed ? 0 : counts.failing,
    replaced: counts.replaced,
    'would be replaced': counts.wouldReplace,
    'joined late': counts.joinedLate,
  }).flatMap(([label, count]) => (count > 0 ? [`${count} ${label}`] : []));
  const names = groups.map(({ name, failed }) => (groups.length > 1 ? `${name} (${failed})` : name));
  const isGrouped = groups.some(({ name }) => name !== NO_GROUP);
  const where = isGrouped ? [`${names.length > 1 ? 'Groups' : 'Group'} ${some(names, NAMED_GROUPS)}`] : [];
  if (tally.length > 0) where.push(tally.join(', '));
  if (where.length > 0) facts.push(where.join(' · '));
  if (instances.length > 0 && kind !== 'resolved') {
    const ids = instances.map(({ id, action }) =>
      action === 'replaced' || action === 'kept' ? `${id} (${action})` : id,
    );
    facts.push(some(ids, NAMED_INSTANCES, counts.failed));
  }
  return facts;
}

function some(names: string[], most: number, total = names.length): string {
  const shown = names.slice(0, most);
  const rest = Math.max(total, names.length) - shown.length;
  return shown.join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Why and the fix come first, to fit a phone's screen. Commands that terminate, and gaps, come last. */
function sectionsOf(alert: Alert, depth: Depth): Section[] {
  const { cause, confidence, exampleInstanceId, kind, nextSteps, outcomes } = alert;
  const verdict = [cause, confidence && `${confidence} confidence`].filter(Boolean).join(', ');
  const why: Section = { heading: verdict ? `Why (${verdict})` : 'Why', style: 'prose', items: [alert.summary] };
  const first: Section = { heading: 'What to do first', style: 'step', items: nextSteps.slice(0, 1) };
  const where: Section = { heading: 'Where', style: 'prose', items: factsOf(alert) };
  const done = (actions: Action[]): Section => ({
    heading: 'What joinwatch did',
    style: 'list',
    items: actions.flatMap((wanted) => outcomes.filter(({ action }) => action === wanted)).map(describeOutcome),
  });
  const allDone = done(['kept', 'replaced', 'would-replace', 'notified', 'none']);
  // A kept machine can outlast its incident.
  if (depth === 'follow-up' && kind === 'resolved') return [where, done(['kept'])];
  if (depth === 'follow-up' && kind === 'updated') return [why, first, where, allDone];

  const lines = cause === 'unknown' ? 'Most suspicious lines' : 'Evidence';
  const evidence: Section = {
    heading: exampleInstanceId ? `${lines} from ${exampleInstanceId}` : lines,
    style: 'log',
    items: alert.evidence.map(
      ({ source, line, text, repeats = 1 }) => `${source}:${line}${repeats > 1 ? ` (×${repeats})` : ''}  ${text}`,
    ),
  };
  const changes: Section = {
    heading: 'What changed since the last instance that joined',
    style: 'list',
    items: alert.changes.map(({ field, before, after }) => `${field}: ${before || '(none)'} → ${after || '(none)'}`),
  };
  if (kind === 'resolved') return [why, where, evidence, changes, done(['kept', 'replaced'])];

  const gaps = alert.gaps.map(({ source, why: because, advice }) => `${source}: ${sentences(because, advice)}`);
  return [
    why,
    first,
    { heading: 'What to do next', style: 'steps', items: nextSteps.slice(1) },
    evidence,
    changes,
    where,
    allDone,
    { heading: 'What could not be collected', style: 'list', items: gaps },
  ];
}

const VERBS: Record<Action, string> = {
  kept: 'Kept',
  replaced: 'Replaced',
  'would-replace': 'Would replace',
  notified: 'Did not replace',
  none: 'Did not replace',
};

function describeOutcome({ action, reason, count, detail, advice }: Outcome): string {
  const said = sentences(detail, advice);
  return `${VERBS[action]} ${count}${reason ? ` (${reason})` : ''}${said ? `: ${said}` : '.'}`;
}

/** Joins them, with a full stop between two where the first lacks one. */
export function sentences(...parts: (string | null)[]): string {
  const said = parts.flatMap((part) => part?.trim() || []);
  return said.map((part, index) => (index === said.length - 1 || /[.!?]$/.test(part) ? part : `${part}.`)).join(' ');
}

function pointersOf({ runbook, links, kind }: Alert): Pointer[] {
  const targets = {
    Runbook: runbook,
    Instance: kind === 'resolved' ? null : links.instance,
    Evidence: links.evidence ?? links.evidenceUri,
  };
  return Object.entries(targets).flatMap(([label, written]) => {
    if (!written) return [];
    const target = oneLine(written);
    const url = /^https?:\/\//i.test(target) && URL.canParse(target) ? linkable(target) : undefined;
    return url !== undefined && url.length <= MAX_URL_LENGTH
      ? { label, target: url, isLink: true }
      : { label, target: clip(target, MAX_LOG_LINE_LENGTH), isLink: false };
  });
}

/** Encodes what would end a link early in Slack or Markdown. */
function linkable(url: string): string {
  return new URL(url).href.replace(/[ <>|`]/g, encodeURIComponent);
}
