import { hint, sign, type CauseDefinition } from '../definition.js';

const NETWORK_PLUGIN_NOT_READY = [
  /NetworkPluginNotReady|cni plugin not initialized|cni config uninitialize|network plugin is not ready/,
  /runtime network not ready/,
  /no networks? (?:config )?found in \/etc\/cni|No CNI configuration file in/,
];

export const cniNotReady: CauseDefinition = {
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
    ...hint({ settles: true }, /^Taints: .{0,200}cilium\.io\/agent-not-ready|Failed to check API server connectivity/),
    // A plugin's agent exits.
    ...sign(
      { wrapper: true },
      /Calico node failed to start|Couldn't autodetect an IPv[46] address|level=fatal .{0,600}subsys=(?:daemon|cilium)/,
      /Failed to find any valid interface to use|aws-k8s-agent\/main\.go:\d+","msg":"Failed/,
    ),
  ],
};
