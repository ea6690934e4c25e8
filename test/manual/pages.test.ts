// The manual's examples and tables, against the product.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { scenarioSchema } from '../../cli/simulator/scenario.js';
import { parseConfig } from '../../lambda/core/config/parse.js';
import { REASONS } from '../../lambda/core/model/reasons.js';
import { joinwatch } from '../support/cli.js';
import { replay } from '../support/replay.js';

const ROOT = new URL('../../', import.meta.url).pathname;
const page = (path) => readFileSync(join(ROOT, path), 'utf8');
const blocks = (path, language) =>
  [...page(path).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map(([, body]) => body);
const topics = readdirSync(join(ROOT, 'docs')).filter((file) => file.endsWith('.md'));

test("the README's alert is the demo's", async () => {
  const [alert] = blocks('README.md', 'text');
  const { stdout } = await joinwatch(['demo']);
  let from = 0;
  // The README marks what it cuts with an ellipsis.
  for (const part of alert.split('…')) {
    from = stdout.indexOf(part.trim(), from);
    expect([part, from >= 0]).toEqual([part, true]);
  }
});

test('the README links every page', () => {
  expect(topics.filter((file) => !page('README.md').includes(`(docs/${file}`))).toEqual([]);
});

test.each(['README.md', 'CONTRIBUTING.md', ...topics.map((file) => `docs/${file}`)])(
  'every link in %s leads somewhere',
  (path) => {
    const anchorsOf = (file) =>
      [...page(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const broken = [...page(path).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
      const target = file ? join(dirname(path), file) : path;
      return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  },
);

test.each(['README.md', 'docs/replacement.md'])('the configuration in %s loads', (path) => {
  expect(blocks(path, 'yaml').map((text) => parseConfig(parse(text), path).clusters[0].name)).toEqual(['prod']);
});

test('the guards are documented in their order', () => {
  const section = page('docs/replacement.md').split('## The guards')[1].split('\n## ')[0];
  expect([...section.matchAll(/^\| `([a-z-]+)` \|/gm)].map(([, reason]) => reason)).toEqual(REASONS);
});

test('the example scenario replays, and every key of the format is documented', async () => {
  const { told, terminatedAt } = await replay(JSON.parse(blocks('docs/scenarios.md', 'json')[0]));
  expect([told[0], terminatedAt]).toEqual(['5 opened boot-failure', [8]]);
  const keys = [scenarioSchema, scenarioSchema.shape.instances.unwrap().element].flatMap(({ shape }) =>
    Object.keys(shape),
  );
  expect(keys.filter((key) => !page('docs/scenarios.md').includes(`\`${key}\``))).toEqual([]);
});
