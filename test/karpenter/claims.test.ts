import { ClusterError } from '../../lambda/core/util/errors.js';
import { failing, GEO_LOGS, healthy, outcomeOf, replay, simulate, TAGS } from '../support/replay.js';

const inPool = (more = {}) => ({ nodePool: 'apps', tags: TAGS, ...more });
const blocked = (more = {}) => inPool({ publicIp: true, logs: GEO_LOGS, ...more });
const NO_CAPACITY = 'InsufficientInstanceCapacity: We currently do not have sufficient capacity.';
const notify = { mode: 'notify' };

describe('replacing through the claim', () => {
  test.each([false, true])('deletes an unregistered one, and a successor joins (Auto Mode: %s)', async (autoMode) => {
    const logs = { console: 'logs/panic-console.log' };
    const instances = [inPool({ logs }), inPool({ readyAt: '90s' })];
    const { terminatedAt, calls, instances: ends } = await replay({ nodePools: { apps: { autoMode } }, instances });
    expect([terminatedAt, calls['kubernetes:DeleteNodeClaim'], ends.at(-1).state]).toEqual([[8], 1, 'joined']);
    expect(calls['autoscaling:TerminateInstanceInAutoScalingGroup']).toBeUndefined();
  });

  test.each([
    ['mode', { cluster: notify, instances: [blocked()] }],
    ['protected', { instances: [blocked({ tags: { ...TAGS, 'joinwatch:replace': 'false' } })] }],
    ['registered', { instances: [blocked({ registerAt: '2m' })] }],
    ['mass-failure', { instances: [blocked({ count: 6 })] }],
    ['budget', { cluster: { budget: { group: 0 } }, instances: [blocked()] }],
  ])('is held by the guard %s', async (reason, scenario) => {
    const { first, terminated } = await replay({ until: '12m', ...scenario });
    expect([first.reason, terminated]).toEqual([reason, []]);
  });

  test('spares a claim that registers after the last check of the Nodes', async () => {
    const simulation = simulate({ until: '14m', instances: [blocked({ id: 'i-late' })] });
    const { cluster } = simulation.reconcilers[0].ports;
    const { deleteNodeClaim } = cluster;
    cluster.deleteNodeClaim = (claim) => {
      simulation.world.machine('i-late').spec.registerAt = simulation.world.time;
      return deleteNodeClaim(claim);
    };
    const { terminated, first, calls } = await outcomeOf(simulation);
    expect([terminated, first.reason, calls['kubernetes:DeleteNodeClaim']]).toEqual([[], 'registered', 1]);
  });

  test.each(['nodeClaims', 'deleteNodeClaim'])('only alerts where RBAC refuses %s', async (method) => {
    const simulation = simulate({ until: '12m', instances: [blocked()] });
    const { first, told } = await outcomeOf(
      failing(simulation, 'cluster', method, () => true, new ClusterError('forbidden', '403')),
    );
    expect([first.reason, told]).toEqual(['not-ours-to-replace', ['8 opened artifact-geo-blocked']]);
  });

  describe('that has registered', () => {
    const stuck = { readyAt: '70s', node: { taints: { 'node.cilium.io/agent-not-ready': 'never' } } };
    const nodePools = { apps: { startupTaints: ['node.cilium.io/agent-not-ready'] } };
    const cluster = { replaceOn: ['startup-taint-stuck'] };

    test('needs replaceOn to name its cause', async () => {
      const instances = [inPool(stuck), inPool({ readyAt: '70s' })];
      expect((await replay({ nodePools, instances })).terminated).toEqual([]);
      expect((await replay({ nodePools, cluster, instances })).terminatedAt).toEqual([8]);
    });

    test('is spared if Karpenter once found it usable', async () => {
      expect((await replay({ cluster, instances: [inPool(stuck), inPool({ readyAt: '70s' })] })).terminated).toEqual(
        [],
      );
    });

    test('is no model for Auto Scaling, which does not drain', async () => {
      expect((await replay({ cluster, instances: [healthy(stuck), healthy()] })).terminated).toEqual([]);
    });
  });
});

describe('a pool that cannot launch', () => {
  const failure = (at) => ({ at, nodePool: 'apps', message: NO_CAPACITY });
  const joining = (more) => inPool({ launchAt: '70s', readyAt: '3m', ...more });

  test('is an incident, though no instance exists', async () => {
    const { alerts } = await replay({ until: '45m', failedLaunches: [failure('1m'), failure('2m')] });
    expect(alerts).toMatchObject([
      { kind: 'opened', cause: 'launch-capacity' },
      { kind: 'resolved', counts: { failed: 2 } },
    ]);
  });

  test.each([
    ['the same pool', joining({})],
    ['another pool', joining({ nodePool: 'fallback' })],
  ])('is none if Karpenter gets round it at once in %s', async (_where, instance) => {
    expect((await replay({ failedLaunches: [failure('1m')], instances: [instance] })).told).toEqual([]);
  });

  test("is one if it goes on failing beside another pool's launches", async () => {
    const instances = [joining({ nodePool: 'other', count: 10, spread: '5m' })];
    expect((await replay({ failedLaunches: ['1m', '4m'].map(failure), instances })).told[0]).toBe(
      '5 opened launch-capacity',
    );
  });

  test('for want of a ready NodeClass stays open until that is mended', async () => {
    const nodeClassNotReady = { from: '1m', to: '60m', message: 'SubnetsReady=False' };
    const { told, messages } = await replay({ until: '90m', nodePools: { apps: { nodeClassNotReady } } });
    expect(told).toEqual(['5 opened launch-rejected', '70 resolved launch-rejected']);
    expect(messages[0].counts.failed).toBe(1);
  });
});

test('a launch loop is one incident, told as a loop, with no advice for Auto Scaling', async () => {
  const instances = [inPool({ logs: { kubelet: 'logs/kubelet-bad-flag.log' } })];
  const { alerts, messages } = await replay({ until: '2h', cluster: notify, replacements: 'fail', instances });
  expect(new Set(alerts.map(({ incidentId }) => incidentId)).size).toBe(1);
  expect(alerts.at(-1).headline).toMatch(
    /\d instances in apps did not join, in a launch loop since 2026-01-05 09:00 UTC/,
  );
  expect(JSON.stringify(messages)).not.toContain('aws autoscaling');
  expect(messages[0].outcomes[0].advice).toContain('kubectl delete nodeclaim apps-');
});

test('a cluster without Karpenter costs one request at each sweep', async () => {
  const { calls } = await replay({ until: '29m', instances: [healthy({ count: 5, spread: '20m', readyAt: '5m' })] });
  expect([calls['kubernetes:ListNodeClaims'], calls['kubernetes:ListNodePools']]).toEqual([6, undefined]);
});

test("Cluster API's machines form a group, and the advice names the Machine", async () => {
  const instances = ['x7k2p', 'b9wzq'].map((suffix) => ({
    tags: { ...TAGS, 'sigs.k8s.io/cluster-api-provider-aws/role': 'node', MachineName: `prod/md-0-5f8dc-${suffix}` },
  }));
  const [{ groups, outcomes }] = (await replay({ cluster: notify, instances })).messages;
  expect(groups).toEqual([{ name: 'md-0', failed: 2 }]);
  expect(outcomes[0].advice).toContain('kubectl delete machine --namespace prod md-0-5f8dc-x7k2p');
});
