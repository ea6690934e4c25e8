import { proof, sign, type CauseDefinition } from '../definition.js';

/** Refusals that a healthy kubelet meets while its Node or a pod is new. */
const PASSING_REFUSALS =
  /no relationship found between node|no path found to object|PriorityClass|namespace \S+ because it is being/i;

export const nodeForbidden: CauseDefinition = {
  id: 'node-forbidden',
  stage: 'register',
  title: 'RBAC refuses the node',
  meaning: 'The node is authenticated, but RBAC refuses it, and names are not at fault.',
  replace: 'no',
  yieldsTo: ['node-name-mismatch', 'version-skew', 'csr-not-approved', 'join-token-invalid', 'certificate-expired'],
  summaries: ['The API refuses the user {user}: {detail}', 'The API refuses the node: {detail}'],
  steps: [
    {
      when: /system:anonymous/i,
      say: 'The kubelet sends no credentials that the API server knows. Check that its kubeconfig names a client certificate or token of this cluster.',
    },
    {
      when: /"(?:kubelet|worker)-config-/i,
      say: 'Let the group system:bootstrappers read the ConfigMap that it names, or join without that worker profile.',
    },
    {
      otherwise: true,
      installer: ['eks'],
      not: ['auto-mode'],
      say: 'Map the node role to the groups system:bootstrappers and system:nodes, or give it an access entry for nodes.',
    },
    {
      os: ['auto-mode'],
      say: 'The NodeClass’s role needs an access entry of type EC2, with the access policy AmazonEKSAutoNodePolicy.',
    },
    {
      otherwise: true,
      installer: ['kubeadm'],
      say: 'Restore the bootstrap roles and cluster-info on the control plane: `kubeadm init phase bootstrap-token`',
    },
    'See what it may do: `kubectl auth can-i --list --as {user}`',
    {
      otherwise: true,
      not: ['eks'],
      say: 'A kubelet must be system:node:NAME in the group system:nodes, and the API server needs --authorization-mode=Node,RBAC.',
    },
  ],
  signatures: [
    ...proof(
      { except: PASSING_REFUSALS },
      [
        /Unable to register node.{0,300}(?:is forbidden|cannot create (?:resource "?)?nodes|denied the request|failed calling webhook)/,
        '"Unable to register node with API server" err="nodes is forbidden: User \\"nodes\\" cannot create resource \\"nodes\\""',
      ],
      [
        /User "(?:system:bootstrap:|kubelet-bootstrap)[^"]*" cannot /,
        'User "system:bootstrap:a1b2c3" cannot get resource "nodes" in API group ""',
      ],
      [
        /"cluster-info" is forbidden|certificatesigningrequests\S* is forbidden/,
        'configmaps "cluster-info" is forbidden',
        'certificatesigningrequests.certificates.k8s.io is forbidden',
      ],
    ),
    ...sign(
      { except: PASSING_REFUSALS, unless: ['registered'] },
      [
        /User "(?:system:node:[^"]+|system:anonymous|kubelet[^"]*|arn:aws[^"]+)" cannot (?:list|get|create|watch|update|patch) (?!path)/,
        'User "system:anonymous" cannot list resource "services" in API group ""',
      ],
      [
        /(?:nodes|csinodes\S{0,24}|leases\S{0,24}) "[^"]+" is forbidden: (?!User "system:(?:kube-|serviceaccount))/,
        'csinodes.storage.k8s.io "worker-1" is forbidden: User "workers" cannot get resource "csinodes"',
      ],
    ),
    ...sign({ needs: ['registering'], unless: ['registered'], except: PASSING_REFUSALS }, [
      /Failed to (?:list|watch) \*.{0,200}is forbidden: User "(?!system:)/,
      'Failed to watch *v1.Service: services is forbidden: User "workers" cannot list resource "services"',
    ]),
  ],
};
