import { ACTIVITIES } from '../common.js';
import { proof, sign, type CauseDefinition } from '../definition.js';

export const launchCapacity: CauseDefinition = {
  id: 'launch-capacity',
  stage: 'launch',
  title: 'No capacity to launch',
  meaning: 'EC2 has no capacity for the request, or a quota or Spot limit is reached.',
  replace: 'no',
  summaries: ['EC2 could not supply the instance: {detail}'],
  steps: {
    any: [
      ACTIVITIES,
      'Allow more instance types and Availability Zones, or fall back from Spot to On-Demand.',
      'If a limit is named, compare it with `aws service-quotas list-service-quotas --service-code ec2 --region {region}`',
    ],
  },
  signatures: [
    ...proof(
      { exclusive: true },
      /Insufficient(?:Instance|Host|ReservedInstance|Volume)?Capacity|UnfulfillableCapacity|ReservationCapacityExceeded/,
      /(?:Vcpu|Instance|Volume|MaxIOPS)LimitExceeded|MaxSpot\w{1,20}CountExceeded|SpotMaxPriceTooLow/,
      /do not have sufficient .{0,60}capacity|no Spot capacity available|insufficient (?:instance )?capacity/,
      /Unable to fulfill capacity|Max spot instance count exceeded|capacity-(?:not-available|oversubscribed)/,
      /more vCPU capacity than your current|requested more instances .{0,20}than your current/,
      /reached your quota for|Your quota allows for \d+ more|lower than the minimum required Spot request/,
      /exceeded your maximum \w+ storage limit|all requested instance types were unavailable/,
      /Quota exceeded for (?:cores|instances|ram)|No valid host was found|ZONE_RESOURCE_POOL_EXHAUSTED/,
    ),
    ...sign(/resource_limit_exceeded|placeholder-cannot-be-fulfilled/),
    ...proof(
      { with: /launch/i, except: /ipamd|awsutils/i, exclusive: true },
      /(?:NetworkInterface|Address)LimitExceeded/,
    ),
  ],
};
