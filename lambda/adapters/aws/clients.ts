import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import type { EC2Client } from '@aws-sdk/client-ec2';
import { EKSClient } from '@aws-sdk/client-eks';
import { SSMClient } from '@aws-sdk/client-ssm';
import { clientConfig } from './call.js';
import { createEc2Client, type Ec2Options } from './ec2-client.js';

export interface AwsClients {
  ec2: EC2Client;
  autoScaling: AutoScalingClient;
  ssm: SSMClient;
  eks: EKSClient;
}

/** Make them once per process: the EC2 client carries the request budget. */
export function createClients(options: Ec2Options = {}): AwsClients {
  return {
    ec2: createEc2Client(options),
    autoScaling: new AutoScalingClient(clientConfig(options)),
    ssm: new SSMClient(clientConfig(options)),
    eks: new EKSClient(clientConfig(options)),
  };
}
