// The IAM actions behind `createInspector`, by the resource that they can be limited to. No SDK import: the CDK loads this.
export const INSPECTOR_ACTIONS = {
  /** `*`: these support no resource-level permissions. */
  anyResource: [
    'ec2:DescribeDhcpOptions',
    'ec2:DescribeImages',
    'ec2:DescribeInstanceStatus',
    'ec2:DescribeNatGateways',
    'ec2:DescribeNetworkAcls',
    'ec2:DescribeRouteTables',
    'ec2:DescribeSecurityGroups',
    'ec2:DescribeSubnets',
    'ec2:DescribeVpcEndpoints',
    'ec2:DescribeVpcs',
  ],
  /** `arn:PARTITION:ec2:REGION:*:vpc/*`: a shared VPC belongs to another account. */
  vpc: ['ec2:DescribeVpcAttribute'],
  /** `arn:PARTITION:iam::ACCOUNT:instance-profile/*` */
  instanceProfile: ['iam:GetInstanceProfile'],
  /** `arn:PARTITION:eks:REGION:ACCOUNT:cluster/NAME`, for EKS clusters only. */
  eksCluster: ['eks:DescribeCluster'],
  /** `arn:PARTITION:eks:REGION:ACCOUNT:access-entry/NAME/*`, for EKS clusters only. */
  eksAccessEntry: ['eks:DescribeAccessEntry', 'eks:ListAssociatedAccessPolicies'],
} as const;
