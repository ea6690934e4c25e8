import {
  beforePass,
  GEO_LOGS,
  geoBlocked,
  healthy,
  outcomeOf,
  replay,
  simulate,
  TAGS,
  worker,
} from '../support/replay.js';

describe('in a region of 30,000 instances that answers slowly', () => {
  const region = { unrelatedInstances: 30_000, latency: { 'ec2:DescribeInstances': '3s' } };

  test.each([0, 1, 59, 121, 299])('a launch at %i s is told of by 90 s after its grace', async (second) => {
    const { alerts } = await replay({ ...region, instances: [geoBlocked({ launchAt: `${second}s` })] });
    expect(alerts[0].atSeconds).toBeLessThanOrEqual(second + 8 * 60 + 90);
  });

  test('a launch whose events are lost is found by a listing that takes many passes', async () => {
    const { told } = await replay({ ...region, outages: [{ service: 'events' }], instances: [{ tags: TAGS }] });
    expect(told[0]).toMatch(/opened unknown/);
  });

  test('no instance that a partial listing lacks is taken for gone', async () => {
    const instances = [healthy({ count: 3, notReadyAt: '3m' })];
    const outcome = await replay({ ...region, until: '60m', instances });
    expect([outcome.told, outcome.instances.map(({ state }) => state)]).toEqual([[], Array(3).fill('joined')]);
  });
});

test("while a zone is disrupted, other zones' launches are watched, and its own are not taken for gone", async () => {
  const { instance, told } = await replay({
    outages: [{ service: 'ec2', zone: 'us-east-1b', from: '1m' }],
    instances: [
      geoBlocked({ id: 'i-inside', zone: 'us-east-1b' }),
      geoBlocked({ zone: 'us-east-1b', launchAt: '2m' }),
      worker({ id: 'i-outside', launchAt: '2m', logs: { kubelet: 'logs/kubelet-bad-flag.log' } }),
    ],
  });
  expect([instance('inside').state, instance('inside').action, instance('outside').state]).toEqual([
    'failed',
    'notified',
    'failed',
  ]);
  expect(told.join()).toContain('opened kubelet-config-invalid');
});

describe('a failed launch', () => {
  const scenario = {
    groups: { workers: { tags: TAGS } },
    failedLaunches: [
      { at: '2m', group: 'workers', message: 'We currently do not have sufficient m7g.large capacity.' },
    ],
    until: '60m',
  };

  test.each([
    ['is lost is read from the activities', [{ service: 'events' }], 5],
    ['arrives is not counted twice', [], 2],
  ])('whose event %s', async (_how, outages, minute) => {
    const { alerts } = await replay({ ...scenario, outages });
    expect(alerts).toMatchObject([
      { atSeconds: minute * 60, kind: 'opened', cause: 'launch-capacity' },
      { kind: 'resolved', counts: { failed: 1 } },
    ]);
  });

  test('is not looked for in a group that has its capacity', async () => {
    expect((await replay({ instances: [healthy()] })).calls['autoscaling:DescribeScalingActivities']).toBeUndefined();
  });
});

describe('a second cause in a burst is found', () => {
  const other = { kubelet: 'logs/kubelet-bad-flag.log' };
  test.each([
    ['among later launches', { count: 90, launchAt: '10m' }, 18],
    ['in another subnet', { count: 5, subnet: 'subnet-0b' }, 8],
    ['among launches of the same second', { count: 40 }, 8],
  ])('%s', async (_where, more, minute) => {
    const account = { subnets: { 'subnet-0b': { cidr: '10.0.9.0/24' } } };
    const { told } = await replay({
      account,
      instances: [worker({ count: 60, logs: GEO_LOGS }), worker({ logs: other, ...more })],
    });
    expect(told).toContain(`${minute} opened kubelet-config-invalid`);
  });

  test('in a single instance, in time', async () => {
    const instances = [worker({ count: 29, logs: GEO_LOGS }), worker({ logs: other })];
    expect((await replay({ instances })).told.join()).toContain('opened kubelet-config-invalid');
  });
});

test('one instance that SSM refuses costs the others nothing', async () => {
  const simulation = simulate({
    cluster: { mode: 'notify' },
    instances: [worker({ ssm: false }), worker({ count: 4, logs: GEO_LOGS })],
  });
  const reachEverything = () => (simulation.reconcilers[0].ports.commands.reachable = async (ids) => ids);
  const { instances } = await outcomeOf(beforePass(simulation, 0, reachEverything));
  expect(instances.map(({ cause }) => cause)).toEqual(['unknown', ...Array(4).fill('artifact-geo-blocked')]);
});

test('an Auto Mode instance gets no command, and no advice that AWS forbids', async () => {
  const tags = { ...TAGS, 'eks:kubernetes-node-pool-name': 'general-purpose' };
  const { calls, messages } = await replay({ cluster: { mode: 'notify' }, instances: [{ tags }] });
  expect(calls['ssm:DescribeInstanceInformation']).toBeUndefined();
  expect(messages[0].outcomes[0].advice).toContain('kubectl delete nodeclaim');
});

test.each(['k3s://ip-10-0-1-4', 'rke2://a', 'k0s-cloud-provider://a'])(
  'a Node with the providerID %s has joined',
  async (providerId) => {
    const { first, told } = await replay({ instances: [healthy({ node: { providerId } })] });
    expect([first.state, told]).toEqual(['joined', []]);
  },
);
