import { readFileSync } from 'node:fs';
import { loadConfig } from '../../lambda/adapters/documents.js';
import { configJsonSchema } from '../../lambda/core/config/schema.js';
import { refusalOf, scratchFiles } from './support.js';

const save = scratchFiles();
const page = readFileSync('docs/configuration.md', 'utf8');
const blocks = (language) => [...page.matchAll(new RegExp(`\`\`\`${language}\n([^\`]+)`, 'g'))].map(([, text]) => text);

function keysOf(schema) {
  if (typeof schema !== 'object' || schema === null) return [];
  return [...Object.entries(schema.properties ?? {}), ...Object.values(schema).flatMap(keysOf)];
}

describe('the JSON Schema', () => {
  it('is current in joinwatch.schema.json (npm run schema rewrites it)', () => {
    expect(JSON.parse(readFileSync('joinwatch.schema.json', 'utf8'))).toEqual(configJsonSchema());
  });

  it('describes every key', () => {
    const keys = keysOf(configJsonSchema());
    expect(keys.map(([key]) => key)).toEqual(expect.arrayContaining(['expectNode', 'busName']));
    expect(keys.filter(([, { description }]) => !description)).toEqual([]);
  });
});

describe('docs/configuration.md', () => {
  it.each(blocks('yaml').map((text, index) => [index + 1, text]))('has an example %i that loads', (_, text) => {
    expect(loadConfig(save(text)).clusters).toHaveLength(text.match(/\bname: /g).length);
  });

  it('mentions every key', () => {
    expect(keysOf(configJsonSchema()).filter(([key]) => !page.includes(`\`${key}`))).toEqual([]);
  });

  it('shows real errors', () => {
    const path = save('clusters: [{ name: prod, graec: 8m, mode: dryrun }]');
    expect(refusalOf(() => loadConfig(path)).replaceAll(path, 'joinwatch.yaml')).toBe(blocks('text')[0].trim());
  });
});
