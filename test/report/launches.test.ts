// What each kind of launch adds to the report, through the real reconciler.
import { range } from 'es-toolkit';
import { reportOf } from '../../cli/simulator/result.js';
import { addUp, histogramOf, NOTHING } from '../../lambda/core/model/tally.js';
import { headlineOf } from '../../lambda/core/report/launches/wording.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../lambda/core/util/time.js';
import { beforePass, geoBlocked, healthy, outcomeOf, simulate, TAGS, worker } from '../support/replay.js';

const notifying = (scenario) => simulate({ cluster: { mode: 'notify' }, ...scenario });
const reportOn = async (scenario) => reportOf(await notifying(scenario).run());
const inPool = (more) => ({ nodePool: 'apps', tags: TAGS, ...more });
const stored = ({ table }, prefix) => table.items.filter(({ sk }) => sk.startsWith(prefix));
const exactly = (seconds) => ({ p50: seconds, p95: seconds });

async function sweepAt(simulation, time) {
  simulation.world.time = time;
  await simulation.reconcileAll();
}

test('sums up launches, failures, their causes and hours, and the time to join', async () => {
  const instances = [healthy({ count: 18, registerAt: '61s', readyAt: '100s' }), geoBlocked({ count: 2 })];
  expect(await reportOn({ instances })).toMatchObject({
    ...{ launches: 20, failed: 2, failureRate: 0.1, wastedHours: 1, notRecorded: [] },
    causes: [{ cause: 'artifact-geo-blocked', count: 2, wastedHours: 1 }],
    groups: [{ name: 'workers', launches: 20, failed: 2, registeredSeconds: exactly(61), joinSeconds: exactly(100) }],
  });
});

test.each([[[]], [[{ service: 'events', from: '8m30s', to: '30m' }]]])(
  'counts the hours of an instance that EC2 left out of its lists just before its end, with the outages %j',
  async (outages) => {
    const simulation = notifying({ outages, instances: [geoBlocked({ terminateAt: '15m' })] });
    const { compute } = simulation.reconcilers[0].ports;
    const isLeftOut = () => simulation.world.time >= 9 * MINUTE && simulation.world.time < 15 * MINUTE;
    const { instances, taggedInstances } = compute;
    compute.instances = async (ids) => (isLeftOut() ? [] : instances(ids));
    compute.taggedInstances = async (...args) => (isLeftOut() ? { instances: [] } : taggedInstances(...args));
    expect((await reportOf(await simulation.run())).wastedHours).toBe(0.25);
  },
);

test('rounds the failure rate only once', async () => {
  const report = await reportOn({ until: '10m', instances: [healthy({ count: 21 }), geoBlocked()] });
  expect(headlineOf(report)).toContain('1 of 22 launches failed (4.55%)');
});

test("a day's times stay far below DynamoDB's 400 KB, though no two joins of a day take as long", () => {
  const times = range(DAY / SECOND)
    .map(histogramOf)
    .join(' ');
  const totals = addUp([{ ...NOTHING, firstAt: 0, registered: times, ready: times, usable: times }]);
  expect(JSON.stringify(totals).length).toBeLessThan(70_000);
});

test('shows an image that slows joins by 40 s', async () => {
  const instances = [
    healthy({ count: 19, image: 'ami-old', readyAt: '100s' }),
    healthy({ count: 2, image: 'ami-new', launchAt: '5m', readyAt: '7m20s' }),
  ];
  const { joinSeconds, images, groups } = await reportOn({ instances });
  expect(joinSeconds).toEqual({ p50: 100, p95: 140 });
  expect(images).toMatchObject([
    { name: 'ami-old', joinSeconds: exactly(100) },
    { name: 'ami-new', joinSeconds: exactly(140) },
  ]);
  expect(groups[0].images.map(({ slowerBySeconds }) => slowerBySeconds)).toEqual([null, 40]);
});

const TAINT = 'node.cilium.io/agent-not-ready';
const JOINED = { launches: 1, joined: 1, failed: 0, wastedHours: 0 };
const FAILED = { launches: 1, joined: 0, failed: 1 };

