import { egressAddress } from '../../lambda/core/evidence/checks/egress.js';
import { anInstance, aNode, aWorld, BEHIND_PROXY, judges, NOT_EKS, PRIVATE_IMAGE } from './support.js';

const routed = (routes, more = {}) => ({ subnets: { 'subnet-0sim': { routes } }, ...more });
const natRouted = (routes) => ({ subnets: { 'subnet-0public': { routes } } });
const PUBLIC = { eks: { endpoint: 'public' } };
const ALL = { endpoints: ['ec2', 'ecr.api', 'ecr.dkr', 's3'] };
const SHARED = { vpcOwner: '444455556666' };
const DEAD = { target: 'nat-0gone', blackhole: true };
const PEERED = { destination: '10.9.0.0/16', target: 'pcx-0a' };
const PROVEN = 'proves aws-api-unreachable';
const SUSPECT = 'suspects aws-api-unreachable';
const onlyInside = { securityGroups: { 'sg-0sim': { outbound: [{ peer: '10.0.0.0/8' }] } } };
const otherTable = {
  endpoints: async () =>
    ALL.endpoints.map((service) => ({ service, routeTableIds: service === 's3' ? ['rtb-0b'] : null })),
};

// prettier-ignore
judges('route-out', [
  ['a NAT gateway in a public subnet', 'pass', {}, 'nat-0sim'],
  ['no route', PROVEN, { account: routed([]) },
    '`aws ec2 create-route --route-table-id rtb-0sim --destination-cidr-block 0.0.0.0/0 --nat-gateway-id nat-0sim --region us-east-1`'],
  ['no route to a public endpoint', 'proves api-unreachable', { account: routed([], { ...PUBLIC, ...ALL }) }],
  ['a blackhole', PROVEN, { account: routed([DEAD]) }, 'blackhole', 'replace-route'],
  ['a deleted NAT gateway', PROVEN, { account: { natGateways: { 'nat-0sim': { state: 'deleted' } } } }, 'Create a NAT gateway'],
  ['a NAT gateway being created', 'not-checked', { account: { natGateways: { 'nat-0sim': { state: 'pending' } } } }],
  ['a private NAT gateway', 'not-checked', { account: { natGateways: { 'nat-0sim': { publicIp: null } } } }],
  ["another account's NAT gateway", 'not-checked', { account: routed([{ target: 'nat-0hidden' }]) }],
  ['a NAT gateway that routes to itself', PROVEN, { account: natRouted([{ target: 'nat-0sim' }]) }, 'routes back'],
  ['a NAT gateway without a route', PROVEN, { account: natRouted([]) }, 'rtb-0public'],
  ['a NAT gateway behind a firewall', 'not-checked', { account: natRouted([{ target: 'vpce-0fw' }]) }, 'firewall'],
  ['an internet gateway and no public address', PROVEN, { account: routed([{ target: 'igw-0sim' }]) }, '--map-public-ip-on-launch'],
  ['an internet gateway and a public address', 'pass', { account: routed([{ target: 'igw-0sim' }]), instance: { publicIp: '198.51.100.9' } }],
  ['a transit gateway', 'not-checked', { account: routed([{ target: 'tgw-0a' }]) }, 'transit gateway'],
  ['a NAT instance', 'not-checked', { account: routed([{ target: 'eni-0a' }]) }, 'NAT instance'],
  ['a default route in two halves', 'not-checked', { account: routed([DEAD, { destination: '0.0.0.0/1', target: 'tgw-0a' }]) }],
  ['a prefix list to a transit gateway', 'not-checked', { account: routed([{ destination: 'pl-0a', target: 'tgw-0a' }]) }],
  ["no route but S3's", PROVEN, { account: routed([{ destination: 'pl-0s3', target: 'vpce-0s3' }]) }],
  ['no route but a peering', 'not-checked', { account: routed([PEERED]) }, 'peering'],
  ['a blackhole beside a peering', SUSPECT, { account: routed([DEAD, PEERED]) }],
  ['an IPv6 route and an IPv6 address', 'not-checked', { account: routed([{ destination: '::/0', target: 'eigw-0a' }]), instance: { addresses: ['10.0.0.5', '2001:db8::5'] } }],
  ['an IPv6 route and no IPv6 address', PROVEN, { account: routed([{ destination: '::/0', target: 'eigw-0a' }]) }],
  ['no route and every endpoint', 'pass', { account: routed([], ALL) }],
  ['every endpoint but EC2', PROVEN, { account: routed([], { endpoints: ['ecr.api', 'ecr.dkr', 's3'] }) }, '--service-name com.amazonaws.us-east-1.ec2'],
  ["an S3 endpoint for another table", 'suspects image-pull-failed', { account: routed([]), inspector: otherTable }, '--route-table-ids rtb-0sim'],
  ['no route and a proxy', 'not-checked', { account: routed([]), userData: BEHIND_PROXY }, 'proxy'],
  ['no route and an image that may hold a proxy', SUSPECT, { account: routed([], PRIVATE_IMAGE) }],
  ['no route and a Node', SUSPECT, { account: routed([]), subject: { node: aNode() } }],
  ['no route and unread endpoints', 'not-checked', { account: routed([]), broken: { 'ec2:DescribeVpcEndpoints': 'denied' } }],
  ['a blackhole and unread endpoints', SUSPECT, { account: routed([DEAD]), broken: { 'ec2:DescribeVpcEndpoints': 'denied' } }],
  ['no route in a shared VPC, whose endpoints are hidden', 'not-checked', { account: routed([], { ...SHARED, ...ALL }) }, 'Account 444455556666 owns', 'describe-vpc-endpoints'],
  ['a blackhole in a shared VPC', SUSPECT, { account: routed([DEAD], SHARED) }, 'Account 444455556666 owns', 'Route it to a NAT gateway'],
  ['no route to a public endpoint in a shared VPC', 'proves api-unreachable', { account: routed([], { ...SHARED, ...PUBLIC }) }, 'Account 444455556666 owns'],
  ['a closed security group in a shared VPC', 'not-checked', { account: routed([{ target: 'igw-0sim' }], { ...SHARED, ...onlyInside }), instance: { publicIp: '198.51.100.9' } }, 'cannot be seen'],
  ['no route in a VPC of unread ownership', 'not-checked', { account: routed([]), broken: { 'ec2:DescribeSubnets': 'denied' } }],
  ['no route outside EKS', 'suspects artifact-unreachable', { account: routed([]), cluster: NOT_EKS }],
  ['no route but endpoints outside EKS', 'not-checked', { account: routed([], ALL), cluster: NOT_EKS }],
  ['a route that its security group cannot use', PROVEN, { account: onlyInside }, 'authorize-security-group-egress'],
  ['such a route and every endpoint', 'pass', { account: { ...onlyInside, ...ALL } }],
  ['a route that an ACL closes', PROVEN, { account: { subnets: { 'subnet-0public': { acl: { inbound: [] } } } } }, 'acl-0public'],
]);

