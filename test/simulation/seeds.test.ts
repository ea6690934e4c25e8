import { runSeed } from './run.js';

const SEEDS = 200;
const SEEDS_PER_TEST = 25;

test.each(Array.from({ length: SEEDS / SEEDS_PER_TEST }, (_, index) => 1 + index * SEEDS_PER_TEST))(
  `every invariant holds for the ${SEEDS_PER_TEST} seeds from %i`,
  async (from) => {
    let terminations = 0;
    for (let seed = from; seed < from + SEEDS_PER_TEST; seed++) {
      const { violations, simulation } = await runSeed(seed);
      expect(violations.map((violation) => `npm run simulate -- --seed ${seed}: ${violation}`)).toEqual([]);
      terminations += simulation.world.terminated.length;
    }
    // A joinwatch that never acted would satisfy every invariant about terminations.
    expect(terminations).toBeGreaterThan(0);
  },
);

test('a seed gives the same history every time', async () => {
  const [first, second] = [await runSeed(7), await runSeed(7)];
  expect(second.simulation.table.items).toEqual(first.simulation.table.items);
  expect(second.struck).toEqual(first.struck);
});
