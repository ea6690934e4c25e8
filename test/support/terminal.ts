import { Readable } from 'node:stream';

export interface Setting {
  stdin?: string | Buffer | Iterable<Buffer>;
  env?: Record<string, string>;
  /** Whether the output streams are a terminal. */
  tty?: boolean;
}

/** Runs `work` with stand-ins for the process's streams and environment. Runs must not overlap. */
export async function inTerminal<T>(work: () => T, { stdin = '', env = {}, tty = false }: Setting = {}) {
  const written = { stdout: '', stderr: '' };
  const output = (name: keyof typeof written) => ({ isTTY: tty, write: (text: string) => (written[name] += text) });
  const standIns = {
    stdin: Readable.from(typeof stdin === 'string' ? Buffer.from(stdin) : stdin),
    stdout: output('stdout'),
    stderr: output('stderr'),
    env: { ...process.env, NO_COLOR: '', TERM: '', JOINWATCH_DEBUG: '', ...env },
  };
  const originals = Object.getOwnPropertyDescriptors(process);
  for (const [name, value] of Object.entries(standIns)) Object.defineProperty(process, name, { value });
  try {
    return { result: await work(), ...written };
  } finally {
    for (const name of Object.keys(standIns)) Object.defineProperty(process, name, originals[name]);
  }
}
