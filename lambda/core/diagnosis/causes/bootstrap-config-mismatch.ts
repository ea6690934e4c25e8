import { BOOTSTRAP_LOG } from '../common.js';
import { proof, sign, type CauseDefinition } from '../definition.js';

export const bootstrapConfigMismatch: CauseDefinition = {
  id: 'bootstrap-config-mismatch',
  stage: 'bootstrap',
  title: 'Bootstrap configuration stale or unusable',
  meaning: 'The bootstrap agent’s configuration is stale or unusable, such as a nodeup config hash mismatch.',
  replace: 'no',
  summaries: ['The bootstrap agent cannot use its configuration: {detail}'],
  steps: {
    kops: [
      'Bring the launch templates in line with the state store: `kops update cluster --name {cluster} --yes`',
      'Then replace the instances: `kops rolling-update cluster --name {cluster} --yes`',
    ],
    any: [BOOTSTRAP_LOG, 'Generate the user data again, with the installer version that the cluster runs.'],
  },
  signatures: [
    ...proof(
      /nodeup config hash mismatch|keypair ID .{0,120}didn't match server's|no instance group defined in nodeup config|error parsing (?:NodeupConfig|BootConfig)/,
      /critical configuration (?:value )?mismatch/,
    ),
    ...sign(
      { wrapper: true },
      /error building loader|error loading (?:NodeupConfig|InstanceGroup|Cluster|configuration) "|error parsing (?:Cluster|InstanceGroup|configuration) "|ConfigBase (?:or ConfigServer )?is required/,
      /failed to build node config|unexpected APIVersion/,
      /unable to (?:locate|find) asset|found no matching assets|did not find keypair ID|no keypair ?ID (?:found )?for/,
      /invalid node config|failed to load node config|newer than datastore and could cause a cluster outage/,
      /unable to get (?:the )?component config|invalid configuration for GroupVersionKind|uses an? (?:old|deprecated) API spec: .{0,80}use kubeadm v/,
    ),
    ...sign(
      { wrapper: true },
      /do not align with the expected configuration/,
      /error running nodeup.{0,200}(?:certificate|keyset|keypair|secret|private key) "?[\w-]*"? ?(?:was )?not found/,
    ),
  ],
};
