import { readFileSync } from 'node:fs';
import { joinwatch } from '../support/cli.js';

const manual = readFileSync('docs/cli.md', 'utf8');
const flagsIn = (text: string) => [...new Set(text.match(/(?<![\w-])--[a-z][a-z-]*/g))].sort();
const sections = new Map(manual.split(/^#{2,3} /m).map((section) => [section.split('\n', 1)[0], section]));
const rowsOf = (section = '') => section.split('\n').filter((line) => line.startsWith('| `--'));
const help = async (...args: string[]) => (await joinwatch([...args, '--help'])).stdout;
const commands = [...(await help()).matchAll(/^ {2}([a-z]+) /gm)]
  .map(([, name]) => name)
  .filter((name) => name !== 'help');

describe('docs/cli.md', () => {
  it('has a section for each command, and for no other', () => {
    expect([...manual.matchAll(/^### (.*)/gm)].map(([, name]) => name).sort()).toEqual(commands.toSorted());
  });

  it.each(commands)('lists exactly the options of %s', async (name) => {
    const real = (await help(name)).split('Examples:')[0].match(/(?<=^ {2})--[a-z-]+/gm);
    const shared = rowsOf(sections.get('Shared options')).filter((row) =>
      new RegExp(`\\| All \\||\\|[^|]*\`${name}\`[^|]*\\|$`).test(row),
    );
    const listed = [...shared, ...rowsOf(sections.get(name))].flatMap((row) => flagsIn(row.split(' | ')[0]));
    expect(listed.sort()).toEqual(real.sort());
  });

  it('shows only command lines that the program takes', async () => {
    const examples = [...manual.matchAll(/(?:^|\| )joinwatch ([a-z]+)([^|#\n]*)/gm)];
    expect(new Set(examples.map(([, name]) => name))).toEqual(new Set(commands));
    for (const [, name, rest] of examples)
      expect(flagsIn(await help(name))).toEqual(expect.arrayContaining(flagsIn(rest)));
  });
});
