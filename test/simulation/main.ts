// npm run simulate [-- --seed N | --from N --seeds COUNT]
import { parseArgs } from 'node:util';
import { uniqBy } from 'es-toolkit';
import { renderReplay } from '../../cli/views/replay.js';
import { caseOf } from './cases.js';
import { runSeed } from './run.js';

const { values } = parseArgs({
  options: {
    seed: { type: 'string' },
    from: { type: 'string', default: '1' },
    seeds: { type: 'string', default: '10000' },
  },
});
const [from, count] =
  values.seed === undefined ? [Number(values.from), Number(values.seeds)] : [Number(values.seed), 1];
if (!Number.isInteger(from) || !Number.isInteger(count) || count < 1) {
  console.error('--seed, --from and --seeds take whole numbers');
  process.exit(2);
}

const totals = {
  instances: 0,
  terminations: 0,
  'deleted claims': 0,
  'drained claims': 0,
  kept: 0,
  'kept and ended': 0,
  alerts: 0,
};
let failures = 0;
const seedsByRule = {};
for (let seed = from; seed < from + count; seed++) {
  const { violations, simulation, struck } = await runSeed(seed);
  if (values.seed !== undefined) {
    const { scenario, faults } = caseOf(seed);
    console.log(`${JSON.stringify({ scenario, faults })}\n\n${renderReplay(simulation)}\n`);
  }
  totals.instances += simulation.world.machines.length;
  totals.terminations += simulation.world.terminated.length;
  for (const { spec, registersAt, detachedAt, replacedAt } of simulation.world.machines) {
    if (spec.nodePool && replacedAt) totals[registersAt < Infinity ? 'drained claims' : 'deleted claims']++;
    if (detachedAt) totals.kept++;
    if (detachedAt && replacedAt) totals['kept and ended']++;
  }
  totals.alerts += simulation.delivered.size;
  for (const [fault, hits] of Object.entries(struck)) if (fault !== 'coin') totals[fault] = (totals[fault] ?? 0) + hits;
  if (violations.length > 0) {
    failures++;
    const firstOfEach = uniqBy(violations, ({ rule }) => rule);
    console.log(`Seed ${seed} fails (npm run simulate -- --seed ${seed}):`);
    for (const { rule, where } of firstOfEach) {
      console.log(`  ${rule}: ${where}`);
      seedsByRule[rule] = (seedsByRule[rule] ?? 0) + 1;
    }
  }
  if ((seed - from + 1) % 1000 === 0) console.error(`${seed - from + 1} of ${count}`);
}
console.log(
  Object.entries(totals)
    .map(([name, total]) => `${name}: ${total}`)
    .join(', '),
);
for (const [rule, seeds] of Object.entries(seedsByRule).sort()) console.log(`${seeds} seeds: ${rule}`);
console.log(`${count - failures} passed, ${failures} failed`);
process.exitCode = failures > 0 ? 1 : 0;
