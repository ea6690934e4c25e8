// A function's code and settings. Small settings travel in the environment, where `cdk diff` shows them.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Stack, Stage, Token, Tokenization } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { InputError } from '../lambda/core/util/errors.js';
import {
  SETTINGS_FILE,
  SETTINGS_VARIABLE,
  type Deferred,
  type HandlerName,
  type HandlerSettings,
} from '../lambda/handlers/settings.js';
import { bundleFolder } from './bundles.js';

// Lambda allows 4,096 bytes for all variables. The rest is left for those that users' aspects add.
const ENVIRONMENT_BYTES = 3600;
// Names, ARNs and queue URLs, whose lengths are unknown until deployment, are around 100 bytes.
const DEFERRED_BYTES = 160;

export function handlerCode<Name extends HandlerName>(
  scope: Construct,
  name: Name,
  settings: HandlerSettings[Name],
): { code: Code; environment: Record<string, string> } {
  const packaged = (folder: string, variable: unknown) => ({
    code: Code.fromAsset(folder),
    environment: { [SETTINGS_VARIABLE]: Stack.of(scope).toJsonString(variable) },
  });
  if (fitsEnvironment(settings)) return packaged(bundleFolder(name), settings);

  const deferred: string[] = [];
  const file = JSON.stringify(settings, (_key, value: unknown) =>
    typeof value === 'string' && Token.isUnresolved(value) ? defer(value, deferred) : value,
  );
  if (!fitsEnvironment(deferred))
    throw new InputError(
      `${scope.node.path}: the ${name} refers to ${deferred.length} values that are unknown until deployment, too ` +
        `many for Lambda's 4 KB environment. Import secrets and topics by their literal, complete ARNs.`,
    );
  const folder = join(Stage.of(scope)?.outdir ?? '.', `joinwatch-${scope.node.addr}`);
  cpSync(bundleFolder(name), folder, { recursive: true });
  writeFileSync(join(folder, SETTINGS_FILE), file);
  return packaged(folder, deferred);
}

function defer(value: string, deferred: string[]): Deferred {
  if (!deferred.includes(value)) deferred.push(value);
  return { $deferred: deferred.indexOf(value) };
}

function fitsEnvironment(value: unknown): boolean {
  const json = JSON.stringify(value);
  const { tokens } = Tokenization.reverseString(json);
  // Lambda measures the variables as JSON, so each quotation mark of ours counts twice.
  return Buffer.byteLength(JSON.stringify(json)) + tokens.length * DEFERRED_BYTES <= ENVIRONMENT_BYTES;
}
