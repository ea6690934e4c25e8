import { proof, sign, type CauseDefinition } from '../definition.js';

export const iamPermissionDenied: CauseDefinition = {
  id: 'iam-permission-denied',
  stage: 'bootstrap',
  title: 'The instance’s role is denied',
  meaning: 'The instance’s role is denied an AWS call, the state store included.',
  replace: 'no',
  outlives: 'registration',
  summaries: [
    'The role {role} is not allowed {action}.',
    'The instance’s role is not allowed {action}: {detail}',
    'The instance’s role is denied {url}: {detail}',
    'AWS denied the instance’s role a call: {detail}',
  ],
  steps: {
    eks: [
      'The node role needs AmazonEKSWorkerNodePolicy and ECR read access, and AmazonEKS_CNI_Policy unless the CNI has its own role.',
    ],
    kops: ['Restore the policies that kOps manages: `kops update cluster --name {cluster} --yes`'],
    any: [
      'List what the role may do: `aws iam list-attached-role-policies --role-name {role}`',
      'Allow {action}, and look for a denial in service control, bucket, key and VPC endpoint policies.',
    ],
  },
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
      /Not authorized to perform sts:AssumeRoleWithWebIdentity|Forbidden: Forbidden/,
      'AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity',
      'error reading s3://state/demo/config: Forbidden: Forbidden',
    ]),
    ...proof({ exclusive: true }, [
      /MissingIAMPermissions|failed to call (?<action>\w+:\w+) due to missing permissions/,
      'Warning  MissingIAMPermissions  Unauthorized operation: failed to call ec2:CreateTags due to missing permissions.',
    ]),
  ],
};
