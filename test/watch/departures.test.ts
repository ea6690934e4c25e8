import { ClusterError } from '../../lambda/core/util/errors.js';
import { beforePass, failing, healthy, outcomeOf, replay, replayFile, simulate, worker } from '../support/replay.js';

describe('an instance that leaves before its verdict', () => {
  test('is diagnosed from the saved console when EC2 no longer has one', async () => {
    const simulation = simulate({
      instances: [worker({ terminateAt: '5m', logs: { console: 'logs/unauthorized-console.log' } })],
    });
    const { first, told } = await outcomeOf(
      beforePass(simulation, 5, ({ world }) => (world.machines[0].spec.logs = {})),
    );
    expect([first.state, told[0]]).toEqual(['gone', '5 opened node-unauthorized']);
  });

  test('is reported for a named cause', async () => {
    expect((await replayFile('gone-with-cause')).first).toMatchObject({
      state: 'gone',
      cause: 'node-unauthorized',
      action: 'notified',
    });
  });

  test('has its saved evidence as the last of its next steps, and no step twice', async () => {
    const [{ nextSteps }] = (await replayFile('launch-loop')).messages;
    expect(nextSteps.at(-1)).toMatch(/gone.*`joinwatch evidence i-\w+`/);
    expect([...new Set(nextSteps)]).toEqual(nextSteps);
  });

  test('is reported as the third of its group in 30 minutes', async () => {
    const { alerts } = await replayFile('launch-loop');
    expect(alerts[0]).toMatchObject({ atSeconds: 900, cause: 'unknown', counts: { failed: 3 } });
  });

  test.each([3, 4, 5, 6, 7])(
    'is reported as the third at minute %i, though the events of their end are lost',
    async (minute) => {
      const { told } = await replay({
        instances: [worker({ count: 3, terminateAt: `${minute}m` })],
        outages: [{ service: 'events', from: '1m' }],
      });
      expect(told[0]).toBe(`${minute + 3} opened unknown`);
    },
  );

  test.each([
    ['is', undefined, ['20 opened unknown']],
    ['is not, if they had been Ready,', '3m', []],
  ])('%s reported as the third once an unreadable cluster answers again', async (_is, readyAt, opened) => {
    const { told } = await replay({
      instances: [worker({ count: 3, readyAt, terminateAt: '5m' })],
      outages: [{ service: 'kubernetes', from: '1m', to: '20m' }],
    });
    expect(told.filter((message) => message.includes('opened'))).toEqual(opened);
  });

  test.each(['8m', '10m'])('is reported alone if only a fresh grace from %s had put its verdict off', async (to) => {
    const { told, first } = await replay({
      instances: [worker({ terminateAt: '15m' })],
      outages: [{ service: 'kubernetes', from: '6m', to }],
    });
    expect(told).toContain('15 opened unknown');
    expect([first.state, first.failure]).toEqual(['gone', 'never-registered']);
  });

  test('is not reported if blindness outlasted the Events that showed it Ready', async () => {
    const { told } = await replay({
      until: '100m',
      instances: [worker({ count: 3, launchAt: '2m', readyAt: '3m', terminateAt: '80m' })],
      outages: [{ service: 'kubernetes', from: '1m', to: '90m' }],
    });
    expect(told.join()).not.toContain('opened');
  });

  test('is examined although ten earlier departures still wait for the cluster', async () => {
    const logs = { console: 'logs/kubelet-bad-flag.log' };
    const { told } = await replay({
      instances: [healthy({ count: 10, terminateAt: '4m' }), worker({ launchAt: '6m', terminateAt: '10m', logs })],
      outages: [{ service: 'kubernetes', from: '1m' }],
    });
    expect(told).toContain('13 opened kubelet-config-invalid');
  });

  test('is examined once, though it waits for the cluster and cannot be stored', async () => {
    const { calls } = await replay({
      instances: [worker({ terminateAt: '1m' })],
      outages: [{ service: 'kubernetes' }, { service: 's3' }],
    });
    expect(calls['ec2:GetConsoleOutput']).toBe(2);
  });

  test.each([
    ['the first, just short of eight minutes', [worker({ terminateAt: '7m59s' })]],
    ['the second', [0, 5].map((minute) => worker({ launchAt: `${minute}m`, terminateAt: `${minute + 4}m` }))],
    [
      'the third in over an hour',
      [0, 31, 62].map((minute) => worker({ launchAt: `${minute}m`, terminateAt: `${minute + 4}m` })),
    ],
    ['one of many that had been Ready', [worker({ count: 5, readyAt: '70s', terminateAt: '100s' })]],
  ])('is not reported as %s', async (_which, instances) => {
    const outcome = await replay({ until: '75m', instances });
    expect([new Set(outcome.instances.map(({ state }) => state)), outcome.told]).toEqual([new Set(['gone']), []]);
  });

  test("is not blamed on the cloud controller while EC2's description lags", async () => {
    const simulation = simulate({ instances: [worker({ registerAt: '1m', terminateAt: '4m' })] });
    const [machine] = simulation.world.machines;
    const describe = machine.describe.bind(machine);
    machine.describe = (time) => describe(Math.min(time, 200_000));
    const { first, told } = await outcomeOf(simulation);
    expect([first.state, told.join()]).toEqual(['gone', expect.not.stringContaining('node-deleted-by-ccm')]);
  });

  test('does not count after scale-in or a Spot interruption', async () => {
    expect((await replayFile('scale-in-and-spot')).told).toEqual([]);
  });

  test('is not suspected because the Events could not be read at first', async () => {
    const simulation = simulate({ instances: [worker({ count: 3, readyAt: '70s', terminateAt: '110s' })] });
    failing(simulation, 'cluster', 'nodeEvents', (minute) => minute === 2, new ClusterError('unreachable', 'down'));
    expect((await outcomeOf(simulation)).told).toEqual([]);
  });

  test('is not suspected when its whole life fell in an outage of EC2', async () => {
    const instances = [worker({ count: 3, launchAt: '1m', readyAt: '150s', terminateAt: '9m' })];
    expect((await replay({ instances, outages: [{ service: 'ec2', from: '1m', to: '10m' }] })).told).toEqual([]);
  });

  test.each([
    ['Client.InstanceInitiatedShutdown: Instance initiated shutdown', 'failed'],
    ['Client.UserInitiatedShutdown: User initiated shutdown', 'ignored'],
  ])('by stopping with %s is %s', async (stateReason, state) => {
    const simulation = simulate({ instances: [worker()] });
    const [machine] = simulation.world.machines;
    const describe = machine.describe.bind(machine);
    machine.describe = (time) =>
      time < 170_000 ? describe(time) : { ...describe(time), state: 'stopped', stateReason };
    expect((await outcomeOf(simulation)).first.state).toBe(state);
  });

  test('is explained by its state reason', async () => {
    const stateReason = 'Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state';
    expect((await replay({ instances: [worker({ terminateAt: '10s', stateReason })] })).told[0]).toBe(
      '1 opened launch-rejected',
    );
  });
});
