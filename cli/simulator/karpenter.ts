// NodeClaims, NodePools and their Events, answered from the simulated world.
import type { NodeClaim } from '../../lambda/core/model/karpenter.js';
import type { Cluster } from '../../lambda/core/model/ports.js';
import { HOUR } from '../../lambda/core/util/time.js';
import { inPagesOf } from './aws.js';
import { EPOCH, type Machine } from './machine.js';
import type { World } from './world.js';

const PAGE_SIZE = 500;

type Karpenter = Pick<Cluster, 'nodeClaims' | 'nodePools' | 'claimEvents' | 'deleteNodeClaim'>;

export function simulatedKarpenter(world: World, members: () => Machine[]): Karpenter {
  const { nodePools, instances, failedLaunches } = world.scenario;
  const poolNames = [
    ...new Set([
      ...Object.keys(nodePools),
      ...[...instances, ...failedLaunches].flatMap(({ nodePool }) => nodePool ?? []),
    ]),
  ];
  const nodeClassOf = (pool: string) => ({
    kind: nodePools[pool]?.autoMode ? 'NodeClass' : 'EC2NodeClass',
    name: 'default',
  });
  const claimed = () =>
    members().filter((machine) => machine.spec.nodePool !== undefined && machine.isAlive(world.time));

  function claimOf(machine: Machine): NodeClaim {
    const { id, spec, registersAt, nodeName, claimName } = machine;
    const { nodePool = '', launchAt, readyAt = Infinity, node } = spec;
    const startupTaints = nodePools[nodePool]?.startupTaints ?? [];
    const usableAt = Math.max(
      readyAt,
      ...startupTaints.map((key) => node.taints[key] ?? 0),
      ...Object.values(node.resources),
    );
    const [registered, initialized] = [registersAt <= world.time, usableAt <= world.time];
    const unknown = (type: string, reason: string, message: string) => ({
      type,
      status: 'Unknown',
      reason,
      message,
      changedAt: EPOCH + launchAt,
    });
    return {
      name: claimName,
      uid: id,
      resourceVersion: String(Number(registered) + Number(initialized)),
      createdAt: EPOCH + launchAt,
      nodePool,
      nodeClass: nodeClassOf(nodePool),
      providerId: `aws:///${spec.zone}/${id}`,
      nodeName: registered ? nodeName : null,
      deleting: false,
      registered,
      initializedAt: initialized ? EPOCH + usableAt : null,
      startupTaints,
      requests: Object.keys(node.resources),
      problems: registered ? [] : [unknown('Registered', 'NodeNotFound', 'Node not registered with cluster')],
    };
  }

  return {
    async nodeClaims() {
      await world.request('kubernetes:ListNodeClaims', inPagesOf(PAGE_SIZE, claimed()));
      return poolNames.length === 0 ? null : claimed().map(claimOf);
    },
    async nodePools() {
      await world.request('kubernetes:ListNodePools');
      return poolNames.map((name) => {
        const { from = Infinity, to = Infinity, message = '' } = nodePools[name]?.nodeClassNotReady ?? {};
        const problem = {
          type: 'NodeClassReady',
          status: 'False',
          reason: 'UnhealthyDependents',
          message,
          changedAt: EPOCH + from,
        };
        return { name, nodeClass: nodeClassOf(name), problems: from <= world.time && world.time < to ? [problem] : [] };
      });
    },
    async claimEvents() {
      await world.request('kubernetes:ListClaimEvents');
      return failedLaunches.flatMap(({ at, nodePool, message }, index) =>
        nodePool !== undefined && at <= world.time && world.time < at + HOUR
          ? { claimName: `${nodePool}-f${index}`, reason: 'InsufficientCapacityError', message, at: EPOCH + at }
          : [],
      );
    },
    async deleteNodeClaim({ name, uid, resourceVersion }) {
      await world.request('kubernetes:DeleteNodeClaim');
      const machine = claimed().find(({ claimName }) => claimName === name);
      if (!machine) return 'missing';
      if (machine.id !== uid || claimOf(machine).resourceVersion !== resourceVersion) return 'changed';
      world.replace(machine);
      return 'deleted';
    },
  };
}
