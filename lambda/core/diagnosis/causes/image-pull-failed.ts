import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const imagePullFailed: CauseDefinition = {
  id: 'image-pull-failed',
  stage: 'download',
  title: 'A system image cannot be pulled',
  meaning: 'The sandbox, CNI or another system image cannot be pulled.',
  replace: 'no',
  outlives: 'registration',
  yieldsTo: ['artifact-geo-blocked', 'dns-failure', 'disk-full', 'instance-credentials-missing'],
  summaries: ['The system image {image} cannot be pulled: {detail}', 'A system image cannot be pulled: {detail}'],
  steps: {
    eks: [
      'The node role needs ECR read access, and a private subnet needs a NAT gateway or ecr.api, ecr.dkr and s3 endpoints.',
    ],
    'eks-al2023': [
      'localhost/kubernetes/pause ships in the AMI and cannot be pulled: do not prune it or hide /var/lib/containerd under a mount.',
    ],
    kubeadm: ['List the images that this version needs: `kubeadm config images list`'],
    any: [
      'Try it on the instance: `crictl pull {image}`',
      'Check the tag, the route to the registry and its credentials.',
    ],
  },
  signatures: [
    ...proof(
      { shallow: true },
      /failed to (?:get|pull) sandbox image|failed pulling image "[^"]{0,200}pause|\[ERROR ImagePull\]/,
    ),
    ...sign({ needs: ['pause-pull'] }, /kubelet\.service: start-pre operation timed out/),
    ...sign(
      /Failed to start .{0,40}(?:pull sandbox image|sandbox-image)|sandbox-image\.service: (?:Failed|Main process exited.{0,30}FAILURE)/,
    ),
    ...sign({ wrapper: true }, /Unable to retrieve the ECR password/),
    ...sign(/No such image: \S*pause\b/),
    ...hint({ unless: ['ready'] }, /failed to (?:extract layer|register layer)/),
  ],
};
