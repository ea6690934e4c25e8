// The built command line, in a process and a home folder of its own.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { AwsRig } from '../rig/index.js';

const BIN = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));

/** The access key of the person at the keyboard. */
export const USER = 'oncall';

/** `now` is the time that it sees. It is killed after `timeout`. */
export function useProgram(aws: { env(accessKey: string): object }, now = Date.now, timeout = 120_000) {
  const home = mkdtempSync(join(tmpdir(), 'joinwatch-home-'));
  afterAll(() => rmSync(home, { recursive: true }));

  /** A variable that `more` leaves undefined is unset. */
  function runWith(more: Record<string, string | undefined>, ...args: string[]) {
    const env = { ...aws.env(USER), AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: undefined, HOME: home, ...more };
    const clock = `data:text/javascript,const real=Date.now;Date.now=()=>real()+${now() - Date.now()}`;
    return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
      execFile(
        process.execPath,
        ['--import', clock, BIN, ...args],
        { env, cwd: home, timeout },
        (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr }),
      );
    });
  }

  const run = (...args: string[]) => runWith({}, ...args);
  async function json(...args: string[]) {
    const { code, stdout, stderr } = await run(...args, '--json');
    if (stdout === '') throw new Error(`no result: ${stderr}`);
    return { code, ...JSON.parse(stdout) };
  }
  return { run, runWith, json, path: (name: string) => join(home, name) };
}

/** The distinct actions among the recorded calls that do more than read. */
export function mutations({ calls }: AwsRig): string[] {
  const others = calls.filter(({ action }) => !/^(Describe|Get|List|Query|BatchGet)/.test(action));
  return [...new Set(others.map(({ iamAction }) => iamAction))].sort();
}
