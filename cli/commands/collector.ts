import { COLLECTOR_SCRIPT } from '../../lambda/core/evidence/collector/script.js';
import { print, printJson } from '../terminal.js';

export function run(options: { json?: boolean }): number {
  if (options.json) printJson({ script: COLLECTOR_SCRIPT });
  else print(COLLECTOR_SCRIPT);
  return 0;
}
