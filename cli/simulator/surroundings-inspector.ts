import type { Inspector } from '../../lambda/core/model/ports.js';
import { SIMULATED_DEFAULTS, type Surroundings } from './surroundings.js';

interface World {
  surroundings: Surroundings;
  /** Awaited once for each request that the real adapter would send. */
  request: (action: string) => Promise<void>;
  statusOf: (instanceId: string) => 'ok' | 'impaired';
}

const IDS_PER_STATUS_REQUEST = 100;

/** Each subnet has a route table and a network ACL of its own, named after it. */
function sibling(prefix: string, subnetId: string): string {
  return subnetId.replace('subnet', prefix);
}

export function simulatedInspector({ surroundings, request, statusOf }: World): Inspector {
  const { dns, dhcp, subnets, natGateways, endpoints, securityGroups, images, profiles, eks, vpcOwner } = surroundings;
  // The participants of a shared VPC see neither its NAT gateways nor its endpoints.
  const shared = vpcOwner !== SIMULATED_DEFAULTS.account;

  async function inVpc<T>(action: string, vpcId: string, items: T[]): Promise<T[]> {
    await request(action);
    return vpcId === SIMULATED_DEFAULTS.vpcId ? items : [];
  }

  const tables = subnets.map(({ id, routes }) => ({
    id: sibling('rtb', id),
    main: false,
    subnetIds: [id],
    routes: [{ destination: '10.0.0.0/15', target: 'local', blackhole: false }, ...routes],
  }));
  const acls = subnets.map(({ id, acl }) => ({ id: sibling('acl', id), subnetIds: [id], ...acl }));
  const addresses = subnets.map(({ id, cidr, freeAddresses }) => ({ id, cidr, freeAddresses, ownerId: vpcOwner }));
  const nats = Object.entries(natGateways).map(([id, { state, subnet, publicIp }]) => ({
    id,
    state,
    subnetId: subnet,
    publicAddresses: publicIp === null ? [] : [publicIp],
  }));
  const services = endpoints.map((service) => ({
    service,
    routeTableIds: service === 's3' ? tables.map(({ id }) => id) : null,
  }));

  return {
    subnets: (vpcId) => inVpc('ec2:DescribeSubnets', vpcId, addresses),
    routeTables: (vpcId) => inVpc('ec2:DescribeRouteTables', vpcId, tables),
    networkAcls: (vpcId) => inVpc('ec2:DescribeNetworkAcls', vpcId, acls),
    natGateways: (vpcId) => inVpc('ec2:DescribeNatGateways', vpcId, shared ? [] : nats),
    endpoints: (vpcId) => inVpc('ec2:DescribeVpcEndpoints', vpcId, shared ? [] : services),
    async statuses(ids) {
      for (let sent = 0; sent < ids.length; sent += IDS_PER_STATUS_REQUEST) await request('ec2:DescribeInstanceStatus');
      return ids.map((id) => ({ id, system: statusOf(id), instance: statusOf(id), storage: 'ok' }));
    },
    async vpcDns() {
      await Promise.all([request('ec2:DescribeVpcAttribute'), request('ec2:DescribeVpcAttribute')]);
      return dns;
    },
    async dhcpOptions() {
      await request('ec2:DescribeVpcs');
      await request('ec2:DescribeDhcpOptions');
      return { id: 'dopt-0sim', domainNames: dhcp.domain.split(' ').filter(Boolean), servers: dhcp.servers };
    },
    async securityGroups(ids) {
      if (ids.length > 0) await request('ec2:DescribeSecurityGroups');
      return Object.entries(securityGroups).flatMap(([id, rules]) => (ids.includes(id) ? [{ id, ...rules }] : []));
    },
    async image(id) {
      await request('ec2:DescribeImages');
      const image = images[id];
      return image === undefined ? null : { id, ...image };
    },
    async profileRole(profileArn) {
      await request('iam:GetInstanceProfile');
      const listed = Object.entries(profiles).find(([name]) => profileArn.endsWith(`/${name}`));
      return listed === undefined ? profileArn.replace(':instance-profile/', ':role/') : listed[1];
    },
    async eksCluster() {
      await request('eks:DescribeCluster');
      return {
        version: eks.version,
        vpcId: eks.vpc,
        subnetIds: eks.subnets,
        securityGroupIds: eks.securityGroups,
        publicAccess: eks.endpoint !== 'private',
        privateAccess: eks.endpoint !== 'public',
        publicAccessCidrs: eks.publicAccessCidrs,
        ipv6: eks.ipv6,
        authenticationMode: eks.authenticationMode,
      };
    },
    async accessEntry(_cluster, roleArn) {
      await request('eks:DescribeAccessEntry');
      const entry = eks.accessEntries.find(({ role }) => role === roleArn);
      if (entry === undefined) return null;
      const { type } = entry;
      if (type === 'STANDARD' || type === 'EC2') await request('eks:ListAssociatedAccessPolicies');
      const policies = type === 'EC2' ? entry.policies : [];
      return { type, hasGrants: entry.hasGrants || policies.length > 0, policies };
    },
  };
}
