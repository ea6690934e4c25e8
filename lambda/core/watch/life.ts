// The changes of state that need no evidence: joined, gone, ignored, and back to waiting.
import { markPending } from '../alerts/marks.js';
import { BLIND_TOPIC } from '../model/topics.js';
import { failureOf } from '../evidence/gather.js';
import type { ClusterNode } from '../model/machines.js';
import type { Pass } from '../pass.js';
import { SECOND } from '../util/time.js';
import { graceEnd, isDueForLook, startOf } from '../model/deadlines.js';
import { isWarm } from './lifecycle.js';
import { hasJoined } from '../model/matching.js';
import { isApiDown } from './sight.js';
import { FRESH_BOOT, hasNamedCause, isUnjoined, wasStopped, type Watch } from '../model/watch.js';

/** Returns those that joined in this pass. */
export async function advanceWatches(pass: Pass): Promise<Watch[]> {
  if (isApiDown(pass.lease.item)) await recallControlPlane(pass);
  return pass.watches.all.filter((watch) => {
    const joinedAt = watch.joinedAt;
    advance(pass, watch);
    return joinedAt === null && watch.joinedAt !== null;
  });
}

/** When the API is down, its machines' logs are what people need, however long ago those machines joined. */
async function recallControlPlane({ watches }: Pass): Promise<void> {
  await watches.loadAll();
  for (const watch of watches.all) {
    const { state, controlPlane, leftAt, instance } = watch;
    if (
      controlPlane &&
      leftAt === null &&
      instance.state === 'running' &&
      !isWarm(watch) &&
      (state === 'joined' || state === 'ignored')
    ) {
      watches.update(watch, { ...FRESH_BOOT, recalledFrom: state, joinedAt: watch.joinedAt });
    }
  }
}

function advance(pass: Pass, watch: Watch): void {
  const { watches, nodes, now } = pass;
  if (watch.recalledFrom) {
    if (nodes || watch.leftAt !== null)
      watches.update(watch, { ...FRESH_BOOT, state: watch.recalledFrom, joinedAt: watch.joinedAt });
    return;
  }
  if (watch.state === 'joined' || watch.state === 'gone') return;

  const node = nodes?.nodeOf(watch);
  if (node) watches.update(watch, { registered: true, nodeName: node.name });

  if (watch.leftAt !== null) {
    const undecided = watch.state === 'waiting' || watch.state === 'blind';
    if (undecided && node && hasJoined(node)) join(pass, watch, node);
    else if (undecided) depart(pass, watch, node);
    return;
  }

  if (watch.exemption !== null || isWarm(watch) || wasStopped(watch)) {
    watches.update(watch, { state: 'ignored', sampled: false, collector: null, topic: null, reason: null });
    return;
  }
  if (watch.state === 'ignored') watches.update(watch, { ...FRESH_BOOT, expectedSince: now });
  // Not before the first look, so that a Node deleted within seconds is never taken for a join.
  if (isUnjoined(watch) && node && hasJoined(node) && isDueForLook(watch, now)) join(pass, watch, node);
}

function depart({ watches }: Pass, watch: Watch, node: ClusterNode | undefined): void {
  const isReported = watch.topic !== null && watch.topic !== BLIND_TOPIC;
  // Only a fresh grace put its verdict off. One that left while we were blind is in that incident.
  const missedDeadline = watch.finding !== null && watch.finding.at >= graceEnd(watch);
  if (missedDeadline && (watch.topic === null || watch.state === 'waiting'))
    watches.update(watch, { failure: failureOf(watch.registered, node) });
  watches.update(watch, { state: 'gone', reason: null });
  watches.update(watch, isReported ? { departure: 'settled' } : { departure: 'unjudged', topic: null, action: 'none' });
}

function join(pass: Pass, watch: Watch, node: ClusterNode): void {
  const { watches, ports, now } = pass;
  const hadFailed = watch.state === 'failed' || (watch.state === 'blind' && hasNamedCause(watch));
  if (hadFailed) markPending(watches, watch, 'joined');
  else watches.update(watch, FRESH_BOOT);
  watches.update(watch, { state: 'joined', joinedAt: now, sampled: false, collector: null, reason: null });

  if (watch.predatesInstallation && !watch.restarted) return;
  ports.telemetry.metric('Joined', 1);
  const start = startOf(watch) === Infinity ? watch.instance.launchedAt : startOf(watch);
  ports.telemetry.metric('TimeToJoin', Math.max(0, (node.readyChangedAt ?? now) - start) / SECOND);
}
