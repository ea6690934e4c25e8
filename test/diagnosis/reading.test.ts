import { DEFINITIONS } from '../../lambda/core/diagnosis/catalogue.js';
import { startDiagnosis } from '../../lambda/core/diagnosis/diagnose.js';
import { bytesOf } from '../../lambda/core/diagnosis/reading/bytes.js';
import { KeywordIndex, requiredLiterals } from '../../lambda/core/diagnosis/reading/keywords.js';
import { Repeats } from '../../lambda/core/diagnosis/reading/repeats.js';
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
    expect(() => new KeywordIndex([{ pattern: /long enough|\d+ ms/ }])).toThrow('5 literal characters');
  });

  test('the index offers every signature that matches a line of any fixture', () => {
    const signatures = DEFINITIONS.flatMap((definition) => definition.signatures);
    const index = new KeywordIndex(signatures);
    const compiled = signatures.map((signature) => [signature, new RegExp(signature.pattern, 'i')]);
    const overlooked = FIXTURES.flatMap(({ text }) => text.split('\n')).filter((line) => {
      const offered = new Set();
      index.search(bytesOf(line), offered);
      return compiled.some(([signature, pattern]) => !offered.has(signature) && pattern.test(line));
    });
    expect(overlooked).toEqual([]);
  });
});

describe('repeats', () => {
  function isRepeat(first, second) {
    const repeats = new Repeats();
    repeats.recall(bytesOf(first));
    repeats.remember(true);
    return repeats.recall(bytesOf(second)) !== undefined;
  }

  test.each([
    [
      'Mar 01 10:00:00 h kubelet[9]: E0301 10:00:00.100000       9 a.go:1] x',
      'Mar 01 11:22:33 h kubelet[1234]: E0301 11:22:33.987654    1234 a.go:1] x',
    ],
    ['[   12.100000] id=0a1b2c3d4e5f', '[   99.654321] id=f5e4d3c2b1a0'],
    ['pod="shop/cart-7bd455fb8d-bcdfg"', 'pod="shop/cart-5c9f6d7b44-x2z4q"'],
    ['read tcp 10.0.1.5:40000->10.0.0.5:443', 'read tcp 10.0.1.5:51234->10.0.0.5:443'],
  ])('%s repeats as %s', (first, second) => {
    expect(isRepeat(first, second)).toBe(true);
  });

  test.each([
    ['HTTP 403', 'HTTP 404'],
    ['dial tcp 127.0.0.1:10248: refused', 'dial tcp 127.0.0.1:6443: refused'],
    ['dial tcp 10.96.0.1:443', 'dial tcp 10.96.0.5:443'],
    ['caused by: EC2RoleRequestError', 'caused by: EC2MetadataError'],
  ])('%s is not %s', (first, second) => {
    expect(isRepeat(first, second)).toBe(false);
  });

  test('a line is not mistaken for the many before it', () => {
    const before = (line) => Array.from({ length: 50 }, (_, seconds) => at(seconds, line));
    const hash = (actual) => `File a is corrupted; hash ${actual} doesn't match expected 88bb99cc00dd`;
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
