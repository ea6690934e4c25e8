import { failing, healthy, outcomeOf, replay, simulate, TAGS } from '../support/replay.js';
import { ClusterError } from '../../lambda/core/util/errors.js';

const GPU = 'nvidia.com/gpu';
const inPool = (node, more = {}) => ({ nodePool: 'apps', tags: TAGS, readyAt: '70s', node, ...more });
const warming = { nodePools: { apps: { startupTaints: ['example.com/warming'] } } };

describe('a Ready Node is not usable', () => {
  test.each([
    ['a well-known startup taint', 'node.cilium.io/agent-not-ready', healthy, {}],
    ["its claim's startup taint", 'example.com/warming', ({ node }) => inPool(node), warming],
    ["the cluster's startup taint", 'example.com/a', healthy, { cluster: { startupTaints: ['example.com/a'] } }],
    [
      "its group's startup taint",
      'example.com/b',
      healthy,
      { cluster: { groups: { workers: { startupTaints: ['example.com/b'] } } } },
    ],
  ])('with %s', async (_which, taint, launch, more) => {
    const { first, told, messages, terminated } = await replay({
      ...more,
      instances: [launch({ node: { taints: { [taint]: 'never' } } })],
    });
    expect([first.failure, told, terminated]).toEqual(['not-usable', ['8 opened startup-taint-stuck'], []]);
    expect(messages[0].summary).toContain(taint);
  });

  test.each([
    ['its claim requests', { instances: [inPool({ resources: { [GPU]: 'never' } })] }, 20],
    ['its group names', { cluster: { groups: { workers: { expectResources: [GPU] } } }, instances: [healthy()] }, 20],
    [
      'the last Node of its type had',
      { instances: [healthy({ node: { resources: { [GPU]: '0s' } } }), healthy({ launchAt: '5m', readyAt: '6m' })] },
      25,
    ],
    [
      'its claim requests, by a grace that someone set',
      { cluster: { grace: '10m' }, instances: [inPool({ resources: { [GPU]: 'never' } })] },
      10,
    ],
  ])('without a resource that %s', async (_which, scenario, minute) => {
    const { told, messages } = await replay(scenario);
    expect(told).toEqual([`${minute} opened accelerator-not-ready`]);
    expect(messages[0].summary).toContain(GPU);
  });

  test('and gets that cause though it had failed for not being Ready', async () => {
    const { first } = await replay({
      instances: [
        healthy({ registerAt: '1m', readyAt: '12m', node: { taints: { 'ebs.csi.aws.com/agent-not-ready': 'never' } } }),
      ],
    });
    expect(first).toMatchObject({ failure: 'not-usable', cause: 'startup-taint-stuck' });
  });
});

test.each([
  ['an ordinary taint', { instances: [healthy({ node: { taints: { [GPU]: 'never' } } })] }],
  ['a taint that lifts in time', { ...warming, instances: [inPool({ taints: { 'example.com/warming': '7m' } })] }],
  ['a driver that takes 15 minutes', { instances: [inPool({ resources: { [GPU]: '15m' } })] }],
  ['a GPU that nobody expects', { instances: [healthy({ type: 'g5.xlarge' })] }],
  [
    'a GPU on another type of its group',
    {
      instances: [
        healthy({ type: 'g5.xlarge', node: { resources: { [GPU]: '0s' } } }),
        healthy({ launchAt: '5m', readyAt: '6m' }),
      ],
    },
  ],
  [
    'a resource that the group has given up',
    {
      cluster: { groups: { workers: { expectResources: [] } } },
      instances: [healthy({ node: { resources: { [GPU]: '0s' } } }), healthy({ launchAt: '5m', readyAt: '6m' })],
    },
  ],
])('%s stays quiet', async (_what, scenario) => {
  const { told, instances } = await replay(scenario);
  expect([told, new Set(instances.map(({ state }) => state))]).toEqual([[], new Set(['joined'])]);
});

test.each([
  ['unreachable', (minute) => minute < 5, 'failed'],
  ['forbidden', () => true, 'joined'],
])('where claims are %s, a Node with its taint ends as expected', async (fault, when, state) => {
  const simulation = simulate({ ...warming, instances: [inPool({ taints: { 'example.com/warming': 'never' } })] });
  const { first } = await outcomeOf(failing(simulation, 'cluster', 'nodeClaims', when, new ClusterError(fault, 'no')));
  expect(first.state).toBe(state);
});

test.each([
  ['taint', { taints: { 'example.com/warming': 'never' } }, 8, 'startup-taint-stuck'],
  ['taint', { taints: { 'example.com/warming': 'never' } }, 12, 'startup-taint-stuck'],
  ['resource', { resources: { [GPU]: 'never' } }, 22, 'accelerator-not-ready'],
])("a claim's %s %j still counts when claims cannot be read at minute %d", async (_what, node, minute, cause) => {
  const simulation = simulate({ ...warming, instances: [inPool(node)] });
  const error = new ClusterError('unreachable', 'timed out');
  const { first } = await outcomeOf(failing(simulation, 'cluster', 'nodeClaims', (now) => now === minute, error));
  expect(first).toMatchObject({ state: 'failed', failure: 'not-usable', cause });
});

test.each([
  ['a stuck taint', 'never', 17, 'failed', 1],
  ['a lifted taint', '2m', 19, 'joined', 0],
  ['a lifted taint', '2m', Infinity, 'joined', 0],
])(
  'a Node with %s (%s) is found late, and claims are unread until minute %d',
  async (_what, liftsAt, until, state, alerts) => {
    const simulation = simulate({
      ...warming,
      instances: [inPool({ taints: { 'example.com/warming': liftsAt } })],
      outages: [{ service: 'ec2', from: '0s', to: '15m' }],
    });
    const error = new ClusterError('unreachable', 'timed out');
    const { first, told } = await outcomeOf(failing(simulation, 'cluster', 'nodeClaims', (now) => now < until, error));
    expect([first.state, told.length]).toEqual([state, alerts]);
  },
);
