import { proof, sign, type CauseDefinition } from '../definition.js';

export const iamPermissionDenied: CauseDefinition = {
  id: 'iam-permission-denied',
  stage: 'bootstrap',
  title: 'The instance’s role is denied',
  meaning: 'The instance’s role is denied an AWS call, the state store included.',
  replace: 'no',
  outlives: 'registration',
  summaries: [
    'The role {role} is denied {action} by {policy}.',
    'The role {role} is not allowed {action}.',
    'The instance’s role is not allowed {action}: {detail}',
    'The instance’s role is denied {url}: {detail}',
    'AWS denied the instance’s role a call: {detail}',
  ],
  steps: [
    { not: ['aws'], say: 'Check that the keys given to the bootstrap are current, and may read the state store.' },
    {
      when: /service control policy/i,
      say: 'A service control policy denies it, and no policy on the role can override that. Ask the organization’s administrator to exempt the role {role}.',
    },
    {
      when: /permissions boundary/i,
      say: 'The role’s permissions boundary denies it. Allow it there: `aws iam get-role --role-name {role} --query Role.PermissionsBoundary`',
    },
    {
      when: /VPC endpoint policy/i,
      say: 'The VPC endpoint’s policy denies it. Allow the role there: `aws ec2 describe-vpc-endpoints --region {region}`',
    },
    {
      when: /resource.based policy/i,
      say: 'The policy of the bucket, key or repository denies it. Allow the role {role} there.',
    },
    {
      when: /explicit deny in an identity/i,
      say: 'Remove the Deny statement from the role’s own policies. No Allow overrides it.',
    },
    {
      when: /WithWebIdentity/i,
      say: 'Let the role’s trust policy accept this cluster’s OIDC provider and the pod’s service account.',
    },
    {
      otherwise: true,
      when: /error listing AWS instances/i,
      say: 'Allow ec2:DescribeInstances in a policy of the role {role}.',
    },
    { otherwise: true, say: 'Allow {action} in a policy of the role {role}.' },
    {
      otherwise: true,
      installer: ['eks'],
      not: ['auto-mode'],
      say: 'The node role needs AmazonEKSWorkerNodePolicy and ECR read access, and AmazonEKS_CNI_Policy unless the CNI has its own role.',
    },
    {
      otherwise: true,
      os: ['auto-mode'],
      say: 'The node role needs AmazonEKSWorkerNodeMinimalPolicy and AmazonEC2ContainerRegistryPullOnly.',
    },
    {
      otherwise: true,
      installer: ['kops'],
      say: 'Restore the policies that kOps manages: preview `kops update cluster --name {cluster}`, then apply it with --yes.',
    },
    {
      otherwise: true,
      say: 'See what the role may do: `aws iam list-attached-role-policies --role-name {role}`. If it is allowed there, look for a denial in service control, bucket, key and VPC endpoint policies.',
    },
  ],
  signatures: [
    ...proof(
      { except: /in your location|<Code>|AccessDeniedException: 403|WithWebIdentity/i },
      [
        /UnauthorizedOperation|is not authorized to perform|not authorized to perform this operation/,
        'api error UnauthorizedOperation: You are not authorized to perform this operation.',
        'User: arn:aws:sts::111122223333:assumed-role/nodes/i-0123456789abcdef0 is not authorized to perform: ec2:DescribeInstances',
      ],
      [
        /An error occurred \((?:AccessDenied\w*|403)\)|AccessDeniedException|api error (?:AccessDenied|Forbidden)|AccessDenied:(?: Access Denied| User|$)/,
        'An error occurred (AccessDeniedException) when calling the DescribeCluster operation',
        'operation error S3: GetObject, api error AccessDenied: Access Denied',
      ],
    ),
    ...sign([
      /Not authorized to perform sts:AssumeRoleWith|Forbidden: Forbidden/,
      'AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity',
      'error reading s3://state/demo/config: Forbidden: Forbidden',
    ]),
    ...proof({ exclusive: true }, [
      /MissingIAMPermissions|failed to call (?<action>\w+:\w+) due to missing permissions/,
      'Warning  MissingIAMPermissions  Unauthorized operation: failed to call ec2:CreateTags due to missing permissions.',
    ]),
  ],
};
