import { geoBlocked, healthy, PANIC_LOGS, worker } from '../support/replay.js';
import { A, deployed, json, passMinutes, run, stackOf, undeployed } from './account.js';

const TWO_CLUSTERS = { settings: { clusters: [{ name: 'demo' }, { name: 'staging' }] }, until: '1m' };

describe('pause and resume', () => {
  it('stop replacement until someone resumes', async () => {
    const { simulation, world } = await deployed({ instances: [geoBlocked({ id: A })], until: '5m' });
    expect((await json('pause', '--reason', 'control plane\nupgrade')).pause).toEqual({
      by: 'Admin/oncall',
      reason: 'control plane upgrade',
      until: null,
    });
    await passMinutes(simulation, 10);
    expect([world.terminated, simulation.watches.get(A).reason]).toEqual([[], 'paused']);

    expect((await run('resume', '--cluster', 'demo')).stdout).toContain('Ended the pause in demo');
    await passMinutes(simulation, 1);
    expect(world.terminated.map(({ id }) => id)).toEqual([A]);
    expect((await run('resume')).stdout).toContain('demo was not paused');
  });

  it('end a pause at its expiry', async () => {
    const { simulation, world } = await deployed({ instances: [geoBlocked()], until: '5m' });
    await run('pause', '--reason', 'upgrade', '--for', '10m');
    await passMinutes(simulation, 12);
    expect(world.terminated.map(({ replacedAt }) => replacedAt / 60_000)).toEqual([15]);
  });

  it('lift the brake on failing replacements, and say so', async () => {
    await deployed({ instances: [healthy({ count: 9 }), geoBlocked()], replacements: 'fail', until: '45m' });
    expect((await run('resume')).stdout).toContain('Lifted the replacements-failing brake on workers');
    expect((await json('resume')).brakedGroups).toEqual([]);
  });
});

describe('mute and unmute', () => {
  const instances = [geoBlocked({ publicIp: false }), worker({ group: 'gpu', launchAt: '6m', logs: PANIC_LOGS })];

  async function causesSentAfter(...commands: string[][]) {
    const { simulation } = await deployed({ instances, until: '5m' });
    const causes = [];
    simulation.notifier.sender.send = async ({ type }, { cause }) => void (type === 'sns' && causes.push(cause));
    for (const command of commands) expect((await run(...command)).code).toBe(0);
    await passMinutes(simulation, 6);
    return causes.sort();
  }

  const BOTH = ['artifact-geo-blocked', 'boot-failure'];
  const muteOne = ['mute', '--for', '1h', '--cause', 'boot-failure'];
  it.each([
    [[['mute', '--for', '1h']], []],
    [[['mute', '--for', '5m']], BOTH],
    [[muteOne], ['artifact-geo-blocked']],
    [[muteOne, ['mute', '--for', '1h'], ['unmute']], BOTH],
    [[muteOne, ['mute', '--for', '1h', '--cause', BOTH[0]], ['unmute', '--cause', 'boot-failure']], ['boot-failure']],
  ])('after %j lets through %j', async (commands, expected) => {
    expect(await causesSentAfter(...commands)).toEqual(expected);
  });

  it('takes the cluster and cause from an incident, and knows the user’s own rules', async () => {
    const rules = [{ id: 'vault-failed', pattern: 'vault', summary: 'Vault failed.' }];
    await deployed({ instances, settings: { ...TWO_CLUSTERS.settings, rules } });
    const [{ id, cause }] = (await json('incidents')).incidents;
    expect(await json('mute', '--incident', id, '--for', '1h')).toMatchObject({
      cluster: 'demo',
      mutes: [{ topic: cause }],
    });
    const { mutes } = await json('mute', '--cluster', 'staging', '--cause', 'vault-failed', '--for', '1h');
    expect(mutes).toMatchObject([{ topic: 'vault-failed' }]);
  });
});

describe('a control that is not meant for anything', () => {
  it.each([
    [['pause', '--reason', 'x', '--cluster', 'stagin'], /has no cluster "stagin". Did you mean "staging"\?/],
    [['mute', '--for', '1h', '--cluster', 'Demo'], /Did you mean "demo"\?/],
    [['resume', '--cluster', 'zzzzzz'], /It has: demo, staging/],
    [['pause', '--reason', 'x'], /Choose one with --cluster/],
    [['pause', '--cluster', 'demo'], /--reason/],
    [['pause', '--cluster', 'demo', '--reason', ' '], /--reason takes/],
    [['pause', '--cluster', 'demo', '--reason', 'x', '--for', '0s'], /--for takes a duration from 1m/],
    [['mute', '--cluster', 'demo'], /--for/],
    [['mute', '--cluster', 'demo', '--for', '30'], /such as 30m/],
    [['mute', '--cluster', 'demo', '--for', '1h', '--cause', 'disk-ful'], /Did you mean "disk-full"/],
    [['mute', '--for', '1h', '--incident', 'nothing'], /there is no incident/],
    [['mute', '--for', '1h', '--incident', 'a', '--cause', 'b'], /only one of/],
    [['resume', '--stack', 'JoinWach'], /there is no stack "JoinWach".*Did you mean "JoinWatch"/],
  ])('is refused without a write: %j', async (args, message) => {
    const { world } = await deployed(TWO_CLUSTERS);
    expect(await run(...args)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(world.calls['dynamodb:PutItem']).toBeUndefined();
  });

  it('needs exactly one installation, or its name', async () => {
    const { stacks, simulation } = undeployed({});
    stacks.push({ name: 'Unrelated', outputs: [] });
    expect((await run('resume')).stderr).toContain('joinwatch is not deployed in account 111122223333, us-east-1');
    expect((await run('resume', '--stack', 'Unrelated')).stderr).toContain('it is not joinwatch');
    stacks.push(stackOf(simulation, 'One'), stackOf(simulation, 'Two'));
    expect((await run('resume')).stderr).toContain('2 installations (One, Two)');
    expect((await run('resume', '--stack', 'Two')).code).toBe(0);
    expect(simulation.world.calls['dynamodb:PutItem']).toBe(1);
  });
});
