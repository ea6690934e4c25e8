import { Duration, Stack } from 'aws-cdk-lib';
import { CfnSecurityGroup, CfnSecurityGroupIngress } from 'aws-cdk-lib/aws-ec2';
import type { CfnFunction, IFunction } from 'aws-cdk-lib/aws-lambda';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import type { PrivateApi } from '../lambda/core/config/config.js';
import { addHandler } from './handler.js';
import { allow, deny } from './statements.js';

const DNS_PORT = 53;
const INTERFACE_ACTIONS = [
  'ec2:AssignPrivateIpAddresses',
  'ec2:CreateNetworkInterface',
  'ec2:DeleteNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:UnassignPrivateIpAddresses',
];

interface ReaderProps {
  cluster: string;
  privateApi: PrivateApi;
  logRetention: RetentionDays | undefined;
}

/** The one function inside a cluster's VPC. The reconciler hands it credentials with each request. */
export class Reader extends Construct {
  readonly handler: IFunction;

  constructor(scope: Construct, id: string, { cluster, privateApi, logRetention }: ReaderProps) {
    super(scope, id);
    const { vpcId, subnetIds, securityGroupId, port } = privateApi;
    const description = `joinwatch: reads the Kubernetes API of ${cluster}`;
    const outTo = (ipProtocol: string, toPort: number) => ({
      ipProtocol,
      fromPort: toPort,
      toPort,
      cidrIp: '0.0.0.0/0',
    });
    const group = new CfnSecurityGroup(this, 'SecurityGroup', {
      groupDescription: description,
      vpcId,
      // To any address, since a load balancer or a peered VPC may front the API, and the resolver may be the user's.
      securityGroupEgress: [outTo('tcp', port), outTo('udp', DNS_PORT), outTo('tcp', DNS_PORT)],
    });
    if (securityGroupId !== undefined) {
      new CfnSecurityGroupIngress(this, 'ApiIngress', {
        description,
        groupId: securityGroupId,
        sourceSecurityGroupId: group.attrGroupId,
        ipProtocol: 'tcp',
        fromPort: port,
        toPort: port,
      });
    }

    const anyFunction = `arn:${Stack.of(this).partition}:lambda:*:*:function:*`;
    this.handler = addHandler(this, {
      name: 'reader',
      description,
      settings: {},
      permissions: [
        allow(INTERFACE_ACTIONS, ['*']),
        // Lambda needs these to attach the function to the VPC. The function's own code does not.
        deny(INTERFACE_ACTIONS, ['*'], { ArnLike: { 'lambda:SourceFunctionArn': anyFunction } }),
      ],
      timeout: Duration.seconds(30),
      memorySize: 1024,
      logRetention,
    }).handler;
    // By id, since a configuration file gives no IVpc and looking one up would need credentials at synth.
    (this.handler.node.defaultChild as CfnFunction).vpcConfig = { securityGroupIds: [group.attrGroupId], subnetIds };
  }
}
