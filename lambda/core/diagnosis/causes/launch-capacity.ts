import { proof, sign, type CauseDefinition } from '../definition.js';
import { LAUNCHES } from '../steps.js';

export const launchCapacity: CauseDefinition = {
  id: 'launch-capacity',
  stage: 'launch',
  title: 'No capacity to launch',
  meaning: 'EC2 has no capacity for the request, or a quota or Spot limit is reached.',
  replace: 'no',
  summaries: ['EC2 could not supply the instance: {detail}'],
  steps: [
    {
      cloud: ['aws'],
      when: /quota|limit|CountExceeded/i,
      say: 'Ask for a higher quota, or stop what uses it up: `aws service-quotas list-service-quotas --service-code ec2 --region {region}`',
    },
    {
      cloud: ['openstack'],
      when: /quota/i,
      say: 'Ask for a higher quota, or delete what uses it up: `openstack limits show --absolute`',
    },
    { when: /MaxPrice|Spot request price/i, say: 'Raise the maximum Spot price, or remove it.' },
    {
      otherwise: true,
      owner: ['karpenter'],
      say: 'Allow more instance types and zones in the pool’s requirements, and on-demand beside spot: `kubectl edit nodepool {nodePool}`',
    },
    {
      otherwise: true,
      not: ['karpenter'],
      say: 'Allow more instance types and zones, or fall back from Spot to On-Demand.',
    },
    {
      otherwise: true,
      not: ['aws'],
      say: 'Try another size of server or another zone, or ask the cloud’s operator for room.',
    },
    ...LAUNCHES,
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /Insufficient(?:Instance|Host|ReservedInstance|Volume)?Capacity|UnfulfillableCapacity|ReservationCapacityExceeded/,
        'api error InsufficientInstanceCapacity',
        'Could not launch Spot Instances. UnfulfillableCapacity',
        'api error ReservationCapacityExceeded',
      ],
      [
        /(?:Vcpu|Instance|Volume|MaxIOPS)LimitExceeded|MaxSpot\w{1,20}CountExceeded|SpotMaxPriceTooLow/,
        'api error VcpuLimitExceeded',
        'api error MaxSpotInstanceCountExceeded',
        'Could not launch Spot Instances. SpotMaxPriceTooLow',
      ],
      [
        /do not have sufficient .{0,60}capacity|no Spot capacity available|insufficient (?:instance )?capacity/,
        'We currently do not have sufficient m5.large capacity in the Availability Zone you requested (us-east-1a).',
        'There is no Spot capacity available that matches your request.',
        'launching nodeclaim, insufficient capacity, with fleet error(s)',
      ],
      [
        /Unable to fulfill capacity|Max spot instance count exceeded|capacity-(?:not-available|oversubscribed)/,
        'Unable to fulfill capacity due to your request configuration.',
        'Status Reason: Max spot instance count exceeded.',
        '"Code": "capacity-not-available"',
      ],
      [
        /more vCPU capacity than your current|requested more instances .{0,20}than your current/,
        'You have requested more vCPU capacity than your current vCPU limit of 32 allows',
        'You have requested more instances (21) than your current instance limit of 20 allows',
      ],
      [
        /reached your quota for|lower than the minimum required Spot request/,
        "You've reached your quota for maximum Fleet Requests for this account.",

        'Your Spot request price of 0.015 is lower than the minimum required Spot request fulfillment price of 0.0735.',
      ],
      [
        /exceeded your maximum \w+ storage limit|all requested instance types were unavailable/,
        'You have exceeded your maximum gp3 storage limit of 50 TiB in this region.',
        'all requested instance types were unavailable during launch',
      ],
      [
        /Quota exceeded for (?:cores|instances|ram)|No valid host was found/,
        'Quota exceeded for cores: Requested 8, but already used 96 of 100 cores',
        'No valid host was found. There are not enough hosts available.',
      ],
    ),
    // Karpenter's reasons and messages.
    ...proof({ exclusive: true }, [
      /(?:Spot|Fleet)QuotaExceeded|would exceed your (?:VCPU|spot instance|fleet request) quota/,
      'Reason: SpotQuotaExceeded',
      'Reason: FleetQuotaExceeded',
      'An instance was requested that would exceed your VCPU quota',
      'A spot instance launch was requested but this would exceed your spot instance quota',
      'A fleet launch was requested but this would exceed your fleet request quota',
    ]),
    ...sign([/resource_limit_exceeded/, 'server limit reached (resource_limit_exceeded)']),
    ...proof({ with: /launch/i, except: /ipamd|awsutils/i, exclusive: true }, [
      /(?:NetworkInterface|Address)LimitExceeded/,
      'launching nodeclaim, api error NetworkInterfaceLimitExceeded',
    ]),
    ...sign([
      /placeholder-cannot-be-fulfilled/,
      'Failed adding 1 nodes to group workers due to OutOfResource.placeholder-cannot-be-fulfilled',
    ]),
  ],
};
