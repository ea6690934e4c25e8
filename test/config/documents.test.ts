import { dirname } from 'node:path';
import { loadConfig, readDocument } from '../../lambda/adapters/documents.js';
import { refusalOf, scratchFiles } from './support.js';

const save = scratchFiles();
const YAML =
  'clusters:\n  - name: prod\n    groups:\n      "gpu-*":\n        grace: 20m\nnote: café – https://a.example\n';
const CONTENT = {
  clusters: [{ name: 'prod', groups: { 'gpu-*': { grace: '20m' } } }],
  note: 'café – https://a.example',
};
const JSON_TEXT = JSON.stringify(CONTENT, null, 2);
const curly = (text) => text.replace(/"([^"]*)"/g, '“$1”');

describe('a document', () => {
  it.each([
    ['as plain YAML', YAML],
    ['with a byte-order mark', `\ufeff${YAML}`],
    ['as UTF-16 LE', Buffer.from(`\ufeff${YAML}`, 'utf16le')],
    ['as UTF-16 BE', Buffer.from(`\ufeff${YAML}`, 'utf16le').swap16()],
    ['with a comment that is not UTF-8', Buffer.concat([Buffer.from('# café\n', 'latin1'), Buffer.from(YAML)])],
    ['with CRLF', YAML.replaceAll('\n', '\r\n')],
    ['with CR', YAML.replaceAll('\n', '\r')],
    ['with a tab for each level', YAML.replaceAll('  ', '\t')],
    ['with a tab for every four spaces', YAML.replaceAll('    ', '\t')],
    ['with non-breaking spaces', YAML.replaceAll(' ', '\u00a0')],
    ['with curly quotes', curly(YAML).replace('20m', '‘20m’')],
    ['between document markers', `---\n${YAML}---\n`],
    ['in a Markdown fence', `\`\`\`yaml\n${YAML}\`\`\`\n`],
    ['as JSON with tabs', JSON.stringify(CONTENT, null, '\t')],
    ['as JSON with comments', `// "top\n${JSON_TEXT.replace('"prod",', '"prod", /* it\'s\n */ // more')}`],
    ['as JSON with trailing commas', JSON_TEXT.replace(/(["}\]])\n/g, '$1,\n')],
    ['as JSON with curly quotes', curly(JSON_TEXT)],
  ])('reads alike %s', (_, content) => {
    expect(readDocument(save(content))).toEqual(CONTENT);
  });

  it.each([
    ['a: cannot stat ‘x’', 'cannot stat ‘x’'],
    ['a: "“x”"', '“x”'],
    ['a: “x” or “y”', '“x” or “y”'],
    ['{"a": "“x” // /* y */"}', '“x” // /* y */'],
    ['{ a: https://a.example }', 'https://a.example'],
    ['a: |\n  x\n  \ty\n', 'x\n\ty\n'],
  ])('leaves the text in %j alone', (content, a) => {
    expect(readDocument(save(content))).toEqual({ a });
  });

  it.each([
    ['nothing', '', 'the file is empty'],
    ['only comments', '# later\n', 'the file is empty'],
    ['binary data', Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3]), 'the file is binary'],
    [
      'a value that is not UTF-8',
      Buffer.from('a: 1\nb: café\n', 'latin1'),
      'line 2, column 4: this value is not valid UTF-8',
    ],
    ['a key that is not UTF-8', Buffer.from('{\n"é": 1}', 'latin1'), 'line 2, column 1: this value is not valid UTF-8'],
    ['UTF-16 without a mark', Buffer.from('a: 1', 'utf16le'), 'Expected YAML or JSON in UTF-8'],
    ['a duplicate after comments', '{ // one\n/* two\n */ "a": 1, /* b */ "a": 2}', 'line 3, column 21: duplicate key'],
    ['too much', 'a'.repeat(2 ** 21 + 1), 'over the limit of 2 MiB'],
    ['a duplicate key', 'a: 1\nb: 2\na: 3\n', 'line 3, column 1: duplicate key "a"'],
    ['a duplicate JSON key', '{"a": 1, "a": 2}', 'line 1, column 10: duplicate key "a"'],
    ['a duplicate key in curly quotes', 'a: 1\n“a”: 2\n', 'duplicate key "a"'],
    ['two documents', 'a: 1\n---\nb: 2\n', 'a second document'],
    ['cut-off JSON', '{"a": [1,', 'not valid YAML or JSON'],
    ['a missing comma', '{"a": 1\n "b": 2}', 'not valid YAML or JSON'],
    ['a bare pattern', 'groups:\n  *-gpu: {}\n', 'starts with * needs quotes'],
    ['a lone backslash', 'pattern: "\\d+"', 'use single quotes'],
    ['a backslash in curly quotes', 'pattern: “\\\\d”', 'curly quotes can be read in more than one way'],
    ['a # in curly quotes', 'a: “b #c”', 'curly quotes can be read in more than one way'],
    ['tabs of unclear width', 'a:\n    b:\n\tc: 1\n', "depends on a tab's width"],
    ['an unfilled template', 'name: {{ cluster }}', 'fill in the template'],
    ['an unknown tag', 'name: !Ref Cluster', 'Unresolved tag'],
    ['an alias inside its anchor', 'a: &a [*a]', 'inside its own anchor'],
    ['a __proto__ key', '{"__proto__": {}}', 'is not allowed'],
  ])('is refused, by name, if it holds %s', (_, content, message) => {
    const path = save(content);
    const refusal = refusalOf(() => readDocument(path));
    expect(refusal).toContain(`${path}: `);
    expect(refusal).toContain(message);
  });

  it('is refused if its aliases multiply or it nests without end', () => {
    const levels = Array.from({ length: 9 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`);
    expect(refusalOf(() => readDocument(save(['l0: &l0 x', ...levels].join('\n'))))).toContain('alias count');
    expect(refusalOf(() => readDocument(save('['.repeat(20_000))))).toContain('brackets nest 100 deep');
  });

  it('is refused at the first of very many faults, and later errors keep their stack traces', () => {
    expect(refusalOf(() => readDocument(save('"'.repeat(20_000))))).toContain('line 1, column 3: not valid YAML');
    expect(new Error('later').stack).toContain('documents.test.ts');
  });

  it('is refused if it is missing or a folder', () => {
    const path = save('');
    expect(refusalOf(() => readDocument(`${path}.gone`))).toBe(`${path}.gone: no such file or folder.`);
    expect(refusalOf(() => readDocument(dirname(path)))).toContain('this is a folder');
  });

  it('does not repeat a secret in a syntax error', () => {
    expect(refusalOf(() => readDocument(save('secret: "a" xoxb-0000-notARealToken')))).not.toContain('notAReal');
  });
});

describe('a configuration file', () => {
  it('keeps the written order of groups whose names are digits', () => {
    const { clusters } = loadConfig(save('clusters:\n- name: a\n  groups: { "2*": {}, 2025: {}, 007: {} }'));
    expect(clusters[0].groups.map(({ pattern }) => pattern)).toEqual(['2*', '2025', '007']);
  });

  it('may name its schema and merge anchors, whose keys it can override', () => {
    const text = '$schema: s.json\nx-a: &a { mode: dry-run, grace: 1m }\nclusters: [{ <<: *a, name: b, grace: 2m }]';
    expect(loadConfig(save(text)).clusters).toMatchObject([{ name: 'b', mode: 'dry-run', grace: 120_000 }]);
  });
});
