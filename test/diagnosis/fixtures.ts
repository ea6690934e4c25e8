// fixtures/<cause>.txt holds logs, each under "=== title" or "=== near miss, <the right answer>: title".
import { readdirSync, readFileSync } from 'node:fs';
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';

const FOLDER = new URL('fixtures/', import.meta.url);

export const FIXTURES = readdirSync(FOLDER).flatMap((file) => {
  const cause = file.replace(/\.txt$/, '');
  const sections = readFileSync(new URL(file, FOLDER), 'utf8').split(/^=== /m).slice(1);
  return sections.map((section) => {
    const [, instead, title, text] = /^(?:near miss, ([\w-]+): )?(.*)\n([^]*)$/.exec(section);
    return { cause, title, text, nearMiss: instead !== undefined, expected: instead ?? cause };
  });
});

export function diagnoseText(text, facts?, options?) {
  return diagnose({ sources: [{ name: 'node.log', text }], facts }, options);
}
