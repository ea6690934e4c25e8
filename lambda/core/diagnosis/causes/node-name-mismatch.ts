import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const nodeNameMismatch: CauseDefinition = {
  id: 'node-name-mismatch',
  stage: 'register',
  title: 'The node name differs from its credential',
  meaning: 'The node name differs from the one in its credential, or is empty.',
  replace: 'no',
  summaries: [
    'The kubelet calls itself {node}, but its credential is for {credential}.',
    'The kubelet’s name does not fit its credential: {detail}',
  ],
  steps: {
    eks: [
      'The credential carries the instance’s private DNS name, or its id if the role is mapped with {{SessionName}}. Check the mapping, the VPC’s DHCP domain name, and that the cluster role may call ec2:DescribeInstances.',
    ],
    kops: [
      'Make the host name match the credential, or upgrade kOps, which then sets it: `kops upgrade cluster --name {cluster}`',
    ],
    any: [
      'Compare `hostname; hostname -f` with `openssl x509 -noout -subject -in /var/lib/kubelet/pki/kubelet-client-current.pem`',
      'Set --hostname-override to the credential’s name, or issue the credential for the name in use.',
    ],
  },
  signatures: [
    ...proof(
      { exclusive: true },
      /node "(?<credential>[^"]*)" (?:is not allowed to|cannot) (?:modify|read|update) (?:node )?"(?<node>[^"]*)"/,
      /(?:nodes|leases)\S{0,24} "(?<node>[^"]{1,253})" is forbidden: User "system:node:(?<credential>(?!\k<node>")[^"]*)"/,
      /can only access (?:CSINode|node lease) with the same name|is not allowed to modify node|node "?\S+ cannot modify node/,
      /nodes "(?<node>[^"]{1,253})" is forbidden: node "(?<credential>(?!\k<node>")[^"]*)"/,
      /User "system:node:"|unknown node for user|could not determine node from user/,
      /NODE DENY: '(?<credential>[^']*)'.{0,260}Resource:"(?:csinodes|leases|nodes)".{0,40}Name:"(?!\k<credential>")(?<node>[^"]+)"/,
      /node '(?<credential>[^']*)' cannot read '(?<node>[^']*)', only its own Node/,
      /Unable to register node.{0,200}is invalid: metadata\.name|nodeRegistration\.name: Invalid value|empty hostname is invalid/,
    ),
    ...proof(
      /^name mismatch: the kubelet registers as "(?<node>[^"]*)" but its credential is "system:node:(?<credential>[^"]*)"/,
    ),
    ...sign(/NODE DENY" err=.{0,120}(?:csinode|lease)|can only create pods with spec\.nodeName set to itself/),
    ...hint(/failed to get external ?ID from cloud provider: instance not found/),
    // The authenticator could not look the name up, which it reports as a refusal.
    ...proof({ exclusive: true, shallow: true }, /system:node:\{\{\w+\}\}"/),
    ...hint(/error fetching current instance name from cloud provider/),
  ],
};
