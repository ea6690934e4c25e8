import { hint, sign, type CauseDefinition } from '../definition.js';

export const cniNotReady: CauseDefinition = {
  id: 'cni-not-ready',
  stage: 'ready',
  title: 'The network plugin is not ready',
  meaning: 'The Node registered, but its network plugin never initialises.',
  replace: 'no',
  outlives: 'registration',
  yieldsTo: ['ip-exhausted', 'image-pull-failed', 'iam-permission-denied', 'node-uninitialized'],
  summaries: ['The Node’s network plugin does not initialise: {detail}'],
  steps: [
    {
      when: /\.0\.1\]?:443/i,
      say: 'The plugin cannot reach the API through its service address. Check that kube-proxy runs on this Node, and that the Node’s security group may reach the control plane.',
    },
    {
      when: /CRD-backed allocation pool/i,
      say: 'cilium-operator hands out the addresses. See why it does not: `kubectl -n kube-system logs deployment/cilium-operator`',
    },
    {
      installer: ['eks'],
      not: ['auto-mode'],
      say: 'Check that the add-on is installed, before any node group: `aws eks describe-addon --cluster-name {cluster} --addon-name vpc-cni --region {region}`',
    },
    {
      os: ['linux'],
      when: /:50051|IPAM-?D|IPAM daemon|aws-node/i,
      say: 'ipamd needs the EC2 API and AmazonEKS_CNI_Policy. See which it lacks: `tail -n 50 /var/log/aws-routed-eni/ipamd.log`',
    },
    {
      not: ['auto-mode'],
      say: 'Find the plugin’s pod, and kube-proxy’s, on this Node: `kubectl get pods -A -o wide --field-selector spec.nodeName={node}`',
    },
    {
      otherwise: true,
      not: ['auto-mode'],
      say: 'If there is none, install a network plugin or let it tolerate the Node’s taints. If it crashes, read its log.',
    },
  ],
  signatures: [
    ...sign(
      { settles: true },
      [
        /failed to connect service "[\w.]{0,15}:50051"|(?:Timed out waiting|Failed to wait) for IPAM daemon|127\.0\.0\.1:50051: connect: connection refused/,
        'timeout: failed to connect service ":50051" within 5s',
        'Timed out waiting for IPAM daemon to start',
        'dial tcp 127.0.0.1:50051: connect: connection refused',
      ],
      [
        /restarting failed container[= ](?:aws-node|aws-vpc-cni-init|calico-node|cilium-agent|kube-flannel|install-cni|weave)/,
        'back-off 40s restarting failed container=aws-node pod=aws-node-x7k2p_kube-system',
      ],
      [
        /^(?:\S+ +)?(?:aws-node|calico-node|cilium|kube-flannel|canal|weave-net)\S* \S+ (?:Init:)?(?:CrashLoopBackOff|Error)/,
        'kube-system   calico-node-x7k2p   0/1   CrashLoopBackOff   6   9m',
      ],
      [
        /calico\/node is not ready|unable to connect to Cilium (?:daemon|agent)|failed to (?:setup|set up) (?:network for sandbox|pod "[^"]*" network)/,
        'calico/node is not ready: BIRD is not ready',
        'plugin type="cilium-cni" failed (add): unable to connect to Cilium agent',
        'failed to setup network for sandbox "77aa"',
      ],
      [
        /flannel\/subnet\.env: no such file|\/var\/lib\/calico\/nodename: no such file|pod cidr not assigned|failed to find plugin "[\w-]+" in path/,
        'open /run/flannel/subnet.env: no such file or directory',
        'stat /var/lib/calico/nodename: no such file or directory',
        'node "worker-1" pod cidr not assigned',
        'failed to find plugin "loopback" in path [/opt/cni/bin]',
      ],
    ),
    ...sign(
      { settles: true, wrapper: true },
      [
        /NetworkPluginNotReady|cni plugin not initialized|cni config uninitialize|network plugin is not ready/,
        'NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized',
        'docker: network plugin is not ready: cni config uninitialized',
      ],
      [/runtime network not ready/, '"Container runtime network not ready"'],
      [
        /no networks? (?:config )?found in \/etc\/cni|No CNI configuration file in/,
        'cni config load failed: no network config found in /etc/cni/net.d',
        'No CNI configuration file in /etc/cni/net.d/. Has your network provider started?',
      ],
    ),
    ...sign({ wrapper: true }, [
      /Initialization failure: |Failed to create SubnetManager|Error registering network/,
      'Initialization failure: ipamd: can not initialize with AWS SDK interface',
      'Failed to create SubnetManager: error retrieving pod spec',
      'Error registering network: operation not supported',
    ]),
    ...hint({ settles: true, unless: ['network-plugin-up'] }, [
      /Retrying waiting for IPAM-D/,
      '"msg":"Retrying waiting for IPAM-D"',
    ]),
    ...hint({ settles: true }, [
      /^Taints: .{0,200}cilium\.io\/agent-not-ready|Failed to check API server connectivity/,
      'Taints: node.cilium.io/agent-not-ready=true:NoExecute',
      'Failed to check API server connectivity: no answer',
    ]),
    // A plugin's agent exits.
    ...sign(
      { wrapper: true },
      [
        /Calico node failed to start|Couldn't autodetect an IPv[46] address|level=fatal .{0,600}subsys=daemon/,
        'Calico node failed to start',
        "Couldn't autodetect an IPv4 address. If auto-detecting, choose a different autodetection method.",
        'level=fatal msg="Error while creating daemon" subsys=daemon',
      ],
      [
        /Failed to find any valid interface to use|aws-k8s-agent\/main\.go:\d+","msg":"Failed/,
        'Failed to find any valid interface to use: failed to get default interface',
        '"caller":"aws-k8s-agent/main.go:42","msg":"Failed to create kube client"',
      ],
    ),
    ...sign({ lasts: 120, wrapper: true }, [
      /Waiting for IPs to become available in CRD-backed allocation pool/,
      'level=info msg="Waiting for IPs to become available in CRD-backed allocation pool" available=0 subsys=ipam',
    ]),
  ],
};
