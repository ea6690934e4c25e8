// The commands of `npm run lab`. run.sh starts this inside the lab's network.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BOOTS } from './boots.js';
import { cached } from './guest.js';
import { withBoot, type Lab } from './lab.js';
import { record } from './record.js';

const USAGE = `npm run lab                            all three kinds of test
npm run lab -- slack                   the test from a failed join to Slack
npm run lab -- ssh                     the test of scan --ssh
npm run lab -- collector [JEST ARG...] the collector's tests, all in one guest
npm run lab -- record [BOOT...]        record these boots, or all, as fixtures
npm run lab -- boot BOOT [COMMAND...]  boot, then run a command or a shell where \`ssh guest\` works

Boots: ${Object.keys(BOOTS).join(', ')}`;

async function run([program, ...args]: string[], env = process.env): Promise<number> {
  const [code] = await once(spawn(program, args, { stdio: 'inherit', env }), 'exit');
  return code ?? 1;
}

/** An environment whose `ssh` knows the guest, and none of the user's keys or hosts. */
function withSsh({ folder }: Lab) {
  writeFileSync(join(folder, 'ssh'), `#!/bin/sh\nexec /usr/bin/ssh -F '${cached('ssh_config')}' "$@"\n`, {
    mode: 0o755,
  });
  return { ...process.env, PATH: `${folder}:${process.env.PATH}` };
}

const jest = (folder: string, args: string[]) =>
  run([
    'npm',
    'run',
    'test:integration',
    '--',
    ...args,
    '--roots',
    'test/lab',
    '--testMatch',
    `**/test/${folder}/*.lab.ts`,
  ]);

const testCollector = (args: string[]) =>
  withBoot('never-joins', async ({ guest }) => {
    // Without a configuration it restarts for ever, and takes a fifth of the guest's time.
    await guest.run('systemctl stop kubelet');
    return jest('lab/collector', args);
  });

const [command, ...args] = process.argv.slice(2);
const isBoot = (name: string) => Object.hasOwn(BOOTS, name);

if (command === undefined) {
  process.exitCode = (await jest('lab', [])) || (await testCollector([]));
} else if (command === 'slack') {
  process.exitCode = await jest('lab', ['failed-join']);
} else if (command === 'ssh') {
  process.exitCode = await jest('lab', ['over-ssh']);
} else if (command === 'collector') {
  process.exitCode = await testCollector(args);
} else if (command === 'record' && args.every(isBoot)) {
  for (const name of args.length > 0 ? args : Object.keys(BOOTS)) {
    const start = Date.now();
    await withBoot(name, (lab) => record(name, lab));
    console.log(`Recorded ${name} in ${Math.round((Date.now() - start) / 1000)} s.`);
  }
} else if (command === 'boot' && isBoot(args[0])) {
  process.exitCode = await withBoot(args[0], (lab) => run(args.length > 1 ? args.slice(1) : ['bash'], withSsh(lab)));
} else {
  console.error(USAGE);
  process.exitCode = 2;
}