const admitting = (cidr, endpoint = 'public') => ({ eks: { endpoint, publicAccessCidrs: [cidr] } });

// prettier-ignore
judges('public-access', [
  ['a list without the NAT gateway', 'proves api-unreachable', { account: admitting('203.0.113.0/24') }, '198.51.100.7', 'endpointPrivateAccess=true'],
  ['a list with the NAT gateway', 'pass', { account: admitting('198.51.100.0/24') }],
  ['a list beside a private endpoint', 'absent', { account: admitting('203.0.113.0/24', 'both') }],
  ['a list and a transit gateway', 'not-checked', { account: routed([{ target: 'tgw-0a' }], admitting('203.0.113.0/24')) }],
  ['a list and a proxy', 'not-checked', { account: admitting('203.0.113.0/24'), userData: BEHIND_PROXY }],
]);

describe('egressAddress', () => {
  it.each([
    ['a NAT gateway', {}, '198.51.100.7'],
    ['an internet gateway', { account: routed([{ target: 'igw-0sim' }]) }, null],
    ['a transit gateway', { account: routed([{ target: 'tgw-0a' }]) }, null],
    ['a denied call', { broken: { 'ec2:DescribeNatGateways': 'denied' } }, null],
  ])('answers for %s', async (_, setUp, address) => {
    expect(await egressAddress(aWorld(setUp).inspector, anInstance({ publicIp: '198.51.100.9' }))).toBe(address);
  });

  it('follows the main table for a subnet that no table names', async () => {
    const { inspector } = aWorld();
    const tables = (await inspector.routeTables('vpc-0sim')).map((table) => ({
      ...table,
      main: table.id === 'rtb-0sim',
    }));
    const instance = anInstance({ subnetId: 'subnet-0plain' });
    expect(await egressAddress({ ...inspector, routeTables: async () => tables }, instance)).toBe('198.51.100.7');
  });
});
