import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { suggest } from '../../lambda/core/config/wording.js';
import { CAUSES, findCause } from '../../lambda/core/diagnosis/catalogue.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { findPackage } from '../package-root.js';
import { print, printJson, style } from '../terminal.js';

export function run(written: string, options: { json?: boolean }): number {
  const cause = findCause(written.trim().toLowerCase().replace(/\.md$/, ''));
  if (!cause) {
    const ids = CAUSES.map(({ id }) => id);
    const advice = [suggest(written, ids), '"joinwatch causes" lists them all.'].filter(Boolean).join(' ');
    throw new InputError(`there is no cause ${JSON.stringify(written)}. ${advice}`);
  }
  const runbook = readFileSync(join(findPackage().root, 'docs', 'runbooks', `${cause.id}.md`), 'utf8');
  if (options.json) printJson({ ...cause, runbook });
  else print(highlight(runbook));
  return 0;
}

/** The text stays the Markdown that it was, so a pipe gets the file itself. */
function highlight(markdown: string): string {
  let inCode = false;
  const lines = markdown.split('\n').map((line) => {
    if (line.trimStart().startsWith('```')) {
      inCode = !inCode;
      return style.dim(line);
    }
    if (inCode) return style.cyan(line);
    return line.startsWith('#') ? style.bold(line) : line.replace(/`[^`]+`/g, style.cyan);
  });
  return lines.join('\n');
}
