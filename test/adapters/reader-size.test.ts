import { randomBytes } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { packResult } from '../../lambda/adapters/kubernetes/reader-server.js';

const LAMBDA_LIMIT = 6 * 2 ** 20;
const noise = (length: number) => randomBytes((length * 3) / 4).toString('base64');

/** Messages of noise are the worst case: real ones repeat from Node to Node. */
const nodes = (count: number, problems: number) =>
  Array.from({ length: count }, (_, n) => ({
    name: `ip-10-0-${n >> 8}-${n % 256}.ec2.internal`,
    providerId: `aws:///us-east-1a/i-${noise(12)}`,
    problems: Array.from({ length: problems }, () => ({ type: 'Ready', message: noise(400) })),
  }));

function roundTrip(result: unknown) {
  const packed = packResult(result);
  expect(JSON.stringify({ ok: true, result: packed }).length).toBeLessThan(LAMBDA_LIMIT);
  return JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString());
}

test.each([
  [5000, 1],
  [50_000, 0],
])('%d Nodes with %d problems each fit whole', (count, problems) => {
  const sent = nodes(count, problems);
  expect(JSON.stringify(roundTrip(sent)) === JSON.stringify(sent)).toBe(true);
});

test('a reply that is too large loses its messages and no Node', () => {
  const received = roundTrip(nodes(5000, 4));
  expect(received).toHaveLength(5000);
  expect(received[0].problems[0]).toEqual({ type: 'Ready', message: '' });
});

test('a reply that cannot be made to fit is an error', () => {
  expect(() => packResult([{ name: noise(6_400_000) }])).toThrow(/too large/);
});
