// The taints that a Node starts with, and that something in the cluster removes once pods can run on it.

const KEYS = new Set([
  'karpenter.sh/unregistered',
  'node.cloudprovider.kubernetes.io/uninitialized',
  'node.cluster.x-k8s.io/uninitialized',
  'node.cilium.io/agent-not-ready',
  'ebs.csi.aws.com/agent-not-ready',
  'efs.csi.aws.com/agent-not-ready',
  'fsx.csi.aws.com/agent-not-ready',
  's3.csi.aws.com/agent-not-ready',
]);
const PREFIXES = ['readiness.k8s.io/', 'startup-taint.cluster-autoscaler.kubernetes.io/'];

/** Any other taint, such as `nvidia.com/gpu`, may be meant to stay. */
export const isWellKnownStartupTaint = (key: string): boolean =>
  KEYS.has(key) || PREFIXES.some((prefix) => key.startsWith(prefix));
