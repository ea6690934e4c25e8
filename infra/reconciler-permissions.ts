// What one cluster's reconciler may do. docs/security.md says why, and a test keeps the two in step.
import { Stack } from 'aws-cdk-lib';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { INSPECTOR_ACTIONS } from '../lambda/adapters/aws/inspector-actions.js';
import type { ClusterConfig } from '../lambda/core/config/config.js';
import { clusterPartition, EVENTS_PARTITION, historyPartition } from '../lambda/core/store/partitions.js';
import { membershipConditions } from './membership.js';
import type { Shared } from './shared.js';
import { allow, readSecrets, useKey, usePartitions } from './statements.js';
import { terminationPermissions } from './termination.js';

/** These support no resource-level permissions. */
const LOOK_ANYWHERE = [
  'autoscaling:DescribeAutoScalingGroups',
  'autoscaling:DescribeAutoScalingInstances',
  'autoscaling:DescribeInstanceRefreshes',
  'autoscaling:DescribeScalingActivities',
  'ec2:DescribeInstances',
  'ssm:DescribeInstanceInformation',
  'ssm:GetCommandInvocation',
  ...INSPECTOR_ACTIONS.anyResource,
];

/** These reveal what is on a machine. */
const LOOK_INTO_MEMBERS = ['ec2:DescribeInstanceAttribute', 'ec2:GetConsoleOutput', 'ssm:SendCommand'];

export function reconcilerPermissions(scope: Construct, cluster: ClusterConfig, shared: Shared): PolicyStatement[] {
  const stack = Stack.of(scope);
  const arn = (service: string, resource: string, where = {}) => [stack.formatArn({ service, resource, ...where })];
  const { name, access } = cluster;
  return [
    ...terminationPermissions(scope, cluster),
    allow(LOOK_ANYWHERE, ['*']),
    allow(INSPECTOR_ACTIONS.vpc, arn('ec2', 'vpc/*', { account: '*' })),
    allow(INSPECTOR_ACTIONS.instanceProfile, arn('iam', 'instance-profile/*', { region: '' })),
    ...membershipConditions(cluster).map((member) => allow(LOOK_INTO_MEMBERS, arn('ec2', 'instance/*'), member)),
    allow(['ssm:SendCommand'], arn('ssm', `document/${shared.document}`)),
    allow(['eks:DescribeNodegroup'], arn('eks', `nodegroup/${name}/*`)),
    ...(access.kind === 'eks'
      ? [
          allow(INSPECTOR_ACTIONS.eksCluster, arn('eks', `cluster/${name}`)),
          allow(INSPECTOR_ACTIONS.eksAccessEntry, arn('eks', `access-entry/${name}/*`)),
        ]
      : []),
    ...readSecrets(scope, access.kind === 'kubeconfig' ? [access.secret] : []),
    ...ownData(name, shared),
  ];
}

function ownData(cluster: string, { table, bucket, encryptionKey }: Shared): PolicyStatement[] {
  const readAndWrite = ['BatchGetItem', 'DeleteItem', 'GetItem', 'PutItem', 'Query'].map((each) => `dynamodb:${each}`);
  return [
    usePartitions(table, ['dynamodb:Query'], [EVENTS_PARTITION]),
    usePartitions(table, readAndWrite, [clusterPartition(cluster), historyPartition(cluster)]),
    allow(['s3:GetObject', 's3:PutObject'], [bucket.arnForObjects(`${cluster}/*`)]),
    ...useKey(encryptionKey, ['dynamodb', 's3', 'sqs']),
  ];
}
