// 5,000 launches in five minutes, on the real core in the simulated account.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { geoBlocked, healthy, outcomeOf, SCENARIOS, simulate } from '../test/support/replay.js';
import { median } from './support/median.js';
import { atMost } from './support/targets.js';

const FLEET = 5000;
const PASSES = 61;
const HEALTHY = (count: number) => [healthy({ count, spread: '5m' })];
const FAILING = (count: number, groups = 1) =>
  Array.from({ length: groups }, (_, index) =>
    geoBlocked({ count: count / groups, spread: '5m', group: `workers-${index}` }),
  );

async function measure(instances: object[]) {
  const simulation = simulate({ until: '60m', instances });
  const { cluster } = simulation.reconcilers[0].ports;
  const { nodes } = cluster;
  const listsAt = new Map<number, number>();
  cluster.nodes = () => {
    listsAt.set(simulation.world.time, (listsAt.get(simulation.world.time) ?? 0) + 1);
    return nodes();
  };
  const started = process.cpuUsage();
  const outcome = await outcomeOf(simulation);
  const { user, system } = process.cpuUsage(started);
  const requests = (pattern: RegExp) =>
    Object.entries(outcome.calls).reduce((sum, [name, count]) => sum + (pattern.test(name) ? count : 0), 0);
  return { ...outcome, requests, cpu: user + system, mostLists: Math.max(...listsAt.values()) };
}

console.log(`${FLEET} healthy launches, ${PASSES} passes`);
const well = await measure(HEALTHY(FLEET));
atMost('instances not joined', well.instances.filter(({ state }) => state !== 'joined').length, 0);
atMost('alerts', well.alerts.length, 0);
atMost('Node lists in one pass', well.mostLists, 1);
atMost('EC2 requests for each launch', well.requests(/^ec2:/) / FLEET, 0.05);
atMost('console and SSM calls', well.requests(/Console|^ssm:/), 0);

for (const groups of [1, 50]) {
  console.log(`${FLEET} geo-blocked launches in ${groups} group(s), replace mode, ${PASSES} passes`);
  const ill = await measure(FAILING(FLEET, groups));
  atMost('instances not in the last alert', FLEET - ill.alerts.at(-1).counts.failed, 0);
  atMost('terminations', ill.terminated.length, 0);
  atMost('messages', ill.alerts.length, 5);
  atMost('console reads', ill.requests(/Console/), 500);
  atMost('SSM commands', ill.requests(/SendCommand/), 100);
  atMost('largest DynamoDB item, KB (the limit is 400)', ill.simulation.table.usage.largestItemBytes / 1024, 100);
}

console.log(`From ${FLEET / 10} to ${FLEET} instances; linear is 10`);
for (const [name, fleet] of Object.entries({ healthy: HEALTHY, failing: FAILING })) {
  const growth = { cpu: [] as number[], requests: 0 };
  for (let round = 0; round < 3; round++) {
    const [small, large] = [await measure(fleet(FLEET / 10)), await measure(fleet(FLEET))];
    growth.cpu.push(large.cpu / small.cpu);
    growth.requests = large.requests(/./) / small.requests(/./);
  }
  atMost(`${name}: growth of requests`, growth.requests, 10);
  // Sorting and a larger heap cost a little; anything quadratic would show as 100.
  atMost(`${name}: growth of CPU time, median of 3`, median(growth.cpu), 13);
}

console.log('The built `joinwatch replay`');
const folder = mkdtempSync(join(tmpdir(), 'joinwatch-bench-'));
const secondsOf = (...args: string[]) => {
  const started = performance.now();
  execFileSync(process.execPath, ['dist/cli/main.js', ...args], { maxBuffer: 2 ** 26 });
  return (performance.now() - started) / 1000;
};
for (const [name, instances] of Object.entries({ healthy: HEALTHY(FLEET), failing: FAILING(FLEET) })) {
  const scenario = { config: { clusters: [{ name: 'demo', mode: 'replace' }] }, until: '60m', instances };
  writeFileSync(join(folder, 'fleet.json'), JSON.stringify(scenario).replaceAll('"logs/', `"${SCENARIOS}logs/`));
  atMost(`${FLEET} ${name}, seconds`, secondsOf('replay', join(folder, 'fleet.json'), '--json'), 10);
}
atMost('the demo, seconds', secondsOf('demo'), 5);
rmSync(folder, { recursive: true });
