import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { call, clientConfig } from '../../lambda/adapters/aws/call.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { awsError, queryReply } from '../support/aws-wire.js';
import { failureOf, useCannedAws } from './canned.js';

const aws = useCannedAws();
const ACTION = 'sts:GetCallerIdentity';
const identity = queryReply('GetCallerIdentity', '<Account>123456789012</Account>');

function ask({ config = {}, timeout = undefined, action = ACTION } = {}) {
  const client = new STSClient({ ...clientConfig(), maxAttempts: 1, ...config });
  return call(action, (options) => client.send(new GetCallerIdentityCommand({}), options), timeout);
}

test.each([
  ['AccessDenied', 403, 'denied', 'access denied (because)'],
  ['AccessDeniedException', 400, 'denied', 'access denied (because)'],
  ['ExpiredToken', 403, 'denied', 'the AWS credentials have expired; sign in again (ExpiredToken)'],
  ['RequestExpired', 400, 'denied', 'the AWS credentials have expired; sign in again (RequestExpired)'],
  ['AuthFailure', 401, 'denied', 'AWS does not accept these credentials (AuthFailure)'],
  ['RequestLimitExceeded', 503, 'throttled', 'RequestLimitExceeded: because'],
  ['Throttling', 400, 'throttled', 'Throttling: because'],
  ['InvalidInstanceID.NotFound', 400, 'not-found', 'InvalidInstanceID.NotFound: because'],
  ['ValidationError', 400, 'refused', 'ValidationError: because'],
  ['RequestTimeout', 400, 'unavailable', 'RequestTimeout: because'],
  ['InternalFailure', 500, 'unavailable', 'InternalFailure: because'],
])('%s with status %d is %s', async (code, status, fault, detail) => {
  aws.answer(awsError('sts', code, 'because', status));
  const error = await failureOf(ask());
  expect(error).toBeInstanceOf(ServiceError);
  expect(error).toMatchObject({ action: ACTION, fault, message: `${ACTION}: ${detail}` });
});

test("a denial is one line, without EC2's encoded message", async () => {
  const message = `You are not\nauthorized. Encoded authorization failure message: ${'x'.repeat(900)}`;
  aws.answer(awsError('sts', 'UnauthorizedOperation', message, 403));
  await expect(ask()).rejects.toThrow(/^sts:GetCallerIdentity: access denied \(You are not authorized\.\)$/);
});

test.each([
  [['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'], /^[^\n]*no usable AWS credentials; set AWS_PROFILE[^\n]*$/],
  [['AWS_REGION'], /no AWS region is set; set AWS_REGION$/],
])('without %s nothing is sent, and one line says what to set', async (names, line) => {
  const saved = { ...process.env };
  for (const name of names) Reflect.deleteProperty(process.env, name);
  aws.answer(identity);
  const error = await failureOf(ask()).finally(() => Object.assign(process.env, saved));
  expect(error.message).toMatch(line);
  expect(error.fault).not.toBe('unavailable');
  expect(aws.requests).toEqual([]);
});

test("a proxy's error page is not quoted", async () => {
  aws.answer({ status: 502, body: '<html><body>Bad <b>Gateway</body>' });
  await expect(ask()).rejects.toThrow(`${ACTION}: an unreadable reply with HTTP 502`);
});

test.each([
  ['never answers', 'hang' as const],
  ['stalls in mid-reply', { body: '<GetCallerIdentityResponse>', ending: 'stall' as const }],
])('a service that %s is given up on', async (_, answer) => {
  aws.answer(answer);
  const error = await failureOf(ask({ timeout: 100 }));
  expect(error).toMatchObject({ fault: 'unavailable', message: expect.stringContaining('no reply within') });
});

test('an attempt that hangs is cut short and tried again', async () => {
  aws.answer('hang', identity);
  await expect(ask({ config: clientConfig({}, 1000) })).resolves.toMatchObject({ Account: '123456789012' });
});

test('a write that is refused after an attempt with no reply may have taken effect', async () => {
  aws.answer('drop', awsError('sts', 'AccessDenied', 'no', 403));
  const error = await failureOf(ask({ action: 's3:PutObject', config: { maxAttempts: 2 } }));
  expect(error.fault).toBe('unavailable');
});
