// Turns a recorded call into the questions that IAM would be asked about it.
import { AutoScalingClient, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { DescribeSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { tagsOf } from '../../../lambda/adapters/aws/tags.js';
import type { AwsCall } from '../../support/aws-wire.js';
import { groupResource, type Access } from '../../support/iam.js';
import type { AwsRig } from '../rig/index.js';

type Target = Omit<Access, 'action'>;

export async function accessesOf(aws: AwsRig, { service, iamAction: action, parameters }: AwsCall): Promise<Access[]> {
  const { partition, region, account } = aws.installation;
  const own = (resource: string, of = service) => ({
    resource: `arn:${partition}:${of}:${region}:${account}:${resource}`,
  });

  async function instance(id: string): Promise<Target> {
    const { Reservations } = await aws.client(EC2Client).send(new DescribeInstancesCommand({ InstanceIds: [id] }));
    return { ...own(`instance/${id}`, 'ec2'), tags: tagsOf(Reservations[0].Instances[0].Tags) };
  }

  async function groupOf(id: string): Promise<Target> {
    const name = (await instance(id)).tags['aws:autoscaling:groupName'];
    const command = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
    const { AutoScalingGroups } = await aws.client(AutoScalingClient).send(command);
    return { ...own(groupResource(name)), tags: tagsOf(AutoScalingGroups[0].Tags) };
  }

  function items(): Target[] {
    const { TableName, IndexName, Key, Item, ExpressionAttributeValues, RequestItems = {} } = parameters;
    const table = TableName ?? Object.keys(RequestItems)[0];
    const keys = RequestItems[table]?.Keys ?? [Key ?? Item ?? { pk: ExpressionAttributeValues[':pk'] }];
    const context = { 'dynamodb:LeadingKeys': [...new Set<string>(keys.map(({ pk }) => pk.S))] };
    return [{ ...own(`table/${table}${IndexName ? `/index/${IndexName}` : ''}`), context }];
  }

  async function targets(): Promise<Target[]> {
    const { InstanceId, name, clusterName, SecretId } = parameters;
    if (service === 'dynamodb') return items();
    if (service === 'sqs') return [own(parameters.QueueUrl.split('/').at(-1))];
    if (service === 'sns') return [{ resource: parameters.TopicArn }];
    if (service === 's3')
      return [{ resource: `arn:${partition}:s3:::${[parameters.Bucket, parameters.Key ?? []].flat().join('/')}` }];
    switch (action) {
      case 'ec2:GetConsoleOutput':
      case 'ec2:DescribeInstanceAttribute':
        return [await instance(InstanceId)];
      case 'ec2:DescribeVpcAttribute':
        return [own(`vpc/${parameters.VpcId}`)];
      case 'autoscaling:TerminateInstanceInAutoScalingGroup':
        return [await groupOf(InstanceId)];
      case 'autoscaling:DetachInstances':
        return [await groupOf(parameters['InstanceIds.member.1'])];
      case 'ec2:TerminateInstances':
        return [await instance(parameters['InstanceId.1'])];
      case 'ec2:CreateTags': {
        const keys = Object.keys(parameters).flatMap((name) => (/^Tag\.\d+\.Key$/.test(name) ? parameters[name] : []));
        return [{ ...(await instance(parameters['ResourceId.1'])), context: { 'aws:TagKeys': keys } }];
      }
      case 'ssm:SendCommand':
        return [
          own(`document/${parameters.DocumentName}`),
          ...(await Promise.all<Target>(parameters.InstanceIds.map(instance))),
        ];
      case 'eks:DescribeCluster':
        return [own(`cluster/${name}`)];
      case 'eks:DescribeNodegroup':
        return [own(`nodegroup/${clusterName}/${parameters.nodegroupName}/id`)];
      case 'eks:DescribeAccessEntry':
      case 'eks:ListAssociatedAccessPolicies':
        return [own(`access-entry/${clusterName}/role/${account}/${parameters.principalArn.split('/').at(-1)}/id`)];
      case 'iam:GetInstanceProfile':
        return [{ resource: `arn:${partition}:iam::${account}:instance-profile/${parameters.InstanceProfileName}` }];
      case 'events:DescribeEventBus':
        return [own(`event-bus/${parameters.Name}`)];
      case 'events:PutEvents':
        return parameters.Entries.map(({ EventBusName }) => own(`event-bus/${EventBusName}`));
      case 'lambda:InvokeFunction':
        return [own(`function:${parameters.FunctionName}`)];
      case 'secretsmanager:GetSecretValue':
        return [
          { resource: (await aws.client(SecretsManagerClient).send(new DescribeSecretCommand({ SecretId }))).ARN },
        ];
      default:
        if (/^(ec2|autoscaling|ssm):Describe|^ssm:GetCommandInvocation$/.test(action)) return [{ resource: '*' }];
        throw new Error(`a handler called ${action}: say here which resource IAM checks it against`);
    }
  }

  return (await targets()).map((target) => ({ action, ...target }));
}
