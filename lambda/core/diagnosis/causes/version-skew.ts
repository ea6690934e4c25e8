import { proof, sign, type CauseDefinition } from '../definition.js';

export const versionSkew: CauseDefinition = {
  id: 'version-skew',
  stage: 'kubelet',
  title: 'Unsupported version skew',
  meaning: 'The machine runs a version that the control plane does not support.',
  replace: 'no',
  summaries: ['This machine’s version does not fit the control plane’s: {detail}'],
  steps: {
    kubeadm: ['Join with the kubeadm minor version that last made or upgraded the cluster: `kubeadm version -o short`'],
    any: [
      'Compare `kubelet --version` on the instance with `kubectl version`',
      'Pin the image or packages to the control plane’s minor version. A kubelet may be older, never newer.',
    ],
  },
  signatures: [
    ...proof(
      { exclusive: true, except: /kubelet-config-[a-z]/i },
      /"kubelet-config-1\.\d+" (?:is forbidden|not found)|configmaps "kubelet-config" (?:is forbidden|not found)/,
      /\[ERROR Kube(?:let|rnetes)Version\]: (?!couldn't get)|kubelet version is higher than the control plane/,
      /this version of kubeadm only supports|not a supported version skew|unsupported version skew/,
      /no kind "\w+Configuration" is registered for version "kubeadm|uses an old API spec/,
      /"worker-config-[\w-]+-1\.\d+" not found|(?:kubelet|node|agent) version .{0,60}(?:is newer than|not supported|incompatible|too old)/,
    ),
    ...sign(
      /(?:failed to list \*v1\w*\.(?:CSIDriver|CSINode|RuntimeClass)|CSINode\w{0,4} (?:publishing|annotation)|ensure (?:node )?lease exists).{0,160}could not find the requested resource/,
      /(?:unable to|failed to|could not) (?:get|decode) .{0,60}(?:ClusterStatus|ClusterConfiguration key)|no kind "(?:Node|Lease)" is registered/,
    ),
    ...sign(/exec plugin: invalid apiVersion|exec plugin is configured to use API version/),
    ...sign(
      /version of Kubernetes \S+ is too (?:new|old)/,
      /(?:field label not supported: |")spec\.clusterIP(?:" is not a known field selector|$)/,
    ),
  ],
};
