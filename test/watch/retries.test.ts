import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { beforePass, failing, geoBlocked, healthy, outcomeOf, replay, simulate, worker } from '../support/replay.js';

const BUNDLE = 'demo/i-1/evidence.json';
const BLIND_OVER_DEADLINE = { service: 'kubernetes', from: '5m', to: '12m' };
const BAD_FLAG = { kubelet: 'logs/kubelet-bad-flag.log' };

const storedCause = ({ bucket }) => JSON.parse(bucket.objects.get(BUNDLE)).diagnosis.cause;

describe('a check that gets no answer', () => {
  const impaired = () =>
    simulate({
      cluster: { replaceOn: ['unknown'] },
      instances: [worker({ id: 'i-1', status: 'impaired' }), healthy()],
    });

  test.each(['throttled', 'unavailable'])(
    'is a gap when %s, holds an unknown back, and is made again',
    async (fault) => {
      const simulation = failing(
        impaired(),
        'inspector',
        'statuses',
        (minute) => minute < 10,
        new ServiceError('statuses', fault, 'no'),
      );
      const { messages, first, terminatedAt } = await outcomeOf(simulation);
      expect(messages[0]).toMatchObject({
        cause: 'unknown',
        gaps: expect.arrayContaining([expect.objectContaining({ source: 'some checks' })]),
      });
      expect(first.cause).toBe('instance-impaired');
      expect(terminatedAt[0]).toBeGreaterThanOrEqual(10);
    },
  );

  test('is not made again when it was denied', async () => {
    const { simulation } = await outcomeOf(
      failing(impaired(), 'inspector', 'statuses', () => true, new ServiceError('statuses', 'denied', 'no')),
    );
    expect(simulation.watches.get('i-1').finding.attempts).toBe(1);
  });

  test('is not made again when the logs name the cause', async () => {
    const scenario = { instances: [worker({ id: 'i-1', logs: BAD_FLAG })] };
    const { simulation } = await outcomeOf(failing(simulate(scenario), 'inspector', 'statuses', () => true));
    expect(simulation.watches.get('i-1').finding.attempts).toBe(1);
  });
});

test('host logs outlast a retry in which the console answers and SSM does not', async () => {
  const simulation = simulate({
    instances: [worker({ id: 'i-1', logs: { ...BAD_FLAG, console: 'Booting\n' } })],
    outages: [{ service: 'ssm', from: '510s' }],
  });
  const { told } = await outcomeOf(failing(simulation, 'compute', 'consoleOutput', (minute) => minute === 8));
  expect([told, storedCause(simulation)]).toEqual([['8 opened kubelet-config-invalid'], 'kubelet-config-invalid']);
});

describe('evidence adds up over attempts', () => {
  const controlPlane = (ssmOutage) =>
    simulate({
      instances: [
        worker({ id: 'i-1', status: 'impaired', logs: { bootstrap: '[control-plane] Creating static Pod\n' } }),
      ],
      outages: [{ service: 'ssm', ...ssmOutage }],
    });

  test.each([
    ['the host logs come first', { from: '510s' }, (minute) => minute === 8],
    ['the checks come first', { from: '8m', to: '9m' }, (minute) => minute >= 9],
  ])('when %s', async (_order, ssmOutage, isThrottled) => {
    const { first, simulation } = await outcomeOf(
      failing(controlPlane(ssmOutage), 'inspector', 'statuses', isThrottled),
    );
    expect([first.cause, first.reason]).toEqual(['instance-impaired', 'protected']);
    expect(diagnose(JSON.parse(simulation.bucket.objects.get(BUNDLE)))).toMatchObject({
      cause: 'instance-impaired',
      controlPlane: true,
    });
  });

  test('and newer logs win, though a check has since failed', async () => {
    const simulation = simulate({ instances: [geoBlocked({ id: 'i-1' })], outages: [BLIND_OVER_DEADLINE] });
    beforePass(simulation, 13, ({ world }) => {
      world.machine('i-1').spec.logs = { kubelet: 'kubelet: Error: unknown flag: --network-plugin\n' };
    });
    const { terminated, first } = await outcomeOf(
      failing(simulation, 'inspector', 'statuses', (minute) => minute >= 19),
    );
    expect([terminated, first.cause]).toEqual([[], 'kubelet-config-invalid']);
  });

  test('but a check that the machine has since disproved is not revived', async () => {
    const simulation = simulate({ instances: [worker({ id: 'i-1', profile: null, registerAt: '510s' })] });
    failing(simulation, 'compute', 'consoleOutput', (minute) => minute === 8);
    const { told, first } = await outcomeOf(failing(simulation, 'inspector', 'statuses', (minute) => minute > 8));
    expect(told[0]).toBe('8 opened instance-credentials-missing');
    expect(first.cause).not.toBe('instance-credentials-missing');
  });

  test('and a bundle that cannot be read is not overwritten', async () => {
    const simulation = failing(controlPlane({ from: '510s' }), 'inspector', 'statuses', (minute) => minute === 8);
    await outcomeOf(failing(simulation, 'evidence', 'get', (minute) => minute > 8));
    expect(simulation.bucket.objects.get(BUNDLE)).toContain('Creating static Pod');
  });
});

