import { reportOf } from '../../cli/simulator/result.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { beforePass, failing, geoBlocked, healthy, outcomeOf, replay, simulate } from '../support/replay.js';

const TAG = 'joinwatch:kept-until';
const scenario = (more = {}, machine = {}) => ({
  until: '70m',
  cluster: { keep: '30m' },
  instances: [geoBlocked({ id: 'i-kept', ...machine }), healthy()],
  ...more,
});

test('one machine of an incident is kept, and terminated when its time is up', async () => {
  const { instance, instances, terminatedAt, messages } = await replay(
    scenario({
      instances: [geoBlocked({ id: 'i-kept' }), geoBlocked({ id: 'i-other' }), geoBlocked({ launchAt: '5m' })],
    }),
  );
  expect([instance('kept').action, instance('other').action, terminatedAt]).toEqual(['kept', 'replaced', [8, 13, 38]]);
  expect(instances.filter(({ state }) => state === 'joined')).toHaveLength(3);
  expect(messages[0].outcomes).toContainEqual(
    expect.objectContaining({
      action: 'kept',
      detail: expect.stringContaining('09:38:00Z'),
      advice: expect.stringContaining('start-session --target i-kept'),
    }),
  );
  expect(messages.at(-1)).toMatchObject({ kind: 'resolved', resolution: 'recovered' });
});

test('it counts against the budget', async () => {
  const instances = [geoBlocked({ id: 'i-kept' }), geoBlocked({ id: 'i-other' })];
  const { instance } = await replay(
    scenario({ until: '10m', cluster: { keep: '30m', budget: { group: 1 } }, instances }),
  );
  expect([instance('kept').action, instance('other').reason]).toEqual(['kept', 'budget']);
});

test.each([
  ['has registered', { registerAt: '20m' }, 'It registered as a Node'],
  ['has joined', { readyAt: '20m' }, 'has joined the cluster'],
])('one that %s meanwhile is not terminated, and people are told', async (_what, machine, words) => {
  const { terminated, messages } = await replay(scenario({}, machine));
  expect([terminated, JSON.stringify(messages[1])]).toEqual([[], expect.stringContaining(words)]);
});

test.each([
  ['a later time in its tag', (tags) => ({ ...tags, [TAG]: '2026-01-05T10:00:00Z' }), [60]],
  ['a spoilt tag', (tags) => ({ ...tags, [TAG]: 'mine now' }), []],
  ['an opt-out', (tags) => ({ ...tags, 'joinwatch:replace': 'false' }), []],
])('%s is honoured', async (_what, change, minutes) => {
  const retag = ({ world }) => (world.machine('i-kept').tags = change(world.machine('i-kept').tags));
  expect((await outcomeOf(beforePass(simulate(scenario()), 20, retag))).terminatedAt).toEqual(minutes);
});

test('a detachment whose reply is lost still ends in a termination', async () => {
  const simulation = simulate(scenario());
  const { scaling } = simulation.reconcilers[0].ports;
  const { detach } = scaling;
  scaling.detach = (...args) =>
    detach(...args).then(() => Promise.reject(new ServiceError('detach', 'unavailable', 'lost')));
  const { instance, terminatedAt, calls } = await outcomeOf(simulation);
  expect([instance('kept').action, terminatedAt, calls['autoscaling:DetachInstances']]).toEqual(['kept', [38], 1]);
});

test('one that cannot be terminated is told of, and brought up again', async () => {
  const simulation = simulate(scenario({ until: '25h' }));
  const { alerts, messages } = await outcomeOf(
    failing(simulation, 'compute', 'terminate', () => true, new ServiceError('ec2:TerminateInstances', 'denied', 'no')),
  );
  expect(alerts.map(({ kind, reminder }) => (reminder ? 'reminder' : kind))).toEqual([
    'opened',
    'escalated',
    'reminder',
  ]);
  expect(messages[1].outcomes[0].detail).toContain('Its time is up');
});

test('it is not terminated while the cluster cannot be read', async () => {
  const { terminatedAt } = await replay(scenario({ outages: [{ service: 'kubernetes', from: '35m', to: '45m' }] }));
  expect(terminatedAt).toEqual([53]);
});

test('an incident that reopens keeps no second machine', async () => {
  const instances = [geoBlocked({ id: 'i-kept' }), geoBlocked({ id: 'i-later', launchAt: '30m' })];
  const simulation = simulate(scenario({ until: '40m', cluster: { keep: '2m' }, instances }));
  // With no successor to prove a recovery, the incident ends unproven.
  simulation.world.machine('i-kept').hasSuccessor = true;
  const { instance, alerts } = await outcomeOf(simulation);
  expect(alerts.map(({ kind }) => kind)).toEqual(['opened', 'resolved', 'updated']);
  expect([instance('kept').action, instance('later').action]).toEqual(['kept', 'replaced']);
});

test('one that joins just after a detachment whose reply is lost is told of', async () => {
  const simulation = simulate(scenario({ until: '12m' }, { readyAt: '510s' }));
  const { scaling } = simulation.reconcilers[0].ports;
  const { detach } = scaling;
  scaling.detach = (...args) =>
    detach(...args).then(() => Promise.reject(new ServiceError('detach', 'unavailable', 'lost')));
  const { instance, messages } = await outcomeOf(simulation);
  expect([instance('kept').action, messages.at(-1).news]).toEqual(['kept', expect.stringContaining('is in no group')]);
});

test.each([{ readyAt: '12m' }, { restartAt: '12m' }])('one stays a launch of its group after %j', async (later) => {
  const simulation = simulate(scenario({ until: '30m' }, later));
  const { calls, terminatedAt } = await outcomeOf(simulation);
  const { groups } = await reportOf(simulation);
  expect([calls['autoscaling:DetachInstances'], terminatedAt]).toEqual([1, []]);
  expect(groups.map(({ name }) => name)).toEqual(['workers']);
});

test('a pass that has outlasted its lease while tagging detaches nothing', async () => {
  const { calls } = await replay(scenario({ until: '9m', latency: { 'ec2:CreateTags': '2m' } }));
  expect([calls['ec2:CreateTags'], calls['autoscaling:DetachInstances']]).toEqual([1, undefined]);
});
