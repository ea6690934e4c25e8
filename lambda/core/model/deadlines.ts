import { MINUTE } from '../util/time.js';
import { KARPENTER_TAGS } from './tags.js';
import { hasNamedCause, type Watch } from './watch.js';

export const FIRST_LOOK = 2 * MINUTE;
/** Karpenter and Cluster Autoscaler give up on an instance at 15 minutes. */
const BEFORE_DELETION = 13 * MINUTE;
/** Early enough to tell of a fatal fault by minute 5; by minute 8; then before the usual limits of owners and hooks. */
const CHECKPOINTS = [4 * MINUTE, 7 * MINUTE, BEFORE_DELETION, 28 * MINUTE, 43 * MINUTE, 58 * MINUTE];
const CHECKPOINT_MARGIN = 2 * MINUTE;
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

/** Since when it could have been joining, whatever a launch hook says. */
export function bootOf(watch: Watch): number {
  return Math.min(Math.max(watch.instance.launchedAt, watch.expectedSince ?? 0), startOf(watch));
}

/** When its evidence is collected ahead of the grace's end, because it may not live that long. */
export function checkpoints(watch: Watch): number[] {
  const [boot, end] = [bootOf(watch), graceEnd(watch)];
  const deadlines = [namedCauseDeadline(watch), end];
  // One that came just before a deadline would leave no time to run the collector for that.
  const isClear = (at: number) => !deadlines.some((deadline) => at <= deadline && deadline - at < CHECKPOINT_MARGIN);
  return [...CHECKPOINTS.map((age) => boot + age).filter(isClear), ...deadlines].filter((at) => at < end);
}

/** A hook may be waiting for the Node, and Karpenter will not wait at all, so a named cause is told sooner. */
function namedCauseDeadline(watch: Watch): number {
  if (watch.registered && startOf(watch) < Infinity) return graceEnd(watch);
  const willBeDeleted = !watch.registered && KARPENTER_TAGS.some((key) => key in watch.instance.tags);
  return bootOf(watch) + Math.min(watch.grace, willBeDeleted ? BEFORE_DELETION : Infinity);
}

/** Whether a verdict can rest on its finding. An earlier one may show only a boot that was not over. */
export function hasConclusiveFinding(watch: Watch): boolean {
  const { finding } = watch;
  if (!finding) return false;
  const { diagnosis, at } = finding;
  if (at >= graceEnd(watch) || (diagnosis.fatal && diagnosis.confidence === 'high')) return true;
  // A hook that prepares the machine starts the join only when it has finished.
  return at >= namedCauseDeadline(watch) && hasNamedCause(diagnosis) && diagnosis.cause !== 'bootstrap-never-ran';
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
