import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const awsApiUnreachable: CauseDefinition = {
  id: 'aws-api-unreachable',
  stage: 'bootstrap',
  title: 'An AWS API is unreachable',
  meaning: 'Calls to EC2, STS, EKS, S3 or another AWS endpoint time out.',
  replace: 'no',
  summaries: [
    'The machine cannot reach the AWS endpoint {host}: {detail}',
    'The machine cannot reach an AWS API: {detail}',
  ],
  steps: [
    { os: ['linux'], say: 'Try it on the machine: `curl -sS -m 5 https://{host}/`' },
    { os: ['windows'], say: 'Try it on the machine: `Test-NetConnection {host} -Port 443`' },
    'Give the subnet a route through a NAT gateway, or VPC endpoints for ec2, sts, eks, ecr.api, ecr.dkr and s3.',
    'Check that the security groups of the instance and of each endpoint allow port 443, and that any proxy lets the call through.',
    {
      installer: ['eks'],
      not: ['auto-mode'],
      when: /DescribeCluster|\/\/eks\./i,
      say: 'Put the endpoint, CA and service CIDR in the user data, so that no node has to call the EKS API.',
    },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /Timed.out (?:retrieving private DNS name|waiting for EKS Describe)/,
        'pluto[1200]: Timed out retrieving private DNS name from EC2: deadline has elapsed',
      ],
      [
        /Error describing (?:cluster|instance).{0,80}(?:dispatch failure|timeout|timed out)/,
        'pluto[1200]: Error describing cluster: dispatch failure',
      ],
    ),
    ...sign(
      { wrapper: true },
      [
        /(?:Connect timeout on|Read timeout on|Could not connect to the) endpoint URL/,
        'Connect timeout on endpoint URL: "https://eks.eu-west-1.amazonaws.com/clusters/demo"',
      ],
      [
        /retrying request EC2\/DescribeInstances, attempt (?:[3-9]|\d\d)|exceeded max wait time for InstanceCondition/,
        'nodeadm[1500]: SDK DEBUG retrying request EC2/DescribeInstances, attempt 4',
        'nodeadm[1500]: exceeded max wait time for InstanceCondition waiter',
      ],
    ),
    ...hint([
      /RequestError: send request failed|Failed to start .{0,30}Generate additional settings for Kubernetes/,
      'RequestError: send request failed',
      '[FAILED] Failed to start Generate additional settings for Kubernetes.',
    ]),
    ...hint([
      /failed to retrieve PrivateDnsName after|retrying request EC2\/DescribeInstances/,
      'ERROR: failed to retrieve PrivateDnsName after 20 attempts!',
      'nodeadm[1500]: SDK DEBUG retrying request EC2/DescribeInstances, attempt 2',
    ]),
  ],
};
