import { proof, sign, type CauseDefinition } from '../definition.js';

export const awsApiThrottled: CauseDefinition = {
  id: 'aws-api-throttled',
  stage: 'bootstrap',
  title: 'An AWS API throttled the bootstrap',
  meaning: 'An AWS API throttled the bootstrap.',
  replace: 'sibling',
  summaries: ['AWS throttled {action}: {detail}', 'An AWS API throttled the bootstrap: {detail}'],
  steps: [
    { not: ['aws'], say: 'Create servers in smaller batches.' },
    {
      installer: ['eks'],
      not: ['auto-mode'],
      say: 'Put the endpoint, CA and service CIDR in the user data, so that no node has to call DescribeCluster.',
    },
    'Launch in smaller batches, and find the busiest caller in CloudTrail by its throttling error code.',
  ],
  signatures: [
    ...proof(
      [
        /(?:api error |An error occurred \()?(?:RequestLimitExceeded|TooManyRequestsException|Throttling(?:Exception)?|RequestThrottled(?:Exception)?|SlowDown)(?:: (?:Rate|Request|Too Many|Please)|\)(?: when|: )|<\/Code)/,
        'error listing AWS instances: RequestLimitExceeded: Request limit exceeded.',
        'An error occurred (Throttling) when calling the GetCallerIdentity operation (reached max retries: 4): Rate exceeded',
      ],
      [
        /Got RequestLimitExceeded error on AWS request/,
        'retry_handler.go:87] Got RequestLimitExceeded error on AWS request (ec2::DescribeInstances)',
      ],
    ),
    ...sign([
      /retry quota exceeded, \d+ available|Inserting delay before AWS request \(/,
      'failed to get rate limit token, retry quota exceeded, 0 available, 5 requested',
      'retry_handler.go:54] Inserting delay before AWS request (ec2::DescribeInstances) to avoid RequestLimitExceeded: 6s',
    ]),
  ],
};
