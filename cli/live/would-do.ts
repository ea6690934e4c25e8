// What a reconciler would do about an instance, by asking its own guards.
import type { Mode } from '../../lambda/core/config/config.js';
import { failureOf } from '../../lambda/core/model/matching.js';
import { isMember } from '../../lambda/core/model/membership.js';
import { ownerOf } from '../../lambda/core/model/owners/index.js';
import type { OwnerPorts } from '../../lambda/core/model/owners/owner.js';
import type { Reason } from '../../lambda/core/model/reasons.js';
import type { Snapshot } from '../../lambda/core/model/snapshot.js';
import { fail } from '../../lambda/core/model/transitions.js';
import { isUnjoined, ownCause, UNKNOWN, whyIgnored, type Watch } from '../../lambda/core/model/watch.js';
import type { CurrentState } from '../../lambda/core/reconcile/inspect.js';
import { factsIn } from '../../lambda/core/reconcile/replace/facts.js';
import { runGuards } from '../../lambda/core/reconcile/replace/guards.js';
import { notOurs } from '../../lambda/core/reconcile/replace/terminate.js';
import { formatInstant } from '../../lambda/core/util/time.js';

export interface WouldDo {
  mode: Mode;
  /** For an instance that is still starting: if it is no Ready Node when its grace ends. */
  action: 'none' | 'alert' | 'would-replace' | 'replace';
  reason: Reason | null;
  detail: string;
  advice: string | null;
}

export async function wouldDoIn(
  mode: Mode,
  ports: OwnerPorts,
  seen: Snapshot,
  watch: Watch,
  state: CurrentState,
): Promise<WouldDo> {
  const nothing = (detail: string): WouldDo => ({ mode, action: 'none', reason: null, detail, advice: null });
  const { cluster } = seen.settings;
  if (state === 'ready') return nothing('It is a Ready Node.');
  if (seen.settings.installation.cloud) return nothing('On this cloud it only looks, and neither alerts nor replaces.');
  if (state === 'gone') return nothing('It is gone already.');
  if (state === 'ignored') return nothing(`No Node is expected: ${whyIgnored(watch)}.`);
  if (watch.action === 'kept' && watch.keptUntil)
    return nothing(`It is kept for debugging until ${formatInstant(watch.keptUntil)}.`);
  if (!isMember(cluster, watch.instance, seen.groups))
    return nothing(`No tag or selector makes it a member of ${cluster.name}, so joinwatch does not see it.`);
  if (!isUnjoined(watch) || watch.reopenedFrom)
    return nothing('It joined earlier, and joinwatch leaves a Node alone from then on.');

  const snapshot = { ...seen, settings: { ...seen.settings, cluster: { ...cluster, mode } } };
  const cause = ownCause(watch) ?? UNKNOWN;
  const facts = factsIn(snapshot)(
    watch.status === 'failed' ? { ...watch, ...cause } : fail(watch, cause, failureOf(watch, undefined), seen.now),
  );
  // One that is still starting is judged as it will stand once a hook has let it go.
  const objection = runGuards(state === 'starting' && facts.obstacle?.transient ? { ...facts, obstacle: null } : facts);
  const { replacement } = ownerOf(watch.instance);
  const obstacle =
    objection || typeof replacement === 'string' ? undefined : await replacement.lastObstacle?.(ports, watch, snapshot);
  const hold = obstacle ? notOurs(obstacle) : objection;
  if (!hold) return { ...nothing('Every guard passes.'), action: mode === 'replace' ? 'replace' : 'would-replace' };
  // The advice is how to terminate it by hand, which is no advice for an instance that may be healthy.
  return {
    mode,
    action: 'alert',
    reason: hold.reason,
    detail: hold.detail,
    advice: state === 'failing' ? hold.advice : null,
  };
}
