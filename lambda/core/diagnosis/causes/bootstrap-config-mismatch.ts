import { proof, sign, type CauseDefinition } from '../definition.js';
import { BOOTSTRAP_LOG } from '../steps.js';

export const bootstrapConfigMismatch: CauseDefinition = {
  id: 'bootstrap-config-mismatch',
  stage: 'bootstrap',
  title: 'Bootstrap configuration stale or unusable',
  meaning: 'The bootstrap agent’s configuration is stale or unusable, such as a nodeup config hash mismatch.',
  replace: 'no',
  summaries: ['The bootstrap agent cannot use its configuration: {detail}'],
  steps: [
    {
      when: /karpenter\.sh\/unregistered/i,
      say: 'Make the kubelet register with the taint karpenter.sh/unregistered:NoExecute. Custom user data must add it itself.',
    },
    {
      installer: ['kops'],
      say: 'With the kOps release that the cluster should run, preview `kops update cluster --name {cluster}`, then apply it with --yes.',
    },
    {
      installer: ['kops'],
      say: 'Replace the instances that were launched before that. Preview it with `kops rolling-update cluster --name {cluster}`',
    },
    BOOTSTRAP_LOG,
    {
      otherwise: true,
      not: ['kops', 'auto-mode'],
      say: 'Generate the user data again, with the installer version that the cluster runs.',
    },
  ],
  signatures: [
    ...proof(
      [
        /nodeup config hash mismatch|keypair ID .{0,120}didn't match server's|no instance group defined in nodeup config|error parsing (?:NodeupConfig|BootConfig)/,
        'nodeup config hash mismatch (was "77aa", expected "88bb")',
        'request\'s keypair ID "7001" for kubernetes-ca didn\'t match server\'s "7002"',
        'no instance group defined in nodeup config',
        'error parsing BootConfig config response: unexpected end of JSON input',
      ],
      [
        /critical configuration (?:value )?mismatch/,
        'failed to validate server configuration: critical configuration value mismatch between servers',
      ],
    ),
    ...sign(
      { wrapper: true },
      [
        /error building loader|error loading (?:NodeupConfig|InstanceGroup|Cluster|configuration) "|error parsing (?:Cluster|InstanceGroup|configuration) "|ConfigBase (?:or ConfigServer )?is required|cannot parse ConfigBase "/,
        'cannot parse ConfigBase "s4://state/demo": unknown / unhandled path type',
        'error building loader: error finding containerd version',
        'error loading NodeupConfig "s3://state/demo/igconfig/node/nodes/nodeupconfig.yaml": file does not exist',
        'error parsing Cluster "s3://state/demo/cluster-completed.spec": unknown field',
        'ConfigBase or ConfigServer is required',
      ],
      [
        /failed to build node config|unexpected APIVersion/,
        'bootstrap failed to build node config: instance group not found',
        'kops-controller returned status code 400: unexpected APIVersion',
      ],
      [
        /unable to (?:locate|find) asset|found no matching assets|no keypair ?ID (?:found )?for/,
        'unable to locate asset "kubelet"',
        'found no matching assets for expr: "^bin/containerd$"',
        'no keypairID for "kubernetes-ca"',
      ],
      [
        /invalid node config|failed to load node config|newer than datastore and could cause a cluster outage/,
        'Error: invalid node config: spec.api.address: invalid address',
        'Error: failed to load node config: open /etc/k0s/k0s.yaml: permission denied',
        '/var/lib/rancher/k3s/server/cred/passwd newer than datastore and could cause a cluster outage.',
      ],
      [
        /invalid configuration for GroupVersionKind/,
        'invalid configuration for GroupVersionKind /, Kind=: kind and apiVersion is mandatory information',
      ],
    ),
    ...sign(
      { wrapper: true },
      [
        /do not align with the expected configuration/,
        'config file /etc/eks/hybrid/config exists, but its contents do not align with the expected configuration',
      ],
      [
        /error running nodeup.{0,200}(?:certificate|keyset|keypair|secret|private key) "?[\w-]*"? ?(?:was )?not found/,
        'got error running nodeup (will retry in 30s): keyset "kubernetes-ca" not found',
      ],
    ),
    ...sign([
      /missing (?:required startup taint|taint prevents registration).{0,120}karpenter\.sh\/unregistered/,
      '"error":"missing required startup taint, karpenter.sh/unregistered"',
    ]),
  ],
};
