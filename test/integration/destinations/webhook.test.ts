import { createHmac } from 'node:crypto';
import { alertSchema } from '../../../lambda/core/model/alert.js';
import { sendTestAlerts } from '../../../lambda/core/doctor/destinations.js';
import { huge, opened, reopened, resolved } from '../../notify/alerts.js';
import { startServer } from '../../support/receivers/server.js';
import { failureOf, notifierFor, storeSecret } from './notifier.js';

const TOKEN = 'loopbackToken';
let receiver;
let url;
beforeEach(async () => {
  receiver = await startServer(() => ({ status: 204 }));
  url = `${receiver.origin}/hooks/${TOKEN}`;
});
afterEach(() => receiver.close());

const webhook = async (secret = url, more = {}) =>
  notifierFor({ type: 'webhook', secret: await storeSecret(secret), ...more }, { timeout: 2000 });

test('posts each change once, as the event, and unsigned by default', async () => {
  const { send } = await webhook();
  for (const alert of [opened, opened, resolved, reopened]) await send(alert);
  expect(receiver.requests.map(({ json }) => json)).toEqual([opened, resolved, reopened]);
  const [{ path, headers }] = receiver.requests;
  expect([path, headers['content-type']]).toEqual([`/hooks/${TOKEN}`, 'application/json; charset=utf-8']);
  expect(headers).not.toHaveProperty('x-joinwatch-signature');
});

test('signs the bytes that it sends, with a key from its own secret or from that of the URL', async () => {
  const both = await storeSecret(JSON.stringify({ url, signingKey: 'sésame' }));
  await (await webhook(url, { signingSecret: await storeSecret('sésame\n') })).send(opened);
  await notifierFor({ type: 'webhook', secret: both, signingSecret: both }).send(huge);
  expect(receiver.requests).toHaveLength(2);
  for (const { headers, body, json } of receiver.requests) {
    const digest = createHmac('sha256', 'sésame').update(body).digest('hex');
    expect(headers['x-joinwatch-signature']).toBe(`sha256=${digest}`);
    expect(Buffer.byteLength(body)).toBeLessThanOrEqual(250_000);
    expect(alertSchema.parse(json).id).toBe(opened.id);
  }
});

test('sends nothing rather than something unsigned when the key is missing', async () => {
  const notifier = await webhook(url, { signingSecret: await storeSecret(JSON.stringify({ url })) });
  expect((await failureOf(notifier, opened, TOKEN)).message).toContain('holds no signing key');
  expect(receiver.requests).toEqual([]);
});

test('refuses a URL with a password', async () => {
  const notifier = await webhook(url.replace('//', '//user:password@'));
  expect((await failureOf(notifier, opened, TOKEN)).message).toContain('holds no https:// URL without a user');
  expect(receiver.requests).toEqual([]);
});

test('follows no redirect', async () => {
  receiver.answerNext({ status: 307, headers: { location: `${receiver.origin}/elsewhere` } });
  expect((await failureOf(await webhook(), opened, TOKEN)).message).toContain('redirect (307)');
  expect(receiver.requests).toHaveLength(1);
});

test.each([
  [{ status: 400, body: `no route for ${TOKEN}` }, /status 400$/, undefined],
  [{ status: 404 }, /status 404; check the secret /, undefined],
  [{ status: 503, headers: { 'retry-after': '30' } }, /answered 503/, 30_000],
  ['drop', /could not be reached/, undefined],
  ['hang', /did not answer within 2 s/, undefined],
])('fails on %j without quoting the URL, and delivers on the next try', async (mishap, message, retryAfter) => {
  const notifier = await webhook();
  receiver.answerNext(mishap);
  const error = await failureOf(notifier, opened, TOKEN);
  expect([error.message, error.retryAfter]).toEqual([expect.stringMatching(message), retryAfter]);
  expect(await notifier.send(opened)).toBe('sent');
});

test("gets doctor's test whatever its filters, and doctor names the key when it is refused", async () => {
  const signingSecret = await storeSecret('key');
  const { ports, destination } = await webhook(url, { signingSecret, groups: ['gpu-*'], causes: ['disk-full'] });
  const request = { installation: opened, clusters: [{ name: 'prod', mode: 'notify' }] };
  receiver.answerNext({ status: 401 });
  const [refused] = await sendTestAlerts(request, ports, [destination]);
  expect(refused).toMatchObject({ status: 'fail', fix: expect.stringContaining(signingSecret) });
  expect(await sendTestAlerts(request, ports, [destination])).toMatchObject([{ status: 'pass' }]);
  expect(receiver.requests[1].json.test).toBe(true);
});
