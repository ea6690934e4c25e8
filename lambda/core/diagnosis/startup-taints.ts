// The taints that a Node starts with, and that something in the cluster removes once pods can run on it.

export const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';

/** One that ends with a slash stands for every key that starts with it. */
export const STARTUP_TAINTS = [
  UNINITIALIZED,
  'karpenter.sh/unregistered',
  'node.cluster.x-k8s.io/uninitialized',
  'node.cilium.io/agent-not-ready',
  'ebs.csi.aws.com/agent-not-ready',
  'efs.csi.aws.com/agent-not-ready',
  'fsx.csi.aws.com/agent-not-ready',
  's3.csi.aws.com/agent-not-ready',
  'readiness.k8s.io/',
  'startup-taint.cluster-autoscaler.kubernetes.io/',
];

/** Any other taint, such as `nvidia.com/gpu`, may be meant to stay. */
export const isWellKnownStartupTaint = (key: string): boolean =>
  STARTUP_TAINTS.some((known) => (known.endsWith('/') ? key.startsWith(known) : key === known));
