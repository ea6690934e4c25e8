import { SERVING_CSR } from '../common.js';
import { proof, sign, type CauseDefinition } from '../definition.js';

export const joinTokenInvalid: CauseDefinition = {
  id: 'join-token-invalid',
  stage: 'register',
  title: 'The join token is invalid',
  meaning: 'A join token is expired, missing, malformed or refused.',
  replace: 'no',
  summaries: ['The join token was not accepted: {detail}'],
  steps: [
    {
      installer: ['kubeadm'],
      when: /kubeadm-certs|message authentication/i,
      say: 'The uploaded certificates last two hours. Upload them again, and join with the new key: `kubeadm init phase upload-certs --upload-certs`',
    },
    {
      when: /Activation/i,
      say: 'Make a new activation, and put its code and id in the NodeConfig: `aws ssm create-activation --iam-role {role} --region {region}`',
    },
    {
      otherwise: true,
      installer: ['kubeadm'],
      say: 'Tokens last 24 hours by default. Make a new one: `kubeadm token create --print-join-command`. If a new one is refused too, check that kube-controller-manager runs, since it signs them.',
    },
    { installer: ['k3s'], say: 'Use the token in the server’s /var/lib/rancher/k3s/server/node-token.' },
    { installer: ['rke2'], say: 'Use the token in the server’s /var/lib/rancher/rke2/server/node-token.' },
    { installer: ['k0s'], say: 'Make a new token for the right role: `k0s token create --role worker`' },
    {
      os: ['talos'],
      say: 'Generate the machine configuration from this cluster’s secrets: `talosctl gen config {cluster} https://CONTROL_PLANE:6443 --with-secrets secrets.yaml`',
    },
    {
      otherwise: true,
      say: 'Put the cluster’s current token in the user data, or fetch one at boot so that it cannot go stale.',
    },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /could not find a JWS signature|no JWS signed token|failed to verify JWS signature|token id \S+ is invalid for this cluster/,
        'could not find a JWS signature in the cluster-info ConfigMap for token ID "a1b2c3"',
        'there is no JWS signed token in the cluster-info ConfigMap. This token id "a1b2c3" is invalid for this cluster',
        "failed to verify JWS signature of received cluster info object, can't trust this API Server",
      ],
      [
        /bootstrap token .{0,80}(?:was not of the form|is invalid|has expired)|token .{0,60}was not of form|bootstrapToken\S*: Invalid value/,
        'the bootstrap token "a1b2c3" was not of the form "[a-z0-9]{6}.[a-z0-9]{16}"',
        'token ["a1b2c3"] was not of form ["^([a-z0-9]{6})"]',
        'discovery.bootstrapToken.token: Invalid value: ""',
      ],
      [
        /failed to retrieve configuration from server: (?:not authorized|.{0,80}401)|token is required|token must not be empty/,
        'failed to retrieve configuration from server: not authorized',
        'level=fatal msg="--token is required"',
        'level=fatal msg="token must not be empty"',
      ],
      [
        /failed to (?:decode|load kubeconfig from) (?:join )?token|failed to read token file|wrong token type|no join.token given|invalid token format|failed to normalize (?:server )?token/,
        'Error: failed to decode join token: illegal base64 data at input byte 8',
        'Error: failed to read token file: open /etc/k0s/token: no such file or directory',
        'Error: wrong token type controller-bootstrap, expected type: kubelet-bootstrap',
        'neither regular nor bootstrap kubeconfig files exist and no join token given',
        'level=fatal msg="invalid token format"',
        'level=fatal msg="failed to normalize server token; must be in format K10<CA-HASH>::<USERNAME>:<PASSWORD> or <PASSWORD>"',
      ],
      [
        /encrypted with different token|v1-(?:k3s|rke2)\/\S+ 401 Unauthorized|(?:failed to (?:validate|get) (?:server|agent) \w+|Waiting to retrieve agent configuration).{0,120}(?:not authorized|401 Unauthorized)/,
        'bootstrap data already found and encrypted with different token',
        'https://127.0.0.1:6444/v1-k3s/config: 401 Unauthorized',
        'Waiting to retrieve agent configuration; server is not ready: not authorized',
      ],
      [
        /unable to fetch the kubeadm-config ConfigMap.{0,200}Unauthorized/,
        'unable to fetch the kubeadm-config ConfigMap: failed to get config map: Unauthorized',
      ],
      [
        /Secret "kubeadm-certs" was not found|error (?:downloading|decoding) (?:certs|secret data).{0,120}message authentication failed/,
        'error downloading certs: Secret "kubeadm-certs" was not found in the "kube-system" Namespace.',
        'error downloading certs: error decoding secret data with provided key: cipher: message authentication failed',
      ],
    ),
    ...proof({ needs: ['k0s', 'k3s', 'rke2'], with: /token|join|bootstrap|\bCA\b/i, exclusive: true }, [
      /Unauthorized|not authorized/,
      'failed to join with the token: Unauthorized',
      'failed to validate token: not authorized',
    ]),
    ...sign(
      [
        /does not yet contain a JWS signature|failed to sign API server CSR.{0,120}(?:Unauthenticated|token)|invalid bootstrap token/,
        '[discovery] The cluster-info ConfigMap does not yet contain a JWS signature for token ID "a1b2c3", will try again',
        'failed to sign API server CSR: rpc error: code = Unauthenticated',
        'invalid bootstrap token usage string: sign',
      ],
      [
        /(?:join|bootstrap|node) token (?:is |has )?(?:expired|invalid|not found|missing)|bootstrapToken or file must be set/,
        'the bootstrap token is expired',
        'discovery: Invalid value: "": bootstrapToken or file must be set',
      ],
    ),
    // On EKS the request is for a serving certificate, and is made with the node's IAM identity.
    ...sign({ except: SERVING_CSR, unless: ['eks', 'eks-al2', 'eks-al2023', 'bottlerocket'] }, [
      /cannot create certificate signing request.{0,200}(?:Unauthorized|asked for the client to provide cred)/,
      'cannot create certificate signing request: Unauthorized',
    ]),
    ...proof({ exclusive: true }, [
      /401 received while downloading Rancher connection/,
      '[ERROR]  401 received while downloading Rancher connection information.',
    ]),
    ...sign([/failed to (?:validate|parse) token/, 'level=error msg="failed to validate token"']),
    ...sign([
      /K3S_TOKEN\b.{0,60}is not defined|SSM activation expired|ActivationExpired|InvalidActivation/,
      "[ERROR]  Defaulted k3s exec command to 'agent' because K3S_URL is defined, but K3S_TOKEN or K3S_CLUSTER_SECRET is not defined.",
      'nodeadm[1500]: SSM activation expired. Please use a valid activation',
      'error registering the instance with AWS SSM. ActivationExpired',
      'error registering the instance with AWS SSM. InvalidActivation',
    ]),
    ...sign({ with: /Failed to authenticate request from/i }, [
      /invalid username\/password combination/,
      'Failed to authenticate request from 10.0.1.5:40000: invalid username/password combination',
    ]),
    // kubeadm has no IAM identity to be refused.
    ...sign({ exclusive: true }, [
      /error execution phase .{0,200}: Unauthorized/,
      'error execution phase kubelet-start: cannot get Node "worker-1": Unauthorized',
    ]),
  ],
};
