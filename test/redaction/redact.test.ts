import { generateKeyPairSync } from 'node:crypto';
import { redact } from '../../lambda/core/util/redact.js';
import { fc } from '../support/fuzz.js';
import { HARMLESS, SECRETS } from './examples.js';

const prefix = fc.constantFrom(
  '',
  '[  12.3456] cloud-init[901]: ',
  'Mar 04 10:00:00 node-a sh[1]: ',
  'an earlier line\n',
);
const ending = fc.constantFrom('', '\n', '\r\n', '\nthe next line');

it.each(SECRETS)('removes the secret, and only that, from %j', (template, secrets) => {
  fc.assert(
    fc.property(prefix, secrets, ending, (before, secret, after) => {
      const line = (value: string) => before + template.split('§').join(value) + after;
      expect(redact(line(secret))).toBe(line('REDACTED'));
    }),
    { numRuns: 40 },
  );
});

it.each(HARMLESS)('leaves %j alone', (line) => {
  expect(redact(line)).toBe(line);
  expect(redact(`kubelet[812]: ${line}\r\nnext`)).toBe(`kubelet[812]: ${line}\r\nnext`);
});

it.each([
  ['H4sI', `abcdeyJ${'a1'.repeat(30)}`],
  ['', `IQoJb3JpZ2luabcdeyJ${'a1'.repeat(30)}`],
  ['aws_secret_access_key ', `abcdeyJ${'a1'.repeat(16)}`],
  ['Bearer ', `abcdeyJ${'a1'.repeat(16)}`],
])("removes all of a secret after %j that holds another kind's opening", (kept, secret) => {
  expect(redact(`echo ${kept}${secret} end`)).toBe(`echo ${kept}REDACTED end`);
});

it('removes a secret of any length', () => {
  expect(redact(`password="${'a b'.repeat(9000)}" TOKEN=${'x'.repeat(9000)} end`)).toBe(
    'password="REDACTED" TOKEN=REDACTED end',
  );
});

describe('private keys', () => {
  const pem = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({
    type: 'pkcs1',
    format: 'pem',
  }) as string;
  const lines = pem.trim().split('\n');
  const body = lines.slice(1, -1);

  it.each([
    ['as it is', pem],
    ['with CRLF', pem.replaceAll('\n', '\r\n')],
    ['indented in YAML', pem.replace(/^/gm, '    ')],
    ["behind the journal's prefix", pem.replace(/^/gm, 'Mar 04 10:00:00 node-a cloud-init[901]: ')],
    ['escaped in JSON', JSON.stringify({ data: pem })],
    ['escaped twice', JSON.stringify(JSON.stringify({ data: pem }))],
    ['echoed onto one line', lines.join(' ')],
    ['without its end', lines.slice(0, -2).join('\n')],
    ['without its start', lines.slice(3).join('\n')],
  ])('removes one %s', (_name, text) => {
    const redacted = redact(text);
    expect(body.filter((line) => redacted.includes(line.slice(-12)))).toEqual([]);
    expect(redacted.split('\n')).toHaveLength(text.split('\n').length);
  });

  it("keeps other programs' lines within a key and after one that never ends", () => {
    const others = [
      'Kernel panic - not syncing',
      `sha256 ${'ab12'.repeat(16)}`,
      'open /var/lib/kubelet/pods/volumes/kubernetes/secrets/ca',
    ];
    const redacted = redact([lines[0], body[0], ...others, body[1]].join('\n'));
    expect(redacted.split('\n')).toEqual([lines[0], 'REDACTED', ...others, 'REDACTED']);
  });
});

describe('on any text', () => {
  const fragment = fc.oneof(
    fc.constantFrom(...HARMLESS),
    fc
      .constantFrom(...SECRETS)
      .chain(([template, secrets]) => secrets.map((secret) => template.split('§').join(secret))),
    fc.constantFrom('token', 'password', '--token', '=', ':', ' ', '"', "'", '\\', '\n', '\r\n', '://', '@', 'Bearer '),
    fc.constantFrom('-----BEGIN PRIVATE KEY-----', '-----END PRIVATE KEY-----'),
    fc.string({ unit: 'binary', maxLength: 5 }),
  );
  const text = fc.array(fragment, { maxLength: 12 }).map((parts) => parts.join(''));
  const RUNS = { numRuns: Number(process.env.FUZZ_RUNS ?? 1000) };

  it('keeps every line end', () => {
    const ends = (value: string) => value.replace(/[^\r\n]/g, '');
    fc.assert(
      fc.property(text, (value) => ends(redact(value)) === ends(value)),
      RUNS,
    );
  });

  it('changes nothing the second time', () => {
    fc.assert(
      fc.property(text, (value) => void expect(redact(redact(value))).toBe(redact(value))),
      RUNS,
    );
  });
});
