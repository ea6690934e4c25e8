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
    ...proof({ shallow: true }, [
      /failed to (?:get|pull) sandbox image|failed pulling image "[^"]{0,200}pause|\[ERROR ImagePull\]/,
      'failed to get sandbox image "registry.k8s.io/pause:3.9"',
      'failed pulling image "registry.k8s.io/pause:3.9": context canceled',
      '[ERROR ImagePull]: failed to pull image registry.k8s.io/kube-proxy:v1.30.0',
    ]),
    ...sign({ needs: ['pause-pull'] }, [
      /kubelet\.service: start-pre operation timed out/,
      'systemd[1]: kubelet.service: start-pre operation timed out. Terminating.',
    ]),
    ...sign([
      /Failed to start .{0,40}(?:pull sandbox image|sandbox-image)|sandbox-image\.service: (?:Failed|Main process exited.{0,30}FAILURE)/,
      'systemd[1]: Failed to start pull sandbox image defined in containerd config.toml.',
      "systemd[1]: sandbox-image.service: Failed with result 'exit-code'.",
    ]),
    ...sign({ wrapper: true }, [/Unable to retrieve the ECR password/, 'Unable to retrieve the ECR password.']),
    ...sign([/No such image: \S*pause\b/, 'Error: No such image: registry.k8s.io/pause:3.9']),
    ...hint({ unless: ['ready'] }, [
      /failed to (?:extract layer|register layer)/,
      'failed to extract layer sha256:77aa: operation not permitted',
    ]),
    ...sign([
      /pull-sandbox-image\.sh: (?:You must specify a region|An error occurred \(|Unable to )/,
      'pull-sandbox-image.sh[2900]: You must specify a region. You can also configure your region.',
    ]),
  ],
};
