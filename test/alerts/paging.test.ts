import { muteAlerts } from '../../lambda/core/store/controls.js';
import { beforePass, healthy, outcomeOf, replay, simulate, TAGS, worker } from '../support/replay.js';

const cluster = { mode: 'notify' };
const logs = { kubelet: 'logs/kubelet-bad-flag.log' };
const broken = (more = {}) => worker({ logs, ...more });
const minutesOf = (alerts) => alerts.map(({ atSeconds }) => atSeconds / 60);
const firstAt = (alerts, severity) => minutesOf(alerts.filter((alert) => alert.severity === severity))[0];

describe('severity', () => {
  test('rises for a pool that is down, in at most nine messages in six hours', async () => {
    const instances = [healthy({ count: 4 }), { nodePool: 'apps', tags: TAGS, count: 4, logs }];
    const { alerts } = await replay({ until: '6h', cluster, replacements: 'fail', instances });
    expect([firstAt(alerts, 'error'), firstAt(alerts, 'critical')]).toEqual([24, 30]);
    expect(alerts.length).toBeLessThanOrEqual(9);
  });

  test('is error, and no more, for one group while others join', async () => {
    const instances = [
      broken({ count: 6, spread: '30m', terminateAt: '15m' }),
      healthy({ group: 'web', count: 6, spread: '60m' }),
    ];
    const { alerts, messages } = await replay({ until: '60m', cluster, instances, pendingPods: 12 });
    expect([firstAt(alerts, 'error'), firstAt(alerts, 'critical')]).toEqual([28, undefined]);
    expect(messages.find(({ severity }) => severity === 'error').impact).toEqual([
      'The last 5 launches of workers all failed.',
      '12 pods are waiting for a node.',
    ]);
  });

  test.each([
    ['one after another', { spread: '60m' }],
    ['in one scale-out', {}],
  ])('stays warning for scattered failures among many joins, %s', async (_how, spread) => {
    const { alerts } = await replay({
      until: '75m',
      cluster,
      instances: [healthy({ count: 60, ...spread }), broken({ count: 6, ...spread })],
    });
    expect(new Set(alerts.map(({ severity }) => severity))).toEqual(new Set(['warning']));
  });

  test('is critical at once where no Node is Ready, and nothing where scaling from zero works', async () => {
    expect((await replay({ firstNode: false, instances: [broken()] })).alerts).toMatchObject([
      { atSeconds: 480, severity: 'critical' },
    ]);
    expect((await replay({ firstNode: false, instances: [healthy()] })).alerts).toEqual([]);
  });

  test('is critical where no Node is Ready and launches make no instance', async () => {
    const failedLaunches = [
      { at: '1m', group: 'workers', message: 'There is no Spot capacity available that matches your request.' },
    ];
    const { alerts } = await replay({
      until: '10m',
      firstNode: false,
      groups: { workers: { tags: TAGS } },
      failedLaunches,
    });
    expect(firstAt(alerts, 'critical')).toBe(5);
  });

  test.each([
    [
      'is being created',
      { outages: [{ service: 'kubernetes', to: '15m' }], instances: [worker({ launchAt: '12m', readyAt: '17m' })] },
    ],
    [
      'has been deleted',
      {
        outages: [{ service: 'kubernetes', from: '12m' }],
        instances: [healthy({ terminateAt: '10m', terminatedBy: 'scale-in' })],
      },
    ],
  ])('a cluster that %s is no incident', async (_what, scenario) => {
    expect((await replay({ until: '60m', firstNode: false, ...scenario })).told).toEqual([]);
  });

  test('an outage ends when the last machine of the cluster is gone', async () => {
    const outages = [{ service: 'kubernetes', from: '10m' }];
    const { told } = await replay({
      until: '60m',
      firstNode: false,
      outages,
      instances: [healthy({ terminateAt: '20m' })],
    });
    expect(told).toEqual(['14 blind null', '35 resolved null']);
  });
});

