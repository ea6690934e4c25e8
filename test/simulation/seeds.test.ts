import { spawnSync } from 'node:child_process';
import { runSeed } from './run.js';

// In a process of its own, where it runs several times faster than in jest's sandbox.
test('every invariant holds for 100 seeds', () => {
  const main = new URL('main.ts', import.meta.url).pathname;
  const { stdout, stderr } = spawnSync(process.execPath, ['--import', 'tsx', main, '--seeds', '100'], {
    encoding: 'utf8',
  });
  expect(stderr + stdout).toMatch(/^100 passed, 0 failed$/m);
  // A joinwatch that never acted would satisfy every invariant about terminations.
  expect(Number(/terminations: (\d+)/.exec(stdout)[1])).toBeGreaterThan(25);
  for (const total of ['deleted claims', 'drained claims', 'kept and ended'])
    expect(stdout).toMatch(new RegExp(`${total}: [1-9]`));
}, 600_000);

test('a seed gives the same history every time', async () => {
  const [first, second] = [await runSeed(7), await runSeed(7)];
  expect(second.simulation.table.items).toEqual(first.simulation.table.items);
  expect(second.struck).toEqual(first.struck);
});
