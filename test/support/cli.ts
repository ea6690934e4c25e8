import { Readable } from 'node:stream';
import { runProgram } from '../../cli/program.js';

interface Setting {
  stdin?: string | Buffer | Iterable<Buffer>;
  env?: Record<string, string>;
  /** Whether the output streams are a terminal. */
  tty?: boolean;
}

/** Runs a joinwatch command line in this process. Runs must not overlap. */
export async function joinwatch(args: string[], { stdin = '', env = {}, tty = false }: Setting = {}) {
  const written = { stdout: '', stderr: '' };
  const output = (name: keyof typeof written) => ({ isTTY: tty, write: (text: string) => (written[name] += text) });
  const code = await runProgram(args, {
    stdin: Readable.from(typeof stdin === 'string' ? Buffer.from(stdin) : stdin),
    stdout: output('stdout'),
    stderr: output('stderr'),
    env,
  });
  return { code, ...written };
}
