// When a watch's grace begins and ends, and when its evidence is due.
import { MINUTE } from '../util/time.js';
import { hasNamedCause } from './findings.js';
import { ownerOf } from './owners/index.js';
import { autoScalingGroupOf } from './tags.js';
import type { Watch } from './watch.js';

/** Before this, a Node could be deleted again within seconds, and the console says little. */
export const FIRST_CHECK = 2 * MINUTE;
/**
 * Ages at which evidence is collected: early enough to tell of a fatal fault by minute 5, by minute 8 whatever the
 * grace, and then before the usual limits of owners and launch hooks.
 */
const CHECKPOINTS = [4, 7, 13, 28, 43, 58].map((minutes) => minutes * MINUTE);
/** Time to run the collector and read its reply. */
export const COLLECTOR_LEAD = 2 * MINUTE;
/** Auto Scaling says why it let an instance go only once the instance has stopped. */
const WAIT_FOR_REASON = 3 * MINUTE;
/** The default timeout of a termination hook, which that word waits for. */
const WAIT_FOR_HOOK = 65 * MINUTE;

export function isPastFirstCheck(watch: Watch, now: number): boolean {
  return now >= watch.instance.launchedAt + Math.min(FIRST_CHECK, watch.grace);
}

export const isHeld = (state = ''): boolean => state.startsWith('Pending') || state.startsWith('Warmed');

/** The event's time, unless we saw the instance still held after it. */
function announcedInService({ lifecycle: { inServiceAt, heldAt = 0 } }: Watch): number | undefined {
  return inServiceAt !== undefined && inServiceAt >= heldAt ? inServiceAt : undefined;
}

/** Our best knowledge of when its grace began; Infinity while a hook or a warm pool holds it. */
export function graceStart(watch: Watch): number {
  const { heldAt, seenInServiceAt = Infinity } = watch.lifecycle;
  return Math.max(watch.instance.launchedAt, announcedInService(watch) ?? (heldAt === undefined ? 0 : seenInServiceAt));
}

export const graceEnd = (watch: Watch): number => graceStart(watch) + watch.grace;

/** The API may have been down for the instance too, so it gets a whole grace from when the cluster can be read again. */
export function freshGraceEnd(watch: Watch, readableSince: number | null): number {
  return Math.max(graceStart(watch), readableSince ?? 0) + watch.grace;
}

/**
 * When the grace has certainly ended. If the event that dates its entering service was lost, a hook may
 * have held it unseen, so replacement counts from when we first saw it in service.
 */
export function provenGraceEnd(watch: Watch): number {
  return Math.max(graceStart(watch), announcedInService(watch) ?? watch.lifecycle.seenInServiceAt ?? 0) + watch.grace;
}

/** Since when it could have been joining, whatever a launch hook says. */
export function bootStart(watch: Watch): number {
  return Math.min(Math.max(watch.instance.launchedAt, watch.expectedSince ?? 0), graceStart(watch));
}

/** A hook may be waiting for the Node, and an owner may not wait at all, so a named cause is told sooner. */
export function namedCauseDeadline(watch: Watch): number {
  if (watch.registered && graceStart(watch) < Infinity) return graceEnd(watch);
  const { deletesUnregisteredAfter = Infinity } = ownerOf(watch.instance);
  return (
    bootStart(watch) + Math.min(watch.grace, watch.registered ? Infinity : deletesUnregisteredAfter - COLLECTOR_LEAD)
  );
}

/** Each time at which it needs fresh evidence. The last is the end of its grace. */
export function evidenceDeadlines(watch: Watch): number[] {
  const [boot, end] = [bootStart(watch), graceEnd(watch)];
  const deadlines = [namedCauseDeadline(watch), end];
  // A checkpoint just before a deadline would leave no time to run the collector for that.
  const isClear = (at: number) => !deadlines.some((deadline) => at <= deadline && deadline - at < COLLECTOR_LEAD);
  // Nothing deletes an instance whose Node is Ready.
  return [...(watch.awaitsResources ? [] : CHECKPOINTS).map((age) => boot + age).filter(isClear), ...deadlines].filter(
    (at) => at <= end,
  );
}

/** Whether a verdict can rest on its finding. An earlier one may show only a boot that was not over. */
export function hasConclusiveFinding(watch: Watch): boolean {
  if (!watch.finding) return false;
  const { diagnosis, at } = watch.finding;
  if (at >= graceEnd(watch) || diagnosis.fatal) return true;
  // A hook that prepares the machine starts the join only when it has finished.
  return at >= namedCauseDeadline(watch) && hasNamedCause(diagnosis) && diagnosis.cause !== 'bootstrap-never-ran';
}

export const timeGone = ({ leftAt }: Watch, now: number): number => now - (leftAt ?? now);

/** It left before its verdict, and Auto Scaling has said why, or has had the time to. */
export function isDueForReview(watch: Watch, now: number): boolean {
  if (watch.review !== 'pending') return false;
  if (watch.exit.planned !== undefined || autoScalingGroupOf(watch.instance) === undefined) return true;
  return timeGone(watch, now) >= (watch.lifecycle.state === 'Terminating:Wait' ? WAIT_FOR_HOOK : WAIT_FOR_REASON);
}