describe('an SSM agent that comes online after the verdict', () => {
  const withLateAgent = (logs) =>
    beforePass(simulate({ instances: [worker({ id: 'i-1', ssm: false, logs })] }), 13, ({ world }) => {
      world.machine('i-1').spec.ssm = true;
    });

  test('gives the cause after the next sweep', async () => {
    const { told, simulation } = await outcomeOf(withLateAgent(BAD_FLAG));
    expect(told.filter((message) => message.includes('opened'))).toEqual([
      '8 opened unknown',
      '16 opened kubelet-config-invalid',
    ]);
    expect(storedCause(simulation)).toBe('kubelet-config-invalid');
  });

  test('is noticed after the retries have run out', async () => {
    const simulation = simulate({
      until: '85m',
      instances: [worker({ id: 'i-1', ssm: false, logs: BAD_FLAG })],
      outages: [{ service: 'ssm', to: '60m' }],
    });
    const { first } = await outcomeOf(
      beforePass(simulation, 80, ({ world }) => (world.machine('i-1').spec.ssm = true)),
    );
    expect(first.cause).toBe('kubelet-config-invalid');
  });

  test('is left alone if the cause is known', async () => {
    const { calls } = await outcomeOf(withLateAgent({ console: 'logs/panic-console.log' }));
    expect(calls).not.toHaveProperty(['ssm:SendCommand']);
  });
});

describe('before a termination, the bundle is read back', () => {
  const pausedUntil12 = (change) =>
    beforePass(
      simulate({ instances: [geoBlocked({ id: 'i-1' })], pauses: [{ from: '0s', to: '12m' }] }),
      11,
      ({ bucket }) => change(bucket.objects),
    );
  const rewriting = (change) => (objects) => {
    const bundle = JSON.parse(objects.get(BUNDLE));
    objects.set(BUNDLE, JSON.stringify({ ...bundle, diagnosis: { ...bundle.diagnosis, ...change } }));
  };

  test.each([
    ['is missing', (objects) => objects.delete(BUNDLE)],
    ['is cut short', (objects) => objects.set(BUNDLE, objects.get(BUNDLE).slice(0, 100))],
    ['names another cause', rewriting({ cause: 'unknown' })],
  ])('and collected again if it %s', async (_how, change) => {
    const { terminatedAt, simulation } = await outcomeOf(pausedUntil12(change));
    expect([terminatedAt, storedCause(simulation)]).toEqual([[14], 'artifact-geo-blocked']);
  });

  test.each([
    ['is damaged', (text) => text.slice(0, 100), [14]],
    ['is of a later format', (text) => text.replace('"format":1', '"format":2'), []],
  ])('and reported if it %s', async (_how, change, expected) => {
    const simulation = pausedUntil12((objects) => objects.set(BUNDLE, change(objects.get(BUNDLE))));
    const metrics = [];
    simulation.reconcilers[0].ports.telemetry = { log: () => undefined, metric: (name) => metrics.push(name) };
    expect((await outcomeOf(simulation)).terminatedAt).toEqual(expected);
    expect(metrics).toContain('UnreadableItems');
    expect(JSON.parse(simulation.bucket.objects.get(BUNDLE)).format).toBe(expected.length > 0 ? 1 : 2);
  });

  test('and believed if it shows that the instance registered', async () => {
    const { terminated, first } = await outcomeOf(pausedUntil12(rewriting({ registered: true })));
    expect([terminated, first.reason]).toEqual([[], 'registered']);
  });

  test('and waited for while the bucket does not answer', async () => {
    const simulation = simulate({ instances: [geoBlocked()] });
    const { terminatedAt } = await outcomeOf(failing(simulation, 'evidence', 'get', (minute) => minute < 11));
    expect(terminatedAt).toEqual([12]);
  });
});

describe('a source that fails at the deadline', () => {
  const scenario = (kubelet, to?) => ({
    instances: [worker({ logs: { console: 'ena 0000:00:05.0 eth0: Keep alive watchdog timeout.\n', kubelet } })],
    outages: [{ service: 'ssm', from: '8m', to }],
  });

  test('is asked again before a termination, and may show a registration', async () => {
    const { terminated, first } = await replay(scenario('"Successfully registered node" node="a"\n', '9m'));
    expect([terminated, first.reason]).toEqual([[], 'registered']);
  });

  test('is asked again at the end of a fresh grace too', async () => {
    const { instances } = scenario('Started\n');
    const simulation = simulate({
      instances,
      outages: [BLIND_OVER_DEADLINE, { service: 'ssm', from: '20m', to: '21m' }],
    });
    beforePass(simulation, 14, ({ world }) => {
      world.machines[0].spec.logs.kubelet = '"Successfully registered node" node="a"\n';
    });
    const { terminated, first } = await outcomeOf(simulation);
    expect([terminated, first.reason]).toEqual([[], 'registered']);
  });

  test('delays a replacement by two minutes at most, and its alert not at all', async () => {
    const { terminatedAt, told } = await replay(scenario('Started\n'));
    expect([terminatedAt, told[0]]).toEqual([[10], '8 opened instance-impaired']);
  });
});
