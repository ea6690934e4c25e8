import { pagerDutyUrl } from '../../../lambda/adapters/destinations/pagerduty.js';
import { testAlert } from '../../../lambda/core/notify/test-alert.js';
import { escalated, huge, opened, reopened, resolved, updated } from '../../notify/alerts.js';
import { startPagerDuty } from '../../support/receivers/pagerduty.js';
import { failureOf, notifierFor, storeSecret } from './notifier.js';

let pagerDuty;
beforeEach(async () => {
  pagerDuty = await startPagerDuty();
  process.env.JOINWATCH_PAGERDUTY_URL = pagerDuty.url;
});
afterEach(() => pagerDuty.close());

const pager = async (key = pagerDuty.routingKey) =>
  notifierFor({ type: 'pagerduty', secret: await storeSecret(`${key}\n`), region: 'eu' });

test('pages again on a rise to critical and on a reopening, not on an update, and resolves everything', async () => {
  const { send } = await pager();
  const states = () => pagerDuty.alerts.map(({ triggers, resolved }) => [triggers[0].payload.severity, resolved]);
  for (const alert of [opened, updated, escalated, { ...escalated, kind: 'updated', sequence: 4 }]) await send(alert);
  expect(states()).toEqual([
    ['error', false],
    ['critical', false],
  ]);
  await send({ ...resolved, sequence: 5 });
  await send({ ...reopened, sequence: 6 });
  expect(states().map(([, isResolved]) => isResolved)).toEqual([true, true, false]);
  await send({ ...resolved, sequence: 7 });
  expect(states().map(([, isResolved]) => isResolved)).toEqual([true, true, true]);
  expect(pagerDuty.alerts[0].triggers[0].payload).toMatchObject({
    summary: expect.stringContaining(opened.headline),
    source: 'prod',
    group: 'workers',
    class: opened.cause,
  });
});

test('finishes a resolve that failed halfway', async () => {
  const notifier = await pager();
  for (const alert of [opened, escalated]) await notifier.send(alert);
  pagerDuty.answerNext('usual', { status: 500 });
  await failureOf(notifier, resolved, pagerDuty.routingKey);
  await notifier.send(resolved);
  expect(pagerDuty.alerts.map(({ resolved }) => resolved)).toEqual([true, true]);
});

test('pages nobody for an incident that it first hears of at the resolve, nor for a late opening', async () => {
  const { send } = await pager();
  expect([await send(resolved), await send(opened)]).toEqual(['sent', 'superseded']);
  expect(pagerDuty.alerts).toEqual([]);
});

test('marks a test, and resolves it at once', async () => {
  await (await pager()).send(testAlert({ name: 'prod', mode: 'notify' }, opened, 0));
  expect(pagerDuty.alerts).toMatchObject([
    { resolved: true, triggers: [{ payload: { summary: expect.stringMatching(/^\[TEST\]/) } }] },
  ]);
});

test('gets an alert with huge logs accepted', async () => {
  await (await pager()).send(huge);
  expect(pagerDuty.alerts).toHaveLength(1);
});

test('asks for a wait when throttled', async () => {
  pagerDuty.answerNext({ status: 429 });
  expect((await failureOf(await pager(), opened, pagerDuty.routingKey)).retryAfter).toBe(60_000);
});

test('names the secret, and not the key, when the key is refused', async () => {
  const key = 'wrongkey'.repeat(4);
  expect((await failureOf(await pager(key), opened, key)).message).toMatch(/invalid key\); check the secret /);
});

test("gives PagerDuty's reasons, less the key that they repeat", async () => {
  pagerDuty.answerNext({ status: 400, body: { errors: [`${pagerDuty.routingKey} is disabled`] } });
  expect((await failureOf(await pager(), opened, pagerDuty.routingKey)).message).toContain('([key] is disabled)');
});

test("chooses the service region's URL when none is set", () => {
  delete process.env.JOINWATCH_PAGERDUTY_URL;
  expect(['us', 'eu'].map(pagerDutyUrl)).toEqual([
    'https://events.pagerduty.com/v2/enqueue',
    'https://events.eu.pagerduty.com/v2/enqueue',
  ]);
});
