import { proof, sign, type CauseDefinition } from '../definition.js';

export const ipExhausted: CauseDefinition = {
  id: 'ip-exhausted',
  stage: 'ready',
  title: 'No free pod addresses',
  meaning: 'The network plugin finds no free address or prefix.',
  replace: 'no',
  outlives: 'readiness',
  summaries: [
    'The subnet {subnet} has no free address or prefix: {detail}',
    'The network plugin finds no free address: {detail}',
  ],
  steps: [
    {
      when: /prefix|InsufficientCidr/i,
      say: 'Prefix delegation needs free, unbroken /28 blocks, which a subnet with free addresses may lack. Reserve some, use a new subnet, or turn ENABLE_PREFIX_DELEGATION off.',
    },
    {
      when: /in range|CIDRNotAvailable|CIDRs left|node CIDR|in pools|affine blocks/i,
      say: 'The pod range is used up. Enlarge the cluster’s pod CIDR or pool, or give each Node a smaller block.',
    },
    {
      otherwise: true,
      cloud: ['aws'],
      say: 'Add subnets or a secondary CIDR, or lower WARM_IP_TARGET. Prefix delegation also needs free, unbroken /28 blocks.',
    },
    {
      cloud: ['aws'],
      say: 'See what is left: `aws ec2 describe-subnets --subnet-ids {subnet} --query "Subnets[].AvailableIpAddressCount" --region {region}`',
    },
    { otherwise: true, not: ['aws'], say: 'Enlarge the range from which the network plugin takes addresses.' },
  ],
  signatures: [
    ...proof(
      [
        /InsufficientFreeAddressesInSubnet|InsufficientCidr|sufficient free Ipv4 addresses|does not have enough free (?:addresses|cidr)/,
        'api error InsufficientFreeAddressesInSubnet',
        'api error InsufficientCidrBlocks',
        "InvalidParameterValue: There aren't sufficient free Ipv4 addresses or prefixes",
        'The specified subnet does not have enough free addresses to satisfy the request.',
      ],
      [
        /no IP addresses available in range|CIDRNotAvailable|no remaining CIDRs left|No more free (?:affine blocks|IPs)/,
        'failed to allocate for range 0: no IP addresses available in range set: 10.244.1.1-10.244.1.254',
        'Node worker-1 status is now: CIDRNotAvailable',
        'there are no remaining CIDRs left to allocate in the accepted range',
        'No more free affine blocks and strict affinity enabled',
      ],
    ),
    ...sign(
      { wrapper: true },
      [
        /failed to assign an IP address to container|no available IP(?:\/Prefix)? addresses|PrivateIpAddressLimitExceeded/,
        'add cmd: failed to assign an IP address to container',
        'AssignPodIPv4Address: no available IP/Prefix addresses',
        'api error PrivateIpAddressLimitExceeded: Number of private addresses will exceed limit.',
      ],
      [
        /No IPs? (?:addresses )?(?:currently )?available|No matching subnet available for interface/,
        'No IPs available in pools: [192.168.0.0/16]',
        'msg="Unable to assign additional IPs to interface" error="No matching subnet available for interface creation"',
      ],
    ),
    ...sign([/Unable to allocate node CIDR for node/, 'Unable to allocate node CIDR for node worker-1']),
  ],
};
