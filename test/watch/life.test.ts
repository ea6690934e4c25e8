import {
  beforePass,
  geoBlocked,
  healthy,
  outcomeOf,
  PANIC_LOGS,
  replay,
  replayFile,
  simulate,
  TAGS,
  worker,
} from '../support/replay.js';

describe('the grace', () => {
  test('leaves an instance alone until its last second', async () => {
    const { first, told } = await replay({ until: '8m', instances: [worker({ launchAt: '1s' })] });
    expect([first.state, told]).toEqual(['waiting', []]);
  });

  test('fails an instance at its deadline, and alerts in the same pass', async () => {
    const { first, told } = await replay({ until: '8m', instances: [worker()] });
    expect(first).toMatchObject({ state: 'failed', failure: 'never-registered', cause: 'unknown', action: 'notified' });
    expect(told).toEqual(['8 opened unknown']);
  });

  test.each([0, 1, 29, 59])(
    'alerts within 90 s of its end, and on a fatal cause within 4 minutes, for a launch at %i s',
    async (second) => {
      const launchAt = `${second}s`;
      const { alerts } = await replay({
        until: '12m',
        instances: [geoBlocked({ launchAt }), worker({ launchAt, logs: PANIC_LOGS })],
      });
      const after = (cause) => alerts.find((alert) => alert.cause === cause).atSeconds - second;
      expect(after('boot-failure')).toBeLessThanOrEqual(240);
      expect(after('artifact-geo-blocked') - 480).toBeLessThanOrEqual(90);
    },
  );

  test('comes from the tag, the group, the default or the kind of machine', async () => {
    const { failedAt } = await replayFile('grace');
    expect(['a1', 'a2', 'a3', 'a4', 'a5'].map(failedAt)).toEqual([5, 15, 8, 20, 20]);
  });

  test("is the first matching group's, else the cluster's, also on metal", async () => {
    const cluster = { grace: '6m', groups: { 'gpu-a*': { grace: '10m' }, '*gpu*': { grace: '4m' } } };
    const instances = [
      worker({ id: 'i-a', group: 'gpu-a1' }),
      worker({ id: 'i-b', group: 'big-gpu' }),
      worker({ id: 'i-c', type: 'c7g.metal' }),
    ];
    expect(['a', 'b', 'c'].map((await replay({ cluster, instances })).failedAt)).toEqual([10, 4, 6]);
  });

  test('starts when a lifecycle hook lets the instance into service, though a named cause is told before', async () => {
    const { instance, failedAt, terminatedAt } = await replayFile('lifecycle-hook');
    expect([failedAt('a1'), terminatedAt, instance('a2').state]).toEqual([8, [20], 'joined']);
  });

  test('does not stop a fatal cause from being told while a hook holds the instance', async () => {
    const { told, terminated } = await replay({
      instances: [worker({ inServiceAt: '25m', logs: PANIC_LOGS }), healthy()],
    });
    expect([told, terminated]).toEqual([['2 opened boot-failure'], []]);
  });

  test('starts when an instance leaves the warm pool', async () => {
    const { instance, failedAt } = await replayFile('warm-pool');
    expect([instance('a1').state, failedAt('a2')]).toEqual(['ignored', 28]);
  });

  test('starts again at a restart', async () => {
    const { failedAt, first } = await replayFile('restart');
    expect([failedAt('a1'), first.reason]).toEqual([13, 'not-fresh']);
  });
});

describe('a join', () => {
  test('is silent, and costs no console or SSM call', async () => {
    const { instances, alerts, calls } = await replay({ instances: [healthy({ count: 30 })] });
    expect(new Set(instances.map(({ state }) => state))).toEqual(new Set(['joined']));
    expect(alerts).toEqual([]);
    expect(Object.keys(calls).filter((call) => /^ssm|Console|^s3/.test(call))).toEqual([]);
  });

  test('is final, whatever happens to the Node later', async () => {
    const { instances, alerts } = await replay({
      instances: [healthy({ notReadyAt: '5m' }), healthy({ nodeDeletedAt: '5m' })],
    });
    expect([instances.map(({ state }) => state), alerts]).toEqual([['joined', 'joined'], []]);
  });

  test('after the verdict keeps the cause, and resolves the incident', async () => {
    const { first, told, alerts } = await replayFile('late-join');
    expect(first).toMatchObject({ state: 'joined', cause: 'artifact-geo-blocked', reason: null });
    expect(told).toEqual(['8 opened artifact-geo-blocked', '27 resolved artifact-geo-blocked']);
    expect(alerts[1]).toMatchObject({ resolution: 'unproven', counts: { joinedLate: 1, failing: 0 } });
  });

  test('is not a Node that was Ready for seconds before the first look', async () => {
    const { first } = await replay({ instances: [worker({ readyAt: '50s', nodeDeletedAt: '70s' })] });
    expect(first).toMatchObject({ state: 'failed', failure: 'vanished', reason: 'registered' });
  });

  test('is not a Node that stays NotReady or uninitialized', async () => {
    const { instances } = await replayFile('not-ready');
    expect(instances.map(({ failure, cause }) => `${failure} ${cause}`)).toEqual([
      'not-ready cni-not-ready',
      'not-usable node-uninitialized',
    ]);
  });
});

