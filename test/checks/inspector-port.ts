// One set of tests for the real Inspector and the simulated one.
import { ServiceError } from '../../lambda/core/util/errors.js';

/**
 * `setUp` gives `{ inspector, ids, actions, deny }` for this account: a private subnet behind a NAT gateway, with an ACL
 * that denies 443 out; a node group and a cluster group that admits it; two endpoints; an image; two profiles; and an EKS
 * cluster `demo`. `actions()` lists the requests so far, and `deny(action)` makes one fail.
 */
export function describeInspector(setUp) {
  let inspector, ids, actions, deny;
  beforeEach(async () => ({ inspector, ids, actions, deny } = await setUp()));
  const serving = (items, subnetId) => items.find(({ subnetIds }) => subnetIds.includes(subnetId));

  it('gives the status of running instances in one request', async () => {
    expect(await inspector.statuses([ids.instance])).toMatchObject([
      { id: ids.instance, system: 'ok', instance: 'ok' },
    ]);
    expect(actions()).toEqual(['ec2:DescribeInstanceStatus']);
  });

  it('asks nothing for no ids', async () => {
    expect([await inspector.statuses([]), await inspector.securityGroups([]), actions()]).toEqual([[], [], []]);
  });

  it("reads the VPC's DNS settings and DHCP options", async () => {
    expect(await inspector.vpcDns(ids.vpc)).toEqual({ resolution: true, hostnames: false });
    expect(await inspector.dhcpOptions(ids.vpc)).toMatchObject({
      domainNames: ['corp.example', 'ec2.internal'],
      servers: ['AmazonProvidedDNS'],
    });
    const attribute = 'ec2:DescribeVpcAttribute';
    expect(actions()).toEqual([attribute, attribute, 'ec2:DescribeVpcs', 'ec2:DescribeDhcpOptions']);
  });

  it('lists subnets, routes and NAT gateways with one request each', async () => {
    expect(await inspector.subnets(ids.vpc)).toContainEqual({
      id: ids.subnet,
      cidr: '10.0.0.0/24',
      freeAddresses: 250,
      ownerId: ids.account,
    });
    const { routes } = serving(await inspector.routeTables(ids.vpc), ids.subnet);
    expect(routes).toContainEqual({ destination: '0.0.0.0/0', target: ids.nat, blackhole: false });
    expect(routes.map(({ target }) => target)).toContain('local');
    expect(await inspector.natGateways(ids.vpc)).toEqual([
      { id: ids.nat, state: 'available', subnetId: ids.publicSubnet, publicAddresses: [ids.natAddress] },
    ]);
    expect(actions()).toEqual(['ec2:DescribeSubnets', 'ec2:DescribeRouteTables', 'ec2:DescribeNatGateways']);
  });

  it('lists nothing of another VPC', async () => {
    for (const list of ['subnets', 'routeTables', 'networkAcls', 'natGateways', 'endpoints']) {
      expect([list, await inspector[list]('vpc-0f0f0f0f')]).toEqual([list, []]);
    }
  });

  it("gives an ACL's TCP rules", async () => {
    const { inbound, outbound } = serving(await inspector.networkAcls(ids.vpc), ids.subnet);
    expect(inbound).toEqual([{ number: 100, allow: true, cidr: '0.0.0.0/0', ports: { from: 0, to: 65535 } }]);
    expect(outbound).toEqual([{ number: 50, allow: false, cidr: '0.0.0.0/0', ports: { from: 443, to: 443 } }]);
  });

  it("gives a security group's TCP rules, and leaves out unknown groups", async () => {
    const [group, ...others] = await inspector.securityGroups([ids.clusterGroup, 'sg-0f0f0f0f']);
    expect([group.id, others]).toEqual([ids.clusterGroup, []]);
    expect(group.inbound).toEqual([{ peer: ids.nodeGroup, ports: { from: 443, to: 443 } }]);
    expect(group.outbound).toEqual([{ peer: '0.0.0.0/0', ports: { from: 0, to: 65535 } }]);
  });

  it('names endpoints by their service', async () => {
    expect(await inspector.endpoints(ids.vpc)).toMatchObject([
      { service: 'ecr.dkr', routeTableIds: null },
      { service: 's3', routeTableIds: expect.arrayContaining([ids.table]) },
    ]);
  });

  it('describes an image, or says that it is gone', async () => {
    expect(await inspector.image(ids.image)).toEqual({ id: ids.image, name: 'golden-k8s-1.33', public: false });
    expect(await inspector.image('ami-0f0f0f0f')).toBeNull();
  });

  it("finds a profile's role with its path, or none", async () => {
    expect(await inspector.profileRole(ids.profile)).toMatch(/^arn:aws:iam::\d+:role\/team\/node$/);
    expect(await inspector.profileRole(ids.emptyProfile)).toBeNull();
  });

  it('describes the EKS cluster', async () => {
    expect(await inspector.eksCluster('demo')).toEqual({
      version: '1.33',
      vpcId: ids.vpc,
      subnetIds: [ids.publicSubnet],
      securityGroupIds: [ids.clusterGroup],
      publicAccess: false,
      privateAccess: true,
      publicAccessCidrs: ['0.0.0.0/0'],
      ipv6: false,
      authenticationMode: 'API',
    });
  });

  it('finds access entries, and asks for policies only where the type takes them', async () => {
    const entry = (name) => inspector.accessEntry('demo', `arn:aws:iam::123456789012:role/${name}`);
    expect(await entry('team/node')).toEqual({ type: 'EC2_LINUX', hasGrants: false, policies: [] });
    expect(await entry('stranger')).toBeNull();
    expect(await entry('admin')).toMatchObject({ type: 'STANDARD', hasGrants: true });
    expect(actions()).toEqual([...Array(3).fill('eks:DescribeAccessEntry'), 'eks:ListAssociatedAccessPolicies']);
    expect(await entry('auto')).toEqual({ type: 'EC2', hasGrants: true, policies: ['AmazonEKSAutoNodePolicy'] });
  });

  it.each([
    ['ec2:DescribeImages', () => inspector.image(ids.image)],
    ['ec2:DescribeInstanceStatus', () => inspector.statuses([ids.instance])],
    ['iam:GetInstanceProfile', () => inspector.profileRole(ids.profile)],
    ['eks:DescribeAccessEntry', () => inspector.accessEntry('demo', 'arn:aws:iam::123456789012:role/x')],
  ])('never takes a denied %s for absence', async (action, ask) => {
    deny(action);
    const error = await ask().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ServiceError);
    expect(error).toMatchObject({ action, fault: 'denied' });
  });
}
