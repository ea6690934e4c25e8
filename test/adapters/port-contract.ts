// What core may rely on. It runs against the real adapters and the simulated ones, so that the two cannot drift.
import type { Envelope } from '../../lambda/core/model/alert.js';
import { ConflictError, ServiceError } from '../../lambda/core/util/errors.js';
import { readCollectorReply } from '../../lambda/core/evidence/collector/reply.js';
import { testAlert } from '../../lambda/core/notify/test-alert.js';
import type { ReconcilerPorts } from '../../lambda/core/model/ports.js';

export const FLEET = {
  group: 'workers',
  tags: { 'kubernetes.io/cluster/demo': 'owned' },
  console: 'Kernel panic – not syncing\n',
  kubeletLog: 'failed to run Kubelet\n',
};

/** One Auto Scaling group of three, with public addresses and no user data. */
export interface World {
  ports: Pick<ReconcilerPorts, 'compute' | 'scaling' | 'commands' | 'cluster' | 'table' | 'evidence' | 'queue'>;
  /** A Ready Node. */
  joined: string;
  /** A Node that is not Ready, with an Event that says it registered. */
  notReady: string;
  /** No Node. It has FLEET's console and kubelet log. */
  stuck: string;
  /** Lets a minute's work happen: a command ends, a successor launches. */
  settle(): unknown;
  /** Takes all that the alert queue holds. */
  drainQueue(): Envelope[] | Promise<Envelope[]>;
}

const UNKNOWN = 'i-0ffffffffffffffff';
const idsOf = (things: { id: string }[]) => things.map(({ id }) => id).sort();

