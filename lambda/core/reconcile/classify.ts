// Step 2: the changes of status that need no evidence. Joined, gone, ignored, and back to waiting.
import { pick } from 'es-toolkit';
import { isApiDown } from '../model/cluster-item.js';
import { graceEnd, isPastFirstCheck } from '../model/deadlines.js';
import { machineOf } from '../model/machine.js';
import { failureOf } from '../model/matching.js';
import type { Snapshot } from '../model/snapshot.js';
import { depart, expectNode, ignore, join, reopen, restore } from '../model/transitions.js';
import { isUsable, whyUnusable } from '../model/usable.js';
import { idOf, isWarm, whyIgnored, type Watch } from '../model/watch.js';
import { withChanges } from '../util/json.js';
import { MINUTE } from '../util/time.js';
import { hasClaim } from './observe/karpenter.js';

/** A join is final, so even an instance that we find after its deadline waits this long for its NodeClaim. */
const WAIT_FOR_CLAIM = 5 * MINUTE;

export function classify(snapshot: Snapshot): Snapshot {
  const watches = snapshot.watches.map((watch) => classifyWatch(watch, snapshot));
  // These can be neither joined nor failed yet.
  const undecidable = watches.filter((watch) => watch.status === 'waiting' && awaitsClaim(watch, snapshot)).map(idOf);
  if (undecidable.length === 0) return { ...snapshot, watches };
  return {
    ...snapshot,
    watches,
    skipped: new Map([...snapshot.skipped, ...undecidable.map((id) => [id, id] as const)]),
  };
}

function classifyWatch(before: Watch, snapshot: Snapshot): Watch {
  const { nodes, item, now } = snapshot;
  const hasLeft = before.leftAt !== undefined;
  if (before.reopenedFrom) return nodes || hasLeft ? restore(before) : before;
  // When the API is down, its machines' logs are what people need, however long ago those machines joined.
  const mayExplainOutage =
    before.controlPlane && isApiDown(item) && !hasLeft && before.instance.state === 'running' && !isWarm(before);
  if (mayExplainOutage && (before.status === 'joined' || before.status === 'ignored')) return reopen(before);
  if (before.status === 'joined' || before.status === 'gone') return before;

  const node = nodes?.nodeOf(before);
  const claim = snapshot.karpenter?.claims.get(before.instance.id);
  const seen = node ? withChanges(before, { registered: true, nodeName: node.name }) : before;
  const watch = claim ? withChanges(seen, { claim: pick(claim, ['startupTaints', 'requests']) }) : seen;
  const usable = isUsable(watch, node, snapshot);

  if (hasLeft) {
    if (watch.status !== 'waiting' && watch.status !== 'blind') return watch;
    // It may have left before any pass saw it running.
    if (watch.exemption !== undefined) return ignore(watch);
    if (usable) return join(watch, now);
    // Only a fresh grace put its verdict off. One that left while we were blind is in that incident.
    const missedDeadline = (watch.finding?.at ?? 0) >= graceEnd(watch) && (watch.status === 'waiting' || !watch.topic);
    return depart(watch, missedDeadline ? failureOf(watch, node) : undefined);
  }

  if (whyIgnored(watch) !== undefined) return ignore(watch);
  const expected = watch.status === 'ignored' ? expectNode(watch, now) : watch;
  if (node?.ready && !expected.awaitsResources && whyUnusable(expected, node, snapshot).resources.length > 0)
    return {
      ...expected,
      ...machineOf(expected.instance, snapshot.settings.cluster, { ...expected, awaitsResources: true }),
    };
  // Not before the first check, so that a Node deleted within seconds is never taken for a join.
  if (!usable || !isPastFirstCheck(expected, now)) return expected;
  const { claimMissedAt = now } = expected;
  return awaitsClaim(expected, snapshot, claimMissedAt) ? { ...expected, claimMissedAt } : join(expected, now);
}

/** Its claim may name a taint or a resource. One that RBAC hides is not waited for. */
function awaitsClaim(watch: Watch, { claimsError, now }: Snapshot, since = watch.claimMissedAt): boolean {
  const isUnread = claimsError !== undefined && claimsError.fault !== 'forbidden' && !watch.claim && hasClaim(watch);
  return isUnread && since !== undefined && now < Math.max(graceEnd(watch), since + WAIT_FOR_CLAIM);
}
