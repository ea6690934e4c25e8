import {
  beforePass,
  geoBlocked,
  healthy,
  outcomeOf,
  replay,
  replayFile,
  simulate,
  TAGS,
  worker,
} from '../support/replay.js';

const outage = (from, to, more = {}) => [{ service: 'kubernetes', from, to, ...more }];

test('an unreadable cluster is not an absent Node', async () => {
  const { instances, terminated, alerts } = await replay({
    instances: [geoBlocked(), healthy()],
    outages: outage('0s'),
  });
  expect(instances).toMatchObject([
    { state: 'blind', cause: 'artifact-geo-blocked', reason: 'cluster-unverified' },
    { state: 'blind', cause: null },
  ]);
  expect([terminated, alerts[0].kind]).toEqual([[], 'blind']);
});

test('the alert tells refused credentials from an API that is down', async () => {
  const [refused] = (await replayFile('credentials-refused')).messages;
  const [down] = (await replay({ outages: outage('0s', '10m') })).messages;
  expect(refused).toMatchObject({
    kind: 'blind',
    severity: 'error',
    headline: expect.stringContaining('may not list Nodes'),
  });
  expect(refused.nextSteps[0]).toContain('joinwatch rbac');
  expect(down).toMatchObject({ kind: 'blind', severity: 'critical', headline: expect.stringContaining('is down') });
});

test('one blind pass delays a replacement by one pass, in silence', async () => {
  const { terminatedAt, told } = await replay({ until: '15m', instances: [geoBlocked()], outages: outage('8m', '9m') });
  expect([terminatedAt, told]).toEqual([[9], ['9 opened artifact-geo-blocked']]);
});

test('after two blind passes a fresh grace runs before any replacement', async () => {
  expect((await replay({ instances: [geoBlocked()], outages: outage('4m', '6m') })).terminatedAt).toEqual([14]);
  expect((await replayFile('credentials-refused')).terminatedAt).toEqual([28]);
});

test('after a blind spell only a named cause fails before the fresh grace ends', async () => {
  const instances = [
    geoBlocked({ id: 'i-named' }),
    worker({ id: 'i-silent' }),
    worker({ id: 'i-slow', readyAt: '14m' }),
  ];
  const { failedAt, instance } = await replay({ instances, outages: outage('0s', '10m') });
  expect([failedAt('named'), failedAt('silent')]).toEqual([10, 18]);
  expect(instance('slow')).toMatchObject({ state: 'joined', cause: null, action: 'none' });
});

test("workers fold under the control plane's incident", async () => {
  const { told, messages } = await replayFile('control-plane-down');
  expect(told).toEqual(['8 opened apiserver-config-invalid']);
  expect(messages[0]).toMatchObject({
    severity: 'critical',
    counts: { failed: 4 },
    exampleInstanceId: 'i-0c0000000000000c1',
  });
});

test('a control-plane machine that joined long ago is examined when the API goes down', async () => {
  const { told, first, alerts } = await replayFile('control-plane-goes-down');
  expect(told[0]).toBe('22 opened apiserver-config-invalid');
  expect([first.state, alerts.at(-1).resolution]).toEqual(['joined', 'recovered']);
});

test('a new installation that may not list Nodes runs nothing on the machines that were there', async () => {
  const { told, calls } = await replay({
    installedAt: '15m',
    instances: [healthy({ count: 5 })],
    outages: outage('0s', undefined, { fault: 'forbidden' }),
  });
  expect([told, calls['ssm:SendCommand']]).toEqual([['16 blind null'], undefined]);
});

test("another cluster's Nodes prove nothing", async () => {
  const { instances, terminated, told } = await replayFile('foreign-cluster');
  expect([new Set(instances.map(({ reason }) => reason)), terminated]).toEqual([new Set(['cluster-unverified']), []]);
  expect(told.join()).not.toContain('stale-node');
});

const controlPlane = (more) =>
  worker({
    group: 'masters',
    tags: { ...TAGS, 'k8s.io/role/master': '1' },
    logs: { apiserver: 'logs/apiserver-bad-audit-policy.log' },
    ...more,
  });

test.each([20, 30])('an API that hangs for %i s of each pass still leaves time for the diagnosis', async (seconds) => {
  const simulation = simulate({ until: '10m', instances: [controlPlane()], outages: outage('0s') });
  const { world, reconcilers } = simulation;
  const { ports } = reconcilers[0];
  const { nodes } = ports.cluster;
  let spent = 0;
  ports.clock = { now: () => world.clock.now() + spent };
  ports.cluster.nodes = () => nodes().finally(() => (spent = world.time < 0 ? 0 : seconds * 1000));
  for (let minute = 0; minute <= 10; minute++) beforePass(simulation, minute, () => (spent = 0));
  expect((await outcomeOf(simulation)).told).toContain('8 opened apiserver-config-invalid');
});

test('a control-plane machine that once joined late is examined afresh', async () => {
  const { told } = await replay({
    until: '130m',
    instances: [controlPlane({ readyAt: '10m' })],
    outages: outage('120m'),
  });
  expect(told).toContain('122 escalated apiserver-config-invalid');
});

test('an API that keeps flickering does not hold back a verdict for ever, nor count an instance again and again', async () => {
  const outages = Array.from({ length: 12 }, (_, index) => outage(`${index * 7 + 7}m`, `${index * 7 + 9}m`)).flat();
  const { told, alerts } = await replay({ until: '80m', instances: [worker()], outages });
  expect(told).toContain('24 opened unknown');
  expect(Math.max(...alerts.map(({ counts }) => counts.failed))).toBe(1);
});

describe('a Node list that lacks most of those that had joined', () => {
  const foreign = (from, to) => [{ service: 'foreign-cluster', from, to }];

  test('is reported even when nothing launches', async () => {
    const { told, alerts } = await replay({ until: '50m', instances: [healthy()], outages: foreign('5m', '30m') });
    expect(told).toEqual(['15 blind null', '45 resolved null']);
    expect(alerts[0].headline).toContain('missing from the Node list');
  });

  test('is blamed, rather than the instances that it lacks', async () => {
    expect((await replay({ instances: [healthy({ count: 6 })], outages: foreign('0s') })).told).toEqual([
      '8 blind null',
    ]);
  });

  test('is followed by a fresh grace for an instance that shows no fault of its own', async () => {
    const instances = [healthy(), worker({ launchAt: '5m', readyAt: '21m' }), geoBlocked({ id: 'i-geo' })];
    expect(
      (await replay({ cluster: { replaceOn: ['unknown'] }, instances, outages: foreign('4m', '20m') })).terminated,
    ).toEqual(['i-geo']);
  });
});
