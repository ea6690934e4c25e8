// The ready stack as plain files, which need no CDK bootstrap. The same input always gives the same bytes.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, CfnParameter, CliCredentialsStackSynthesizer, Stack } from 'aws-cdk-lib';
import { zipSync } from 'fflate';
import type { ClusterConfig } from '../lambda/core/config/config.js';
import { InputError } from '../lambda/core/util/errors.js';
import { addReadyStack } from './ready-stack.js';
import { Reconciler } from './reconciler.js';
import { terraformModule } from './terraform.js';

// CloudFormation's limits.
const MAX_RESOURCES = 500;
const MAX_TEMPLATE_BYTES = 1_000_000;

// Checked here instead, in words that suit someone who has no CDK app.
const CONTEXT = { '@aws-cdk/core:stackResourceLimit': 0 };

export interface Template {
  /** By path: template.json, main.tf and assets/HASH.zip. */
  files: Map<string, Buffer>;
  /** Where in the asset bucket the template looks for the zips. */
  prefix: string;
  clusters: ClusterConfig[];
}

export function makeTemplate(name: string, configFile: string): Template {
  // The CDK's own checks take seconds, and only warn. The ready app runs them on the same stack, in CI.
  process.env.CDK_VALIDATION = 'false';
  const outdir = mkdtempSync(join(tmpdir(), 'joinwatch-'));
  try {
    return synthesize(new App({ outdir, autoSynth: false, postCliContext: CONTEXT }), name, configFile);
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}

function synthesize(app: App, name: string, configFile: string): Template {
  // Each stack has its own, so that removing one stack's zips leaves another's.
  const prefix = `joinwatch/${name}`;
  const synthesizer = new CliCredentialsStackSynthesizer({
    fileAssetsBucketName: '${AssetBucket}',
    bucketPrefix: `${prefix}/`,
  });
  const watch = addReadyStack(app, { name, nameOption: '--stack', configFile, synthesizer });
  new CfnParameter(Stack.of(watch), 'AssetBucket', {
    description: `A bucket in this region that holds the zips under ${prefix}/`,
    allowedPattern: '^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$',
  });
  const template = app.synth().getStackByName(name).template as { Resources: object };

  // The CDK stages each function's code in a folder asset.HASH, and the template names it HASH.zip.
  const zips = readdirSync(app.outdir)
    .filter((folder) => folder.startsWith('asset.'))
    .sort()
    .map((folder) => ({ name: `${folder.slice('asset.'.length)}.zip`, content: zip(join(app.outdir, folder)) }));
  const files = new Map([
    ['template.json', serialize(template, configFile)],
    [
      'main.tf',
      Buffer.from(
        terraformModule(
          name,
          prefix,
          zips.map((each) => each.name),
        ),
      ),
    ],
    ...zips.map((each) => [`assets/${each.name}`, each.content] as const),
  ]);
  const clusters = watch.node.children.flatMap((child) => (child instanceof Reconciler ? [child.cluster] : []));
  return { files, prefix, clusters };
}

/** Indented, so that a review can show what changed, unless only the compact form fits. */
function serialize(template: { Resources: object }, configFile: string): Buffer {
  const resources = Object.keys(template.Resources).length;
  const json = [1, 0]
    .map((indent) => Buffer.from(`${JSON.stringify(template, null, indent)}\n`))
    .find(({ length }) => length <= MAX_TEMPLATE_BYTES);
  if (json && resources <= MAX_RESOURCES) return json;
  const excess = json
    ? `${resources} resources, and CloudFormation allows ${MAX_RESOURCES}`
    : "over CloudFormation's 1 MB";
  throw new InputError(
    `${configFile}: the stack would have ${excess}. Split the clusters between files, each with its own --stack.`,
  );
}

function zip(folder: string): Buffer {
  const names = readdirSync(folder).sort();
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name))]));
  // A zip holds local time, so a local date is the same in every zone. Lambda needs files that anyone may read.
  return Buffer.from(zipSync(files, { mtime: new Date(2000, 0, 1, 12), os: 3, attrs: 0o100644 << 16 }));
}
