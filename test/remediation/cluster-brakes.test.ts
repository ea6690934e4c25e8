import { geoBlocked, healthy, outcomeOf, replay, simulate } from '../support/replay.js';

const inGroups = (count, more = {}) =>
  Array.from({ length: count }, (_, index) => geoBlocked({ group: `g${index}`, ...more }));

test('a failure of the whole cluster, spread over small groups, trips mass-failure', async () => {
  const { terminated, instances, alerts } = await replay({ instances: inGroups(5) });
  expect([terminated, alerts[0].severity]).toEqual([[], 'error']);
  expect(new Set(instances.map(({ reason }) => reason))).toEqual(new Set(['mass-failure']));
});

test('the same failures among as many joins are replaced', async () => {
  expect((await replay({ instances: [...inGroups(5), healthy({ count: 5 })] })).terminated).toHaveLength(5);
});

test('three failed replacements in different groups stop the cluster until someone resumes it', async () => {
  const { terminatedAt, instances } = await replay({
    until: '4h',
    replacements: 'fail',
    pauses: [{ from: '200m', to: '201m' }],
    instances: [
      ...inGroups(3),
      healthy({ count: 20, spread: '20m' }),
      geoBlocked({ group: 'later', launchAt: '130m', terminateAt: '150m', id: 'i-later' }),
      geoBlocked({ group: 'resumed', launchAt: '202m', terminateAt: '215m' }),
    ],
  });
  expect(terminatedAt.slice(0, 4)).toEqual([8, 8, 8, 210]);
  expect(instances.find(({ id }) => id === 'i-later').reason).toBe('replacements-failing');
});

test('termination protection holds a machine only until it is lifted', async () => {
  const simulation = simulate({ instances: [geoBlocked()] });
  simulation.reconcilers[0].ports.compute.terminationProtected = async () => simulation.world.time < 15 * 60_000;
  expect((await outcomeOf(simulation)).terminatedAt).toEqual([15]);
});

test('successors that are overdue hold the next replacement, though their verdicts are late', async () => {
  const later = geoBlocked({ group: 'later', launchAt: '9m', id: 'i-later' });
  const simulation = simulate({
    until: '17m',
    replacements: 'fail',
    instances: [...inGroups(3), healthy({ count: 20 }), later],
  });
  const { commands } = simulation.reconcilers[0].ports;
  const { reachable } = commands;
  const isSuccessor = (id) => simulation.world.machine(id).predecessor !== undefined;
  // Their collector starts only at their deadline, so their verdicts wait a pass for its reply.
  commands.reachable = (ids) => reachable(ids.filter((id) => !isSuccessor(id) || simulation.world.time >= 17 * 60_000));
  const { instance, terminatedAt, instances } = await outcomeOf(simulation);
  expect([terminatedAt, instance('later').reason]).toEqual([[8, 8, 8], 'replacements-failing']);
  expect(instances.filter(({ state }) => state === 'waiting')).toHaveLength(3);
});
