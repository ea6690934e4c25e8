import { SERVING_CSR } from '../common.js';
import { proof, sign, type CauseDefinition } from '../definition.js';

export const joinTokenInvalid: CauseDefinition = {
  id: 'join-token-invalid',
  stage: 'register',
  title: 'The join token is invalid',
  meaning: 'A join token is expired, missing, malformed or refused.',
  replace: 'no',
  summaries: ['The join token was not accepted: {detail}'],
  steps: {
    kubeadm: ['Tokens last 24 hours by default. Make a new one: `kubeadm token create --print-join-command`'],
    k3s: ['Use the token in the server’s /var/lib/rancher/k3s/server/node-token.'],
    rke2: ['Use the token in the server’s /var/lib/rancher/rke2/server/node-token.'],
    k0s: ['Make a new token for the right role: `k0s token create --role worker`'],
    talos: [
      'Generate the machine configuration from this cluster’s secrets: `talosctl gen config --with-secrets secrets.yaml`',
    ],
    any: ['Put a current token in the launch template, or fetch one at boot so that it cannot go stale.'],
  },
  signatures: [
    ...proof(
      { exclusive: true },
      /could not find a JWS signature|no JWS signed token|failed to verify JWS signature|token id \S+ is invalid for this cluster/,
      /bootstrap token .{0,80}(?:was not of the form|is invalid|has expired)|token .{0,60}was not of form|bootstrapToken\S*: Invalid value/,
      /failed to retrieve configuration from server: (?:not authorized|.{0,80}401)|token is required|token must not be empty/,
      /failed to (?:decode|load kubeconfig from) (?:join )?token|wrong token type|no join.token given|token is not valid|invalid token format|failed to normalize (?:server )?token/,
      /encrypted with different token|v1-(?:k3s|rke2)\/\S+ 401 Unauthorized|(?:failed to (?:validate|get) (?:server|agent) \w+|Waiting to retrieve agent configuration).{0,120}(?:not authorized|401 Unauthorized)/,
      /unable to fetch the kubeadm-config ConfigMap.{0,200}Unauthorized/,
      /Secret "kubeadm-certs" was not found|error (?:downloading|decoding) (?:certs|secret data).{0,120}message authentication failed/,
    ),
    ...proof(
      { needs: ['k0s', 'k3s', 'rke2'], with: /token|join|bootstrap|\bCA\b/i, exclusive: true },
      /Unauthorized|not authorized/,
    ),
    ...sign(
      /does not yet contain a JWS signature|failed to sign API server CSR.{0,120}(?:Unauthenticated|token)|invalid bootstrap token/,
      /(?:join|bootstrap|node) token (?:is |has )?(?:expired|invalid|not found|missing)|bootstrapToken or file must be set/,
    ),
    // On EKS the request is for a serving certificate, and is made with the node's IAM identity.
    ...sign(
      { except: SERVING_CSR, unless: ['eks', 'eks-al2', 'eks-al2023', 'bottlerocket'] },
      /cannot create certificate signing request.{0,200}(?:Unauthorized|asked for the client to provide cred)/,
    ),
    ...proof({ exclusive: true }, /401 received while downloading Rancher connection/),
    ...sign(/failed to (?:validate|parse) token/),
    ...sign(/K3S_TOKEN\b.{0,60}is not defined|SSM activation expired|ActivationExpired|InvalidActivation/),
    ...sign({ with: /Failed to authenticate request from/i }, /invalid username\/password combination/),
    // kubeadm has no IAM identity to be refused.
    ...sign({ exclusive: true }, /error execution phase .{0,200}: Unauthorized/),
  ],
};
