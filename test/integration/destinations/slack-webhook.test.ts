import { huge, opened, updated } from '../../notify/alerts.js';
import { startSlackWebhook, textsOf } from '../../support/receivers/slack.js';
import { failureOf, notifierFor, storeSecret } from './notifier.js';

let slack;
beforeEach(async () => (slack = await startSlackWebhook()));
afterEach(() => slack.close());

const webhook = async (value = slack.url, options?) =>
  notifierFor({ type: 'slack-webhook', secret: await storeSecret(value) }, options);
const SECRET_PART = 'loopbackWebhookSecret';

test('posts the whole alert, then only the news, and no repeat', async () => {
  const { send } = await webhook();
  for (const alert of [opened, opened, updated]) await send(alert);
  expect(slack.messages.map((message) => textsOf(message).join().includes('403 Forbidden'))).toEqual([true, false]);
  expect(slack.messages[1].text).toContain(updated.news);
});

test('posts the whole alert when an update is the first that it hears', async () => {
  await (await webhook()).send(updated);
  expect(textsOf(slack.messages[0]).join()).toContain('403 Forbidden');
});

test('gets blocks accepted at the first attempt when the logs are huge', async () => {
  await (await webhook()).send(huge);
  expect(slack.requests).toHaveLength(1);
  expect(slack.messages[0].blocks.length).toBeGreaterThan(0);
});

test('falls back to plain text when the blocks are rejected', async () => {
  slack.answerNext({ status: 400, body: 'invalid_blocks' });
  await (await webhook()).send(opened);
  expect(slack.messages[0].blocks).toBeUndefined();
  expect(slack.messages[0].text).toMatch(/403 Forbidden[^]*Runbook:/);
});

test("passes on the wait when it meets Slack's rate limit, and does not try again at once", async () => {
  await slack.close();
  slack = await startSlackWebhook({ burst: 0 });
  expect(await failureOf(await webhook(), opened, SECRET_PART)).toMatchObject({ retryAfter: 1000 });
  expect(slack.requests).toHaveLength(1);
});

test.each([
  [429, '30', 30_000],
  [503, '120', 120_000],
  [429, 'Fri, 01 Jan 2100 00:00:00 GMT', 3_600_000],
  [429, 'soon', 60_000],
  [500, 'soon', undefined],
])('reads a %i with Retry-After %s as a wait of %s ms', async (status, header, retryAfter) => {
  slack.answerNext({ status, headers: { 'retry-after': header } });
  expect((await failureOf(await webhook(), opened, SECRET_PART)).retryAfter).toBe(retryAfter);
});

test.each([
  ['a dropped connection', () => 'drop', /could not be reached/],
  ['silence', () => 'hang', /did not answer within 2 s/],
  ['a reply that stalls', () => ({ status: 200, body: 'o', ending: 'stall' }), /did not answer within 2 s/],
  ['a redirect', () => ({ status: 307, headers: { location: slack.url } }), /redirect \(307\)/],
  ['an error page that repeats the URL', () => ({ status: 404, body: `Cannot POST ${slack.url}` }), /status 404/],
  ['a log-in page', () => ({ status: 200, body: '<html>Sign in</html>' }), /status 200/],
  ['a Web API method for a URL', () => ({ status: 200, body: '{"ok":false,"error":"not_authed"}' }), /not_authed/],
  ['an archived channel', () => ({ status: 410, body: 'channel_is_archived' }), /the channel is archived/],
])('reports %s without the URL, and delivers on the retry', async (_, mishap, message) => {
  const notifier = await webhook(slack.url, { timeout: 2000 });
  slack.answerNext(mishap());
  expect((await failureOf(notifier, opened, SECRET_PART)).message).toMatch(message);
  expect(slack.requests).toHaveLength(1);
  expect(await notifier.send(opened)).toBe('sent');
  expect(slack.messages).toHaveLength(1);
});

describe('the secret', () => {
  test.each([
    ['with stray whitespace', (url) => `\ufeff  ${url}\r\n`],
    ['in quotes', (url) => `"${url}"\n`],
    ['as the only URL of an object', (url) => JSON.stringify({ anything: ` ${url}\n`, note: 'ops', port: 1 })],
    ['under a known key among other URLs', (url) => JSON.stringify({ docs: `${url}x`, WEBHOOK_URL: url })],
  ])('can be saved %s', async (_, saved) => {
    expect(await (await webhook(saved(slack.url))).send(opened)).toBe('sent');
    expect(slack.messages).toHaveLength(1);
  });

  test.each([
    ['broken JSON', (url) => `{"url": "${url}"`],
    ['two URLs under unknown keys', (url) => JSON.stringify({ a: url, b: `${url}x` })],
    ['a URL without its scheme', (url) => url.replace('http://', '')],
    ['a URL with a password', (url) => url.replace('//', '//user:password@')],
  ])('is refused unquoted when it holds %s', async (_, saved) => {
    const { message } = await failureOf(await webhook(saved(slack.url)), opened, SECRET_PART);
    expect(message).toMatch(/holds no https:\/\/ webhook URL\. Store it alone, or .* "webhookUrl"/);
    expect(slack.requests).toHaveLength(0);
  });

  test('is named when it does not exist', async () => {
    const notifier = notifierFor({ type: 'slack-webhook', secret: 'no-such-secret' });
    await expect(notifier.send(opened)).rejects.toThrow(/cannot read the secret no-such-secret: secretsmanager:/);
  });
});
