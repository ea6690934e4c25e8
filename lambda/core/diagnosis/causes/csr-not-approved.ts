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
      /(?:system:bootstrap|kubelet-bootstrap|node-bootstrapper|apiserver-client-kubelet)\b.{0,160} (?:Pending|Denied|Approved)$/,
      /^node-csr-\S+ .{0,200} (?:Pending|Denied)/,
    ),
    ...sign(
      { except: SERVING_CSR },
      /certificate signing request (?:\S+ )?(?:is|was) (?:denied|not approved)|certificate request was not signed/,
      /timed out waiting for .{0,40}(?:client certificate|CSR)\b|cannot watch on the certificate signing request/,
    ),
    ...hint(
      { unless: ['registered'], lasts: 60 },
      /Waiting for client certificate to be issued|No valid client certificate is found/,
    ),
    // A serving request pends on many healthy clusters; it is a fault once the kubelet is seen to lack the certificate.
    ...hint({ needs: ['kubelet-not-serving'] }, /(?:kubelet-serving|system:node:).{0,200} Pending$/),
    ...sign(/failed to request signed certificate.{0,80}timed out waiting/),
    ...sign(/recognized csr .{0,120}but subject access review was not approved/),
  ],
};
