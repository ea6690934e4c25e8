// Machines that their owner deletes, or that a hook holds, before the grace has ended.
import { ConflictError } from '../../lambda/core/util/errors.js';
import { GEO_LOGS, healthy, outcomeOf, replay, simulate, TAGS, worker } from '../support/replay.js';

const logs = GEO_LOGS;
const metal = { type: 'm7i.metal-24xl', terminateAt: '15m' };

describe('an instance that is deleted inside its grace', () => {
  test('is told of before Karpenter deletes it, with the cause from its host logs', async () => {
    const { told } = await replay({ instances: [{ ...metal, logs, tags: { ...TAGS, 'karpenter.sh/nodepool': 'a' } }] });
    expect(told[0]).toBe('13 opened artifact-geo-blocked');
  });

  test.each(['5m', '9m', '15m'])('at %s is told of with the logs that were collected before', async (terminateAt) => {
    const { alerts } = await replay({ instances: [worker({ ...metal, logs, terminateAt })] });
    expect(alerts[0]).toMatchObject({ atSeconds: parseInt(terminateAt) * 60, cause: 'artifact-geo-blocked' });
  });

  test('is told of without a cause if it had run for eight minutes', async () => {
    expect((await replay({ instances: [worker({ windows: true, terminateAt: '8m' })] })).told[0]).toBe(
      '8 opened unknown',
    );
  });

  test('is told of though a restart has interrupted those eight minutes', async () => {
    expect((await replay({ instances: [worker({ restartAt: '6m', terminateAt: '10m' })] })).told[0]).toBe(
      '10 opened unknown',
    );
  });

  test("is told of as the cluster's third in an hour, whatever the groups", async () => {
    const instances = [0, 25, 55].map((at) =>
      worker({ group: `g${at}`, launchAt: `${at}m`, terminateAt: `${at + 3}m` }),
    );
    const { alerts } = await replay({ until: '60m', instances });
    expect(alerts).toMatchObject([{ atSeconds: 58 * 60, counts: { failed: 3 } }]);
  });

  test.each(['scale-in', 'spot'])('by %s is not told of', async (terminatedBy) => {
    expect((await replay({ instances: [worker({ ...metal, logs, terminatedBy })] })).told).toEqual([]);
  });

  test('keeps its incident open for as long as every launch fails', async () => {
    const { alerts } = await replay({ until: '2h', instances: [worker({ ...metal, logs, count: 8, spread: '130m' })] });
    expect(new Set(alerts.map(({ incidentId, cause }) => `${incidentId} ${cause}`)).size).toBe(1);
    expect(alerts.map(({ kind }) => kind)).not.toContain('resolved');
  });
});

describe('a launch hook', () => {
  test.each([0, 1, 31, 59])('holds back replacement, but no named cause: launched at %i s', async (second) => {
    const held = worker({ logs, publicIp: true, launchAt: `${second}s`, inServiceAt: '2h' });
    const { alerts, terminated } = await replay({ instances: [held] });
    expect([alerts[0].cause, terminated]).toEqual(['artifact-geo-blocked', []]);
    expect(alerts[0].atSeconds).toBeLessThanOrEqual(second + 8 * 60 + 90);
  });

  test('that holds a burst has all of it counted', async () => {
    const { alerts } = await replay({ instances: [worker({ logs, count: 23, inServiceAt: '2h' })] });
    expect(alerts[0].counts.failed).toBe(23);
  });

  test('that is slow on a healthy machine stays quiet', async () => {
    const instances = [worker({ inServiceAt: '20m', readyAt: '23m', logs: { console: 'logs/boot-console.log' } })];
    expect((await replay({ instances })).told).toEqual([]);
  });

  test('that abandons the instance is told of, however soon', async () => {
    expect((await replay({ instances: [worker({ inServiceAt: '2h', terminateAt: '5m' })] })).told[0]).toBe(
      '5 opened unknown',
    );
  });
});

test("a group's grace tag counts for the alert too, unless the instance has its own", async () => {
  const groups = { workers: { tags: { ...TAGS, 'joinwatch:grace': '30m' } } };
  expect((await replay({ groups, instances: [worker({ readyAt: '12m' })] })).told).toEqual([]);
  const own = worker({ tags: { ...TAGS, 'joinwatch:grace': '10m' } });
  expect((await replay({ groups, instances: [own] })).told).toEqual(['10 opened unknown']);
});

test('an instance that joins within three minutes costs no command, and an empty console no object', async () => {
  const { calls, simulation } = await replay({ instances: [healthy({ readyAt: '170s' })] });
  expect([calls['ec2:GetConsoleOutput'], calls['ssm:SendCommand'], simulation.bucket.objects.size]).toEqual([
    1,
    undefined,
    0,
  ]);
});

test.each([0, 1, 59])(
  'a bootstrap that has failed for good is told of by minute 5, and not replaced: %i s',
  async (second) => {
    const console = [
      "[    8.402117] cloud-init[1533]: Cloud-init v. 24.1 running 'modules:final' at Mon, 05 Jan 2026 09:00:19 +0000.",
      '[   11.000000] cloud-init[1533]: 2026-01-05 09:00:22,000 - cc_scripts_user.py[WARNING]: Failed to run module scripts_user (scripts in /var/lib/cloud/instance/scripts)',
      '[   11.200000] cloud-init[1533]: Cloud-init v. 24.1 finished at Mon, 05 Jan 2026 09:00:22 +0000. Datasource DataSourceEc2.  Up 11.19 seconds',
    ].join('\n');
    const { alerts, terminated } = await replay({
      until: '7m',
      instances: [worker({ launchAt: `${second}s`, logs: { console } })],
    });
    expect([alerts[0].cause, terminated]).toEqual(['bootstrap-script-failed', []]);
    expect(alerts[0].atSeconds).toBeLessThanOrEqual(second + 300);
  },
);

test('the console of an instance that left during an outage of EC2 is read afterwards', async () => {
  const instances = [worker({ terminateAt: '100s', logs: { console: 'logs/panic-console.log' } })];
  const { told } = await replay({ instances, outages: [{ service: 'ec2', from: '90s', to: '20m' }] });
  expect(told[0]).toBe('20 opened boot-failure');
});

test('an instance that seemed to fail under a doubtful Node list is told of, though it is gone before it is counted', async () => {
  const outages = [{ service: 'foreign-cluster', from: '4m', to: '11m' }];
  const simulation = simulate({ outages, instances: [healthy(), worker({ id: 'i-lost', terminateAt: '10m' })] });
  const { table, world } = simulation;
  const put = table.put.bind(table);
  table.put = (item, expected) =>
    item.sk.startsWith('incident#') && world.time < 12 * 60_000
      ? Promise.reject(new ConflictError('the pass died'))
      : put(item, expected);
  expect((await outcomeOf(simulation)).alerts[0]).toMatchObject({ kind: 'blind', instances: ['i-lost'] });
});
