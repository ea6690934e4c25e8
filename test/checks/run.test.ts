import { surroundingsSchema } from '../../cli/simulator/surroundings.js';
import { INSPECTOR_ACTIONS } from '../../lambda/adapters/aws/inspector-actions.js';
import { validate } from '../../lambda/core/config/validate.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { launchSettingsOf, differences, hashUserData } from '../../lambda/core/model/launch-settings.js';
import { anInstance, aNode, aSubject, aWorld, DEFAULTS, inspect, LAUNCH, NOT_EKS } from './support.js';

const ACTIONS = [...Object.values(INSPECTOR_ACTIONS).flat(), 'ec2:DescribeInstanceAttribute'];
const template = (version, id = 'lt-0a') => ({
  'aws:autoscaling:groupName': 'workers',
  'aws:ec2launchtemplate:id': id,
  'aws:ec2launchtemplate:version': version,
});

async function checkAll(setUp, instances) {
  const { checks, calls } = aWorld(setUp);
  const subjects = instances.map((instance, index) => aSubject(anInstance({ id: `i-${index}`, ...instance })));
  return { results: await Promise.all(subjects.map((subject) => checks.run(subject))), calls };
}

describe('the checks', () => {
  it('all pass for a healthy EKS instance', async () => {
    const { checks } = await inspect();
    expect(checks.length).toBeGreaterThan(12);
    expect(checks.filter(({ status }) => status !== 'pass')).toEqual([]);
  });

  it('find no fault with the same instance outside EKS, and ask EKS nothing', async () => {
    const { failures, calls } = await inspect({ cluster: NOT_EKS });
    expect(failures).toEqual([]);
    expect(calls.filter((action) => action.startsWith('eks:'))).toEqual([]);
  });

  it.each(ACTIONS)('invent no fault, and mostly still answer, when %s fails', async (action) => {
    const { checks, failures } = await inspect({ broken: { [action]: 'throttled' } });
    expect(failures).toEqual([]);
    expect(checks.filter(({ status }) => status === 'pass').length).toBeGreaterThan(checks.length / 2);
  });

  it('say what is missing and how to get it when all of AWS is denied', async () => {
    const { check, userDataHash } = await inspect({
      broken: Object.fromEntries(ACTIONS.map((one) => [one, 'denied'])),
    });
    expect(userDataHash).toBeNull();
    expect(check('route-out')).toMatchObject({
      status: 'not-checked',
      advice: expect.stringMatching(/^Allow ec2:DescribeRouteTables, .*`aws ec2 describe-route-tables .*vpc-0sim/),
    });
  });

  it('do not hide a bug as an outage', async () => {
    await expect(inspect({ broken: { 'ec2:DescribeSubnets': new TypeError('bug') } })).rejects.toThrow('bug');
  });

  it('leave an unreadable cluster alone', async () => {
    const { calls } = await inspect({ cluster: NOT_EKS, subject: { clusterReadable: false, node: aNode() } });
    expect(calls.filter((action) => action.startsWith('kubernetes:'))).toEqual([]);
  });

  it('blame nothing that termination took away, and ask AWS nothing', async () => {
    const stateReason = 'Client.InternalError: Client error on launch';
    const instance = { state: 'terminated', stateReason, vpcId: null, profileArn: null, securityGroupIds: [] };
    const { failures, sources, calls, check } = await inspect({ instance, subject: { tagged: false } });
    expect(failures.map(({ cause }) => cause)).toEqual(['launch-rejected']);
    expect(check('instance-profile')).toMatchObject({ status: 'not-checked', detail: 'The instance is terminated.' });
    expect(sources).toEqual([{ name: 'ec2/state', text: expect.stringContaining(stateReason) }]);
    expect(calls).toEqual(['kubernetes:csr']);
  });
});

describe('look-ups', () => {
  const thirty = Array.from({ length: 30 }, (_, index) => ({
    tags: template('1'),
    addresses: [`10.0.0.${index + 4}`],
  }));

  it.each([
    ['a healthy account', {}],
    ['a throttled one', { broken: Object.fromEntries(ACTIONS.map((action) => [action, 'throttled'])) }],
  ])('cost thirty instances of a group what they cost one, in %s', async (_, setUp) => {
    const [one, all] = [await checkAll(setUp, thirty.slice(0, 1)), await checkAll(setUp, thirty)];
    expect(all.calls.toSorted()).toEqual(one.calls.toSorted());
  });

  it('share user data only where it must be the same', async () => {
    const restarted = { tags: template('1'), launchedAt: LAUNCH + 600_000 };
    const instances = [{ tags: template('1') }, { tags: template('1') }, { tags: template('2') }, restarted, {}, {}];
    const { results } = await checkAll({ userData: (id) => id }, instances);
    const hashOf = (index) => hashUserData(Buffer.from(`i-${index}`));
    expect(results.map(({ userDataHash }) => userDataHash)).toEqual([0, 0, 2, 3, 4, 5].map(hashOf));
  });

  it("read an instance's own user data when its sibling has gone", async () => {
    const userData = (id) => {
      if (id === 'i-0') throw new ServiceError('ec2:DescribeInstanceAttribute', 'not-found', 'gone');
      return DEFAULTS.userData;
    };
    const { results } = await checkAll({ userData }, thirty.slice(0, 2));
    expect(results.map(({ userDataHash }) => userDataHash)).toEqual([null, expect.stringMatching(/^sha256:/)]);
  });
});

describe('what changed', () => {
  const joined = { tags: template('1'), securityGroupIds: ['sg-0b', 'sg-0a'] };
  const since = (instance, hash = 'sha256:a') =>
    differences(
      launchSettingsOf(anInstance(joined), 'sha256:a'),
      launchSettingsOf(anInstance({ ...joined, ...instance }), hash),
    );

  it('names each field that differs, the likeliest culprit first', () => {
    const other = { imageId: 'ami-0b', type: 'm6g.large', subnetId: 'subnet-0b', securityGroupIds: ['sg-0a'] };
    expect(since({ ...other, profileArn: null, tags: template('2') }, hashUserData(null))).toEqual([
      { field: 'image', before: 'ami-0sim', after: 'ami-0b' },
      { field: 'user data', before: 'sha256:a', after: 'none' },
      { field: 'instance profile', before: 'node', after: 'none' },
      { field: 'security groups', before: 'sg-0a, sg-0b', after: 'sg-0a' },
      { field: 'template version', before: '1', after: '2' },
      { field: 'subnet', before: 'subnet-0sim', after: 'subnet-0b' },
      { field: 'instance type', before: 'm5.large', after: 'm6g.large' },
    ]);
  });

  it('ignores order, unread user data, and what EC2 forgets at termination', () => {
    expect(since({ securityGroupIds: ['sg-0a', 'sg-0b'] }, null)).toEqual([]);
    expect(since({ state: 'terminated', securityGroupIds: [], profileArn: null, subnetId: null, tags: {} })).toEqual(
      [],
    );
  });

  it('does not compare the versions of two templates', () => {
    expect(since({ tags: template('7', 'lt-0b') })).toEqual([
      { field: 'launch template', before: 'lt-0a', after: 'lt-0b' },
    ]);
  });
});

it.each([
  [{ subnet: {} }, /subnets/],
  [{ subnets: { private: {} } }, /subnet-/],
  [{ securityGroups: { 'sg-0a': { inbound: [{ peer: 'everyone' }] } } }, /sg-0a.*peer.*CIDR/],
  [{ securityGroups: { 'sg-0a': { inbound: [{ peer: 'sg-0b', ports: '9-1' }] } } }, /ports.*range/],
  [{ eks: { version: 1.33 } }, /version/],
  [{ eks: { subnets: ['subnet-0typo'] } }, /subnet-0typo/],
])("refuses a scenario's account of %j by name", (account, message) => {
  expect(() => validate(surroundingsSchema, account, 'scenario.json')).toThrow(message);
});
