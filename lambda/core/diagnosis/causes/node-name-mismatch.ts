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
  steps: [
    {
      when: /"system:node:"|\{\{\w+\}\}/i,
      say: 'The credential has no node name. Issue it for system:node:NAME. On EKS, let the cluster role call ec2:DescribeInstances, which fills the name in.',
    },
    {
      when: /(?:node "|system:node:)i-[\da-f]{8}/i,
      say: 'The credential holds the instance id. Name the Node by its id too, or map the role to system:node:{{EC2PrivateDNSName}} and not {{SessionName}}.',
    },
    {
      otherwise: true,
      installer: ['eks'],
      say: 'The credential holds the instance’s private DNS name. Check that the VPC’s DHCP options give the machine the same domain.',
    },
    {
      installer: ['kops'],
      say: 'A newer kOps sets the name itself. Install one, then preview `kops update cluster --name {cluster}`',
    },
    {
      not: ['auto-mode'],
      say: 'Start the kubelet with --hostname-override={credential}, or issue the credential for the name in use.',
    },
    {
      os: ['linux'],
      not: ['eks'],
      say: 'Compare `hostname; hostname -f` with the name in the kubelet’s client certificate.',
    },
    { os: ['talos'], say: 'Check the host name, which names the Node: `talosctl -n {node} get hostname`' },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /node "(?<credential>[^"]*)" (?:is not allowed to|cannot) (?:modify|read|update) (?:node )?"(?<node>[^"]*)"/,
        'node "i-0123456789abcdef0" is not allowed to modify node "worker-1"',
      ],
      [
        /(?:nodes|leases)\S{0,24} "(?<node>[^"]{1,253})" is forbidden: User "system:node:(?<credential>(?!\k<node>")[^"]*)"/,
        'leases.coordination.k8s.io "worker-1" is forbidden: User "system:node:worker-2" cannot get resource "leases"',
      ],
      [
        /can only access (?:CSINode|node lease) with the same name|is not allowed to modify node/,
        'can only access CSINode with the same name as the requesting node',
        'is forbidden: node worker-2 is not allowed to modify node worker-1',
      ],
      [
        /nodes "(?<node>[^"]{1,253})" is forbidden: node "(?<credential>(?!\k<node>")[^"]*)"/,
        'nodes "worker-1" is forbidden: node "worker-2" may not change it',
      ],
      [
        /User "system:node:"|unknown node for user|could not determine node from user/,
        'User "system:node:" cannot create nodes at the cluster scope: unknown node for user',
        'could not determine node from user "system:node"',
      ],
      [
        /NODE DENY: '(?<credential>[^']*)'.{0,260}Resource:"(?:csinodes|leases|nodes)".{0,40}Name:"(?!\k<credential>")(?<node>[^"]+)"/,
        'NODE DENY: \'worker-2\' &authorizer.AttributesRecord{Verb:"get", Resource:"csinodes", Subresource:"", Name:"worker-1"}',
      ],
      [
        /node '(?<credential>[^']*)' cannot read '(?<node>[^']*)', only its own Node/,
        "node 'worker-2' cannot read 'worker-1', only its own Node object",
      ],
      [
        /Unable to register node.{0,200}is invalid: metadata\.name|nodeRegistration\.name: Invalid value|empty hostname is invalid/,
        '"Unable to register node with API server" err="Node \\"Worker_1\\" is invalid: metadata.name: Invalid value"',
        'nodeRegistration.name: Invalid value: "Worker_1": a lowercase RFC 1123 subdomain must consist of',
        'failed to run Kubelet: empty hostname is invalid',
      ],
    ),
    ...proof([
      /^name mismatch: the kubelet registers as "(?<node>[^"]*)" but its credential is "system:node:(?<credential>[^"]*)"/,
      'name mismatch: the kubelet registers as "worker-1" but its credential is "system:node:worker-2"',
    ]),
    ...sign([
      /can only create pods with spec\.nodeName set to itself/,

      'node "worker-2" can only create pods with spec.nodeName set to itself',
    ]),
    // The authenticator could not look the name up, which it reports as a refusal.
    ...proof({ exclusive: true, shallow: true }, [
      /system:node:\{\{\w+\}\}"/,
      'error="mapper DynamicFile renderTemplates error: error rendering username template \\"system:node:{{EC2PrivateDNSName}}\\""',
    ]),
    ...hint([
      /error fetching current instance name from cloud provider/,
      'error fetching current instance name from cloud provider: instance not found',
    ]),
  ],
};
