import { hint, proof, sign, type CauseDefinition } from '../definition.js';

/** Refusals that a healthy kubelet meets while its Node or a pod is new. */
const PASSING_REFUSALS =
  /no relationship found between node|no path found to object|PriorityClass|namespace \S+ because it is being/i;
const SERVING_CSR = /kubelet-serving/i;

export const REGISTER_CAUSES: readonly CauseDefinition[] = [
  {
    id: 'cluster-tag-missing',
    stage: 'register',
    title: 'The cluster tag is missing',
    meaning: 'The instance lacks its cluster tag.',
    replace: 'no',
    outlives: 'registration',
    summaries: ['The AWS cloud provider finds no usable cluster tag on the instance: {detail}'],
    steps: {
      any: [
        'Tag the instance: `aws ec2 create-tags --resources {instance} --tags Key=kubernetes.io/cluster/{cluster},Value=owned --region {region}`',
        'Add the same tag to the group or launch template, propagated at launch.',
      ],
    },
    signatures: [
      ...proof(/failed to find ClusterID|no ClusterID found|Found multiple cluster tags|clusterID tags did not match/),
      ...sign(/Tag "?KubernetesCluster"? nor|no clusterID filtering applied|missing expected cluster tag/),
      ...proof(/Cluster tag "?[\w./-]+"? not found/),
    ],
  },
  {
    id: 'node-name-taken',
    stage: 'register',
    title: 'The node name is taken',
    meaning: 'A Node or node password of this name already exists.',
    replace: 'no',
    summaries: [
      'The name {node} already belongs to another machine: {detail}',
      'This machine’s name already belongs to another: {detail}',
    ],
    steps: {
      k3s: [
        'Delete the old password: `kubectl -n kube-system delete secret {node}.node-password.k3s`, or join with --with-node-id.',
      ],
      rke2: ['Delete the old password: `kubectl -n kube-system delete secret {node}.node-password.rke2`'],
      any: [
        'See whose it is: `kubectl get node {node} -o wide`. Delete that Node only if its machine is gone.',
        'Give each machine a unique host name.',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /Node password rejected|duplicate hostname or contents|unable to verify (?:password|hash) for node|Node password validation failed/,
        /a Node with name "(?<node>[^"]*)" and status "\w+" already exists|duplicate node name found/,
        /node already registered|already exists; denying to avoid node-impersonation|(?:kops-controller|bootstrap) returned status code 409/,
        /Previously "?[^"]{0,80}"? had externalID|tried to reconcile .{0,40}externalID/,
      ),
      ...sign(/verify local node password.{0,120}does not match/),
    ],
  },
  {
    id: 'node-name-mismatch',
    stage: 'register',
    title: 'The node name differs from its credential',
    meaning: 'The node name differs from the one in its credential, or is empty.',
    replace: 'no',
    summaries: [
      'The kubelet calls itself {node}, but its credential is for {credential}.',
      'The kubelet’s name does not fit its credential: {detail}',
    ],
    steps: {
      eks: [
        'The credential carries the instance’s private DNS name, or its id if the role is mapped with {{SessionName}}. Check the mapping, the VPC’s DHCP domain name, and that the cluster role may call ec2:DescribeInstances.',
      ],
      kops: [
        'Make the host name match the credential, or upgrade kOps, which then sets it: `kops upgrade cluster --name {cluster}`',
      ],
      any: [
        'Compare `hostname; hostname -f` with `openssl x509 -noout -subject -in /var/lib/kubelet/pki/kubelet-client-current.pem`',
        'Set --hostname-override to the credential’s name, or issue the credential for the name in use.',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /node "(?<credential>[^"]*)" (?:is not allowed to|cannot) (?:modify|read|update) (?:node )?"(?<node>[^"]*)"/,
        /(?:nodes|leases)\S{0,24} "(?<node>[^"]{1,253})" is forbidden: User "system:node:(?<credential>(?!\k<node>")[^"]*)"/,
        /can only access (?:CSINode|node lease) with the same name|is not allowed to modify node|node "?\S+ cannot modify node/,
        /nodes "(?<node>[^"]{1,253})" is forbidden: node "(?<credential>(?!\k<node>")[^"]*)"/,
        /User "system:node:"|unknown node for user|could not determine node from user/,
        /NODE DENY: '(?<credential>[^']*)'.{0,260}Resource:"(?:csinodes|leases|nodes)".{0,40}Name:"(?!\k<credential>")(?<node>[^"]+)"/,
        /node '(?<credential>[^']*)' cannot read '(?<node>[^']*)', only its own Node/,
        /Unable to register node.{0,200}is invalid: metadata\.name|nodeRegistration\.name: Invalid value|empty hostname is invalid/,
      ),
      ...proof(
        /^name mismatch: the kubelet registers as "(?<node>[^"]*)" but its credential is "system:node:(?<credential>[^"]*)"/,
      ),
      ...sign(/NODE DENY" err=.{0,120}(?:csinode|lease)|can only create pods with spec\.nodeName set to itself/),
      ...hint(/failed to get external ?ID from cloud provider: instance not found/),
      // The authenticator could not look the name up, which it reports as a refusal.
      ...proof({ exclusive: true, shallow: true }, /system:node:\{\{\w+\}\}"/),
      ...hint(/error fetching current instance name from cloud provider/),
    ],
  },
  {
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
  },
  {
    id: 'node-unauthorized',
    stage: 'register',
    title: 'The node’s identity is refused',
    meaning: 'The node’s IAM identity is refused: aws-auth, access entries or kops-controller.',
    replace: 'no',
    yieldsTo: ['join-token-invalid', 'certificate-expired', 'clock-skew', 'instance-credentials-missing'],
    summaries: [
      'The cluster does not accept the role {role}: {detail}',
      'The cluster does not accept this machine’s identity: {detail}',
    ],
    steps: {
      kops: ['See why it was refused: `kubectl -n kube-system logs -l k8s-app=kops-controller --tail 50`'],
      eks: [
        'Look for the node role in `aws eks list-access-entries --cluster-name {cluster} --region {region}` and `kubectl -n kube-system get configmap aws-auth -o yaml`',
        'Add it if it is missing: `aws eks create-access-entry --cluster-name {cluster} --principal-arn {roleArn} --type EC2_LINUX --region {region}`',
      ],
      any: [
        'Check that the cluster knows the instance’s role (not its profile), and that the user data names this cluster.',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /(?:kops-controller|bootstrap) returned status code 40[13]|failed to verify token|bootstrap \S+ verify err/,
        /msg="access denied".{0,200}sts getCallerIdentity failed/,
        /does not contain acceptable node role|ARN is not mapped|identity is not mapped/,
      ),
      ...sign(
        /callback (?:challenge )?failed|You must be logged in to the server|the server has asked for the client to provide credentials/,
      ),
      ...hint(
        { unless: ['registered'] },
        /Failed to make webhook authenticator request|Unable to authenticate the request.{0,60}invalid bearer token/,
      ),
      ...sign(/msg="access denied" arn=/),
      ...sign(/missing access entry|aws-auth ConfigMap in your cluster is invalid/),
    ],
  },
  {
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
  },
  {
    id: 'node-forbidden',
    stage: 'register',
    title: 'RBAC refuses the node',
    meaning: 'The node is authenticated, but RBAC refuses it, and names are not at fault.',
    replace: 'no',
    yieldsTo: ['node-name-mismatch', 'version-skew', 'csr-not-approved', 'join-token-invalid', 'certificate-expired'],
    summaries: ['The API refuses the user {user}: {detail}', 'The API refuses the node: {detail}'],
    steps: {
      eks: [
        'Map the node role to the groups system:bootstrappers and system:nodes, or give it an access entry of type EC2_LINUX.',
      ],
      kubeadm: [
        'Restore the bootstrap roles and cluster-info on the control plane: `kubeadm init phase bootstrap-token`',
      ],
      any: [
        'See what it may do: `kubectl auth can-i --list --as {user}`',
        'A kubelet must be system:node:NAME in the group system:nodes, and the API server needs --authorization-mode=Node,RBAC.',
      ],
    },
    signatures: [
      ...proof(
        { except: PASSING_REFUSALS },
        /Unable to register node.{0,300}(?:is forbidden|cannot create (?:resource "?)?nodes|denied the request)/,
        /User "(?:system:bootstrap:|kubelet-bootstrap)[^"]*" cannot /,
        /"cluster-info" is forbidden|certificatesigningrequests\S* is forbidden/,
      ),
      ...sign(
        { except: PASSING_REFUSALS, unless: ['registered'] },
        /User "(?:system:node:[^"]+|system:anonymous|kubelet[^"]*|arn:aws[^"]+)" cannot (?:list|get|create|watch|update|patch) (?!path)/,
        /(?:nodes|csinodes\S{0,24}|leases\S{0,24}) "[^"]+" is forbidden: (?!User "system:(?:kube-|serviceaccount))/,
      ),
      ...sign(
        { needs: ['registering'], unless: ['registered'], except: PASSING_REFUSALS },
        /Failed to (?:list|watch) \*.{0,200}is forbidden: User "(?!system:)/,
      ),
    ],
  },
];
