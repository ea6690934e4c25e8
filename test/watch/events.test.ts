import { readdirSync, readFileSync } from 'node:fs';
import { InputError } from '../../lambda/core/util/errors.js';
import { EVENT_PATTERNS, parseEvent } from '../../lambda/core/model/events.js';

const folder = new URL('../../events/', import.meta.url);
const sample = (name) => JSON.parse(readFileSync(new URL(`${name}.json`, folder), 'utf8'));
const withDetail = (name, detail) => ({ ...sample(name), detail: { ...sample(name).detail, ...detail } });
const common = { at: Date.UTC(2026, 0, 5, 9), instanceId: 'i-0a0000000000000a1' };

const MEANINGS = {
  'autoscaling-launch': { kind: 'in-service' },
  'autoscaling-launch-failed': {
    kind: 'launch-failed',
    instanceId: null,
    group: 'workers',
    message: expect.stringContaining('MaxSpotInstanceCountExceeded'),
  },
  'autoscaling-launch-from-warm-pool': { kind: 'in-service' },
  'autoscaling-launch-into-warm-pool': { kind: 'warmed' },
  'autoscaling-terminate-scale-in': { kind: 'left', planned: true },
  'autoscaling-terminate-unhealthy': { kind: 'left', planned: false },
  'ec2-pending': { kind: 'seen' },
  'ec2-running': { kind: 'seen' },
  'ec2-shutting-down': { kind: 'left', planned: null },
  'ec2-spot-interruption': { kind: 'spot-warning' },
  'ec2-stopping': { kind: 'seen' },
};

test.each(Object.entries(MEANINGS))('reads %s', (name, meaning) => {
  expect(parseEvent(sample(name))).toMatchObject({ ...common, ...meaning });
});

test('the samples and the rules cover the same events', () => {
  const samples = readdirSync(folder).flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []);
  expect(samples.sort()).toEqual(Object.keys(MEANINGS).sort());
  const sampled = samples.map(sample).map((event) => `${event.source} ${event['detail-type']} ${event.detail.state}`);
  const routed = EVENT_PATTERNS.flatMap(({ source, detailType, detail }) =>
    detailType.flatMap((type) => (detail?.state ?? [undefined]).map((state) => `${source[0]} ${type} ${state}`)),
  );
  expect(new Set(sampled)).toEqual(new Set(routed));
});

test.each([
  ['a difference between desired and actual capacity, shrinking the capacity from 3 to 2.', true],
  ['an instance refresh.', true],
  ['an EC2 instance rebalance recommendation.', true],
  ['an EC2 Spot Instance interruption notice.', true],
  ['a user request, shrinking the capacity from 3 to 2.', false],
  ['a user request.', false],
  ['an EC2 instance status check failure.', false],
  ['an ELB system health check failure.', false],
  ['something that AWS adds later.', false],
])('a departure in response to "%s" is planned: %s', (why, planned) => {
  const Cause = `At 2026-01-05T08:59:52Z an instance was taken out of service in response to ${why}`;
  expect(parseEvent(withDetail('autoscaling-terminate-scale-in', { Cause }))).toMatchObject({ kind: 'left', planned });
});

test.each([undefined, null])('a failed launch is kept when its optional fields are %s', (absent) => {
  const detail = { EC2InstanceId: absent, StatusMessage: absent, Cause: absent, Destination: absent };
  expect(parseEvent(withDetail('autoscaling-launch-failed', detail))).toMatchObject({ instanceId: null, message: '' });
});

test('an instance parked in the warm pool has not left', () => {
  expect(parseEvent(withDetail('autoscaling-terminate-scale-in', { Destination: 'WarmPool' })).kind).toBe('warmed');
});

test('a launch without a destination is in service', () => {
  expect(parseEvent(withDetail('autoscaling-launch', { Origin: undefined, Destination: undefined })).kind).toBe(
    'in-service',
  );
});

test("a failed launch's message is redacted and bounded before it is stored", () => {
  const StatusMessage = `https://user:hunter2pass@proxy.example/ ${'x '.repeat(5000)}`;
  const { message } = parseEvent(withDetail('autoscaling-launch-failed', { StatusMessage }));
  expect(message).not.toContain('hunter2pass');
  expect(message).toHaveLength(1000);
});

test.each([
  ['no object', 'running', /expected object/],
  ['another kind of event', { ...sample('ec2-running'), 'detail-type': 'EBS Volume Notification' }, /detail-type/],
  ['no instance id', withDetail('ec2-running', { 'instance-id': undefined }), /instance-id/],
  ['a path for an id', withDetail('ec2-running', { 'instance-id': 'i-../../x' }), /expected an instance id/],
  ['no time', { ...sample('ec2-running'), time: 'today' }, /time/],
])('refuses an event with %s', (_what, event, why) => {
  expect(() => parseEvent(event)).toThrow(InputError);
  expect(() => parseEvent(event)).toThrow(why);
});
