import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The installed package's folder and version, the same from source and from any depth of dist/. */
export function findPackage(): { root: string; version: string } {
  for (let root = dirname(fileURLToPath(import.meta.url)); ; root = dirname(root)) {
    const file = join(root, 'package.json');
    // dist/ may hold a package.json of its own that only sets the module type.
    const manifest = existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as { version?: string }) : {};
    if (manifest.version) return { root, version: manifest.version };
    if (root === dirname(root)) throw new Error('the package.json of joinwatch is missing; install it again');
  }
}

/** The path of a file that ships with joinwatch, as it can be opened from the current folder. */
export function shippedPath(file: string): string {
  const path = join(findPackage().root, file);
  const near = relative('.', path);
  return near.startsWith('..') ? path : near;
}

/** For commands to paste: whoever came through npx may not have joinwatch on the PATH. */
export const ownCommand = (): string => (process.env.npm_command === 'exec' ? 'npx joinwatch' : 'joinwatch');
