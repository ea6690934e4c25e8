import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { InputError } from '../lambda/core/util/errors.js';
import type { HandlerName } from '../lambda/handlers/settings.js';

/** The folder of a bundled handler. This file runs from infra/ or from dist/, and the path is right from both. */
export function bundleFolder(name: HandlerName): string {
  const folder = fileURLToPath(new URL(`../dist/handlers/${name}`, import.meta.url));
  if (!existsSync(folder)) throw new InputError(`${folder} is missing: run "npm run build" first`);
  return folder;
}
