import { join } from 'node:path';
import { findPackage } from '../package-root.js';
import { run as replay } from './replay.js';

export function run(options: { json?: boolean }): Promise<number> {
  return replay(join(findPackage().root, 'events', 'scenarios', 'demo.json'), options);
}
