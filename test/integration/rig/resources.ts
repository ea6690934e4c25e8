// Things that many tests want in the account.
import {
  AutoScalingClient,
  CreateAutoScalingGroupCommand,
  DescribeAutoScalingGroupsCommand,
} from '@aws-sdk/client-auto-scaling';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import {
  CreateLaunchTemplateCommand,
  DescribeImagesCommand,
  DescribeSubnetsCommand,
  EC2Client,
} from '@aws-sdk/client-ec2';
import type { AwsRig } from './aws.js';

export interface GroupSpec {
  name: string;
  size?: number;
  /** On the group and on its instances. */
  tags?: Record<string, string>;
  userData?: string | Uint8Array;
  /** By default a subnet of the default VPC, whose instances get a public address. */
  subnetId?: string;
  protectedFromScaleIn?: boolean;
}

/** Makes an Auto Scaling group with a launch template, and returns its instances' ids. */
export async function launchGroup(aws: AwsRig, spec: GroupSpec): Promise<string[]> {
  const { name, size = 1, tags = {}, userData, protectedFromScaleIn = false } = spec;
  const ec2 = aws.client(EC2Client);
  const { Images } = await ec2.send(new DescribeImagesCommand({ Owners: ['amazon'] }));
  await ec2.send(
    new CreateLaunchTemplateCommand({
      LaunchTemplateName: `${name}-template`,
      LaunchTemplateData: {
        ImageId: Images.find(({ Platform }) => Platform?.toLowerCase() !== 'windows').ImageId,
        InstanceType: 'm5.large',
        UserData: userData && Buffer.from(userData).toString('base64'),
      },
    }),
  );
  await aws.client(AutoScalingClient).send(
    new CreateAutoScalingGroupCommand({
      AutoScalingGroupName: name,
      LaunchTemplate: { LaunchTemplateName: `${name}-template`, Version: '1' },
      MinSize: 0,
      MaxSize: size * 2,
      DesiredCapacity: size,
      VPCZoneIdentifier: spec.subnetId ?? (await ec2.send(new DescribeSubnetsCommand({}))).Subnets[0].SubnetId,
      NewInstancesProtectedFromScaleIn: protectedFromScaleIn,
      Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value, PropagateAtLaunch: true })),
    }),
  );
  return groupMembers(aws, name);
}

export async function groupMembers(aws: AwsRig, name: string): Promise<string[]> {
  const command = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
  const { AutoScalingGroups } = await aws.client(AutoScalingClient).send(command);
  return AutoScalingGroups[0].Instances.map(({ InstanceId }) => InstanceId);
}

/** A table with the keys and index of the stack's. */
export async function makeTable(aws: AwsRig, TableName: string): Promise<void> {
  const keys = (sortKey: string) => [
    { AttributeName: 'pk', KeyType: 'HASH' as const },
    { AttributeName: sortKey, KeyType: 'RANGE' as const },
  ];
  await aws.client(DynamoDBClient).send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: ['pk', 'sk', 'open'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: keys('sk'),
      LocalSecondaryIndexes: [{ IndexName: 'open', KeySchema: keys('open'), Projection: { ProjectionType: 'ALL' } }],
    }),
  );
}
