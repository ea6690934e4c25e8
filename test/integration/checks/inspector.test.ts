import { EC2 } from '@aws-sdk/client-ec2';
import { createClients } from '../../../lambda/adapters/aws/clients.js';
import { createCompute } from '../../../lambda/adapters/aws/compute.js';
import { INSPECTOR_ACTIONS } from '../../../lambda/adapters/aws/inspector-actions.js';
import { createInspector } from '../../../lambda/adapters/aws/inspector.js';
import { startChecks } from '../../../lambda/core/evidence/checks/run.js';
import { describeInspector } from '../../checks/inspector-port.js';
import { aSubject, DEMO, verdictOf } from '../../checks/support.js';
import { useAws } from '../rig/index.js';
import { buildAccount } from './account.js';

const aws = useAws();
let ids, inspector, compute;
const used = new Set();

beforeAll(async () => {
  ids = await buildAccount(aws);
});
beforeEach(() => {
  const clients = createClients();
  [inspector, compute] = [createInspector(clients), createCompute(clients)];
  // moto prints Python values between the elements of this reply, and the SDK then reads none of them.
  aws.intercept('ec2:DescribeDhcpOptions', async (_, proceed) => {
    const { status, body } = await proceed();
    return { status, body: body.toString().replace(/>[^<]+<(?=item>|\/dhcpConfigurationSet>)/g, '><') };
  });
});
afterEach(() => {
  for (const { iamAction } of aws.calls.splice(0)) used.add(iamAction);
  aws.restore();
});

describe('the real inspector', () => {
  describeInspector(() => ({
    inspector,
    ids,
    actions: () => aws.calls.map(({ iamAction }) => iamAction),
    deny: (action) => aws.fail(action),
  }));

  it('has by now used every action that its role is granted, and no other', () => {
    expect([...used].sort()).toEqual(Object.values(INSPECTOR_ACTIONS).flat().sort());
  });

  it("gives one instance's status although another is unknown", async () => {
    const statuses = await inspector.statuses(['i-0f0f0f0f0f0f0f0f0', ids.instance, 'i-0e0e0e0e0e0e0e0e0']);
    expect(statuses.map(({ id }) => id)).toEqual([ids.instance]);
  });

  it('finds no role for a deleted profile', async () => {
    expect(await inspector.profileRole(ids.profile.replace('/node', '/deleted'))).toBeNull();
  });

  it("does not take a proxy's 404 for a missing access entry", async () => {
    aws.intercept('eks:DescribeAccessEntry', () => ({ status: 404, body: '<html>Not Found</html>' }));
    await expect(inspector.accessEntry('demo', ids.role)).rejects.toMatchObject({ name: 'ServiceError' });
  });

  it('sees a blackhole', async () => {
    // moto never marks one.
    aws.intercept('ec2:DescribeRouteTables', async (_, proceed) => {
      const { status, body } = await proceed();
      return { status, body: body.toString().replaceAll('<state>active</state>', '<state>blackhole</state>') };
    });
    const { routes } = (await inspector.routeTables(ids.vpc)).find(({ id }) => id === ids.table);
    expect(routes).toContainEqual({ destination: '0.0.0.0/0', target: ids.nat, blackhole: true });
  });
});

it('names the faults of a real account, and finds them mended after its advice is followed', async () => {
  const ec2 = aws.client(EC2);
  const watched = ['security-groups', 'network-acls', 'route-out', 'role-mapping'];
  async function look() {
    const [instance] = await compute.instances([ids.instance]);
    const { checks } = await startChecks({ inspector, compute }, DEMO, aws.installation).run(
      aSubject(instance, { clusterReadable: false }),
    );
    return watched.map((id) => checks.find((check) => check.id === id));
  }
  const flag = ({ advice }, name) => new RegExp(`--${name} ([^ \`]+)`).exec(advice)[1];
  const permission = (GroupId) => [{ IpProtocol: 'tcp', FromPort: 443, ToPort: 443, UserIdGroupPairs: [{ GroupId }] }];
  await ec2.revokeSecurityGroupIngress({ GroupId: ids.clusterGroup, IpPermissions: permission(ids.nodeGroup) });
  await ec2.deleteRoute({ RouteTableId: ids.table, DestinationCidrBlock: '0.0.0.0/0' });
  const { accessEntries } = aws.eksClusters.get('demo');
  delete accessEntries[ids.role];

  const [group, acl, route, role] = await look();
  expect([group, acl, route, role].map(verdictOf)).toEqual([
    'proves api-unreachable',
    'proves api-unreachable',
    'proves aws-api-unreachable',
    'proves node-unauthorized',
  ]);

  await ec2.authorizeSecurityGroupIngress({
    GroupId: flag(group, 'group-id'),
    IpPermissions: permission(flag(group, 'source-group')),
  });
  await ec2.createNetworkAclEntry({
    NetworkAclId: flag(acl, 'network-acl-id'),
    Egress: acl.advice.includes('--egress'),
    RuleNumber: Number(flag(acl, 'rule-number')),
    CidrBlock: flag(acl, 'cidr-block'),
    RuleAction: 'allow',
    Protocol: '6',
    PortRange: { From: 443, To: 443 },
  });
  accessEntries[flag(role, 'principal-arn')] = { type: flag(role, 'type') };
  for (
    let left = route;
    left.status === 'fail' && left.advice.includes('create-vpc-endpoint');
    [, , left] = await look()
  ) {
    await ec2.createVpcEndpoint({
      VpcId: flag(left, 'vpc-id'),
      ServiceName: flag(left, 'service-name'),
      VpcEndpointType: flag(left, 'vpc-endpoint-type'),
      SubnetIds: [flag(left, 'subnet-ids')],
    });
  }
  expect((await look()).map(verdictOf)).toEqual(['pass', 'pass', 'pass', 'pass']);
});
