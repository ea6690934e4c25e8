import { MINUTE } from '../util/time.js';
import type { Watch } from './watch.js';

export const FIRST_LOOK = 2 * MINUTE;
/** Auto Scaling says why it let an instance go only once the instance has stopped. */
const WAIT_FOR_REASON = 3 * MINUTE;
/** The default timeout of a termination hook, which that word waits for. */
const WAIT_FOR_HOOK = 65 * MINUTE;

export function isDueForLook(watch: Watch, now: number): boolean {
  return now >= watch.instance.launchedAt + Math.min(FIRST_LOOK, watch.grace);
}

export function isHeld(lifecycle: string | null): boolean {
  return lifecycle !== null && (lifecycle.startsWith('Pending') || lifecycle.startsWith('Warmed'));
}

/** The event's time, unless we saw the instance still held after it. */
function announcedInService({ inServiceAt, heldAt }: Watch): number | null {
  return inServiceAt !== null && inServiceAt >= (heldAt ?? 0) ? inServiceAt : null;
}

/** Our best knowledge of when its grace began; Infinity while a hook or a warm pool holds it. */
export function startOf(watch: Watch): number {
  const inService = announcedInService(watch) ?? (watch.heldAt === null ? 0 : (watch.seenInServiceAt ?? Infinity));
  return Math.max(watch.instance.launchedAt, inService);
}

export function graceEnd(watch: Watch): number {
  return startOf(watch) + watch.grace;
}

/** After a spell of blindness the API may have been down for the instance too, so it gets a whole grace again. */
export function freshGraceEnd(watch: Watch, sightRestoredAt: number | null): number {
  return Math.max(startOf(watch), sightRestoredAt ?? 0) + watch.grace;
}

/**
 * When the grace has certainly ended. If the event that dates its entering service was lost, a hook may
 * have held it unseen, so replacement counts from when we first saw it in service.
 */
export function provenGraceEnd(watch: Watch): number {
  return Math.max(startOf(watch), announcedInService(watch) ?? watch.seenInServiceAt ?? 0) + watch.grace;
}

export const timeGone = ({ leftAt }: Watch, now: number): number => now - (leftAt ?? now);

/** It left before its verdict, and Auto Scaling has said why, or has had the time to. */
export function isRipeForJudging(watch: Watch, now: number): boolean {
  const { departure, plannedExit, autoScalingGroup, lifecycle } = watch;
  if (departure !== 'unjudged') return false;
  if (plannedExit !== null || autoScalingGroup === null) return true;
  return timeGone(watch, now) >= (lifecycle === 'Terminating:Wait' ? WAIT_FOR_HOOK : WAIT_FOR_REASON);
}
