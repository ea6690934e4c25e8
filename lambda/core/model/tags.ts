// The tags that installers put on instances and groups. The stack's IAM conditions are built from the same lists.

export type Tags = Readonly<Record<string, string>>;

export const CLUSTER_KEY_PREFIXES = ['kubernetes.io/cluster/', 'sigs.k8s.io/cluster-api-provider-aws/cluster/'];

/** Keys whose presence marks a member of this cluster. */
export function clusterTagKeys(cluster: string): string[] {
  return CLUSTER_KEY_PREFIXES.map((prefix) => prefix + cluster);
}

/** Keys whose value is the cluster's name. */
export const CLUSTER_NAME_TAGS = [
  'eks:cluster-name',
  'eks:eks-cluster-name',
  'alpha.eksctl.io/cluster-name',
  'karpenter.sh/managed-by',
  'KubernetesCluster',
];

const CONTROL_PLANE_ROLES = ['control-plane', 'master', 'apiserver', 'etcd'];
export const KOPS_ROLE_PREFIX = 'k8s.io/role/';
export const KOPS_GROUP_TAG = 'kops.k8s.io/instancegroup';
export const CLUSTER_API_ROLE_TAG = 'sigs.k8s.io/cluster-api-provider-aws/role';

export const ROLE_TAG = 'joinwatch:role';

export const CONTROL_PLANE_TAG_KEYS = CONTROL_PLANE_ROLES.flatMap((role) => [
  KOPS_ROLE_PREFIX + role,
  `node-role.kubernetes.io/${role}`,
]);

export const CONTROL_PLANE_TAG_VALUES: Record<string, string[]> = {
  [CLUSTER_API_ROLE_TAG]: CONTROL_PLANE_ROLES,
  [ROLE_TAG]: CONTROL_PLANE_ROLES,
};

export const AUTO_SCALING_GROUP_TAG = 'aws:autoscaling:groupName';

export const autoScalingGroupOf = ({ tags }: { tags: Tags }): string | undefined => tags[AUTO_SCALING_GROUP_TAG];

export const AUTO_MODE_TAG = 'eks:kubernetes-node-pool-name';
export const KARPENTER_TAGS = ['karpenter.sh/nodepool', 'karpenter.sh/provisioner-name'];

/** What the installer calls the group, which may differ from the Auto Scaling group's name or stand in for it. */
export const POOL_TAGS = [
  'eks:nodegroup-name',
  'alpha.eksctl.io/nodegroup-name',
  ...KARPENTER_TAGS,
  AUTO_MODE_TAG,
  KOPS_GROUP_TAG,
];

export const poolOf = (tags: Tags): string | undefined =>
  POOL_TAGS.map((key) => tags[key]).find((name) => name !== undefined);

export const GRACE_TAG = 'joinwatch:grace';
export const IGNORE_TAG = 'joinwatch:ignore';
/** On an instance that joinwatch keeps for debugging: when it is to be terminated, in ISO 8601. */
export const KEPT_UNTIL_TAG = 'joinwatch:kept-until';
export const REPLACE_TAG = 'joinwatch:replace';

/** Anything but a plain yes opts out: a typo must not get a machine terminated. */
export function optsOutOfReplacement(tags: Tags): boolean {
  const value = tags[REPLACE_TAG];
  return value !== undefined && value.trim().toLowerCase() !== 'true';
}

export function templateOf(tags: Tags): string | null {
  const id = tags['aws:ec2launchtemplate:id'];
  const version = tags['aws:ec2launchtemplate:version'];
  return id && version ? `${id}:${version}` : null;
}