export function describePorts(makeWorld: () => World | Promise<World>) {
  let world: World;
  let ports: World['ports'];
  let fleet: string[];
  beforeAll(async () => {
    world = await makeWorld();
    ports = world.ports;
    fleet = [world.joined, world.notReady, world.stuck].sort();
  });

  test('an empty question has an empty answer, not everything', async () => {
    const { compute, scaling, commands, cluster, table } = ports;
    const ofAws = [compute.instances([]), scaling.groups([]), scaling.members([]), commands.reachable([])];
    expect(await Promise.all([...ofAws, cluster.nodeEvents([]), table.getMany([])])).toEqual(Array(6).fill([]));
  });

  describe('Compute', () => {
    test('describes each known id once, and leaves unknown ones out', async () => {
      const found = await ports.compute.instances([world.stuck, UNKNOWN, world.stuck]);
      const tags = { ...FLEET.tags, 'aws:autoscaling:groupName': FLEET.group };
      expect(found).toMatchObject([{ id: world.stuck, state: 'running', tags, publicIpAutoAssigned: true }]);
      expect(found[0].firstLaunchedAt).toBeLessThanOrEqual(found[0].launchedAt);
    });

    test('describes ids without a filter, unless one is unknown', async () => {
      expect(idsOf(await ports.compute.instancesWithoutFilter(fleet))).toEqual(fleet);
      await expect(ports.compute.instancesWithoutFilter([world.stuck, UNKNOWN])).rejects.toMatchObject({
        fault: 'not-found',
      });
    });

    test('lists instances and groups by any of their tags', async () => {
      const keys = ['absent', ...Object.keys(FLEET.tags)];
      expect(idsOf((await ports.compute.taggedInstances(keys)).instances)).toEqual(expect.arrayContaining(fleet));
      expect(await ports.compute.taggedInstances(['absent'])).toEqual({ instances: [] });
      expect(await ports.scaling.taggedGroups(keys)).toContainEqual(
        expect.objectContaining({ name: FLEET.group, desiredCapacity: 3 }),
      );
      expect(await ports.scaling.taggedGroups(['absent'])).toEqual([]);
    });

    test('gives the console as text, and empty where there is none', async () => {
      expect(await ports.compute.consoleOutput(world.stuck, 'latest')).toBe(FLEET.console);
      expect(await ports.compute.consoleOutput(world.joined, 'snapshot')).toBe('');
    });

    test('finds no user data and no protection on a plain instance', async () => {
      expect(await ports.compute.userData(world.stuck)).toBeNull();
      expect(await ports.compute.terminationProtected(world.stuck)).toBe(false);
    });

    test('cannot look into an unknown instance', async () => {
      const notFound = { name: 'ServiceError', fault: 'not-found' };
      await expect(ports.compute.consoleOutput(UNKNOWN, 'latest')).rejects.toMatchObject(notFound);
      await expect(ports.compute.terminationProtected(UNKNOWN)).rejects.toMatchObject(notFound);
    });
  });

  describe('Commands', () => {
    test('runs the collector on a reachable instance', async () => {
      expect(await ports.commands.reachable([world.stuck, UNKNOWN])).toEqual([world.stuck]);
      const command = await ports.commands.startCollector([world.stuck]);
      await world.settle();
      const result = await ports.commands.collectorResult(command, world.stuck);
      expect(result.status === 'finished' && readCollectorReply(result.output).sources).toMatchObject([
        { text: expect.stringContaining(FLEET.kubeletLog.trim()) },
      ]);
    });

    test('refuses a command for an instance without an agent', async () => {
      await expect(ports.commands.startCollector([world.stuck, UNKNOWN])).rejects.toThrow(ServiceError);
    });
  });

  describe('Cluster', () => {
    const nodeOf = async (id: string) =>
      (await ports.cluster.nodes()).find(({ providerId }) => providerId?.endsWith(id));

    test('lists the Nodes that registered, with what is wrong with them', async () => {
      expect(await nodeOf(world.joined)).toMatchObject({ ready: true, problems: [], taints: [], resources: [] });
      expect(await nodeOf(world.notReady)).toMatchObject({ ready: false, problems: [{ type: 'Ready' }] });
      expect(await nodeOf(world.stuck)).toBeUndefined();
    });

    test('gives Events only about the names asked for', async () => {
      const { name } = await nodeOf(world.notReady);
      const events = await ports.cluster.nodeEvents([name, 'nobody']);
      expect(events.map(({ reason }) => reason)).toContain('RegisteredNode');
      expect(new Set(events.map(({ nodeName }) => nodeName))).toEqual(new Set([name]));
    });

    test('has a version, and nothing else until someone makes it', async () => {
      expect(await ports.cluster.version()).toMatch(/^v1\.\d+\./);
      expect(await ports.cluster.signingRequests()).toEqual([]);
      expect(await ports.cluster.systemPods('nobody')).toEqual([]);
      expect(await ports.cluster.systemPods('nobody', '*')).toEqual([]);
      expect(await ports.cluster.awsAuthRoles()).toBeNull();
    });

    test('has no NodeClaims without Karpenter, which is not the same as none', async () => {
      const { cluster } = ports;
      expect([await cluster.nodeClaims(), await cluster.nodePools(), await cluster.claimEvents()]).toEqual([
        null,
        [],
        [],
      ]);
    });
  });

  describe('Scaling', () => {
    test('describes known groups and members, and leaves unknown ones out', async () => {
      const groups = await ports.scaling.groups([FLEET.group, 'unknown']);
      expect(groups).toMatchObject([{ name: FLEET.group, tags: FLEET.tags, suspendedProcesses: [], deleting: false }]);
      expect(idsOf(groups[0].members)).toEqual(fleet);
      expect(await ports.scaling.isUpdating(groups[0])).toBe(false);
      expect(await ports.scaling.members([world.stuck, UNKNOWN])).toEqual([
        { id: world.stuck, lifecycle: 'InService', protectedFromScaleIn: false },
      ]);
    });

    // It takes the stuck instance away, so it comes after the tests that need one.
    test('terminates once, with capacity unchanged', async () => {
      await ports.scaling.terminate(world.stuck);
      await world.settle();
      const members = idsOf((await ports.scaling.groups([FLEET.group]))[0].members);
      expect(members).toHaveLength(3);
      expect(members).not.toContain(world.stuck);
      const live = idsOf(await ports.compute.liveInstances());
      expect(live).toEqual(expect.arrayContaining(members));
      expect(live).not.toContain(world.stuck);
      expect(await ports.compute.instances([world.stuck])).toMatchObject([{ state: 'terminated' }]);
      await expect(ports.scaling.terminate(world.stuck)).rejects.toMatchObject({ fault: 'not-found' });
    });

    test('detaches with capacity unchanged, and the instance runs on, tagged, until it is terminated', async () => {
      const id = world.notReady;
      await ports.compute.tag(id, { kept: 'yes' });
      await ports.scaling.detach(FLEET.group, id);
      await world.settle();
      const members = idsOf((await ports.scaling.groups([FLEET.group]))[0].members);
      expect(members).toHaveLength(3);
      expect(members).not.toContain(id);
      const [kept] = await ports.compute.instances([id]);
      expect(kept).toMatchObject({ state: 'running', tags: { ...FLEET.tags, kept: 'yes' } });
      expect(Object.keys(kept.tags)).not.toContain('aws:autoscaling:groupName');

      await ports.compute.terminate(id);
      await world.settle();
      expect(await ports.compute.instances([id])).toMatchObject([{ state: 'terminated' }]);
      await expect(ports.compute.terminate(UNKNOWN)).rejects.toMatchObject({ fault: 'not-found' });
    });
  });

  describeTable(() => ports.table);

  test('EvidenceStore returns the last text stored, and undefined for an unknown key', async () => {
    await ports.evidence.put('demo/i-1/report.html', 'old', 'text/html');
    await ports.evidence.put('demo/i-1/report.html', 'néw 😀', 'text/html');
    expect(await ports.evidence.get('demo/i-1/report.html')).toBe('néw 😀');
    expect(await ports.evidence.get('demo/i-2/report.html')).toBeUndefined();
    expect(ports.evidence.locate('demo/i-1/report.html').uri).toMatch(/^s3:\/\/[^/]+\/demo\/i-1\/report\.html$/);
  });

  test('AlertQueue keeps each destination in order', async () => {
    const alert = testAlert(
      { name: 'demo', mode: 'notify' },
      { partition: 'aws', account: '1', region: 'us-east-1' },
      0,
    );
    const sent = ['1', '2', '3'].flatMap((id) =>
      ['slack', 'pager'].map((destination) => ({ destination, alert: { ...alert, id } })),
    );
    for (const envelope of sent) await ports.queue.send(envelope);
    const byDestination = (envelopes: Envelope[]) =>
      envelopes.toSorted((a, b) => a.destination.localeCompare(b.destination));
    expect(byDestination(await world.drainQueue())).toEqual(byDestination(sent));
  });
}

