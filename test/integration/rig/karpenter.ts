// Karpenter's resources on the rig. No Karpenter runs, so tests write the statuses that it would.
import { collectionOf, type KubernetesRig } from './kubernetes.js';
import { until } from './servers.js';

const GROUP = 'karpenter.sh';
const apiVersion = `${GROUP}/v1`;
const nodeClassRef = { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: 'default' };
export const CLAIMS = `/apis/${apiVersion}/nodeclaims`;
const POOLS = `/apis/${apiVersion}/nodepools`;

export async function installKarpenter(kube: KubernetesRig) {
  for (const kind of ['NodeClaim', 'NodePool']) {
    const plural = `${kind.toLowerCase()}s`;
    // Without Karpenter's status subresource, so that one request makes an object with its status.
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    await kube.apply({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${GROUP}` },
      spec: { group: GROUP, scope: 'Cluster', names: { kind, plural }, versions },
    });
  }
  for (const path of [CLAIMS, POOLS])
    await until(`${path} is served`, () => kube.send('GET', path).then(Boolean, () => false));
}

export const condition = (type: string, status = 'True', reason = type, message = '', at = Date.now()) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: new Date(at).toISOString(),
});

export interface ClaimSpec {
  name: string;
  instanceId: string;
  /** Makes it registered. */
  nodeName?: string;
  /** By default as soon as it is registered. */
  initialized?: boolean;
  startupTaints?: string[];
  requests?: Record<string, string | number>;
  /** Karpenter's keeps a deleted claim until its instance is gone. */
  finalizer?: boolean;
}

function statusOf({ instanceId, nodeName, initialized = nodeName !== undefined }: ClaimSpec) {
  const waiting = (type: string) =>
    nodeName
      ? condition(type, 'Unknown', 'StartupTaintsExist', 'StartupTaint still exists')
      : condition(type, 'Unknown', 'NodeNotFound', 'Node not registered with cluster');
  const capacity = { cpu: '2', memory: '7577Mi', pods: '29', 'ephemeral-storage': '20Gi' };
  return {
    providerID: `aws:///us-east-1a/${instanceId}`,
    imageID: 'ami-0a1b2c3d4e5f60718',
    nodeName,
    capacity,
    allocatable: capacity,
    conditions: [
      condition('Launched'),
      nodeName ? condition('Registered') : waiting('Registered'),
      ...['Initialized', 'Ready'].map((type) => (initialized ? condition(type) : waiting(type))),
    ],
  };
}

/** Karpenter lists the cheapest instance types that would do, which is much of a claim's size. */
const INSTANCE_TYPES = ['c', 'm', 'r'].flatMap((family) =>
  ['5', '5a', '6a', '6i', '7i'].flatMap((generation) =>
    ['', 'x', '2x', '4x'].map((size) => `${family}${generation}.${size}large`),
  ),
);

/** A launched claim of the pool `apps`. */
export function addClaim(kube: KubernetesRig, claim: ClaimSpec) {
  const { name, startupTaints = [], requests, finalizer } = claim;
  const object = {
    apiVersion,
    kind: 'NodeClaim',
    metadata: {
      name,
      labels: { [`${GROUP}/nodepool`]: 'apps' },
      finalizers: finalizer ? [`${GROUP}/termination`] : [],
    },
    spec: {
      nodeClassRef,
      requirements: [{ key: 'node.kubernetes.io/instance-type', operator: 'In', values: INSTANCE_TYPES }],
      resources: { requests: { cpu: '1150m', pods: 5, ...requests } },
      startupTaints: startupTaints.map((key) => ({ key, effect: 'NoSchedule' })),
    },
    status: statusOf(claim),
  };
  return kube.send('POST', collectionOf(object), object);
}

export const setClaimStatus = (kube: KubernetesRig, claim: ClaimSpec) =>
  kube.send('PATCH', `${CLAIMS}/${claim.name}`, { status: statusOf(claim) });

export const addPool = (kube: KubernetesRig, name: string, conditions = [condition('NodeClassReady')]) =>
  kube.apply({
    apiVersion,
    kind: 'NodePool',
    metadata: { name },
    spec: { template: { spec: { nodeClassRef } } },
    status: { conditions },
  });

export const addClaimEvent = (
  kube: KubernetesRig,
  { name, reason, message = reason, type = 'Warning', at = Date.now() },
) =>
  kube.apply({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { generateName: `${name}-`, namespace: 'default' },
    involvedObject: { apiVersion, kind: 'NodeClaim', name },
    type,
    reason,
    message,
    source: { component: 'karpenter' },
    lastTimestamp: new Date(at).toISOString(),
  });

export async function clearKarpenter(kube: KubernetesRig) {
  for (const path of [CLAIMS, POOLS, '/api/v1/namespaces/default/events']) await kube.send('DELETE', path);
}
