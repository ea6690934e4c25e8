import { joinwatch } from '../support/cli.js';
import { geoBlocked, healthy, PANIC_LOGS, TAGS, worker } from '../support/replay.js';
import { A, B, json, run, undeployed } from './account.js';

const SCAN = ['scan', '--cluster', 'demo'];

describe('scan', () => {
  it('exits 0 where every instance is Ready, starting or exempt', async () => {
    const bastion = worker({ id: B, tags: { ...TAGS, 'k8s.io/role/bastion': '1' } });
    const { world } = undeployed({ instances: [healthy({ count: 3 }), worker({ id: A, launchAt: '9m' }), bastion] });
    const { code, stdout } = await run(...SCAN);
    expect(code).toBe(0);
    expect(stdout).toMatch(new RegExp(`^✓ demo: 4 of 5 instances Ready, 1 starting[^]*${A}[^]*${B}.*it is a bastion`));
    expect(world.calls['ec2:GetConsoleOutput']).toBeUndefined();
  });

  it('gives each failing instance and each stray Node its cause', async () => {
    const instances = [
      geoBlocked({ id: A }),
      worker({ id: B, registerAt: '1m', node: { notReadyMessage: 'cni plugin not initialized' } }),
      healthy({ readyAt: '0s', terminateAt: '1s', node: { name: 'left-behind', outlivesInstance: true } }),
      healthy({ terminateAt: '5m', node: { name: 'just-left', outlivesInstance: true } }),
      { tags: { 'kubernetes.io/cluster/other': 'owned' }, logs: PANIC_LOGS },
    ];
    undeployed({ instances, settings: { clusters: [{ name: 'demo' }, { name: 'other' }] } }).world.time = 11 * 60_000;
    expect(await json(...SCAN, '--ssm')).toMatchObject({
      code: 1,
      instances: [
        { instanceId: A, failure: 'never-registered', cause: 'artifact-geo-blocked' },
        { instanceId: B, failure: 'not-ready', cause: 'cni-not-ready' },
      ],
      nodes: [
        { name: 'left-behind', cause: 'stale-node' },
        { name: 'just-left', cause: null },
      ],
    });
  });

  it('reports a Ready Node without a providerID, although it has an instance', async () => {
    undeployed({ instances: [healthy(), healthy({ node: { name: 'bare', providerId: false } })], until: '15m' });
    expect(await json(...SCAN)).toMatchObject({ code: 1, nodes: [{ name: 'bare', cause: 'node-uninitialized' }] });
  });

  it('investigates ten of a burst, counts the rest with them, and still looks at another group', async () => {
    const instances = [geoBlocked({ count: 500 }), worker({ id: A, group: 'gpu', logs: PANIC_LOGS })];
    const { world } = undeployed({ instances });
    const scan = await json(...SCAN, '--ssm');
    const burst = scan.instances.filter(({ cause }) => cause === 'artifact-geo-blocked');
    expect([burst.length, burst.filter(({ countedWith }) => countedWith === null).length]).toEqual([500, 10]);
    expect(scan.instances.at(-1)).toMatchObject({ instanceId: A, cause: 'boot-failure' });
    expect(world.calls).toMatchObject({ 'ec2:GetConsoleOutput': 11, 'ssm:SendCommand': 1 });

    expect((await joinwatch([...SCAN, '--ssm'], { tty: true })).stdout).toContain('and 490 more');
    expect((await run(...SCAN, '--ssm')).stdout.match(/^ {2}- i-/gm)).toHaveLength(501);
  });

  it('reads the control plane when the API is down, and blames no worker', async () => {
    const master = { id: A, group: 'masters', tags: { ...TAGS, 'k8s.io/role/control-plane': '1' }, logs: PANIC_LOGS };
    const { world } = undeployed({ instances: [master, healthy({ count: 50 })], outages: [{ service: 'kubernetes' }] });
    const scan = await json(...SCAN);
    expect(scan).toMatchObject({ code: 1, counts: { failing: 0, unseen: 52 } });
    expect(scan.instances.filter(({ cause }) => cause).map(({ instanceId }) => instanceId)).toEqual([A]);
    expect(world.calls['ec2:GetConsoleOutput']).toBe(3);
  });

  it('exits 2 when it can neither read the cluster nor find a cause', async () => {
    undeployed({ instances: [healthy()], outages: [{ service: 'kubernetes', fault: 'unauthorized' }] });
    expect(await run(...SCAN)).toMatchObject({ code: 2, stdout: expect.stringContaining('401') });
  });

  it('warns of a list that lacks the whole cluster, and of Nodes that it left out', async () => {
    undeployed({ instances: [healthy()], outages: [{ service: 'foreign-cluster' }] });
    expect((await json(...SCAN)).notes).toEqual([expect.stringContaining("not this cluster's list")]);

    const { account } = undeployed({ instances: [healthy({ id: A, group: undefined })] });
    const live = await account.compute.liveInstances();
    account.compute.liveInstances = async () => live.map((each) => (each.id === A ? { ...each, tags: {} } : each));
    expect((await json(...SCAN)).notes).toEqual([expect.stringContaining(`not tagged for demo, such as that of ${A}`)]);
  });

  it('offers the nearest name for a cluster that nothing knows', async () => {
    undeployed({});
    expect(await run('scan', '--cluster', 'deno')).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('has no cluster "deno". Did you mean "demo"?'),
    });
  });
});
