import { escalated, huge, opened, reopened, resolved, updated } from '../../notify/alerts.js';
import { startSlackApi, textsOf } from '../../support/receivers/slack.js';
import { failureOf, notifierFor, storeSecret } from './notifier.js';

let slack;
beforeEach(async () => {
  slack = await startSlackApi({ channels: ['#alerts', '#other'] });
  process.env.JOINWATCH_SLACK_API_URL = `${slack.url}/`;
});
afterEach(() => slack.close());

const bot = async (token = slack.token, channel = '#alerts') =>
  notifierFor({ type: 'slack-bot', secret: await storeSecret(JSON.stringify({ token })), channel });
const refusal = (error) => ({ status: 200, body: { ok: false, error } });
const parents = () => slack.messages.filter((message) => !message.thread_ts);
const shown = (message) => textsOf(message).join('\n');

test('keeps one edited message for an incident, with each change in its thread', async () => {
  const { send } = await bot();
  for (const alert of [opened, updated, updated, escalated, resolved]) await send(alert);
  const [parent, ...replies] = slack.messages;
  expect(parent.edits).toBe(3);
  expect(shown(parent)).toMatch(/RESOLVED[^]*403 Forbidden/);
  expect(replies.map(({ thread_ts, reply_broadcast, text }) => [thread_ts, reply_broadcast, text])).toEqual([
    [parent.ts, false, expect.stringContaining(updated.news)],
    [parent.ts, true, expect.stringContaining(escalated.news)],
    [parent.ts, false, expect.stringContaining(resolved.news)],
  ]);
});

test('shows a reopened incident as open and whole, and that and a reminder in the channel', async () => {
  const { send } = await bot();
  for (const alert of [opened, resolved, reopened]) await send(alert);
  const [parent, , reply] = slack.messages;
  for (const message of [parent, reply]) expect(shown(message)).toMatch(/^\[ERROR\][^]*It is back[^]*403 Forbidden/);
  await send({ ...updated, sequence: 6, reminder: true });
  expect(slack.messages.slice(1).map(({ reply_broadcast }) => reply_broadcast)).toEqual([false, true, true]);
  expect(shown(slack.messages[3])).not.toContain('403 Forbidden');
});

test.each([updated, resolved])('posts one whole message when $kind is the first that it hears', async (alert) => {
  await (await bot()).send(alert);
  expect(slack.messages.map(shown)).toEqual([expect.stringContaining('403 Forbidden')]);
});

test('posts a deleted parent again, and goes on in the new thread', async () => {
  const { send } = await bot();
  await send(opened);
  slack.messages.length = 0;
  await send(updated);
  await send(resolved);
  expect(slack.messages.map(({ thread_ts }) => thread_ts)).toEqual([undefined, slack.messages[0].ts]);
});

test('starts afresh when the destination moves to another channel', async () => {
  const { send, destination } = await bot();
  await send(opened);
  destination.channel = '#other';
  await send(updated);
  expect(parents().map(({ channel }) => channel)).toEqual(['C0000', 'C0001']);
});

test('shows the reply in the channel when the parent can no longer be edited', async () => {
  const { send } = await bot();
  await send(opened);
  slack.answerNext(refusal('edit_window_closed'));
  await send(resolved);
  expect(slack.messages[1]).toMatchObject({ thread_ts: slack.messages[0].ts, reply_broadcast: true });
});

test('makes no second parent or reply when it is throttled between the edit and the reply', async () => {
  const notifier = await bot();
  await notifier.send(opened);
  slack.answerNext('usual', { status: 429, headers: { 'retry-after': '7' } });
  expect((await failureOf(notifier, updated, slack.token)).retryAfter).toBe(7000);
  await notifier.send(updated);
  expect([slack.messages.length, parents().length]).toEqual([2, 1]);
});

test('falls back to plain text in a post, and clears the old blocks in an edit', async () => {
  const { send } = await bot();
  await send(opened);
  slack.answerNext(refusal('msg_blocks_too_long'), 'usual', refusal('invalid_blocks'));
  await send({ ...escalated, evidence: huge.evidence });
  const plain = expect.objectContaining({ blocks: [], text: expect.stringMatching(/Replacing stopped[^]*Runbook:/) });
  expect(slack.messages).toEqual([plain, plain]);
});

test('reads the secret again when the token is refused, and uses a rotated one', async () => {
  const { send, destination } = await bot('xoxb-revoked');
  slack.answerNext(async () => {
    await storeSecret(slack.token, destination.secret);
    return refusal('token_revoked');
  });
  expect(await send(opened)).toBe('sent');
  expect(slack.requests.map(({ headers }) => headers.authorization.slice(7))).toEqual(['xoxb-revoked', slack.token]);
});

test.each([
  ['a wrong token', 'xoxb-wrong', '#alerts', /invalid_auth; check the secret /],
  ['a token with a line break', 'xoxb-half\nand-half', '#alerts', /holds no Slack token/],
  ['an unknown channel', 'xoxb-loopback', '#nowhere', /channel_not_found \(check the channel/],
])('explains %s without quoting the token', async (_, token, channel, message) => {
  expect((await failureOf(await bot(token, channel), opened, token.slice(0, 9))).message).toMatch(message);
  expect(slack.requests.length).toBeLessThanOrEqual(1);
});

test('names the variable when its URL is not one', async () => {
  process.env.JOINWATCH_SLACK_API_URL = slack.url.replace('http://', '');
  await expect((await bot()).send(opened)).rejects.toThrow('JOINWATCH_SLACK_API_URL must be an https:// URL');
});
