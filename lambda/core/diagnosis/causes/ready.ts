import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const CONTROLLER_LOG =
  'Read the cloud controller’s log: `kubectl -n kube-system logs -l k8s-app=aws-cloud-controller-manager --tail 100`';
const NODE_DELETED = [
  /deleting node since it is no longer present in cloud provider(?:: |" node=")?(?<node>[\w.-]+)?/,
  /Deleting node (?<node>\S+) because it(?:'s not present| does not exist)/,
];
const NETWORK_PLUGIN_NOT_READY = [
  /NetworkPluginNotReady|cni plugin not initialized|cni config uninitialize|network plugin is not ready/,
  /runtime network not ready/,
  /no networks? (?:config )?found in \/etc\/cni|No CNI configuration file in/,
];

export const READY_CAUSES: readonly CauseDefinition[] = [
  {
    id: 'node-deleted-by-ccm',
    stage: 'ready',
    title: 'The cloud controller deleted the Node',
    meaning: 'The cloud controller deleted the Node while its instance runs.',
    replace: 'no',
    outlives: 'readiness',
    summaries: [
      'The Node {node} registered, and the cloud controller deleted it because it could not find the instance.',
      'The Node registered, and the cloud controller deleted it because it could not find the instance.',
    ],
    steps: {
      any: [
        CONTROLLER_LOG,
        'Name the Node after the instance’s private DNS name or id, or start the kubelet with --provider-id=aws:///ZONE/{instance}.',
        'Check the instance’s cluster tag and the controller’s version and region, then restart the kubelet to register again.',
      ],
    },
    signatures: [
      ...proof({ needs: ['cloud-lookup-failed', 'instance-running'] }, ...NODE_DELETED),
      ...sign({ needs: ['node-initialising', 'kubelet-running'], unless: ['instance-gone'] }, ...NODE_DELETED),
    ],
  },
  {
    id: 'ip-exhausted',
    stage: 'ready',
    title: 'No free pod addresses',
    meaning: 'The network plugin finds no free address or prefix.',
    replace: 'no',
    outlives: 'readiness',
    summaries: [
      'The subnet {subnet} has no free address or prefix: {detail}',
      'The network plugin finds no free address: {detail}',
    ],
    steps: {
      any: [
        'See what is left: `aws ec2 describe-subnets --subnet-ids {subnet} --query "Subnets[].AvailableIpAddressCount" --region {region}`',
        'Add subnets or a secondary CIDR, or lower WARM_IP_TARGET. Prefix delegation needs free, unbroken /28 blocks.',
      ],
    },
    signatures: [
      ...proof(
        /InsufficientFreeAddressesInSubnet|InsufficientCidr|sufficient free Ipv4 addresses|does not have enough free (?:addresses|cidr)/,
        /no IP addresses available in (?:range|network)|CIDRNotAvailable|no remaining CIDRs left|No more free (?:affine blocks|IPs)|all CIDR ranges are exhausted/,
      ),
      ...sign(
        { wrapper: true },
        /failed to assign an IP address to container|no available IP(?:\/Prefix)? addresses|PrivateIpAddressLimitExceeded/,
        /No IPs? (?:addresses )?(?:currently )?available|No more IPs available|No matching subnet available for interface/,
      ),
      ...proof(/unable to allocate node CIDR.{0,200} full\b/),
    ],
  },
  {
    id: 'node-uninitialized',
    stage: 'ready',
    title: 'The Node is not initialised',
    meaning: 'The Node keeps the uninitialized taint, or has no providerID.',
    replace: 'no',
    outlives: 'readiness',
    yieldsTo: ['node-deleted-by-ccm', 'cluster-tag-missing', 'iam-permission-denied'],
    summaries: ['No cloud controller has initialised the Node: {detail}'],
    steps: {
      any: [
        'Confirm it: `kubectl get node {node} -o jsonpath="{.spec.providerID} {.spec.taints}"`',
        CONTROLLER_LOG,
        'Run a cloud controller that tolerates the taint, or remove --cloud-provider=external from the kubelet.',
      ],
    },
    signatures: [
      ...sign(
        { except: /register-with-taints|tolerations|op=Exists|remov/i },
        /(?:taints?\b|NoSchedule).{0,200}node\.cloudprovider\.kubernetes\.io\/uninitialized/,
        /^(?:- )?(?:"?key"?: "?)?node\.cloudprovider\.kubernetes\.io\/uninitialized(?:=true:NoSchedule|"?,?$)/,
      ),
      ...sign({ lasts: 60 }, /waiting for removal of node\.cloudprovider/),
      ...sign(
        /failed to get (?:provider ID|instance metadata|instance ID from cloud provider|node modifiers from cloud provider)/,
        /(?:did not have|does not have|has no|without a?) ?ProviderID|providerID (?:is )?(?:empty|not set|missing)|node with matching ProviderID/,
        /error syncing '[^']*': .{0,120}(?:instance not found|provided node ip|failed to find kubelet node IP)/,
      ),
    ],
  },
  {
    id: 'cni-not-ready',
    stage: 'ready',
    title: 'The network plugin is not ready',
    meaning: 'The Node registered, but its network plugin never initialises.',
    replace: 'no',
    outlives: 'registration',
    yieldsTo: ['ip-exhausted', 'image-pull-failed', 'iam-permission-denied', 'node-uninitialized'],
    summaries: ['The Node’s network plugin does not initialise: {detail}'],
    steps: {
      eks: [
        'Check that the add-on is installed: `aws eks describe-addon --cluster-name {cluster} --addon-name vpc-cni --region {region}`',
        'Read ipamd’s log on the instance: `tail -n 50 /var/log/aws-routed-eni/ipamd.log`',
      ],
      any: [
        'Find the plugin’s pod, and kube-proxy’s, on this Node: `kubectl get pods -A -o wide --field-selector spec.nodeName={node}`',
        'If there is none, install a network plugin or let it tolerate the Node’s taints. If it crashes, read its log.',
      ],
    },
    signatures: [
      ...sign(
        { settles: true },
        /failed to connect service "[\w.]{0,15}:50051"|(?:Timed out waiting|Failed to wait) for IPAM daemon|127\.0\.0\.1:50051: connect: connection refused/,
        /restarting failed container[= ](?:aws-node|aws-vpc-cni-init|calico-node|cilium-agent|kube-flannel|install-cni|weave)/,
        /^(?:\S+ +)?(?:aws-node|calico-node|cilium|kube-flannel|canal|weave-net)\S* \S+ (?:Init:)?(?:CrashLoopBackOff|Error)/,
        /calico\/node is not ready|unable to connect to Cilium (?:daemon|agent)|failed to (?:setup|set up) (?:network for sandbox|pod "[^"]*" network)/,
        /flannel\/subnet\.env: no such file|\/var\/lib\/calico\/nodename: no such file|pod cidr not assigned|failed to find plugin "[\w-]+" in path/,
      ),
      ...sign({ settles: true, wrapper: true }, ...NETWORK_PLUGIN_NOT_READY),
      ...sign(
        { wrapper: true },
        /ipamd.{0,80}Initialization failure|Initialization failure: |Failed to create SubnetManager|Error registering network/,
      ),
      ...hint({ settles: true, unless: ['network-plugin-up'] }, /Retrying waiting for IPAM-D/),
      ...hint(
        { settles: true },
        /^Taints: .{0,200}cilium\.io\/agent-not-ready|Failed to check API server connectivity/,
      ),
      // A plugin's agent exits.
      ...sign(
        { wrapper: true },
        /Calico node failed to start|Couldn't autodetect an IPv[46] address|level=fatal .{0,600}subsys=(?:daemon|cilium)/,
        /Failed to find any valid interface to use|aws-k8s-agent\/main\.go:\d+","msg":"Failed/,
      ),
    ],
  },
  {
    id: 'stale-node',
    stage: 'ready',
    title: 'A Node outlives its instance',
    meaning: 'A Node remains in the cluster after its instance is gone.',
    replace: 'no',
    outlives: 'readiness',
    summaries: ['A Node remains although its instance is gone: {detail}'],
    steps: {
      any: [
        'Confirm that the instance is terminated, then `kubectl delete node {node}`',
        `${CONTROLLER_LOG} It should delete such Nodes itself.`,
      ],
    },
    signatures: [
      ...proof({ needs: ['instance-gone'] }, /Kubelet stopped posting node status|NodeStatusUnknown/),
      ...sign({ needs: ['instance-gone'] }, /^\S+ +NotReady\S* /),
      ...sign({ wrapper: true }, /error checking if node \S+ (?:exists|is shutdown)/),
    ],
  },
];
