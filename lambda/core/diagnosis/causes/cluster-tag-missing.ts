import { proof, sign, type CauseDefinition } from '../definition.js';

export const clusterTagMissing: CauseDefinition = {
  id: 'cluster-tag-missing',
  stage: 'register',
  title: 'The cluster tag is missing',
  meaning: 'The instance lacks its cluster tag.',
  replace: 'no',
  outlives: 'registration',
  summaries: ['The AWS cloud provider finds no usable cluster tag on the instance: {detail}'],
  steps: [
    {
      not: ['auto-mode'],
      say: 'Tag the instance: `aws ec2 create-tags --resources {instance} --tags Key=kubernetes.io/cluster/{cluster},Value=owned --region {region}`',
    },
    'Add the same tag where new instances get theirs, and to the subnets and one security group. Keep only one cluster’s tag.',
  ],
  signatures: [
    ...proof([
      /failed to find ClusterID|no ClusterID found|Found multiple cluster tags|clusterID tags did not match/,
      'could not init cloud provider "aws": AWS cloud failed to find ClusterID',
      'no ClusterID Found. A ClusterID is required for the cloud provider to function properly.',
      'Found multiple cluster tags with prefix kubernetes.io/cluster/ ("a" and "b")',
      'clusterID tags did not match: "a" vs "b"',
    ]),
    ...sign([
      /Tag "?KubernetesCluster"? nor|no clusterID filtering applied|missing expected cluster tag/,
      'Tag "KubernetesCluster" nor "kubernetes.io/cluster/..." not found; Kubernetes may behave unexpectedly.',
      'AWS cloud - no clusterID filtering applied for shared resources',
      'Resource "sg-0a1b2c3d" was missing expected cluster tag "KubernetesCluster".',
    ]),
    ...proof([
      /Cluster tag "?[\w./-]+"? not found/,
      'Cluster tag "KubernetesCluster" not found on this instance ("i-0123456789abcdef0")',
    ]),
  ],
};
