// What only a real process shows. The program is bundled here, with a chunk for each command.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, cpSync, openSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { build, type Metafile } from 'esbuild';
import { file, folder, LOG, zip } from '../input/support.js';

const root = folder({ 'package.json': '{ "type": "module", "version": "9.9.9" }' });
const bin = join(root, 'dist/cli/main.js');
let outputs: Metafile['outputs'];

beforeAll(async () => {
  cpSync('docs/runbooks', join(root, 'docs/runbooks'), { recursive: true });
  const { metafile } = await build({
    entryPoints: ['cli/main.ts'],
    absWorkingDir: process.cwd(),
    outdir: join(root, 'dist/cli'),
    bundle: true,
    splitting: true,
    platform: 'node',
    format: 'esm',
    external: ['@aws-sdk/*', '@kubernetes/*'],
    banner: { js: "import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);" },
    metafile: true,
  });
  outputs = metafile.outputs;
});

const run = (args: string[], options = {}) =>
  spawnSync(process.execPath, [bin, ...args], { cwd: folder(), encoding: 'utf8', ...options });

it('loads only three small libraries to diagnose a text file', () => {
  const entries = ['cli/main.ts', 'cli/commands/diagnose.ts'];
  const loaded = new Set(Object.keys(outputs).filter((path) => entries.includes(outputs[path].entryPoint ?? '')));
  for (const path of loaded) {
    for (const { kind, path: next } of outputs[path]?.imports ?? []) if (kind === 'import-statement') loaded.add(next);
  }
  const modules = [...loaded].flatMap((path) => (outputs[path] ? Object.keys(outputs[path].inputs) : path));
  const libraries = new Set(modules.flatMap((path) => /(?<=node_modules\/|^@)[^/]+/.exec(path) ?? []));
  // re2js is bundled with the engine, but evaluated only for users' rules.
  libraries.delete('re2js');
  expect([...libraries].sort()).toEqual(['@exodus', 'commander', 'es-toolkit']);
});

it('finds its runbooks and version from any working folder', () => {
  expect(run(['explain', 'disk-full'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^# /) });
  expect(run(['--version']).stdout).toBe('9.9.9\n');
});

it('reads a zip from standard input', () => {
  const { status, stdout } = run(['diagnose', '-', '--json'], { input: zip({ 'a.log': LOG }) });
  expect([status, JSON.parse(stdout).cause]).toEqual([1, 'unknown']);
});

it('refuses an oversized file on standard input by its size', () => {
  const path = file(LOG);
  truncateSync(path, 2 ** 31);
  const descriptor = openSync(path, 'r');
  const { status, stderr } = run(['diagnose', '-'], { stdio: [descriptor] });
  closeSync(descriptor);
  expect([status, stderr]).toEqual([2, expect.stringContaining('1 GiB')]);
});

it('ends after a refusal, though the pipe stays open', async () => {
  const child = spawn(process.execPath, [bin, 'diagnose', '-']);
  child.stdin.on('error', () => {}).write(Buffer.alloc(20_000, 1));
  expect(await once(child, 'exit')).toEqual([2, null]);
});

it('stays quiet, and keeps its exit code, when its reader has gone', async () => {
  const child = spawn(process.execPath, [bin, 'diagnose', file(LOG)]);
  child.stdout.destroy();
  const stderr = child.stderr.toArray();
  expect(await once(child, 'exit')).toEqual([1, null]);
  expect(await stderr).toEqual([]);
});