describe('messages', () => {
  test('back off', async () => {
    const instances = [
      healthy({ count: 150, spread: '12h' }),
      broken({ count: 72, spread: '12h', terminateAt: '15m' }),
    ];
    const { alerts } = await replay({ until: '12h', cluster, instances });
    expect(minutesOf(alerts)).toEqual([8, 18, 38, 78, 158, 318, 558]);
  });

  test.each([
    ['daily at warning', 1, '25h', [8, 1448]],
    ['every four hours at error', 2, '9h', [8, 248, 488]],
  ])('bring up a forgotten machine %s', async (_when, count, until, minutes) => {
    const { alerts, messages } = await replay({ until, cluster, instances: [broken({ count })] });
    expect([minutesOf(alerts), alerts[1].kind, alerts[1].reminder]).toEqual([minutes, 'updated', true]);
    expect(messages[1].news).toMatch(/has run for (1d|4h)8m/);
  });

  test('about a fault that is retried all day are one incident of at most 16', async () => {
    const { alerts } = await replay({
      until: '24h',
      cluster,
      instances: [broken({ count: 32, spread: '24h', terminateAt: '15m' })],
    });
    expect([
      new Set(alerts.map(({ incidentId }) => incidentId)).size,
      alerts.filter(({ kind }) => kind === 'resolved').length,
    ]).toEqual([1, 1]);
    expect(alerts.length).toBeLessThanOrEqual(16);
  });

  test.each([
    ['a join', [healthy({ launchAt: '2h', readyAt: '122m' })], 'recovered', 122],
    ['a quiet day', [], 'unproven', 60 + 24 * 60],
  ])('of a reopened incident end with %s', async (_what, more, resolution, minute) => {
    const instances = [broken({ terminateAt: '15m' }), broken({ launchAt: '45m', terminateAt: '60m' }), ...more];
    const { alerts } = await replay({ until: `${minute + 5}m`, cluster, instances });
    expect(alerts.map(({ kind }) => kind)).toEqual(['opened', 'resolved', 'updated', 'resolved']);
    expect(alerts[3]).toMatchObject({ resolution, atSeconds: minute * 60 });
  });
});

describe('routing', () => {
  async function received(destination, scenario) {
    const destinations = [{ type: 'pagerduty', secret: 'key', ...destination }];
    const simulation = simulate({ until: '45m', cluster, settings: { destinations }, ...scenario });
    const heard = [];
    simulation.notifier.sender.send = async ({ type }, { kind, cause }) =>
      void (type === 'pagerduty' && heard.push(`${kind} ${cause}`));
    await simulation.run();
    return heard;
  }
  const instances = [broken({ group: 'gpu-a', terminateAt: '15m' }), worker({ group: 'web', terminateAt: '15m' })];

  test.each([[{ groups: ['gpu-*'] }], [{ causes: ['kubelet-config-invalid'] }]])('by %j', async (filter) => {
    expect(await received(filter, { instances })).toEqual([
      'opened kubelet-config-invalid',
      'resolved kubelet-config-invalid',
    ]);
  });

  test('follows an incident that moves', async () => {
    const heard = await received(
      { causes: ['unknown'] },
      { instances: [broken()], outages: [{ service: 'ssm', to: '10m' }] },
    );
    expect(heard).toEqual(['opened unknown', 'opened kubelet-config-invalid', 'resolved unknown']);
  });

  test("a group's mute holds until another group fails the same way", async () => {
    const simulation = simulate({
      cluster,
      instances: [broken({ group: 'gpu-a' }), broken({ group: 'web', launchAt: '10m' })],
    });
    const heard = [];
    simulation.notifier.sender.send = async ({ type }) =>
      void (type === 'sns' && heard.push(simulation.world.time / 60_000));
    const mute = ({ table, world }) =>
      muteAlerts(table, 'demo', {
        by: 'me',
        reason: '',
        topic: null,
        group: 'gpu-*',
        at: world.clock.now(),
        until: world.clock.now() + 3_600_000,
      });
    await beforePass(simulation, 1, mute).run();
    expect(heard).toEqual([18]);
  });
});

test('each finished watch makes one log line', async () => {
  const simulation = simulate({
    cluster,
    instances: [healthy(), broken({ terminateAt: '15m' }), worker({ terminateAt: '3m' }), broken()],
  });
  const lines = [];
  simulation.reconcilers[0].ports.telemetry = {
    metric() {},
    log: (_level, message, details) => message === 'watch finished' && lines.push(details),
  };
  await outcomeOf(simulation);
  expect(lines).toMatchObject([
    { status: 'joined', seconds: 90, group: 'workers' },
    { status: 'gone', seconds: 180 },
    { status: 'failed', seconds: 900, cause: 'kubelet-config-invalid' },
  ]);
});
