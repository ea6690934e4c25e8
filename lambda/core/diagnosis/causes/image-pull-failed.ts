import { hint, proof, sign, type CauseDefinition } from '../definition.js';

/** One is in no registry, and the other needs a login. */
const NOT_PULLED_BY_HAND = /localhost\/|\.dkr\.ecr\./i;

export const imagePullFailed: CauseDefinition = {
  id: 'image-pull-failed',
  stage: 'download',
  title: 'A system image cannot be pulled',
  meaning: 'The sandbox, CNI or another system image cannot be pulled.',
  replace: 'no',
  outlives: 'registration',
  yieldsTo: ['artifact-geo-blocked', 'dns-failure', 'disk-full', 'instance-credentials-missing'],
  summaries: ['The system image {image} cannot be pulled: {detail}', 'A system image cannot be pulled: {detail}'],
  steps: [
    {
      when: /localhost\/(?:v2\/)?kubernetes\/pause/i,
      say: 'localhost/kubernetes/pause ships in the AMI and cannot be pulled. Do not prune it or hide /var/lib/containerd under a mount, and replace this machine.',
    },
    {
      when: /\.dkr\.ecr\..*(?:\b401\b|no basic auth)/i,
      say: 'containerd pulls the sandbox image without the kubelet’s ECR credentials, so it is lost once it is garbage collected. Use a current AMI, which pins it, and give the node role ECR read access.',
    },
    {
      when: /^(?!.*\.dkr\.ecr\.).*\b403\b/i,
      say: 'The registry refuses this machine. If the pull works from another network, its public address is blocked: get another, or use a mirror.',
    },
    {
      when: /must specify a region/i,
      say: 'Give the AWS CLI a region: set AWS_DEFAULT_REGION for the sandbox-image unit, or use a current AMI.',
    },
    {
      otherwise: true,
      installer: ['eks'],
      say: 'The node role needs ECR read access, and a private subnet needs a NAT gateway or ecr.api, ecr.dkr and s3 endpoints.',
    },
    {
      os: ['linux'],
      not: ['eks', 'k0s', 'k3s', 'rke2'],
      unless: NOT_PULLED_BY_HAND,
      say: 'Try it on the machine: `crictl pull {image}`',
    },
    {
      os: ['linux'],
      installer: ['eks-al2023'],
      unless: NOT_PULLED_BY_HAND,
      say: 'Try it on the machine: `nerdctl -n k8s.io pull {image}`',
    },
    {
      os: ['linux'],
      installer: ['eks'],
      not: ['eks-al2023'],
      unless: NOT_PULLED_BY_HAND,
      say: 'Try it on the machine: `ctr -n k8s.io images pull {image}`',
    },
    {
      os: ['linux'],
      installer: ['k0s'],
      unless: NOT_PULLED_BY_HAND,
      say: 'Try it on the machine: `k0s ctr images pull {image}`',
    },
    {
      os: ['linux'],
      installer: ['k3s'],
      unless: NOT_PULLED_BY_HAND,
      say: 'Try it on the machine: `k3s crictl pull {image}`',
    },
    {
      otherwise: true,
      os: ['linux'],
      installer: ['eks-al2023'],
      when: /\.dkr\.ecr\./i,
      say: 'Log in to ECR, then try it on the machine: `aws ecr get-login-password --region {region} | nerdctl login -u AWS --password-stdin {registry} && nerdctl -n k8s.io pull {image}`',
    },
    { otherwise: true, say: 'Check the tag, the route to the registry and its credentials.' },
  ],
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
      /Failed to start .{0,40}(?:pull sandbox image|sandbox-image)|sandbox-image\.service: (?:Failed|Main process exited.{0,30}FAILURE)|Job for sandbox-image\.service failed/,
      'Job for sandbox-image.service failed because the control process exited with error code.',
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
