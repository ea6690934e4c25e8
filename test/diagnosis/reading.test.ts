import { DEFINITIONS } from '../../lambda/core/diagnosis/catalogue.js';
import { startDiagnosis } from '../../lambda/core/diagnosis/diagnose.js';
import { indexKeywords } from '../../lambda/core/diagnosis/reading/keywords.js';
import { requiredLiterals } from '../../lambda/core/diagnosis/reading/literals.js';
import { withoutIds } from '../../lambda/core/diagnosis/reading/normalise.js';
import { fc } from '../support/fuzz.js';
import { diagnoseText, FIXTURES } from './fixtures.js';
import { at, download, log, TIMEOUT } from './lines.js';

function inChunks(text, size) {
  const running = startDiagnosis();
  const source = running.source('node.log');
  for (let start = 0; start < text.length; start += size) source.write(text.slice(start, start + size));
  source.end();
  return running.finish();
}

test('chunks cut anywhere give the same diagnosis', () => {
  fc.assert(
    fc.property(fc.constantFrom(...FIXTURES), fc.integer({ min: 1, max: 200 }), ({ text }, size) => {
      const crlf = text.replaceAll('\n', '\r\n');
      expect(inChunks(crlf, size)).toEqual(diagnoseText(text));
    }),
  );
});

test('both ends of a very long line are read, and later lines keep their numbers', () => {
  const padding = ' pad'.repeat(100_000);
  for (const text of [`${TIMEOUT}${padding}`, `${padding} ${TIMEOUT}`]) {
    expect(inChunks(text, 4096)).toEqual(diagnoseText(text));
    expect(diagnoseText(text).cause).toBe('api-unreachable');
  }
  expect(inChunks(log(padding, TIMEOUT), 4096).evidence[0].line).toBe(2);
});

test('any text gets an answer', () => {
  const words = FIXTURES.flatMap(({ text }) => text.split(' '));
  const texts = fc.array(fc.oneof(fc.constantFrom(...words), fc.string({ unit: 'binary' })), {
    maxLength: 60,
    size: 'max',
  });
  fc.assert(fc.property(texts, (parts) => diagnoseText(parts.join(' ')).summary.length > 0));
});

test.each([
  "+ echo 'no space left on device'",
  'Mar 01 10:00:00 host cloud-init[800]: ++ log "Kernel panic - not syncing"',
  '    echo "== All downloads failed; sleeping before retrying =="',
  'curl -f "$URL" || fatal "Download sha256 does not match"',
  '# Fails with "no space left on device" on small volumes',
])('script text is not evidence: %s', (text) => {
  expect(diagnoseText(text)).toMatchObject({ cause: 'unknown', evidence: [] });
});

describe('keywords', () => {
  test.each([
    [/alpha|beta gamma/, ['alpha', 'beta gamma']],
    [/a (?:first|second) b/, ['first', 'second']],
    [/(?:optional words)?short/, ['short']],
    [/colou?r scheme/, ['r scheme']],
    [/(?!never this one)a\.b\/c\d+/, ['a.b/c']],
    [/node "(?<node>[^"|)]*)" is gone/, [' is gone']],
  ])('%s needs one of %j', (pattern, literals) => {
    expect(requiredLiterals(pattern)).toEqual(literals);
  });

  test('a pattern with too little literal text is refused', () => {
    expect(() => indexKeywords([{ pattern: /long enough|\d+ ms/ }])).toThrow('5 literal characters');
  });

  test('the index offers every signature that matches a line of any fixture', () => {
    const signatures = DEFINITIONS.flatMap((definition) => definition.signatures);
    const index = indexKeywords(signatures);
    const compiled = signatures.map((signature) => [signature, new RegExp(signature.pattern, 'i')]);
    const overlooked = FIXTURES.flatMap(({ text }) => text.split('\n')).filter((line) => {
      const offered = index.candidates(line);
      return compiled.some(([signature, pattern]) => !offered.has(signature) && pattern.test(line));
    });
    expect(overlooked).toEqual([]);
  });

  test('one search of a text finds just the lines with a keyword, wherever it stands', () => {
    const pattern = /error|timed out|denied/i;
    const index = indexKeywords([{ pattern }]);
    const piece = fc.constantFrom('Error', 'erro', 'r', 'timed', ' out', 'DENIED', '\n', '\n', 'é', '●');
    fc.assert(
      fc.property(fc.array(piece, { size: 'medium' }), (pieces) => {
        const text = pieces.join('');
        const expected = text.split('\n').flatMap((line, number) => (pattern.test(line) ? number : []));
        expect(index.placesIn(text).map((place) => text.slice(0, place).split('\n').length - 1)).toEqual(expected);
        expect(index.hasKeyword(text)).toBe(expected.length > 0);
      }),
    );
  });
});

describe('repeats', () => {
  test('a line is not mistaken for the many before it', () => {
    const before = (line) => Array.from({ length: 50 }, (_, seconds) => at(seconds, line));
    const hash = (actual) => `== File a is corrupted; hash ${actual} doesn't match expected 88bb99cc00dd`;
    const denial = (name) =>
      `nodes "i-0aa11bb22cc" is forbidden: User "system:node:${name}" cannot get resource "nodes"`;
    expect(diagnoseText(log(...before(download(200)), at(51, download(404)))).cause).toBe('artifact-not-found');
    expect(diagnoseText(log(...before(hash('e3b0c44298fc')), at(51, hash('77aa66bb55cc')))).cause).toBe(
      'artifact-checksum-mismatch',
    );
    expect(diagnoseText(log(...before(denial('i-0aa11bb22cc')), at(51, denial('i-0aa11bb22dd')))).cause).toBe(
      'node-name-mismatch',
    );
  });
});

test('the pods of one workload read alike, and keep the workload’s name', () => {
  const read = (name) => withoutIds(`"Probe failed" pod="kube-system/${name}"`);
  expect(read('coredns-7db6d8ff4d-x7k2p')).toBe(read('coredns-5c98d7d4d8-tfs4q'));
  expect(read('aws-node-x7k2p')).toBe('"Probe failed" pod="kube-system/aws-node-"');
  expect(read('kube-apiserver-alpha')).toContain('kube-apiserver-alpha');
});
