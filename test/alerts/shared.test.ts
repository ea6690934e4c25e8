import { healthy, replay, TAGS, worker } from '../support/replay.js';

const cluster = { mode: 'notify' };
const account = { subnets: { 'subnet-0b': { cidr: '10.0.9.0/24' } } };
const IN_B = { subnet: 'subnet-0b', zone: 'us-east-1c' };
const later = (more = {}) => healthy({ launchAt: '20m', readyAt: '22m', ...more });
const run = (instances, more = {}) => replay({ until: '45m', cluster, account, instances, ...more });

test('the alert says what the failures share, with the counts on both sides', async () => {
  const { alerts, messages } = await run([healthy({ count: 30 }), worker({ count: 3, ...IN_B })]);
  expect(alerts[0].sharedBy).toEqual(IN_B);
  expect(messages[0].impact).toContain('All 3 are in subnet-0b (us-east-1c); 30 of 30 elsewhere joined.');
});

test.each([
  ['a factor that a join has too', [healthy(), healthy(IN_B), worker({ count: 3, ...IN_B })]],
  ['a single failure', [healthy(), worker(IN_B)]],
  ['failures that differ', [healthy(), worker(IN_B), worker()]],
  [
    "another group's type and image",
    [healthy({ group: 'web' }), worker({ count: 2, type: 'g5.xlarge', image: 'ami-0gpu' })],
  ],
])('nothing is claimed from %s', async (_what, instances) => {
  expect((await run(instances)).alerts[0].sharedBy).toEqual({});
});

test.each([
  [
    'Auto Scaling',
    { group: 'workers' },
    'update-auto-scaling-group --auto-scaling-group-name workers --launch-template LaunchTemplateId=lt-workers,Version=1',
  ],
  [
    'Karpenter',
    { nodePool: 'apps' },
    'kubectl patch ec2nodeclass default --type merge -p \'{"spec":{"amiSelectorTerms":[{"id":"ami-0sim"}]}}\'',
  ],
])('after a new image in %s, the first step is the way back', async (_owner, owner, command) => {
  const instances = [
    { ...owner, tags: TAGS, readyAt: '90s' },
    { ...owner, tags: TAGS, count: 2, launchAt: '20m', image: 'ami-0new', templateVersion: 2 },
  ];
  const [{ sharedBy, nextSteps }] = (await run(instances)).messages;
  expect([sharedBy, nextSteps[0].replaceAll(/'(Launch[^']*)'/g, '$1')]).toEqual([
    { image: 'ami-0new', templateVersion: '2' },
    expect.stringContaining(command),
  ]);
});

describe('the resolution', () => {
  const inB = worker({ count: 3, terminateAt: '15m', ...IN_B });
  const ofVersion2 = worker({ count: 3, terminateAt: '15m', templateVersion: 2 });
  test.each([
    [
      'unproven',
      'a join of a machine launched before the failure was seen',
      [worker({ terminateAt: '15m' }), worker({ launchAt: '5m', readyAt: '9m' })],
      {},
    ],
    ['unproven', 'a join in another subnet', [healthy(), inB, later()], {}],
    ['recovered', 'a join in the same subnet', [healthy(), inB, later(IN_B)], {}],
    [
      'recovered',
      'a join once the group has left that subnet',
      [healthy(), inB, later()],
      { groups: { workers: { subnets: ['subnet-0sim'] } } },
    ],
    ['recovered', 'a join from the template rolled back', [healthy(), ofVersion2, later()], {}],
  ])('is %s after %s', async (resolution, _what, instances, more) => {
    expect((await run(instances, more)).alerts.at(-1).resolution).toBe(resolution);
  });
});

test('a dead route that two groups show in different words is one incident', async () => {
  const dead = { subnets: { 'subnet-0b': { cidr: '10.0.9.0/24', routes: [{ target: 'nat-0sim', blackhole: true }] } } };
  const showing = (group, line) => worker({ group, count: 12, ...IN_B, logs: { console: `[  140.000000] ${line}\n` } });
  const instances = [
    healthy(),
    showing(
      'web',
      'cloud-init[900]: curl: (28) Failed to connect to dl.k8s.io port 443 after 130000 ms: Connection timed out',
    ),
    showing(
      'batch',
      'nodeadm[900]: {"level":"fatal","msg":"Command failed","error":"operation error EC2: DescribeInstances, Post \\"https://ec2.us-east-1.amazonaws.com/\\": dial tcp 192.0.2.9:443: i/o timeout"}',
    ),
  ];
  const { alerts, messages, instances: ends } = await run(instances, { account: dead });
  expect(new Set(ends.map(({ cause }) => cause)).size).toBe(3);
  expect([new Set(alerts.map(({ incidentId }) => incidentId)).size, alerts.at(-1).counts.failed]).toEqual([1, 24]);
  expect(messages[0].impact.join(' ')).toMatch(/subnet-0b.*nat-0sim/);
});
