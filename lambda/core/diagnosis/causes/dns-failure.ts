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
  steps: [
    {
      when: /203\.0\.113\.123|not setup yet|dns-controller/i,
      say: 'dns-controller writes the records once the control plane is up: `kubectl -n kube-system logs deployment/dns-controller`',
    },
    {
      installer: ['kops'],
      when: /\.k8s\.local/i,
      say: 'No DNS server knows a gossip name: kOps writes it to /etc/hosts. Update the cluster with a current kOps, or move it to dns=none.',
    },
    {
      installer: ['eks'],
      when: /\.eks\.amazonaws|^[^.]*(?:\.\d+){3}:53/i,
      say: 'A private endpoint resolves only in the cluster’s VPC, with enableDnsSupport, enableDnsHostnames and AmazonProvidedDNS. Check that the user data names this cluster’s endpoint.',
    },
    {
      os: ['linux'],
      say: 'Try it on the machine, and check that its first name server answers: `getent hosts {name}; cat /etc/resolv.conf`',
    },
    { os: ['windows'], say: 'Try it on the machine: `Resolve-DnsName {name}`' },
    {
      otherwise: true,
      say: 'Check the name’s spelling, the name servers that DHCP hands out, and that any private zone is attached to this network.',
    },
  ],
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
