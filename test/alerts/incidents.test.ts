import { muteAlerts } from '../../lambda/core/store/controls.js';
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

test('one incident holds every group that fails for one cause', async () => {
  const { messages } = await replay({ instances: [worker({ group: 'a', count: 2 }), worker({ group: 'b' })] });
  expect(messages).toMatchObject([
    {
      headline: 'demo: 3 instances in 2 groups did not join',
      groups: [
        { name: 'a', failed: 2 },
        { name: 'b', failed: 1 },
      ],
    },
  ]);
});

test('an incident is updated only with news, and not at every failure', async () => {
  const { told } = await replay({
    until: '60m',
    cluster: { mode: 'notify' },
    instances: [worker({ count: 15, spread: '15m' }), healthy({ count: 60, spread: '30m' })],
  });
  expect(told).toEqual(['8 opened unknown', '18 updated unknown', '38 updated unknown']);
});

test('it resolves after 15 quiet minutes, saying whether anything has joined', async () => {
  const gone = worker({ terminateAt: '10m' });
  const resolution = async (instances) =>
    (await replay({ instances })).alerts.map((alert) => `${alert.atSeconds / 60} ${alert.resolution}`);
  expect(await resolution([gone, healthy()])).toEqual(['8 null', '25 unproven']);
  expect(await resolution([gone, worker({ launchAt: '12m', readyAt: '13m' })])).toEqual(['8 null', '25 recovered']);
});

test('a failure after the resolution opens another incident', async () => {
  const { alerts } = await replay({ until: '40m', instances: [geoBlocked(), geoBlocked({ launchAt: '25m' })] });
  expect(alerts.map(({ kind }) => kind)).toEqual(['opened', 'resolved', 'opened']);
  expect(alerts[2].incidentId).not.toBe(alerts[0].incidentId);
});

test.each([
  ['one worker replaced', [geoBlocked()], 'info'],
  ['one worker left failing', [worker(), healthy()], 'warning'],
  ['a whole small group', [worker({ count: 2 })], 'error'],
  ['five in a row', [worker({ count: 5 }), healthy({ count: 19 })], 'error'],
  ['five among many joins', [worker({ count: 5 }), healthy({ count: 20 })], 'warning'],
  [
    'a control-plane machine, with the API up',
    [worker({ tags: { ...TAGS, 'k8s.io/role/control-plane': '1' } })],
    'error',
  ],
])('severity follows impact: %s', async (_impact, instances, severity) => {
  expect((await replay({ instances })).alerts[0].severity).toBe(severity);
});

test('an outage of every destination delays the alerts, and not the replacement', async () => {
  const { terminatedAt, told } = await replay({
    until: '70m',
    instances: [geoBlocked()],
    outages: [{ service: 'slack', to: '60m' }],
  });
  expect([terminatedAt, told]).toEqual([[8], ['60 opened artifact-geo-blocked', '60 resolved artifact-geo-blocked']]);
});

test('an outage of the queue loses no alert, not even behind an unsent resolution', async () => {
  const instances = [geoBlocked(), geoBlocked({ launchAt: '18m', group: 'batch' })];
  const { told } = await replay({ until: '35m', instances, outages: [{ service: 'sqs', from: '20m', to: '30m' }] });
  expect(told.map((line) => line.split(' ', 2).join(' '))).toEqual(['8 opened', '30 resolved', '30 opened']);
});

/** What each destination received, as "minute kind". */
async function received(simulation) {
  const heard = {};
  simulation.notifier.sender = {
    send: async ({ name }, { kind }) => void (heard[name] ??= []).push(`${simulation.world.time / 60_000} ${kind}`),
  };
  await outcomeOf(simulation);
  return heard;
}

test('a destination hears of its clusters, from its least severity to the resolution', async () => {
  const pager = { type: 'pagerduty', secret: 'key', minSeverity: 'error' };
  const settings = {
    clusters: [{ name: 'demo' }, { name: 'other' }],
    destinations: [pager, { ...pager, name: 'theirs', clusters: ['other'] }],
  };
  const instances = [
    worker({ terminateAt: '20m' }),
    worker({ count: 4, launchAt: '5m', terminateAt: '20m' }),
    healthy(),
  ];
  const heard = await received(simulate({ until: '40m', settings, instances }));
  expect(heard).toEqual({
    sns: ['8 opened', '13 escalated', '30 escalated', '35 resolved'],
    eventbridge: heard.sns,
    pagerduty: ['13 escalated', '30 escalated', '35 resolved'],
  });
});

describe('a mute', () => {
  const muted = (scenario, topic, from, minutes) =>
    received(
      beforePass(simulate(scenario), from, ({ table, world }) =>
        muteAlerts(table, 'demo', {
          by: 'ops',
          reason: 'known',
          topic,
          at: world.clock.now(),
          until: world.clock.now() + minutes * 60_000,
        }),
      ),
    );

  test('delays the alert to people, and not the event', async () => {
    expect(await muted({ instances: [worker()] }, null, 0, 20)).toEqual({
      sns: ['20 opened'],
      eventbridge: ['8 opened', '20 opened'],
    });
  });

  test('of one cause leaves the others alone', async () => {
    expect((await muted({ instances: [worker()] }, 'disk-full', 0, 20)).sns).toEqual(['8 opened']);
  });

  test('hides neither a termination nor the end of an incident that people know of', async () => {
    expect((await muted({ instances: [geoBlocked()] }, null, 0, 60)).sns).toEqual(['23 resolved']);
    expect((await muted({ instances: [worker({ terminateAt: '10m' })] }, null, 9, 60)).sns).toEqual([
      '8 opened',
      '25 resolved',
    ]);
  });
});

test('an incident stays open until its marks are cleared, so that no successor counts them again', async () => {
  const simulation = simulate({ until: '50m', instances: [geoBlocked()] });
  const { table, world } = simulation;
  // From the write that counts the marks until minute 30, every pass is out of time.
  const isLate = () => world.time < 30 * 60_000 && table.items.some(({ sk }) => sk.startsWith('incident#'));
  simulation.reconcilers[0].ports.clock = { now: () => world.clock.now() + (isLate() ? 45_000 : 0) };
  const { told } = await outcomeOf(simulation);
  expect(told.map((message) => message.split(' ')[1])).toEqual(['opened', 'resolved']);
});

test('an incident whose machine fails on under another cause says that it moved', async () => {
  const { told, messages } = await replay({
    until: '60m',
    instances: [worker({ logs: { kubelet: 'logs/kubelet-bad-flag.log' } })],
    outages: [{ service: 'ssm', to: '10m' }],
  });
  expect(told.map((line) => line.replace(/^\d+ /, ''))).toEqual([
    'opened unknown',
    'opened kubelet-config-invalid',
    'resolved unknown',
  ]);
  expect(messages[2]).toMatchObject({ resolution: 'moved', movedTo: 'kubelet-config-invalid' });
  expect(messages[2].headline).toContain('moved to kubelet-config-invalid');
});

test.each(['control-plane-goes-down', 'control-plane-down'])('%s is one critical incident', async (name) => {
  const { alerts } = await replayFile(name);
  expect([new Set(alerts.map(({ incidentId }) => incidentId)).size, alerts[0].severity]).toEqual([1, 'critical']);
});

test('the headline counts every group', async () => {
  const instances = Array.from({ length: 120 }, (_, index) => worker({ group: `g${index}` }));
  const { alerts } = await replay({ until: '20m', cluster: { mode: 'notify' }, instances });
  expect(alerts.at(-1).headline).toContain('120 instances in 120 groups');
});
