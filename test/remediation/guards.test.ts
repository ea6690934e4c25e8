import { ServiceError } from '../../lambda/core/util/errors.js';
import { readAll } from '../../cli/live/incidents.js';
import { DECISION } from '../../lambda/core/store/formats.js';
import { GUARDS } from '../../lambda/core/reconcile/replace/guards.js';
import { REASONS } from '../../lambda/core/model/reasons.js';
import { pauseCluster } from '../../lambda/core/store/controls.js';
import {
  beforePass,
  GEO_LOGS,
  geoBlocked,
  healthy,
  outcomeOf,
  PANIC_LOGS,
  replay,
  replayFile,
  simulate,
  TAGS,
  worker,
} from '../support/replay.js';

const tagged = (more) => ({ instances: [geoBlocked({ tags: { ...TAGS, ...more } })] });
const one = (more) => ({ instances: [geoBlocked(more)] });
const inGroup = (workers) => ({ ...one(), groups: { workers } });
const panic = (more) => worker({ logs: PANIC_LOGS, ...more });

test('the guards run in the documented order', () => {
  expect([...new Set(GUARDS.map(({ reason }) => reason))]).toEqual(REASONS);
});

test.each([
  ['mode', 'in notify mode', { ...one(), cluster: { mode: 'notify' } }],
  ['paused', 'while paused', { ...one(), pauses: [{ from: '1m' }] }],
  ['protected', 'a kOps control-plane machine', tagged({ 'k8s.io/role/control-plane': '1' })],
  ['protected', 'a kOps etcd machine', tagged({ 'kops.k8s.io/instancegroup': 'etcd' })],
  [
    'protected',
    'a group configured as control plane',
    { ...one(), cluster: { groups: { 'work*': { role: 'control-plane' } } } },
  ],
  ['protected', 'a group tagged as control plane', inGroup({ tags: { ...TAGS, 'k8s.io/role/master': '1' } })],
  [
    'protected',
    'a machine that runs kube-apiserver',
    one({ logs: { ...GEO_LOGS, kubelet: 'logs/kubelet-local-api-refused.log' } }),
  ],
  ['protected', 'an opted-out instance', tagged({ 'joinwatch:replace': 'false' })],
  ['protected', 'an opt-out spelt another way', tagged({ 'joinwatch:replace': 'No' })],
  ['protected', 'an opted-out group', inGroup({ tags: { ...TAGS, 'joinwatch:replace': 'False' } })],
  ['protected', 'a group to be ignored', inGroup({ tags: { ...TAGS, 'joinwatch:ignore': 'true' } })],
  ['protected', 'a grace tag that is no duration', tagged({ 'joinwatch:grace': '30' })],
  ['protected', 'termination protection', one({ terminationProtection: true })],
  ['protected', 'scale-in protection', one({ scaleInProtection: true })],
  ['registered', 'a NotReady Node', one({ registerAt: '3m' })],
  ['registered', 'a Node that only Events remember', one({ registerAt: '70s', nodeDeletedAt: '80s' })],
  [
    'registered',
    'a Node that only the log remembers',
    one({ logs: { ...GEO_LOGS, k0s: 'logs/k0sworker-deleted.log' } }),
  ],
  [
    'registered',
    'Events that expire while a hook holds it',
    { ...one({ inServiceAt: '55m', readyAt: '70s', nodeDeletedAt: '100s' }), until: '67m' },
  ],
  [
    'registered',
    'Events that expire soon after a long blindness',
    {
      ...one({ registerAt: '40s', nodeDeletedAt: '50s' }),
      until: '67m',
      outages: [{ service: 'kubernetes', to: '58m' }],
    },
  ],
  ['not-fresh', 'a restart before joinwatch first saw it', one({ launchAt: '5s', restartAt: '45s' })],
  ['not-fresh', 'a restarted instance', one({ restartAt: '3m' })],
  ['not-fresh', 'an instance older than the installation', { ...one(), installedAt: '1m' }],
  ['not-fresh', 'an instance older than its grace and an hour', { ...one(), until: '75m', pauses: [{ to: '69m' }] }],
  ['cluster-unverified', "another cluster's Nodes", { ...one(), outages: [{ service: 'foreign-cluster' }] }],
  [
    'cluster-unverified',
    'most joined Nodes missing',
    { instances: [geoBlocked(), healthy({ count: 2, nodeDeletedAt: '5m' })] },
  ],
  ['cluster-unverified', 'no word from EC2', { ...one(), outages: [{ service: 'ec2', from: '7m' }] }],
  ['not-ours-to-replace', 'no group', one({ group: undefined })],
  ['not-ours-to-replace', 'a group that cannot launch', inGroup({ suspended: ['Launch'] })],
  ['not-ours-to-replace', 'a group that is being updated', inGroup({ updating: true })],
  ['not-ours-to-replace', 'a group without the cluster tag', inGroup({ tags: {} })],
  ['not-ours-to-replace', 'tags for a second cluster', tagged({ 'kubernetes.io/cluster/other': 'shared' })],
  [
    'not-ours-to-replace',
    "another cluster's instance that the selector matches",
    { ...one({ tags: { team: 'a', 'kubernetes.io/cluster/b': 'owned' } }), cluster: { selector: { team: 'a' } } },
  ],
  ['not-ours-to-replace', 'no word from Auto Scaling', { ...one(), outages: [{ service: 'autoscaling', from: '7m' }] }],
  ['cause', 'a cause that a successor would share', one({ logs: { kubelet: 'logs/kubelet-bad-flag.log' } })],
  ['cause', 'a second fault that a successor would share', { ...one(), account: { eks: { accessEntries: [] } } }],
  ['cause', 'an unknown cause', { instances: [worker(), healthy()] }],
  [
    'cause',
    'an unknown cause with evidence missing',
    { instances: [worker(), healthy()], cluster: { replaceOn: ['unknown'] }, outages: [{ service: 'ssm' }] },
  ],
  ['shared-egress', 'a NAT', one({ publicIp: false })],
  ['no-healthy-sibling', 'no sibling', { instances: [panic()] }],
  ['no-healthy-sibling', 'a sibling of another version', { instances: [panic({ templateVersion: 2 }), healthy()] }],
  ['no-healthy-sibling', 'replaceOn without a sibling', { instances: [worker()], cluster: { replaceOn: ['unknown'] } }],
  ['mass-failure', 'five of nine', { instances: [geoBlocked({ count: 5 }), healthy({ count: 4 })] }],
  ['mass-failure', 'the others restarted', { instances: [geoBlocked(), geoBlocked({ count: 4, restartAt: '12m' })] }],
  ['mass-failure', 'the first of a burst', { instances: [geoBlocked({ count: 50, spread: '5m' })] }],
  ['budget', 'a budget of none', { ...one(), cluster: { budget: { group: 0 } } }],
])('%s: %s', async (reason, _situation, scenario) => {
  const { first, terminated, messages } = await replay(scenario);
  expect([first.reason, first.action, terminated]).toEqual([reason, 'notified', []]);
  expect(messages.flatMap(({ instances }) => instances).map(({ id }) => id)).toContain(first.id);
});

