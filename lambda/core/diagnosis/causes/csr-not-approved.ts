import { SERVING_CSR } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const csrNotApproved: CauseDefinition = {
  id: 'csr-not-approved',
  stage: 'register',
  title: 'The kubelet’s CSR is not approved',
  meaning: 'The kubelet’s client certificate signing request is pending or denied.',
  replace: 'no',
  summaries: ['The kubelet’s client certificate request was not approved and signed: {detail}'],
  steps: [
    'List the requests, and who made them: `kubectl get csr --sort-by .metadata.creationTimestamp`',
    {
      when: /kubelet-serving/i,
      say: 'A serving request needs an approver. EKS approves only those of system:node:NAME, so remove any mapping that gives the node role another user name.',
    },
    {
      otherwise: true,
      not: ['eks'],
      say: 'If they are Pending, bind the group system:bootstrappers to the ClusterRole system:certificates.k8s.io:certificatesigningrequests:nodeclient.',
    },
    {
      otherwise: true,
      installer: ['kubeadm'],
      say: 'On the control plane, this restores that binding: `kubeadm init phase bootstrap-token`',
    },
    {
      otherwise: true,
      not: ['eks'],
      say: 'If they are Approved but not Issued, check that kube-controller-manager runs with a signing key.',
    },
  ],
  signatures: [
    ...proof(
      { except: SERVING_CSR },
      [
        /(?:system:bootstrap|kubelet-bootstrap|node-bootstrapper|apiserver-client-kubelet)\b.{0,160} (?:Pending|Denied|Approved)$/,
        'csr-x7k2p   9m   kubernetes.io/kube-apiserver-client-kubelet   system:bootstrap:a1b2c3   <none>   Pending',
      ],
      [/^node-csr-\S+ .{0,200} (?:Pending|Denied)/, 'node-csr-x7k2p   9m   kubelet   Pending'],
    ),
    ...sign(
      { except: SERVING_CSR },
      [
        /certificate signing request (?:\S+ )?(?:is|was) (?:denied|not approved)|certificate request was not signed/,
        'certificate signing request is denied, reason: Rejected',
        'certificate request was not signed: timed out waiting for the condition',
      ],
      [
        /cannot watch on the certificate signing request/,
        'cannot watch on the certificate signing request: the server is shutting down',
      ],
    ),
    ...hint({ unless: ['registered'], lasts: 60 }, [
      /Waiting for client certificate to be issued|No valid client certificate is found/,
      '"Waiting for client certificate to be issued"',
      'No valid client certificate is found but the server is not responsive.',
    ]),
    // Until its certificate is issued, a kubelet that bootstraps has no credentials.
    ...proof({ needs: ['tls-bootstrap'], unless: ['registered'], shallow: true, exclusive: true }, [
      /Unable to register node.{0,300}User "system:anonymous"/,
      '"Unable to register node with API server" err="nodes is forbidden: User \\"system:anonymous\\" cannot create resource \\"nodes\\""',
    ]),
    // A serving request pends on many healthy clusters; it is a fault once the kubelet is seen to lack the certificate.
    ...hint({ needs: ['kubelet-not-serving'] }, [
      /(?:kubelet-serving|system:node:).{0,200} Pending$/,
      'csr-x7k2p   9m   kubernetes.io/kubelet-serving   system:node:worker-1   <none>   Pending',
    ]),
    ...sign([
      /recognized csr .{0,120}but subject access review was not approved/,
      'recognized csr "csr-x7k2p" as [nodeclient] but subject access review was not approved',
    ]),

    ...hint([
      /failed while waiting for TLS bootstrap/,
      'kubelet-wait-bootstrap: failed while waiting for TLS bootstrap: context canceled',
    ]),
  ],
};
