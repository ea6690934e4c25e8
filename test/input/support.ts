import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { zipSync } from 'fflate';
import { pack } from 'tar-stream';
import { openInputs } from '../../cli/input/inputs.js';
import { readLogs, requireEvidence } from '../../cli/input/read.js';
import { survey } from '../../cli/input/walk.js';
import { inTerminal } from '../support/terminal.js';

export type Files = Record<string, string | Buffer>;

export const LOG = 'boot begins\nkubelet: café is starting\nlast line of the log\n';
export const BINARY = Buffer.from(Array.from({ length: 4096 }, (_, index) => (index * 131 + (index >> 3)) % 256));

const scratch = mkdtempSync(join(tmpdir(), 'joinwatch-input-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export function folder(files: Files = {}) {
  const root = mkdtempSync(join(scratch, 'logs-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export const file = (content: string | Buffer, name = 'node.log') => join(folder({ [name]: content }), name);

export async function tar(files: Files) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, Buffer.from(content));
  archive.finalize();
  const chunks = [];
  for await (const chunk of archive) chunks.push(chunk as Buffer);
  return Buffer.concat(chunks);
}

export function zip(files: Files) {
  const entries = Object.entries(files).map(([name, content]) => [name, new Uint8Array(Buffer.from(content))]);
  return Buffer.from(zipSync(Object.fromEntries(entries)));
}

export function cut(bytes: Buffer, size: number) {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
}

/** What the diagnosis would be given for these paths, or for this standard input. */
export async function read(from: string | string[] | { stdin: Iterable<Buffer> }) {
  const piped = typeof from === 'object' && 'stdin' in from;
  const texts: Record<string, string> = {};
  const machines: Record<string, string> = {};
  const { result: inputs, stderr } = await inTerminal(
    () => openInputs(piped ? ['-'] : [from].flat()),
    piped ? from : {},
  );
  const warnings = stderr.split('\n').filter(Boolean);
  const reading = await readLogs(inputs, { known: await survey(inputs), whole: true }, (name, machine) => {
    machines[name] = machine;
    return { write: (text) => (texts[name] = (texts[name] ?? '') + text), end: () => {} };
  });
  requireEvidence(inputs, reading);
  return { ...reading, texts, names: Object.keys(texts), machines, warnings };
}