describe('discovery', () => {
  test('finds by the sweep what events did not tell', async () => {
    const { instance, failedAt, terminatedAt } = await replayFile('lost-events');
    expect([failedAt('a1'), instance('a1').action]).toEqual([9, 'replaced']);
    // First seen in service at 5m, and no event says that it was there earlier.
    expect(terminatedAt).toEqual([13]);
  });

  test('catches up after an outage of EC2', async () => {
    const { first, terminatedAt } = await replay({
      instances: [geoBlocked()],
      outages: [{ service: 'ec2', to: '12m' }],
    });
    expect([first.cause, terminatedAt]).toEqual(['artifact-geo-blocked', [13]]);
  });

  test('puts instances older than the installation into one digest', async () => {
    const { alerts, terminated } = await replayFile('older-than-installation');
    expect([alerts.length, alerts[0].instances.length, terminated]).toEqual([1, 3, []]);
  });

  test('reports failed launches of its own groups, each once', async () => {
    const { alerts, told } = await replayFile('failed-launches');
    expect(told).toEqual(['1 opened launch-capacity', '11 updated launch-capacity', '18 resolved launch-capacity']);
    expect(alerts[2]).toMatchObject({ counts: { failed: 3 }, resolution: 'unproven' });
  });

  test("knows each installer's members, roles and exemptions", async () => {
    const { instances } = await replayFile('installers');
    const kindOf = ({ state, reason }) =>
      state === 'ignored' ? 'd' : reason === 'protected' ? 'c' : state === 'failed' && 'a';
    expect(instances.map(kindOf)).toEqual(instances.map(({ id }) => id[3]));
  });

  test('takes an untagged instance of a tagged group for a finding', async () => {
    expect((await replayFile('cluster-tag-missing')).told).toEqual(['8 opened cluster-tag-missing']);
  });

  test('keeps two clusters apart', async () => {
    const settings = { clusters: [{ name: 'demo', mode: 'replace' }, { name: 'other' }] };
    const instances = [geoBlocked(), geoBlocked({ tags: { 'kubernetes.io/cluster/other': 'owned' } })];
    const { alerts, instances: ended } = await replay({ settings, instances, until: '9m' });
    expect(ended.slice(0, 2).map(({ action, reason }) => reason ?? action)).toEqual(['replaced', 'mode']);
    expect(alerts.map(({ cluster }) => cluster)).toEqual(['demo', 'other']);
  });

  test('reports Nodes that outlive their instance or have no providerID', async () => {
    const { alerts } = await replayFile('stray-nodes');
    expect(alerts.map(({ cause, counts }) => `${cause} ${counts.failed}`)).toEqual([
      'stale-node 1',
      'node-uninitialized 2',
    ]);
  });

  test('expects no providerID where the configuration says so', async () => {
    const { first, told } = await replay({
      cluster: { expectProviderId: false },
      instances: [healthy({ node: { providerId: false } })],
    });
    expect([first.state, told]).toEqual(['joined', []]);
  });

  test('forgets an instance some hours after it has gone', async () => {
    const { simulation } = await replay({
      until: '4h',
      instances: [healthy({ id: 'i-short', terminateAt: '10m' }), healthy({ id: 'i-long' })],
    });
    const keys = simulation.table.items.map(({ sk }) => sk);
    expect([keys.includes('watch#i-short'), keys.includes('watch#i-long')]).toEqual([false, true]);
  });

  test.each([
    ['is tagged to be ignored', { tags: { ...TAGS, 'joinwatch:ignore': 'true' } }, {}],
    ['needs no Node', {}, { groups: { workers: { expectNode: false } } }],
  ])('says nothing of an instance that %s, though it was gone before any pass saw it', async (_name, more, cluster) => {
    const instances = [geoBlocked({ count: 3, launchAt: '10s', terminateAt: '50s', ...more })];
    const { first, told } = await replay({ cluster, instances });
    expect([first.state, told]).toEqual(['ignored', []]);
  });

  test('lets go of a failed instance that someone tags to be ignored', async () => {
    const simulation = simulate({ instances: [worker({ tags: { ...TAGS } })] });
    const { first, told } = await outcomeOf(
      beforePass(simulation, 10, ({ world }) => (world.machines[0].tags['joinwatch:ignore'] = 'true')),
    );
    expect([first.state, told]).toEqual(['ignored', ['8 opened unknown', '25 resolved unknown']]);
  });
});