test.each([
  ['a geo-block needs no sibling', one(), [8]],
  ['an explicit yes is no opt-out', tagged({ 'joinwatch:replace': 'true' }), [8]],
  ['a panic with a healthy sibling', { instances: [panic(), healthy()] }, [8]],
  ['failed status checks', { instances: [worker({ status: 'impaired', ssm: false })] }, [8]],
  ['a cause in replaceOn', { instances: [worker(), healthy()], cluster: { replaceOn: ['unknown'] } }, [8]],
  [
    "a selector that names the cluster's tag",
    {
      ...one({ tags: { 'kubernetes.io/cluster/c-m-1': 'owned' } }),
      cluster: { selector: { 'kubernetes.io/cluster/c-m-1': '*' } },
    },
    [8],
  ],
  ["after the group's longer grace", inGroup({ tags: { ...TAGS, 'joinwatch:grace': '20m' } }), [20]],
  ['once a sibling joins', { instances: [panic(), worker({ launchAt: '10m', readyAt: '12m' })] }, [12]],
  ['once a person resumes', { ...one(), pauses: [{ to: '15m' }] }, [15]],
  ['half of the joined Nodes missing', { instances: [geoBlocked(), healthy({ nodeDeletedAt: '5m' })] }, [8]],
  ['four failures are no mass', { instances: [geoBlocked({ count: 4 })] }, [8, 8, 8]],
  ['nor are five of ten', { instances: [geoBlocked({ count: 5 }), healthy({ count: 5 })] }, [8, 8, 8]],
  [
    'once slow launches turn out healthy',
    { instances: [geoBlocked(), worker({ count: 9, launchAt: '5m', readyAt: '10m' })] },
    [10],
  ],
])('replaces: %s', async (_situation, scenario, minutes) => {
  expect((await replay(scenario)).terminatedAt).toEqual(minutes);
});

