import { proof, sign, type CauseDefinition } from '../definition.js';

export const awsApiThrottled: CauseDefinition = {
  id: 'aws-api-throttled',
  stage: 'bootstrap',
  title: 'An AWS API throttled the bootstrap',
  meaning: 'An AWS API throttled the bootstrap.',
  replace: 'sibling',
  summaries: ['AWS throttled {action}: {detail}', 'An AWS API throttled the bootstrap: {detail}'],
  steps: {
    eks: ['Put the endpoint, CA and service CIDR in the user data, so that no node has to call DescribeCluster.'],
    any: ['Launch in smaller batches, and find the busiest caller in CloudTrail by its throttling error code.'],
  },
  signatures: [
    ...proof(
      /RequestLimitExceeded|Request limit exceeded|TooManyRequestsException|ThrottlingException|RequestThrottled/,
      /Throttling\)?:.{0,120}Rate exceeded|api error Throttling|SlowDown\W.{0,120}reduce your request rate/,
    ),
    ...sign(
      { except: /toomanyrequests|pull/i },
      /Rate exceeded|retry quota exceeded|Inserting delay before AWS request/,
    ),
  ],
};
