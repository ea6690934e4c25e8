// Bundles the command line, the handlers, the library and the construct into dist/. Silent unless something is wrong.
import { mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const HANDLERS = ['intake', 'reconciler', 'notifier', 'reader'];
// A command that is running may still load the chunks of the build that it started from.
const KEEP_OLD_CHUNKS_MS = 10 * 60_000;

const COMMON = {
  cwd: ROOT,
  platform: 'node',
  transform: { target: 'node20.19' },
  // The SDK's ES modules tree-shake; its CommonJS builds do not.
  resolve: { mainFields: ['module', 'main'] },
  write: false,
};

// Always the user's own copy. Of the commands, only `template` loads it.
const CDK = /^(aws-cdk-lib|constructs)(\/|$)/;

const CLI = {
  input: 'cli/main.ts',
  external: CDK,
  // client-node's KubeConfig imports the generated client of every API, none of which joinwatch uses.
  treeshake: { moduleSideEffects: [{ test: /@kubernetes[\\/]client-node/, sideEffects: false }] },
  // An import of the CDK's root loads every service, which takes seconds.
  output: { dir: 'dist/cli', minify: true, paths: { 'aws-cdk-lib': 'aws-cdk-lib/core' } },
};

const handler = (name) => ({
  input: `lambda/handlers/${name}.ts`,
  transform: { target: 'node24' },
  resolve: {
    ...COMMON.resolve,
    alias: { '@aws-sdk/credential-provider-node': join(ROOT, 'lambda/handlers/credentials.ts') },
  },
  output: { dir: `dist/handlers/${name}`, entryFileNames: 'index.mjs', codeSplitting: false, minify: true },
});

// One CommonJS file serves both require() and import, so an app that does both still gets one JoinWatch class.
// It is not minified, because people read it in stack traces.
const library = (input, entryFileNames) => ({
  input,
  external: CDK,
  output: { dir: 'dist', entryFileNames, format: 'cjs', strict: true, codeSplitting: false },
});

const TARGETS = [
  CLI,
  ...HANDLERS.map(handler),
  library('lambda/index.ts', 'library.cjs'),
  library('infra/index.ts', 'construct.cjs'),
];

const BIN = join(ROOT, 'dist/cli/main.js');

/** By rename, so that a reader or a second build never sees half a file. */
async function publish({ path, text }) {
  const isBin = path === BIN;
  const draft = join(ROOT, 'dist', `.draft-${crypto.randomUUID()}`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, isBin && !text.startsWith('#!') ? `#!/usr/bin/env node\n${text}` : text, {
    mode: isBin ? 0o755 : 0o644,
  });
  await rename(draft, path);
}

async function removeOldChunks(folder, current) {
  for (const path of (await readdir(folder)).map((name) => join(folder, name))) {
    if (current.some((file) => file.path === path)) continue;
    const written = (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;
    if (Date.now() - written > KEEP_OLD_CHUNKS_MS) await rm(path, { force: true });
  }
}

async function buildTarget(target) {
  const folder = join(ROOT, target.output.dir);
  const { output } = await build({ ...COMMON, ...target });
  const outputFiles = output.map(({ fileName, code }) => ({ path: join(folder, fileName), text: code }));
  // The entry point goes last, so that the chunks that it names are there.
  await Promise.all(outputFiles.filter(({ path }) => path !== BIN).map(publish));
  await Promise.all(outputFiles.filter(({ path }) => path === BIN).map(publish));
  if (target === CLI) await removeOldChunks(folder, outputFiles);
}

await Promise.all(TARGETS.map(buildTarget));
