// Bundles the command line, the handlers, the library and the construct into dist/. Silent unless something is wrong.
import { mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { literalSchemaKeys, onlyKubeConfig } from './tree-shaking.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const HANDLERS = ['intake', 'reconciler', 'notifier', 'reader'];
// A command that is running may still load the chunks of the build that it started from.
const KEEP_OLD_CHUNKS_MS = 10 * 60_000;

const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20.19',
  format: 'esm',
  // The SDK's ES modules tree-shake; its CommonJS builds do not.
  mainFields: ['module', 'main'],
  // Bundled CommonJS dependencies call require(), which an ES module lacks.
  banner: { js: "import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);" },
  plugins: [literalSchemaKeys, onlyKubeConfig],
  write: false,
  logLevel: 'warning',
};

// One CommonJS file serves both require() and import, so an app that does both still gets one JoinWatch class.
const FOR_IMPORT_AND_REQUIRE = {
  format: 'cjs',
  // People read these in stack traces.
  minify: false,
  external: ['aws-cdk-lib', 'constructs'],
  define: { 'import.meta.url': '__moduleUrl' },
  banner: { js: "'use strict';const __moduleUrl=require('node:url').pathToFileURL(__filename).href;" },
};

const TARGETS = [
  { entryPoints: ['cli/main.ts'], outdir: 'dist/cli', splitting: true },
  ...HANDLERS.map((name) => ({
    entryPoints: [`lambda/handlers/${name}.ts`],
    outfile: `dist/handlers/${name}/index.mjs`,
    target: 'node24',
    alias: { '@aws-sdk/credential-provider-node': './lambda/handlers/credentials.ts' },
  })),
  { entryPoints: ['lambda/index.ts'], outfile: 'dist/library.cjs', ...FOR_IMPORT_AND_REQUIRE },
  { entryPoints: ['infra/index.ts'], outfile: 'dist/construct.cjs', ...FOR_IMPORT_AND_REQUIRE },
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
  const { outputFiles } = await build({ ...COMMON, ...target });
  // The entry point goes last, so that the chunks that it names are there.
  await Promise.all(outputFiles.filter(({ path }) => path !== BIN).map(publish));
  await Promise.all(outputFiles.filter(({ path }) => path === BIN).map(publish));
  if (target.splitting) await removeOldChunks(join(ROOT, target.outdir), outputFiles);
}

for (const result of await Promise.allSettled(TARGETS.map(buildTarget))) {
  if (result.status === 'fulfilled') continue;
  // esbuild has printed its own errors.
  if (!result.reason.errors) console.error(result.reason);
  process.exitCode = 1;
}
