import { proof, type CauseDefinition } from '../definition.js';

export const dnsFailure: CauseDefinition = {
  id: 'dns-failure',
  stage: 'bootstrap',
  title: 'A name does not resolve',
  meaning: 'A name does not resolve, or kOps’s placeholder address 203.0.113.123 was never replaced.',
  replace: 'no',
  summaries: [
    'The cluster’s DNS record still holds kOps’s placeholder address, {placeholder}.',
    'The name {name} does not resolve: {detail}',
    'A name does not resolve: {detail}',
  ],
  steps: {
    kops: [
      'dns-controller writes the records once the control plane is up: `kubectl -n kube-system logs deployment/dns-controller`',
    ],
    eks: [
      'A private endpoint needs enableDnsSupport, enableDnsHostnames and AmazonProvidedDNS in the VPC’s DHCP options.',
    ],
    any: [
      'Try it on the instance: `getent hosts {name}; cat /etc/resolv.conf`',
      'Check the name’s spelling, the VPC’s DHCP options, and that any private hosted zone is attached to this VPC.',
    ],
  },
  signatures: [
    ...proof({ with: /dial|connect|time|placeholder|not setup/i, exclusive: true }, [
      /(?<placeholder>203\.0\.113\.123)/,
      'dial tcp 203.0.113.123:443: i/o timeout',
    ]),
    ...proof([
      /DNS not setup yet|dns-controller Kubernetes deployment has not updated/,
      'kops-controller DNS not setup yet (not found: no such host)',
      "The dns-controller Kubernetes deployment has not updated the Kubernetes cluster's API DNS entry",
    ]),
  ],
};
