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
  steps: {
    any: [
      'See what is left: `aws ec2 describe-subnets --subnet-ids {subnet} --query "Subnets[].AvailableIpAddressCount" --region {region}`',
      'Add subnets or a secondary CIDR, or lower WARM_IP_TARGET. Prefix delegation needs free, unbroken /28 blocks.',
    ],
  },
  signatures: [
    ...proof(
      /InsufficientFreeAddressesInSubnet|InsufficientCidr|sufficient free Ipv4 addresses|does not have enough free (?:addresses|cidr)/,
      /no IP addresses available in (?:range|network)|CIDRNotAvailable|no remaining CIDRs left|No more free (?:affine blocks|IPs)|all CIDR ranges are exhausted/,
    ),
    ...sign(
      { wrapper: true },
      /failed to assign an IP address to container|no available IP(?:\/Prefix)? addresses|PrivateIpAddressLimitExceeded/,
      /No IPs? (?:addresses )?(?:currently )?available|No more IPs available|No matching subnet available for interface/,
    ),
    ...proof(/unable to allocate node CIDR.{0,200} full\b/),
  ],
};
