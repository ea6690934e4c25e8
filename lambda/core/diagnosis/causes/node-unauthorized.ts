import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const nodeUnauthorized: CauseDefinition = {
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
  steps: [
    {
      installer: ['kops'],
      say: 'See why it was refused: `kubectl -n kube-system logs -l k8s-app=kops-controller --tail 50`',
    },
    {
      installer: ['kops'],
      when: /from STS/i,
      say: 'STS refused the machine’s signed request. Check its clock, and that nodeup and kops-controller are of one kOps release.',
    },
    {
      installer: ['eks'],
      say: 'Look for the node role in `aws eks list-access-entries --cluster-name {cluster} --region {region}` and `kubectl -n kube-system get configmap aws-auth -o yaml`',
    },
    {
      installer: ['eks'],
      os: ['linux', 'bottlerocket'],
      say: 'Add it if it is missing, with type EC2 if Nodes are named by instance id: `aws eks create-access-entry --cluster-name {cluster} --principal-arn {roleArn} --type EC2_LINUX --region {region}`',
    },
    {
      installer: ['eks'],
      os: ['windows'],
      say: 'Add it if it is missing: `aws eks create-access-entry --cluster-name {cluster} --principal-arn {roleArn} --type EC2_WINDOWS --region {region}`',
    },
    {
      os: ['auto-mode'],
      say: 'The NodeClass’s role needs an access entry of type EC2, with the access policy AmazonEKSAutoNodePolicy.',
    },
    {
      cloud: ['aws'],
      not: ['eks', 'kops', 'kubeadm', 'k3s', 'rke2', 'k0s', 'talos'],
      say: 'On EKS, give the instance’s role (not its profile) an access entry, or a line in the aws-auth ConfigMap.',
    },
    {
      not: ['auto-mode'],
      say: 'Check that the user data names this cluster, and that the image holds no credentials of another.',
    },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /(?:kops-controller|bootstrap) returned status code 40[13]|failed to verify token|bootstrap \S+ verify err/,
        'bootstrap returned status code 403: failed to verify token',
        'bootstrap 10.0.1.5:40000 verify err: incorrect STS action',
      ],
      [
        /msg="access denied".{0,200}sts getCallerIdentity failed/,
        'msg="access denied" error="sts getCallerIdentity failed: error from AWS (expected 200, got 403)"',
      ],
      [
        /does not contain acceptable node role|ARN is not mapped|identity is not mapped/,
        'arn "arn:aws:sts::111122223333:assumed-role/other/i-0123456789abcdef0" does not contain acceptable node role',
        'msg="access denied" error="ARN is not mapped"',
        'msg="access denied" error="identity is not mapped"',
      ],
    ),
    ...sign([
      /callback (?:challenge )?failed|You must be logged in to the server|the server has asked for the client to provide credentials/,
      'bootstrap 10.0.1.5:40000 callback challenge failed',
      'error: You must be logged in to the server (the server has asked for the client to provide credentials)',
    ]),
    ...hint({ unless: ['registered'] }, [
      /Failed to make webhook authenticator request|Unable to authenticate the request.{0,60}invalid bearer token/,
      'Failed to make webhook authenticator request: unknown',
      '"Unable to authenticate the request" err="invalid bearer token"',
    ]),
    ...sign([/msg="access denied" arn=/, 'msg="access denied" arn="arn:aws:iam::111122223333:role/nodes"']),

    ...sign([
      /missing access entry of type/,
      'nodeadm[1500]: missing access entry of type HYBRID_LINUX with Hybrid Node role principal',
    ]),
  ],
};
