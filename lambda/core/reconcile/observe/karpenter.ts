// Reads Karpenter's NodeClaims, and finds the pools that cannot launch.
import { group as groupBy } from 'd3-array';
import { isPastFirstCheck } from '../../model/deadlines.js';
import { failedLaunch, type FailedLaunch } from '../../model/events.js';
import { instanceIdOf } from '../../model/matching.js';
import { ownerOf } from '../../model/owners/index.js';
import type { ObserverPorts } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { isUnjoined, type Watch } from '../../model/watch.js';
import { attempt, ClusterError } from '../../util/errors.js';
import { MINUTE } from '../../util/time.js';
import { tolerate } from '../limits.js';

/** Karpenter tries other types, zones and pools within seconds. */
const TIME_TO_GET_ROUND = 2 * MINUTE;
/** Less than an incident remembers what it has counted. */
const RECENT = 14 * MINUTE;

export const hasClaim = ({ instance }: Watch): boolean => ownerOf(instance).deletesUnregisteredAfter !== undefined;

/** At a sweep, or while one of its instances is undecided. Without Karpenter that is one request at each sweep. */
export function needsClaims({ watches, nodes, swept, now }: Snapshot): boolean {
  return (
    nodes !== undefined &&
    (swept || watches.some((watch) => isUnjoined(watch) && isPastFirstCheck(watch, now) && hasClaim(watch)))
  );
}

export async function observeKarpenter(
  { cluster, telemetry }: Pick<ObserverPorts, 'cluster' | 'telemetry'>,
  snapshot: Snapshot,
): Promise<Snapshot> {
  const all = await attempt(cluster.nodeClaims());
  if (all === null) return snapshot;
  if (all instanceof Error) {
    const claimsError = all instanceof ClusterError ? all : new ClusterError('misconfigured', all.message);
    // RBAC refuses before the API server says that it has no such resource, so this may be a cluster without Karpenter.
    if (snapshot.watches.some(hasClaim)) telemetry.log('warn', `NodeClaims could not be read: ${all.message}`);
    return { ...snapshot, claimsError };
  }
  const [pools = [], events = []] = await Promise.all([
    tolerate(telemetry, cluster.nodePools()),
    tolerate(telemetry, cluster.claimEvents()),
  ]);
  const claims = new Map(
    all.flatMap((claim) => (claim.providerId ? [[instanceIdOf(claim) ?? claim.providerId, claim] as const] : [])),
  );
  return { ...snapshot, karpenter: { claims, unlaunched: all.filter(({ providerId }) => !providerId), pools, events } };
}

export interface PoolFailure extends FailedLaunch {
  nodeClass: string | undefined;
  /** A state rather than an event: it is counted once, and keeps its incident open. */
  lasting?: true;
}

/** The launches that Karpenter could not make, and has not got round. */
export function poolFailures({ karpenter, watches, swept, now }: Snapshot): PoolFailure[] {
  if (!karpenter || !swept) return [];
  const { unlaunched, pools, events } = karpenter;
  const failure = (
    pool: string,
    activityId: string,
    { at, reason, message }: { at: number; reason: string; message: string },
  ) => ({
    ...failedLaunch(pool, { activityId, at, instanceId: null, message: `${reason}: ${message}` }),
    nodeClass: pools.find(({ name }) => name === pool)?.nodeClass.name,
  });
  const errors = [
    // Such a claim is deleted at once, and only its name says whose it was.
    ...events
      .filter(({ reason }) => reason === 'InsufficientCapacityError')
      .map((event) => failure(event.claimName.replace(/-[^-]*$/, ''), event.claimName, event)),
    ...unlaunched.flatMap(({ name, nodePool, createdAt: at, problems }) =>
      problems
        .filter(({ type, reason }) => type === 'Launched' && reason !== 'AwaitingReconciliation')
        .map((problem) => failure(nodePool ?? name, name, { ...problem, at })),
    ),
  ].filter(({ at }) => now - at <= RECENT);

  const launches = watches.filter(hasClaim).map(({ group, instance }) => ({ group, at: instance.launchedAt }));
  const standing = [...groupBy(errors, ({ group }) => group)].flatMap(([pool, ofPool]) => {
    const unanswered = ofPool.filter(({ at }) => !launches.some((launch) => launch.group === pool && launch.at >= at));
    const times = unanswered.map(({ at }) => at);
    const [first, last] = [Math.min(...times), Math.max(...times)];
    const usedAnotherPool =
      last - first < TIME_TO_GET_ROUND && launches.some(({ at }) => at >= last && at - last < MINUTE);
    return now - first >= TIME_TO_GET_ROUND && !usedAnotherPool ? unanswered : [];
  });
  const unready = pools.flatMap(({ name, problems }) =>
    problems
      .filter(
        ({ type, status, changedAt }) =>
          type === 'NodeClassReady' && status === 'False' && now - changedAt >= TIME_TO_GET_ROUND,
      )
      .map(({ message, changedAt: at }) => ({
        ...failure(name, `${name} ${at}`, { at, reason: 'NodeClassNotReady', message }),
        lasting: true as const,
      })),
  );
  return [...standing, ...unready];
}