test.each([
  ['joins late', geoBlocked({ readyAt: '12m' }), { ...JOINED, joinedLate: 1, causes: [], joinSeconds: exactly(720) }],
  ['fails and still runs', geoBlocked(), { ...FAILED, wastedHours: 0.5 }],
  ['fails and is deleted by its owner', geoBlocked({ terminateAt: '15m' }), { ...FAILED, wastedHours: 0.25 }],
  ['fails and is restarted in vain', geoBlocked({ restartAt: '27m' }), { ...FAILED, wastedHours: 0.5 }],
  ['fails, is restarted and joins', geoBlocked({ restartAt: '10m', readyAt: '12m' }), { ...JOINED, joinedLate: 1 }],
  [
    'leaves unjoined before its verdict',
    worker({ terminateAt: '9m', launchAt: '0s', type: 'm7g.metal' }),
    { ...FAILED, wastedHours: 0.15 },
  ],
  [
    'is scaled in before its verdict',
    worker({ terminateAt: '3m', terminatedBy: 'scale-in' }),
    { launches: 1, left: 1, failed: 0, failureRate: null },
  ],
  ['is within its grace', worker({ launchAt: '27m' }), { launches: 1, pending: 1, failureRate: null }],
  ['joins and is restarted', healthy({ restartAt: '10m' }), { ...JOINED, joinSeconds: exactly(90) }],
  ['is held by a launch hook', healthy({ inServiceAt: '5m' }), { ...JOINED, joinSeconds: exactly(90) }],
  ['stays in a warm pool', worker({ warmPool: true }), { launches: 0 }],
  [
    'leaves a warm pool',
    worker({ warmPool: true, inServiceAt: '20m10s', readyAt: '20m45s' }),
    { ...JOINED, joinSeconds: exactly(35) },
  ],
  ['is to be ignored', worker({ tags: { ...TAGS, 'joinwatch:ignore': 'true' }, terminateAt: '20s' }), { launches: 0 }],
  [
    'has a NodeClaim that dates its becoming usable',
    inPool({ readyAt: '70s', node: { resources: { 'nvidia.com/gpu': '205s' } } }),
    { readySeconds: exactly(70), joinSeconds: exactly(205) },
  ],
  [
    'loses a taint at a time that nothing records',
    healthy({ node: { taints: { [TAINT]: '205s' } } }),
    { readySeconds: exactly(90), joinSeconds: exactly(240) },
  ],
  [
    'has a taint that its NodeClaim does not wait for',
    inPool({ readyAt: '70s', node: { taints: { [TAINT]: '205s' } } }),
    { joinSeconds: exactly(240) },
  ],
])('an instance that %s', async (_, instance, figures) => {
  expect(await reportOn({ instances: [instance] })).toMatchObject(figures);
});

test("takes the Node's times, however late it could look", async () => {
  const outages = [{ service: 'kubernetes', from: '0s', to: '20m' }];
  expect(await reportOn({ instances: [healthy()], outages })).toMatchObject({ ...JOINED, joinSeconds: exactly(90) });
});

test('counts a replaced instance until its end, and its successor as a launch', async () => {
  const report = await reportOf(await simulate({ instances: [geoBlocked()] }).run());
  expect(report).toMatchObject({ launches: 2, joined: 1, failed: 1, wastedHours: 0.13 });
});

test('does not count the hours for which a failed instance is stopped', async () => {
  const simulation = notifying({ instances: [geoBlocked({ restartAt: '24m' })] });
  const [machine] = simulation.world.machines;
  const describe = machine.describe.bind(machine);
  machine.describe = (time) =>
    time >= 12 * MINUTE && time < 24 * MINUTE ? { ...describe(time), state: 'stopped' } : describe(time);
  expect(await reportOf(await simulation.run())).toMatchObject({ ...FAILED, wastedHours: 0.3 });
});

