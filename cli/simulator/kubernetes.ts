import { compact } from 'es-toolkit';
import type { ClusterConfig } from '../../lambda/core/config/config.js';
import type { ClusterNode } from '../../lambda/core/model/kubernetes.js';
import type { Cluster } from '../../lambda/core/model/ports.js';
import { DAY } from '../../lambda/core/util/time.js';
import { inPagesOf } from './aws.js';
import { simulatedKarpenter } from './karpenter.js';
import { EPOCH } from './machine.js';
import type { World } from './world.js';

const PAGE_SIZE = 500;

const FOREIGN_NODES = [1, 2, 3].map((index): ClusterNode => ({
  name: `ip-172-31-0-${index}.ec2.internal`,
  providerId: `aws:///us-east-1a/i-0f00000000000000${index}`,
  createdAt: EPOCH - DAY,
  ready: true,
  readyChangedAt: EPOCH - DAY,
  taints: [],
  resources: [],
  addresses: [`172.31.0.${index}`],
  problems: [],
}));

export function simulatedCluster(world: World, cluster: ClusterConfig): Cluster {
  const members = () =>
    world.outage('foreign-cluster')
      ? []
      : [...world.everyMachine].filter((machine) => world.homeOf(machine) === cluster);
  const answer = async <T>(action: string, result: T, requests = 1): Promise<T> => {
    await world.request(`kubernetes:${action}`, requests);
    return result;
  };
  return {
    nodes() {
      const nodes = world.outage('foreign-cluster')
        ? FOREIGN_NODES
        : compact(members().map((machine) => machine.node(world.time)));
      return answer('ListNodes', nodes, inPagesOf(PAGE_SIZE, nodes));
    },
    nodeEvents(names) {
      const wanted = new Set(names);
      const all = members().flatMap((machine) => machine.nodeEvents(world.time));
      return answer(
        'ListEvents',
        all.filter(({ nodeName }) => wanted.has(nodeName)),
        inPagesOf(PAGE_SIZE, all),
      );
    },
    ...simulatedKarpenter(world, members),
    canDeleteNodeClaims: () => answer('ReviewAccess', true),
    pendingPods: () => answer('ListPendingPods', world.scenario.pendingPods),
    signingRequests: () => answer('ListCertificateSigningRequests', []),
    systemPods: () => answer('ListPods', []),
    awsAuthRoles: () => answer('GetConfigMap', null),
    version: () => answer('GetVersion', `v${world.scenario.account.eks.version}.0`),
  };
}