test('a cluster replaces ten an hour across its groups, and more when the hour is over', async () => {
  const groups = ['a', 'b', 'c', 'd'].map((group) => geoBlocked({ group, count: 3 }));
  const { terminatedAt, instances } = await replay({
    until: '75m',
    instances: [...groups, geoBlocked({ group: 'e', launchAt: '30m' }), healthy({ count: 15, launchAt: '1s' })],
  });
  expect(terminatedAt).toEqual([...Array(10).fill(8), 69]);
  expect(instances.slice(10, 12).map(({ reason }) => reason)).toEqual(['not-fresh', 'not-fresh']);
});

describe('when replacements fail too', () => {
  const loop = {
    until: '3h',
    replacements: 'fail',
    cluster: { budget: { group: 10 } },
    instances: [geoBlocked(), healthy({ count: 9 })],
  };

  test('the third stops the loop and escalates', async () => {
    const { terminated, instances, told } = await replayFile('replacements-failing');
    expect([terminated.length, instances.at(-1).reason, told.at(-1)]).toEqual([
      3,
      'replacements-failing',
      '35 escalated artifact-geo-blocked',
    ]);
  });

  test('the brake holds for hours, for new failures too', async () => {
    const { terminated, instance } = await replay({
      ...loop,
      instances: [...loop.instances, geoBlocked({ id: 'i-later', launchAt: '160m' })],
    });
    expect([terminated.length, instance('later').reason]).toEqual([3, 'replacements-failing']);
  });

  test('healthy launches in between do not hide the loop', async () => {
    const busy = worker({ count: 170, spread: '170m', launchAt: '2s', readyAt: '92s' });
    expect((await replay({ ...loop, instances: [geoBlocked(), busy] })).terminated).toHaveLength(3);
  });

  test('a resume lifts it', async () => {
    const { terminatedAt } = await replay({ ...loop, until: '50m', pauses: [{ from: '44m', to: '45m' }] });
    expect(terminatedAt).toEqual([8, 17, 26, 45]);
  });

  test("a successor's late join lifts it", async () => {
    const simulation = simulate({
      ...loop,
      until: '60m',
      instances: [...loop.instances, geoBlocked({ launchAt: '50m' })],
    });
    const { terminatedAt } = await outcomeOf(
      beforePass(simulation, 40, ({ world }) => (world.machines.at(-1).spec.readyAt = world.time)),
    );
    expect(terminatedAt).toEqual([8, 17, 26, 58]);
  });
});

test('dry-run runs every other guard, says what it would do, and terminates nothing', async () => {
  const { instances, calls, alerts } = await replay({
    cluster: { mode: 'dry-run' },
    instances: [geoBlocked({ count: 4 })],
  });
  expect(instances.map(({ action, reason }) => reason ?? action)).toEqual([
    'would-replace',
    'would-replace',
    'would-replace',
    'budget',
  ]);
  expect([calls['autoscaling:TerminateInstanceInAutoScalingGroup'], alerts.length]).toEqual([undefined, 1]);
});

