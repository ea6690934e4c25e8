import { A, json, run, stackOf, undeployed } from './account.js';

describe('two installations in one stack', () => {
  /** The first watches `demo`. Returns the names of the tables that get opened. */
  function twoInOne(secondCluster: string) {
    const { stacks, simulation, account } = undeployed({ instances: [{ id: A }] });
    const stack = stackOf(simulation, 'Shared');
    const first = JSON.parse(stack.outputs[0].OutputValue);
    const second = { ...first, id: 'Two', table: 'second', clusters: [{ ...first.clusters[0], name: secondCluster }] };
    stack.outputs.unshift({ OutputKey: 'JoinWatchDeployment0a1b2c3d', OutputValue: JSON.stringify(second) });
    stacks.push(stack);
    const opened = new Set();
    account.table = (name) => (opened.add(name), simulation.table);
    return opened;
  }

  it.each([
    ['other', ['--stack', 'Shared/Two'], 'second'],
    ['other', ['--cluster', 'other'], 'second'],
    ['other', ['--cluster', 'demo'], 'table'],
    ['other', ['--stack', 'Shared', '--cluster', 'other'], 'second'],
    ['demo', ['--stack', 'Shared', '--cluster', 'demo'], 'table'],
    ['demo', ['--stack', 'Shared/Two', '--cluster', 'demo'], 'second'],
  ])('with the second watching %s, %j opens the table named %s', async (cluster, args, table) => {
    const opened = twoInOne(cluster);
    expect((await run('resume', ...args)).code).toBe(0);
    expect([...opened]).toEqual([table]);
  });

  it("takes the stack's name for the first, and tells of the second", async () => {
    const opened = twoInOne('other');
    expect((await run('incidents', '--stack', 'Shared')).stderr).toContain('for other: --stack Shared/Two');
    expect([...opened]).toEqual(['table']);
  });

  it.each([
    [[], '2 installations (Shared/Two, Shared)'],
    [['--cluster', 'demo'], '2 installations'],
    [['--stack', 'Shared/Too'], 'Did you mean "Shared/Two"'],
  ])('does not guess at %j', async (args, message) => {
    const opened = twoInOne('demo');
    expect(await run('resume', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect([...opened]).toEqual([]);
  });

  it.each(['Shared', 'Shared/Two'])('checks by the settings of %s', async (name) => {
    twoInOne('demo');
    expect(await json('check', A, '--cluster', 'demo', '--stack', name)).toMatchObject({ stack: name });
  });
});