test('counts launches that made no instance apart, and each once', async () => {
  const failedLaunches = [
    { at: '1m', group: 'workers', message: 'We currently do not have sufficient capacity' },
    { at: '2m', group: 'workers', message: 'We currently do not have sufficient capacity' },
    { at: '6m', nodePool: 'apps', message: 'InsufficientInstanceCapacity: none left' },
  ];
  expect(await reportOn({ instances: [healthy()], failedLaunches })).toMatchObject({
    ...{ ...JOINED, launchErrors: 3, images: [{ launches: 1 }] },
    groups: [
      { name: 'workers', launchErrors: 2 },
      { name: 'apps', launches: 0, launchErrors: 1 },
    ],
  });
});

describe('what was not recorded', () => {
  const instances = [healthy({ count: 3 }), geoBlocked(), healthy({ launchAt: '12m', readyAt: '13m' })];
  const untilMinute10 = [{ cluster: 'demo', from: '2026-01-05T09:00:00Z', to: '2026-01-05T09:10:00Z' }];

  test('includes the launches before the installation', async () => {
    expect(await reportOn({ installedAt: '10m', instances })).toMatchObject({ ...JOINED, notRecorded: untilMinute10 });
  });

  test('includes the launches before an upgrade', async () => {
    const simulation = beforePass(notifying({ instances }), 10, async ({ table }) => {
      for (const item of table.items)
        await table.put({ ...item, body: { ...item.body, recordedSince: undefined, outcome: undefined } }, 'any');
    });
    expect(await reportOf(await simulation.run())).toMatchObject({ ...JOINED, notRecorded: untilMinute10 });
  });

  test('includes the time for which the reconciler was stopped', async () => {
    const simulation = await notifying({ instances }).run();
    simulation.world.time = 2 * DAY;
    expect(await reportOf(simulation)).toMatchObject({
      ...{ launches: 5, wastedHours: 0.5, notRecorded: [{ from: '2026-01-05T09:30:00Z' }] },
      days: [{ launches: 5, complete: false }, { launches: null, failed: null }, { launches: null }],
    });

    await sweepAt(simulation, 2 * DAY);
    expect(await reportOf(simulation)).toMatchObject({
      notRecorded: [{ from: '2026-01-05T09:30:00Z', to: '2026-01-07T08:00:00Z' }],
      days: [{ launches: 5 }, { launches: null }, { launches: 0, complete: false }],
    });
  });

  test('includes the days that have expired', async () => {
    const simulation = await notifying({ instances }).run();
    simulation.world.time = 402 * DAY;
    const [item] = stored(simulation, 'cluster');
    await simulation.table.put({ ...item, body: { ...item.body, eventsReadAt: simulation.world.clock.now() } }, 'any');
    const { launches, days, notRecorded } = await reportOf(simulation);
    expect([launches, days.slice(0, 3).map((day) => day.launches)]).toEqual([0, [null, null, 0]]);
    expect(notRecorded).toMatchObject([{ to: '2026-01-07T00:00:00Z' }]);
  });
});

