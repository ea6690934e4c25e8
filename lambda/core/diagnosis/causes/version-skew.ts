import { proof, sign, type CauseDefinition } from '../definition.js';

export const versionSkew: CauseDefinition = {
  id: 'version-skew',
  stage: 'kubelet',
  title: 'Unsupported version skew',
  meaning: 'The machine runs a version that the control plane does not support.',
  replace: 'no',
  summaries: ['This machine’s version does not fit the control plane’s: {detail}'],
  steps: [
    {
      when: /exec plugin/i,
      say: 'Update the credential plugin (the AWS CLI or aws-iam-authenticator) and the apiVersion in the kubelet’s kubeconfig together, or use a current image.',
    },
    {
      installer: ['kubeadm'],
      say: 'Join with the kubeadm minor version that last made or upgraded the cluster: `kubeadm version -o short`',
    },
    { os: ['linux', 'windows'], say: 'Compare `kubelet --version` on the machine with `kubectl version`' },
    {
      otherwise: true,
      say: 'Pin the image or packages to the control plane’s minor version. A kubelet may be older, never newer.',
    },
  ],
  signatures: [
    ...proof(
      { exclusive: true, except: /kubelet-config-[a-z]/i },
      [
        /"kubelet-config-1\.\d+" (?:is forbidden|not found)|configmaps "kubelet-config" (?:is forbidden|not found)/,
        'configmaps "kubelet-config-1.23" is forbidden: User "system:bootstrap:a1b2c3" cannot get resource "configmaps"',
        'configmaps "kubelet-config" not found',
      ],
      [
        /\[ERROR Kube(?:let|rnetes)Version\]: (?!couldn't get)|kubelet version is higher than the control plane/,
        '[ERROR KubeletVersion]: the kubelet version is higher than the control plane version. This is not a supported version skew',
      ],
      [
        /this version of kubeadm only supports/,
        'this version of kubeadm only supports deploying clusters with the control plane version >= 1.29.0',
      ],
      [
        /no kind "\w+Configuration" is registered for version "kubeadm|uses an old API spec/,
        'no kind "ClusterConfiguration" is registered for version "kubeadm.k8s.io/v1beta4"',
        'your configuration file uses an old API spec: "kubeadm.k8s.io/v1beta2"',
      ],
      [/"worker-config-[\w-]+-1\.\d+" not found/, 'configmaps "worker-config-default-1.31" not found'],
    ),
    ...sign(
      [
        /(?:failed to list \*v1\w*\.(?:CSIDriver|CSINode|RuntimeClass)|CSINode\w{0,4} (?:publishing|annotation)|ensure (?:node )?lease exists).{0,160}could not find the requested resource/,
        'failed to list *v1.CSIDriver: the server could not find the requested resource',
      ],
      [
        /ConfigMap: Cluster(?:Status|Configuration) key value pair missing/,
        'unexpected error when reading kubeadm-config ConfigMap: ClusterStatus key value pair missing',
      ],
    ),
    ...sign([
      /exec plugin: invalid apiVersion|exec plugin is configured to use API version/,
      'exec plugin: invalid apiVersion "client.authentication.k8s.io/v1alpha1"',
      'exec plugin is configured to use API version client.authentication.k8s.io/v1beta1, plugin returned version client.authentication.k8s.io/v1alpha1',
    ]),
    ...sign(
      [
        /version of Kubernetes \S+ is too (?:new|old)/,
        'version of Kubernetes 1.24.0 is too old to be used with Talos 1.9.0',
      ],
      [
        /(?:field label not supported: |")spec\.clusterIP(?:" is not a known field selector|$)/,
        'failed to list *v1.Service: field label not supported: spec.clusterIP',
      ],
    ),
  ],
};
