// npm run bench [-- TOPIC...]: each benchmark in a process of its own.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';

const topics = readdirSync('bench').flatMap((file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? []);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : topics;
const unknown = chosen.filter((topic) => !topics.includes(topic));
if (unknown.length > 0) {
  console.error(`no such benchmark: ${unknown.join(', ')}; there are ${topics.join(', ')}`);
  process.exit(2);
}

const missed = chosen.filter((topic) => {
  console.log(`\n== ${topic}`);
  return spawnSync(process.execPath, ['--import', 'tsx', `bench/${topic}.bench.ts`], { stdio: 'inherit' }).status !== 0;
});
console.log(missed.length > 0 ? `\nMissed a target: ${missed.join(', ')}` : '\nEvery target is met.');
process.exitCode = missed.length > 0 ? 1 : 0;