function describeTable(table: () => World['ports']['table']) {
  describe('Table', () => {
    let partitions = 0;
    let pk: string;
    beforeEach(() => void (pk = `partition#${partitions++}`));
    const item = (sk: string, more = {}) => ({ pk, sk, format: 1, revision: 1, body: {}, ...more });
    const keysOf = async (query: object) => (await table().query({ pk, ...query })).map(({ sk }) => sk);

    test('returns what was put, as it was then', async () => {
      const body = { text: '', none: null, list: [1.5, true, { at: 1_798_191_528_000 }], absent: undefined };
      const stored = item('a', { expiresAt: 4_000_000_000, body });
      const given = structuredClone(stored);
      await table().put(given, 0);
      (given.body as typeof body).list.pop();
      expect(await table().get({ pk, sk: 'a' })).toEqual(stored);
      expect(await table().get({ pk, sk: 'b' })).toBeUndefined();
    });

    test('writes only at the expected revision', async () => {
      await expect(table().put(item('a', { revision: 2 }), 1)).rejects.toThrow(ConflictError);
      await table().put(item('a'), 0);
      await expect(table().put(item('a'), 0)).rejects.toThrow(ConflictError);
      await table().put(item('a', { revision: 2 }), 1);
      await expect(table().put(item('a', { revision: 2 }), 1)).rejects.toThrow(ConflictError);
      await table().put(item('a', { body: 'forced' }), 'any');
      expect(await table().get({ pk, sk: 'a' })).toMatchObject({ revision: 1, body: 'forced' });
    });

    test('deletes only at the expected revision', async () => {
      await table().put(item('a'), 0);
      await expect(table().delete({ pk, sk: 'a' }, 2)).rejects.toThrow(ConflictError);
      await table().delete({ pk, sk: 'a' }, 1);
      expect(await keysOf({})).toEqual([]);
      await expect(table().delete({ pk, sk: 'a' }, 1)).rejects.toThrow(ConflictError);
    });

    test('queries one partition in byte order: whole, by prefix, or from a key', async () => {
      for (const sk of ['b#2', 'c', 'b#10', 'B', 'a']) await table().put(item(sk), 0);
      await table().put(item('b#3', { pk: `${pk}-other` }), 0);
      expect(await keysOf({})).toEqual(['B', 'a', 'b#10', 'b#2', 'c']);
      expect(await keysOf({ prefix: '' })).toHaveLength(5);
      expect(await keysOf({ prefix: 'b#' })).toEqual(['b#10', 'b#2']);
      expect(await keysOf({ from: 'b#2' })).toEqual(['b#2', 'c']);
    });

    test('keeps an item in the open index only while it is marked', async () => {
      for (const sk of ['c', 'b', 'a']) await table().put(item(sk, { open: sk }), 0);
      await table().put(item('b', { revision: 2 }), 1);
      expect(await table().query({ pk, openOnly: true })).toEqual([item('a', { open: 'a' }), item('c', { open: 'c' })]);
    });

    test('gets any number of keys, each once, and leaves missing ones out', async () => {
      for (const sk of ['0', '249']) await table().put(item(sk), 0);
      const keys = Array.from({ length: 250 }, (_, n) => ({ pk, sk: String(n) }));
      expect(await table().getMany([...keys, keys[0]])).toEqual([item('0'), item('249')]);
    });

    test('refuses an item over 400 KB', async () => {
      await expect(table().put(item('a', { body: 'x'.repeat(410_000) }), 0)).rejects.toMatchObject({
        fault: 'refused',
      });
    });
  });
}
