import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { LOOPBACK, TRY_API } from '../steps.js';

export const apiUnreachable: CauseDefinition = {
  id: 'api-unreachable',
  stage: 'connect',
  title: 'The Kubernetes API is unreachable',
  meaning: 'Connections to the Kubernetes API or join endpoint time out or have no route.',
  replace: 'no',
  yieldsTo: ['dns-failure', 'proxy-misconfigured', 'apiserver-config-invalid', 'etcd-unhealthy'],
  summaries: ['The machine cannot reach {endpoint}: {detail}', 'The machine cannot reach the Kubernetes API: {detail}'],
  steps: [
    {
      installer: ['eks'],
      say: 'Check endpoint access and the cluster security group: `aws eks describe-cluster --name {cluster} --query cluster.resourcesVpcConfig --region {region}`',
    },
    { installer: ['kops'], say: 'Workers need ports 443 and 3988 (kops-controller) on the control plane.' },
    {
      installer: ['k3s'],
      say: 'Agents need port 6443 on the server that K3S_URL names. 127.0.0.1:6444 is only the agent’s own balancer in front of it.',
    },
    {
      installer: ['rke2'],
      say: 'Agents need ports 9345 and 6443 on the servers. 127.0.0.1:6444 is only the agent’s own balancer in front of them.',
    },
    { installer: ['k0s'], say: 'Workers need ports 6443 and 8132 on the controllers, and controllers need 9443.' },
    { os: ['talos'], say: 'Workers need ports 6443 and 50001 on the control plane.' },
    'Allow this machine to reach the control plane’s port in its security group or firewall, and check the network ACLs and routes between them.',
    { not: ['aws'], say: 'Check the firewall rules and the routes between this server and the control plane.' },
    { ...TRY_API, unless: LOOPBACK },
    { os: ['windows'], unless: LOOPBACK, say: 'Try it on the machine: `curl.exe -k -m 5 https://{endpoint}/readyz`' },
  ],
  signatures: [
    ...sign(
      { wrapper: true },
      [/failed to get CA certs/, 'level=error msg="failed to get CA certs"'],
      [/no kops-controller server responded/, 'no kops-controller server responded, retrying all 3 servers'],
      [
        /timed out waiting for a successful response from kops-controller/,
        'timed out waiting for a successful response from kops-controller',
      ],
    ),
    ...hint({ except: /JWS|token/i }, [
      /couldn't validate the identity of the API Server: .{0,160}(?:abort connecting|deadline|timed out)/,
      "couldn't validate the identity of the API Server: abort connecting to API servers after timeout of 5m0s",
    ]),
    ...proof({ shallow: true }, [
      /000 received while (?:testing|downloading) Rancher connection/,
      '[ERROR]  000 received while testing Rancher connection. Sleeping for 5 seconds and trying again',
    ]),
  ],
};
