import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from '../../support/http.js';
import { installRig } from './install.js';

const PATIENCE = 120_000;

/** The path of one of the rig's programs, such as `shellcheck`. */
export const rigProgram = (name: string): string => join(installRig(), name);

export async function freePorts(count: number): Promise<number[]> {
  const holders = await Promise.all(Array.from({ length: count }, () => serve(() => ({}))));
  await Promise.all(holders.map((holder) => holder.stop()));
  return holders.map(({ url }) => Number(new URL(url).port));
}

/** Polls until the condition holds. */
export async function until(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
    await sleep(50);
  }
}

// The server dies when our end of its standard input closes, so it cannot outlive even a test run that is killed.
const TETHER = `
exec 3<&0
"$@" & server=$!
{ read -r _ <&3; kill -9 "$server"; } & tether=$!
wait "$server"
kill "$tether" 2>/dev/null`;

/** Starts one of the rig's programs, waits until it is ready, and returns the function that stops it. */
export async function startServer(name: string, args: string[], isReady: () => Promise<boolean>) {
  const child = spawn('/bin/sh', ['-c', TETHER, name, rigProgram(name), ...args], {
    env: { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: 'true' },
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log = (log + text).slice(-4000)));
  const exited = once(child, 'exit');
  const stop = async () => {
    child.stdin.destroy();
    await exited;
  };
  try {
    await until(`${name} is ready`, () => {
      if (child.exitCode !== null) throw new Error(`${name} exited`);
      return isReady().catch(() => false);
    });
  } catch (error) {
    await stop();
    throw new Error(`${error.message}. Its last output:\n${log}`, { cause: error });
  }
  return stop;
}
