import { jest } from '@jest/globals';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { deliver, DeliveryError } from '../../lambda/core/notify/deliver.js';
import { DAY } from '../../lambda/core/util/time.js';
import { escalated, opened, reopened, resolved, updated } from './alerts.js';
import { notifierPorts, NOW } from './ports.js';

const DESTINATIONS = [
  { name: 'chat', type: 'slack-bot', secret: 's', channel: '#alerts', minSeverity: 'info' },
  { name: 'bus', type: 'eventbridge', busName: 'default', minSeverity: 'info' },
];
const outage = () => Promise.reject(new ServiceError('dynamodb:GetItem', 'unavailable', 'timed out'));

function setUp() {
  const send = jest.fn(async () => undefined);
  const world = notifierPorts({ send });
  const to = (destination, alert) => deliver({ destination, alert }, world.ports, DESTINATIONS);
  return { ...world, send, to, heard: () => send.mock.calls.map((call) => call[2]) };
}

test('drops a repeat, for each destination and incident apart', async () => {
  const { to, send } = setUp();
  expect(await to('chat', opened)).toBe('sent');
  expect(await to('chat', opened)).toBe('duplicate');
  expect(await to('bus', opened)).toBe('sent');
  expect(await to('chat', { ...opened, incidentId: 'another' })).toBe('sent');
  expect(send).toHaveBeenCalledTimes(3);
});

test('records nothing of a failed send, and passes on how long to wait', async () => {
  const { to, send } = setUp();
  send.mockRejectedValueOnce(new DeliveryError('Slack answered 429', { retryAfter: 30_000 }));
  await expect(to('chat', opened)).rejects.toMatchObject({ message: 'chat: Slack answered 429', retryAfter: 30_000 });
  expect(await to('chat', opened)).toBe('sent');
});

test('turns any failure of the sender into a DeliveryError without its cause', async () => {
  const { to, send } = setUp();
  send.mockRejectedValueOnce(new Error('failed', { cause: 'a secret' }));
  const error = await to('chat', opened).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DeliveryError);
  expect(error.cause).toBeUndefined();
});

test.each([updated, escalated, resolved])('tells the sender when $kind is the first news', async (alert) => {
  const { to, heard } = setUp();
  expect(await to('chat', alert)).toBe('sent');
  expect(heard()).toEqual([undefined]);
});

test('hands the sender the thread that it last returned', async () => {
  const { to, send, heard } = setUp();
  const [first, second] = ['1.0', '2.0'].map((ts) => ({ channel: '#alerts', channelId: 'C1', ts }));
  send.mockResolvedValueOnce(first).mockResolvedValueOnce(second);
  for (const alert of [opened, updated, resolved]) await to('chat', alert);
  expect(heard()).toEqual([undefined, { thread: first, resolved: false }, { thread: second, resolved: false }]);
});

test('tells the sender when an incident reopens, and does not let a redriven resolve close it again', async () => {
  const { to, heard } = setUp();
  for (const alert of [opened, resolved, reopened, { ...updated, sequence: 7 }]) await to('chat', alert);
  expect(heard().map((each) => each?.resolved)).toEqual([undefined, false, true, false]);
  expect(await to('chat', { ...resolved, sequence: 6 })).toBe('superseded');
});

test('does not reopen a resolved incident with a redriven alert, but gives automation every change once', async () => {
  const { to } = setUp();
  await to('chat', resolved);
  await to('bus', resolved);
  expect(await to('chat', opened)).toBe('superseded');
  expect(await to('bus', opened)).toBe('sent');
  expect(await to('bus', opened)).toBe('duplicate');
  expect(await to('bus', resolved)).toBe('duplicate');
});

test.each([{ format: 2 }, { body: 'damaged' }])('sends despite a record with %j, and mends it', async (damage) => {
  const { to, items, metrics } = setUp();
  await to('chat', opened);
  for (const item of items.values()) Object.assign(item, damage);
  expect(await to('chat', updated)).toBe('sent');
  expect(metrics).toEqual(['UnreadableItems']);
  expect(await to('chat', updated)).toBe('duplicate');
});

test('sends while the table is down, and does not ask for a retry that would repeat it', async () => {
  const { to, ports, send, logs } = setUp();
  Object.assign(ports.table, { get: outage, put: outage });
  expect(await to('chat', opened)).toBe('sent');
  expect(send).toHaveBeenCalledTimes(1);
  expect(logs.filter(([level]) => level === 'warn')).toHaveLength(2);
});

test('remembers an open incident for over a year, and a resolved one for longer than a queue holds it', async () => {
  const { to, items } = setUp();
  const days = () => ([...items.values()][0].expiresAt * 1000 - NOW) / DAY;
  await to('chat', opened);
  expect(days()).toBe(400);
  await to('chat', resolved);
  expect(days()).toBe(30);
});

test('keeps the record of a long incident small, and still drops its first alert', async () => {
  const { to, items } = setUp();
  for (let sequence = 1; sequence <= 1000; sequence++) await to('chat', { ...updated, sequence });
  expect(JSON.stringify([...items.values()]).length).toBeLessThan(1500);
  expect(await to('chat', opened)).toBe('superseded');
});

test('rejects an envelope for an unknown destination rather than lose it', async () => {
  await expect(setUp().to('pager', opened)).rejects.toThrow('pager: no destination of this name is configured');
});
