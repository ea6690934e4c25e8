import { describeInspector } from './inspector-port.js';
import { aWorld, DEFAULTS } from './support.js';

const ROLES = 'arn:aws:iam::123456789012:role';
const account = {
  dns: { hostnames: false },
  dhcp: { domain: 'corp.example ec2.internal' },
  subnets: {
    'subnet-0sim': {
      cidr: '10.0.0.0/24',
      freeAddresses: 250,
      acl: { outbound: [{ number: 50, allow: false, ports: 443 }] },
    },
  },
  securityGroups: { 'sg-0cluster': { inbound: [{ peer: 'sg-0sim', ports: 443 }] } },
  endpoints: ['ecr.dkr', 's3'],
  images: { 'ami-0b': { name: 'golden-k8s-1.33', public: false } },
  profiles: { node: `${ROLES}/team/node`, empty: null },
  eks: {
    endpoint: 'private',
    subnets: ['subnet-0public'],
    accessEntries: [
      { role: `${ROLES}/team/node` },
      { role: `${ROLES}/admin`, type: 'STANDARD', hasGrants: true },
      { role: `${ROLES}/auto`, type: 'EC2' },
    ],
  },
};
const ids = {
  account: DEFAULTS.account,
  instance: 'i-0a1',
  vpc: 'vpc-0sim',
  subnet: 'subnet-0sim',
  publicSubnet: 'subnet-0public',
  table: 'rtb-0sim',
  nat: 'nat-0sim',
  natAddress: '198.51.100.7',
  nodeGroup: 'sg-0sim',
  clusterGroup: 'sg-0cluster',
  image: 'ami-0b',
  profile: DEFAULTS.profileArn,
  emptyProfile: DEFAULTS.profileArn.replace('node', 'empty'),
};

describe('the simulated inspector', () => {
  describeInspector(() => {
    const broken = {};
    const { inspector, calls } = aWorld({ account, broken });
    return { inspector, ids, actions: () => calls, deny: (action) => (broken[action] = 'denied') };
  });
});
