import { SERVING_CSR } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const csrNotApproved: CauseDefinition = {
  id: 'csr-not-approved',
  stage: 'register',
  title: 'The kubelet’s CSR is not approved',
  meaning: 'The kubelet’s client certificate signing request is pending or denied.',
  replace: 'no',
  summaries: ['The kubelet’s client certificate request was not approved and signed: {detail}'],
  steps: {
    any: [
      'List the requests: `kubectl get csr --sort-by .metadata.creationTimestamp`',
      'Check that kube-controller-manager runs with a signing key, and that system:bootstrappers is bound to system:certificates.k8s.io:certificatesigningrequests:nodeclient.',
    ],
  },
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
    // A serving request pends on many healthy clusters; it is a fault once the kubelet is seen to lack the certificate.
    ...hint({ needs: ['kubelet-not-serving'] }, [
      /(?:kubelet-serving|system:node:).{0,200} Pending$/,
      'csr-x7k2p   9m   kubernetes.io/kubelet-serving   system:node:worker-1   <none>   Pending',
    ]),
    ...sign([
      /recognized csr .{0,120}but subject access review was not approved/,
      'recognized csr "csr-x7k2p" as [nodeclient] but subject access review was not approved',
    ]),
  ],
};
