// How each launch went. It is noted on the watch in the same write as the verdict, so it costs no request.
import { MINUTE, SECOND } from '../util/time.js';
import type { ClusterItem } from './cluster-item.js';
import { bootStart } from './deadlines.js';
import { NO_GROUP } from './machine.js';
import { isStopped } from './ec2.js';
import type { Snapshot } from './snapshot.js';
import { histogramOf, NOTHING, type Tally } from './tally.js';
import { isUsable } from './usable.js';
import { idOf, isUnjoined, isWarm, type Outcome, type Watch } from './watch.js';

/** The kubelet dates its conditions by its own clock. */
const CLOCK_SKEW = MINUTE;

export function noteOutcomes(snapshot: Snapshot): Snapshot {
  const watches = snapshot.watches.map((watch) => {
    if (watch.reopenedFrom) return watch;
    const outcome = watch.outcome?.joined ? watch.outcome : outcomeOf(watch, snapshot);
    const unusableAt = isUnusableSinceReady(watch, snapshot) ? snapshot.now : watch.unusableAt;
    return outcome === watch.outcome && unusableAt === watch.unusableAt ? watch : { ...watch, outcome, unusableAt };
  });
  return { ...snapshot, watches };
}

function outcomeOf(watch: Watch, snapshot: Snapshot): Outcome | undefined {
  const { status, outcome, instance, review, topic } = watch;
  const hasJoinedNow = watch.joinedAt === snapshot.now;
  const isReported = status === 'failed' || (status === 'gone' && review !== 'pending' && topic !== undefined);
  if (!outcome && !((hasJoinedNow || isReported) && isRecorded(watch, snapshot.item))) return undefined;

  const startedAt = outcome?.startedAt ?? bootStart(watch);
  if (hasJoinedNow) return { ...outcome, startedAt, joined: secondsToJoin(watch, startedAt, snapshot) };

  const known = outcome?.failed ?? { cause: 'unknown', ran: 0, runningSince: startedAt };
  const cause = isReported ? (watch.cause ?? known.cause) : known.cause;
  const { ran, runningSince } = known;
  const isIdle = status === 'ignored' || isStopped(instance);
  if (isIdle && runningSince !== undefined)
    return { startedAt, failed: { cause, ran: ran + Math.max(0, endOf(watch, snapshot.now) - runningSince) } };
  if (!isIdle && runningSince === undefined && watch.leftAt === undefined)
    return { startedAt, failed: { cause, ran, runningSince: bootStart(watch) } };
  return outcome?.failed?.cause === cause ? outcome : { startedAt, failed: { ...known, cause } };
}

/** An older instance counts only on leaving a warm pool. EC2 rounds to the second. */
function isRecorded(watch: Watch, { recordedSince = Infinity }: ClusterItem): boolean {
  const launchedAt = watch.lifecycle.heldAt === undefined ? watch.instance.firstLaunchedAt : bootStart(watch);
  return launchedAt > recordedSince - SECOND;
}

const endOf = ({ leftAt, exit }: Watch, now: number) => Math.min(leftAt ?? now, exit.missingSince ?? Infinity);

/** When its NodeClaim was initialized or, failing that, its Node became Ready. */
function declaredReadyAt(watch: Watch, { nodes, karpenter }: Snapshot): number | undefined {
  return karpenter?.claims.get(idOf(watch))?.initializedAt ?? nodes?.nodeOf(watch)?.readyChangedAt ?? undefined;
}

function isUnusableSinceReady(watch: Watch, snapshot: Snapshot): boolean {
  const node = watch.registered && isUnjoined(watch) ? snapshot.nodes?.nodeOf(watch) : undefined;
  return (
    node?.ready === true &&
    (declaredReadyAt(watch, snapshot) ?? 0) > (watch.unusableAt ?? 0) &&
    !isUsable(watch, node, snapshot)
  );
}

/** A taint's removal and a new resource leave no time behind, so without a NodeClaim's it is when we saw the Node usable. */
export function usableAt(watch: Watch, snapshot: Snapshot): number {
  const at = declaredReadyAt(watch, snapshot) ?? 0;
  return at > (watch.unusableAt ?? 0) && at <= snapshot.now + CLOCK_SKEW ? at : snapshot.now;
}

function secondsToJoin(watch: Watch, startedAt: number, snapshot: Snapshot): (number | null)[] {
  const node = snapshot.nodes?.nodeOf(watch);
  const usable = usableAt(watch, snapshot);
  // Ready has only its latest change, and a reused Node is older than its instance.
  return [node?.createdAt ?? 0, Math.min(node?.readyChangedAt ?? usable, usable), usable].map((at) =>
    at < startedAt ? null : Math.round((at - startedAt) / SECOND),
  );
}

/** What it adds to the statistics as it stands now; undefined if it is no launch that they cover. */
export function tallyOf(watch: Watch, item: ClusterItem, now: number): Tally | undefined {
  const { outcome, status, group, instance, review } = watch;
  const firstAt = outcome?.startedAt ?? bootStart(watch);
  const launch = { ...NOTHING, firstAt, group: group ?? NO_GROUP, image: instance.imageId };
  if (outcome?.joined) {
    const [registered = '', ready = '', usable = ''] = outcome.joined.map(histogramOf);
    return { ...launch, joined: 1, joinedLate: outcome.failed ? 1 : 0, registered, ready, usable };
  }
  if (outcome?.failed) {
    const { cause, ran, runningSince = Infinity } = outcome.failed;
    return { ...launch, failures: [{ cause, count: 1, ran: ran + Math.max(0, endOf(watch, now) - runningSince) }] };
  }
  const isExpected = status !== 'ignored' && watch.exemption === undefined && !isWarm(watch);
  if (!isExpected || status === 'joined' || watch.reopenedFrom || !isRecorded(watch, item)) return undefined;
  return status === 'gone' && review !== 'pending' ? { ...launch, left: 1 } : { ...launch, pending: 1 };
}