test('a pause ends at its expiry, and the alert says who paused and why', async () => {
  const pause = ({ table, world }) =>
    pauseCluster(table, 'demo', {
      by: 'ops',
      reason: 'upgrade',
      at: world.clock.now(),
      until: world.clock.now() + 600_000,
    });
  const { terminatedAt, messages } = await outcomeOf(beforePass(simulate(one()), 2, pause));
  expect(terminatedAt).toEqual([12]);
  expect(messages[0].outcomes[0]).toMatchObject({
    detail: expect.stringMatching(/ops .*: upgrade/),
    advice: expect.stringContaining('joinwatch resume'),
  });
});

test('the alert says what a person can do', async () => {
  const [behindNat] = (await replayFile('geo-blocked-behind-nat')).messages[0].outcomes;
  expect(behindNat).toMatchObject({
    detail: expect.stringContaining('198.51.100.7'),
    advice: expect.stringContaining('mirror'),
  });
  const [guarded] = (await replay(one({ id: 'i-kept', scaleInProtection: true }))).messages[0].outcomes;
  expect(guarded.advice).toContain('aws autoscaling terminate-instance-in-auto-scaling-group --instance-id i-kept');
});

test('each decision is recorded once, with its facts', async () => {
  const { simulation } = await replay({ ...one({ id: 'i-one' }), pauses: [{ to: '15m' }] });
  expect(await readAll(simulation.table, DECISION, 'demo', 'i-one#')).toMatchObject([
    { decision: 'hold', reason: 'paused', facts: { pause: { reason: 'maintenance' } } },
    {
      decision: 'replace',
      facts: { cause: 'artifact-geo-blocked', registered: false, doubt: null, spent: { group: 0 } },
    },
  ]);
});

test('a Node that registers just before the termination stops it, and the budget is given back', async () => {
  const simulation = simulate(one());
  const { cluster } = simulation.reconcilers[0].ports;
  const { nodeEvents } = cluster;
  cluster.nodeEvents = (names) => {
    const claimed = simulation.table.items.find(({ sk }) => sk === 'cluster').body.replacements.length > 0;
    return nodeEvents(names).finally(
      () => claimed && (simulation.world.machines[0].spec.registerAt = simulation.world.time),
    );
  };
  const { first, terminated } = await outcomeOf(simulation);
  expect([first.reason, terminated]).toEqual(['registered', []]);
  expect(simulation.table.items.find(({ sk }) => sk === 'cluster').body.replacements).toEqual([]);
});

function refusingToTerminate(scenario, fault) {
  const simulation = simulate(scenario);
  simulation.attempts = [];
  simulation.reconcilers[0].ports.scaling.terminate = async () => {
    simulation.attempts.push(simulation.world.time / 60_000);
    throw new ServiceError('autoscaling:TerminateInstanceInAutoScalingGroup', fault, 'no');
  };
  return outcomeOf(simulation);
}

test('a group that refuses a termination is asked again only every ten minutes', async () => {
  const { simulation, first } = await refusingToTerminate({ instances: [geoBlocked({ count: 3 })] }, 'denied');
  expect([simulation.attempts, first.reason]).toEqual([[8, 18, 28], 'not-ours-to-replace']);
});

test('a termination that got no answer and did not happen is never reported as ours', async () => {
  const { first, messages } = await refusingToTerminate(
    { ...one({ readyAt: '510s', terminateAt: '40m' }), until: '60m' },
    'unavailable',
  );
  expect([first.state, first.action, messages.map(({ counts }) => counts.replaced)]).toEqual([
    'joined',
    'notified',
    [0, 0],
  ]);
});

test('people hear when an expected replacement does not happen', async () => {
  const { told, messages } = await replay({ instances: [panic(), healthy()], groups: { workers: { updating: true } } });
  expect(told).toEqual(['2 opened boot-failure', '12 updated boot-failure']);
  expect(messages[1]).toMatchObject({
    news: 'The expected replacement has not happened.',
    outcomes: [{ reason: 'not-ours-to-replace' }],
  });
});
