// Every change of a watch's status. docs/how-it-works.md draws them.
import { pick } from 'es-toolkit';
import type { Failure } from '../diagnosis/types.js';
import { SECOND } from '../util/time.js';
import { hasNamedCause } from './findings.js';
import type { Machine } from './machine.js';
import { BLIND_TOPIC } from './topics.js';
import { causeOf, commonSchema, type Cause, type IncidentUpdate, type Watch, type WatchIn } from './watch.js';

/** The primary interface is attached within moments of the first launch. */
const ATTACH_TOLERANCE = 10 * SECOND;
const COMMON = commonSchema.keyof().options;
const EVIDENCE = ['expectedSince', 'consoleReadAt', 'consoleSaved', 'sampled', 'collector', 'finding'] as const;
const WAITING = { status: 'waiting', sampled: false, blindSpells: 0 } as const;

type Undecided = WatchIn<'waiting' | 'blind'>;

const commonFields = (watch: Watch) => pick(watch, COMMON);
const withEvidence = (watch: Undecided) => pick(watch, [...COMMON, ...EVIDENCE, 'topic', 'action']);

export function start(machine: Machine, installedAt: number): WatchIn<'waiting'> {
  const { launchedAt, firstLaunchedAt } = machine.instance;
  return {
    ...machine,
    ...WAITING,
    predatesInstallation: firstLaunchedAt < installedAt,
    restarted: launchedAt - firstLaunchedAt > ATTACH_TOLERANCE,
    lifecycle: {},
    exit: {},
    registered: false,
    outbox: [],
    updatesMade: 0,
  };
}

/** It was stopped and started, so it boots anew. */
export function restart(watch: Watch): WatchIn<'waiting'> {
  return { ...commonFields(watch), ...WAITING, restarted: true, exit: { ...watch.exit, planned: undefined } };
}

export function ignore(watch: Watch): WatchIn<'ignored'> {
  return { ...commonFields(watch), status: 'ignored' };
}

/** A Node is expected of it after all. */
export function expectNode(watch: WatchIn<'ignored'>, now: number): WatchIn<'waiting'> {
  return { ...commonFields(watch), ...WAITING, expectedSince: now };
}

export function join(watch: WatchIn<'waiting' | 'blind' | 'failed'>, now: number): WatchIn<'joined'> {
  const joined = {
    ...commonFields(watch),
    status: 'joined',
    joinedAt: now,
    expectedSince: watch.expectedSince,
  } as const;
  if (watch.status !== 'failed' && !hasNamedCause(watch)) return joined;
  return addToOutbox({ ...joined, ...pick(watch, ['topic', 'action', 'cause', 'confidence', 'failure']) }, 'joined');
}

export function fail(watch: Undecided, cause: Cause, failure: Failure, now: number): WatchIn<'failed'> {
  return { ...withEvidence(watch), ...cause, status: 'failed', failure, failedAt: now, reason: watch.reason };
}

/** Its verdict is due, and the cluster cannot be read. */
export function goBlind(watch: Undecided, cause: Cause | undefined): WatchIn<'blind'> {
  return { ...watch, ...cause, status: 'blind' };
}

/** The cluster can be read again, and it gets a fresh grace. */
export function waitAgain(watch: WatchIn<'blind'>): WatchIn<'waiting'> {
  // It stays a member of the blind incident, so that the next spell does not count it again.
  const topic = watch.topic === BLIND_TOPIC ? BLIND_TOPIC : undefined;
  return { ...withEvidence(watch), status: 'waiting', blindSpells: watch.blindSpells + 1, topic };
}

/** It was terminated before its verdict. */
export function depart(watch: Undecided, failure: Failure | undefined): WatchIn<'gone'> {
  const gone = { ...withEvidence(watch), ...causeOf(watch), status: 'gone', failure } as const;
  const isReported = watch.topic !== undefined && watch.topic !== BLIND_TOPIC;
  return isReported ? { ...gone, review: 'closed' } : { ...gone, review: 'pending', topic: undefined };
}

/** Nothing explains why it left unjoined, or its evidence names a fault. */
export function suspect(watch: WatchIn<'gone'>, cause: Cause | undefined): WatchIn<'gone'> {
  return { ...watch, review: 'suspicious', cause: cause?.cause, confidence: cause?.confidence };
}

/** It left by plan, or may have joined first. */
export function dismiss(watch: WatchIn<'gone'>): WatchIn<'gone'> {
  return { ...watch, review: 'closed', failure: undefined, cause: undefined, confidence: undefined };
}

/** It is to be examined again, though it needs no verdict. */
export function reopen(watch: WatchIn<'joined' | 'ignored'>): WatchIn<'waiting'> {
  const reopenedFrom = watch.status === 'joined' ? pick(watch, ['status', 'joinedAt']) : pick(watch, ['status']);
  return { ...commonFields(watch), ...WAITING, reopenedFrom };
}

/** Undoes `reopen`. */
export function restore(watch: Watch): Watch {
  return watch.reopenedFrom ? { ...commonFields(watch), ...watch.reopenedFrom } : watch;
}

/** Makes it a member of this topic's incident. */
export function assignToIncident<Each extends Watch>(watch: Each, topic: string): Each {
  if (topic === watch.topic) return watch;
  const released = watch.topic === BLIND_TOPIC ? watch : addToOutbox(watch, 'moved', topic);
  return addToOutbox({ ...released, topic }, 'failed');
}

/** joinwatch terminated it, kept it, or in a dry run would have. */
export function recordAction(watch: Watch, action: NonNullable<Watch['action']>, now: number): Watch {
  if (watch.action === action) return watch;
  const leftAt = watch.leftAt ?? (action === 'replaced' ? now : undefined);
  return addToOutbox(
    { ...watch, action, leftAt, reason: undefined, topic: watch.topic ?? watch.cause ?? 'unknown' },
    action,
  );
}

/** Puts an update for its incident, if it has one, into its outbox. */
function addToOutbox<Each extends Watch>(watch: Each, kind: IncidentUpdate['kind'], to?: string): Each {
  const { instance, topic, outbox, updatesMade } = watch;
  if (topic === undefined) return watch;
  const update = { id: `${instance.id}#${updatesMade}`, topic, kind, to };
  return { ...watch, outbox: [...outbox, update], updatesMade: updatesMade + 1 };
}
