import { geoBlocked, healthy, replay, replayFile, worker } from '../support/replay.js';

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
  const [down] = (await replayFile('control-plane-down')).messages;
  expect(refused).toMatchObject({
    kind: 'blind',
    severity: 'error',
    headline: expect.stringContaining("refused joinwatch's credentials"),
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
  expect(told).toEqual(['4 blind null', '8 opened apiserver-config-invalid']);
  expect(messages[1]).toMatchObject({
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
