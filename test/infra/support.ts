// Synthesizes the construct without a build: each handler's bundle is an empty file here.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { App, Stack, type StackProps } from 'aws-cdk-lib';
import type { JoinWatchProps } from '../../infra/props.js';
import { resolveTemplate, type Place } from '../support/template.js';

export const scratch = mkdtempSync(join(tmpdir(), 'joinwatch-infra-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

jest.unstable_mockModule('../../infra/bundles.js', () => ({
  bundleFolder(name: string) {
    const folder = join(scratch, name);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'index.mjs'), `// ${name}`);
    return folder;
  },
}));

export const { JoinWatch } = await import('../../infra/index.js');

// The CDK's own template checks take a second each time. The ready app runs them, in CI.
process.env.CDK_VALIDATION = 'false';

export function newStack(id = 'JoinWatch', props?: StackProps, context = {}) {
  return new Stack(new App({ outdir: mkdtempSync(join(scratch, 'out-')), context }), id, props);
}

export function synthesized(stack: Stack, place: Place = {}) {
  const artifact = (stack.node.root as App).synth().getStackArtifact(stack.artifactId);
  const { template, messages, assembly } = artifact;
  return {
    ...resolveTemplate(template, { stack: stack.stackName, ...place }),
    template,
    warnings: messages.filter(({ level }) => level === 'warning').map(({ entry }) => String(entry.data)),
    codeFolder: ({ properties }) => join(assembly.directory, `asset.${properties.Code.S3Key.replace('.zip', '')}`),
  };
}

export function synth(props: JoinWatchProps | ((stack: Stack) => JoinWatchProps), place?: Place) {
  const stack = newStack();
  const watch = new JoinWatch(stack, 'JoinWatch', typeof props === 'function' ? props(stack) : props);
  return { watch, ...synthesized(stack, place) };
}

export const settingsOf = ({ properties }) => JSON.parse(properties.Environment.Variables.JOINWATCH_SETTINGS);

export const readRepoFile = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

/** Well-formed, and as long as a real one. */
export const certificate = (lines = 18) =>
  `-----BEGIN CERTIFICATE-----\n${`${'MIIDBTCC'.repeat(8)}\n`.repeat(lines)}-----END CERTIFICATE-----\n`;
