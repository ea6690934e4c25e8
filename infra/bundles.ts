import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { InputError } from '../lambda/core/util/errors.js';
import type { HandlerName } from '../lambda/handlers/settings.js';

/** The folder of a bundled handler. This file runs from infra/, dist/ and dist/cli/, so it asks where the package is. */
export function bundleFolder(name: HandlerName): string {
  const root = dirname(createRequire(import.meta.url).resolve('joinwatch/package.json'));
  const folder = join(root, 'dist/handlers', name);
  if (!existsSync(folder)) throw new InputError(`${folder} is missing: run "npm run build" first`);
  return folder;
}
