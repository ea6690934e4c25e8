// Runs a checkout of the first release through each history, and keeps what it had stored as a fixture.
// It never overwrites one. To record a new history:
//
//   git worktree add ../release 16b5f86 && (cd ../release && npm ci)
//   npx tsx test/store/upgrade/record.ts ../release
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Crash, intercepted } from '../../simulation/faults.js';
import { HISTORIES } from './histories.js';
import { recordSends } from './sends.js';
import { missingStates } from './states.js';

const MINUTE = 60_000;
const FIXTURES = new URL('../fixtures/upgrade/', import.meta.url);

const [checkout] = process.argv.slice(2);
if (!checkout || !existsSync(resolve(checkout, 'lambda/core/watch/watch.ts'))) {
  console.error('Give the path of a checkout of the first release.');
  process.exit(2);
}
const release = {};
for (const file of [
  'test/support/replay',
  'lambda/core/errors',
  'lambda/core/store/controls',
  'lambda/core/store/cluster-item',
  'lambda/core/watch/watch',
  'lambda/core/alerts/incident',
])
  Object.assign(release, await import(pathToFileURL(resolve(checkout, `${file}.ts`)).href));

async function record({ scenario, upgradeAt, crash, prepare }) {
  const simulation = release.simulate({ ...scenario, until: `${upgradeAt}m` });
  const { world, reconcilers } = simulation;
  const [{ ports }] = reconcilers;
  const collectors = [];
  let crashedAt;

  reconcilers[0].ports = intercepted(ports, async (name, [argument], proceed) => {
    const checkpoint = (point) => {
      if (point && world.time === crash.minute * MINUTE && `${name} ${argument?.sk}`.startsWith(point))
        crashedAt = world.time;
      if (crashedAt === world.time) throw new Crash();
    };
    checkpoint(crash?.before);
    const result = await proceed();
    if (name === 'commands.startCollector') collectors.push({ time: world.time, ids: argument });
    checkpoint(crash?.after);
    return result;
  });
  const sent = recordSends(simulation);
  const reconcileAll = simulation.reconcileAll.bind(simulation);
  simulation.reconcileAll = async () => {
    await prepare?.(simulation, release);
    await reconcileAll().catch((error) => {
      if (!(error instanceof Crash)) throw error;
    });
  };
  await simulation.run();
  if (crash && crashedAt === undefined) throw new Error(`The release never reached ${JSON.stringify(crash)}.`);

  return {
    items: simulation.table.items,
    // Nothing reads a report back.
    objects: [...simulation.bucket.objects].filter(([key]) => !key.endsWith('.html')),
    queue: simulation.queue,
    delivered: [...simulation.delivered.values()],
    sent,
    terminated: world.terminated.map(({ id, replacedAt }) => ({ id, time: replacedAt })),
    collectors,
  };
}

/** JSON with one line for each entry. */
function format(state) {
  const list = (entries) => `[${entries.map((entry) => `\n${JSON.stringify(entry)}`).join(',')}\n]`;
  return `{\n${Object.entries(state)
    .map(([key, entries]) => `"${key}": ${list(entries)}`)
    .join(',\n')}\n}\n`;
}

mkdirSync(FIXTURES, { recursive: true });
const items = [];
for (const [name, history] of Object.entries(HISTORIES)) {
  const file = new URL(`${name}.v1.json`, FIXTURES);
  if (!existsSync(file)) {
    writeFileSync(file, format(await record(history)));
    console.log(`Recorded ${name}.`);
  }
  items.push(...JSON.parse(readFileSync(file, 'utf8')).items);
}
const missing = missingStates(release, items);
console.log(missing.length > 0 ? `No fixture has:\n  ${missing.join('\n  ')}` : 'The fixtures hold every state.');
process.exitCode = missing.length > 0 ? 1 : 0;
