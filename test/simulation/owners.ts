// What a seed adds to its fleet: Karpenter's node pools, Nodes that are Ready but not usable, and `keep`.
import fc from 'fast-check';
import { TAGS } from '../support/replay.js';
import { rarely, seconds, weighted } from './fleet.js';

/** Only its NodeClaim says that this is a startup taint. */
const POOL_TAINT = 'example.com/warming';
const WELL_KNOWN_TAINT = 'node.cilium.io/agent-not-ready';
/** Karpenter launches each again every 15 minutes, which makes a larger burst slow to simulate. */
const LARGEST_BURST = 7;

export const NODE_POOLS = { 'pool-a': { startupTaints: [POOL_TAINT] } };

/** It is Ready after a minute, and then: */
export function unusable({ boot, inPool = true, count = 1, at = 0, mendsAfter = undefined }) {
  const mendsAt = mendsAfter ? `${at + mendsAfter}s` : 'never';
  const faults = {
    tainted: { node: { taints: { [inPool ? POOL_TAINT : WELL_KNOWN_TAINT]: mendsAt } } },
    'no-gpu': { type: 'g5.xlarge', node: { resources: { 'nvidia.com/gpu': mendsAt } } },
    flapped: { notReadyAt: `${at + 61}s` },
  };
  return {
    // Without a claim, nobody expects a GPU of it.
    ...(inPool || boot === 'no-gpu' ? { nodePool: 'pool-a' } : { group: 'a' }),
    count,
    tags: { ...TAGS, boot },
    launchAt: `${at}s`,
    readyAt: `${at + 60}s`,
    ...faults[boot],
  };
}

const unusableLaunch = fc.record({
  boot: weighted([3, 'tainted'], [1, 'no-gpu'], [1, 'flapped']),
  inPool: weighted([4, true], [1, false]),
  count: weighted([5, 1], [1, 4]),
  at: seconds(0, 20 * 60),
  mendsAfter: rarely(seconds(70, 25 * 60), 3),
});

export const owners = fc.record({
  karpenter: rarely(
    fc.record({
      /** The groups whose machines it launches. */
      groups: fc.constantFrom(['a'], ['a', 'b', 'c']),
      launches: fc.array(unusableLaunch.map(unusable), { maxLength: 2 }),
      replaceOn: weighted([1, []], [2, ['startup-taint-stuck']], [1, ['startup-taint-stuck', 'accelerator-not-ready']]),
    }),
    3,
  ),
  keep: rarely(fc.constantFrom('2m', '10m', '25m'), 3),
});

export function withOwners(scenario, { karpenter, keep }) {
  const cluster = { ...scenario.cluster, ...(keep && scenario.cluster.mode !== 'notify' && { keep }) };
  if (!karpenter) return { ...scenario, cluster };
  const inPool = ({ group, ...instance }) => {
    const needsGroup = instance.inServiceAt || instance.scaleInProtection;
    const isLarge = instance.count > LARGEST_BURST && instance.tags.boot !== 'healthy';
    return karpenter.groups.includes(group) && !needsGroup && !isLarge
      ? { ...instance, nodePool: `pool-${group}` }
      : { ...instance, group };
  };
  return {
    ...scenario,
    cluster: { ...cluster, replaceOn: [...cluster.replaceOn, ...karpenter.replaceOn] },
    nodePools: NODE_POOLS,
    instances: [...scenario.instances.map(inPool), ...karpenter.launches],
  };
}
