import { proof, sign, type CauseDefinition } from '../definition.js';

export const clusterTagMissing: CauseDefinition = {
  id: 'cluster-tag-missing',
  stage: 'register',
  title: 'The cluster tag is missing',
  meaning: 'The instance lacks its cluster tag.',
  replace: 'no',
  outlives: 'registration',
  summaries: ['The AWS cloud provider finds no usable cluster tag on the instance: {detail}'],
  steps: {
    any: [
      'Tag the instance: `aws ec2 create-tags --resources {instance} --tags Key=kubernetes.io/cluster/{cluster},Value=owned --region {region}`',
      'Add the same tag to the group or launch template, propagated at launch.',
    ],
  },
  signatures: [
    ...proof(/failed to find ClusterID|no ClusterID found|Found multiple cluster tags|clusterID tags did not match/),
    ...sign(/Tag "?KubernetesCluster"? nor|no clusterID filtering applied|missing expected cluster tag/),
    ...proof(/Cluster tag "?[\w./-]+"? not found/),
  ],
};
