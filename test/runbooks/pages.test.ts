import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { CAUSES } from '../../lambda/core/diagnosis/catalogue.js';

const FOLDER = 'docs/runbooks';
const HEADINGS = ['Meaning', 'Impact', 'Confirm', 'Fix', 'When this diagnosis can be wrong'];
const CODE_BLOCK = /^```(\w+)\n([\s\S]*?)^```$/gm;

const read = (name) => readFileSync(`${FOLDER}/${name}.md`, 'utf8');
const blocks = (text, language) =>
  [...text.matchAll(CODE_BLOCK)].filter((block) => block[1] === language).map((block) => block[2]);
const links = (text) => [...text.matchAll(/\]\(([^)#]+)[^)]*\)/g)].map(([, target]) => target);
const sectionOf = (text, heading) =>
  text.split(/^## /m).find((part) => part.toLowerCase().startsWith(heading.toLowerCase()));

describe('the runbooks', () => {
  it('are one for each cause, and an index', () => {
    expect(readdirSync(FOLDER).sort()).toEqual(
      ['README', ...CAUSES.map(({ id }) => id)].map((id) => `${id}.md`).sort(),
    );
  });

  it.each([...new Set(CAUSES.map(({ stage }) => stage))])('are indexed under the stage %s', (stage) => {
    const expected = CAUSES.filter((cause) => cause.stage === stage).map(({ id }) => `${id}.md`);
    expect(links(sectionOf(read('README'), stage ? `${stage}:` : 'No stage')).sort()).toEqual(expected.sort());
  });
});

describe.each(CAUSES)('the runbook $id', ({ id, replace }) => {
  const text = read(id);
  const prose = text.replace(CODE_BLOCK, '');
  const commands = blocks(text, 'sh').join('');

  it('has the usual headings, a typical line and a confirming command, and is short', () => {
    expect(prose.match(/^#.*/gm)).toEqual([`# ${id}`, ...HEADINGS.map((heading) => `## ${heading}`)]);
    expect(blocks(sectionOf(text, 'Meaning'), 'text')).toHaveLength(1);
    expect(blocks(sectionOf(text, 'Confirm'), 'sh')).not.toHaveLength(0);
    expect(text.split('\n').filter(Boolean).length).toBeLessThanOrEqual(45);
  });

  it('agrees with the catalogue on whether a fresh instance helps', () => {
    const impact = sectionOf(text, 'Impact').replaceAll('\n', ' ');
    expect(impact).toMatch(/fresh instance/);
    expect(/A fresh instance (helps|may help)/.test(impact)).toBe(replace !== 'no');
  });

  it('has no placeholder, prompt, unexplained variable or broken link', () => {
    expect(text).not.toMatch(/<[\w -]+>|\b(TODO|TBD|FIXME|XXX|YOUR_\w+)\b/);
    expect(commands).not.toMatch(/^\s*[$%>] /m);
    const variables = [...commands.matchAll(/\$([A-Z_]+)/g)].map(([, name]) => name);
    expect(variables.filter((name) => !prose.includes(`\`$${name}\``) && !commands.includes(`${name}=`))).toEqual([]);
    expect(links(prose).filter((target) => !existsSync(`${FOLDER}/${target}`))).toEqual([]);
  });
});