describe('when watches go into the totals', () => {
  const gone = { terminateAt: '15m' };
  const scenario = {
    until: '20m',
    instances: [healthy({ count: 2, ...gone }), healthy({ group: 'other', ...gone }), geoBlocked(gone)],
  };
  const figuresOf = async (simulation) => {
    const { launches, causes, groups, images } = await reportOf(simulation);
    return { launches, causes, groups, images };
  };

  /** Calls `around(item, write)` in place of each write. */
  function interceptWrites({ table, reconcilers: [{ ports }] }, around) {
    ports.table = Object.create(table, {
      put: { value: (item, expected) => around(item, () => table.put(item, expected)) },
      delete: { value: (key, expected) => around(key, () => table.delete(key, expected)) },
    });
  }

  test('a crash before or after any write counts each launch once', async () => {
    let crashed = true;
    let crashAt = 0;
    for (; crashed; crashAt++) {
      const simulation = await notifying(scenario).run();
      const expected = await figuresOf(simulation);
      let chances = 0;
      const mayCrash = () => (chances++ >= crashAt ? Promise.reject(new Error('crash')) : undefined);
      interceptWrites(simulation, async (_, write) => void [await mayCrash(), await write(), await mayCrash()]);
      crashed = await sweepAt(simulation, 4 * HOUR).then(() => false, Boolean);
      expect(await figuresOf(simulation)).toEqual(expected);

      interceptWrites(simulation, (_, write) => write());
      await sweepAt(simulation, 5 * HOUR);
      expect(await figuresOf(simulation)).toEqual(expected);
      expect([stored(simulation, 'watch#').length, stored(simulation, 'launches#').length]).toEqual([1, 2]);
    }
    expect(crashAt).toBeGreaterThan(14);
  });

  test('a pass that wakes after others have counted and forgotten its watches adds nothing', async () => {
    const instances = [healthy(gone), healthy({ terminateAt: '30m' })];
    const simulation = await notifying({ until: '35m', instances }).run();
    const { table, reconcilers } = simulation;
    const others = async () => {
      reconcilers[0].ports = { ...reconcilers[0].ports, table };
      for (const minute of [205, 215]) await sweepAt(simulation, minute * MINUTE);
      // It is the lease that must stop the sleeper, not its time limit.
      simulation.world.time = 200 * MINUTE;
    };
    const getMany = async (keys) => (keys[0].sk.startsWith('launches#') && (await others()), table.getMany(keys));
    reconcilers[0].ports.table = Object.create(table, { getMany: { value: getMany } });
    await sweepAt(simulation, 200 * MINUTE);
    expect(stored(simulation, 'launches#')).toMatchObject([{ body: { joined: 2, counted: [expect.any(String)] } }]);
  });

  test('totals that cannot be written delay no alert, and lose no launch', async () => {
    const failedLaunches = [{ at: '1m', group: 'workers', message: 'We currently do not have sufficient capacity' }];
    const busy = {
      until: '220m',
      failedLaunches,
      instances: [...scenario.instances, geoBlocked({ launchAt: '192m' })],
    };
    const [sound, broken] = [notifying(busy), notifying(busy)];
    const refused = new ServiceError('dynamodb:PutItem', 'throttled', 'no');
    interceptWrites(broken, ({ sk }, write) => (sk.startsWith('launches#') ? Promise.reject(refused) : write()));
    expect((await outcomeOf(broken)).alerts).toEqual((await outcomeOf(sound)).alerts);
    expect(stored(broken, 'launches#')).toEqual([]);
    expect(await reportOf(broken)).toEqual(await reportOf(sound));

    interceptWrites(broken, (_, write) => write());
    for (const simulation of [sound, broken]) await sweepAt(simulation, 230 * MINUTE);
    expect(stored(broken, 'launches#')).toHaveLength(3);
    expect(await reportOf(broken)).toEqual({ ...(await reportOf(sound)), launchErrors: 1 });
  });

  test('an instance that a termination hook holds for hours is one launch', async () => {
    const simulation = await notifying({ until: '5m', instances: [geoBlocked()] }).run();
    const [machine] = simulation.world.machines;
    machine.membership = () => ({ id: machine.id, lifecycle: 'Terminating:Wait', protectedFromScaleIn: false });
    for (const hours of [1, 2, 5, 6, 7]) await sweepAt(simulation, hours * HOUR);
    expect((await reportOf(simulation)).launches).toBe(1);
  });

  test('a burst takes several sweeps, and no item grows large', async () => {
    const simulation = notifying({ instances: [healthy({ count: 2100, terminateAt: '4m' })] });
    await simulation.install();
    for (const minute of [3, 8, 200]) await sweepAt(simulation, minute * MINUTE);
    expect([stored(simulation, 'watch#').length, (await reportOf(simulation)).joined]).toEqual([101, 2100]);
    await sweepAt(simulation, 205 * MINUTE);
    expect(stored(simulation, 'launches#')).toMatchObject([{ body: { usable: '90:2100', counted: { length: 100 } } }]);
    expect(simulation.table.usage.largestItemBytes).toBeLessThan(50_000);
  });
});
