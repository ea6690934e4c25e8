import { createHash } from 'node:crypto';
import { createAlertQueue } from '../../lambda/adapters/aws/alert-queue.js';
import { createEvidenceStore } from '../../lambda/adapters/aws/evidence-store.js';
import { readSecret } from '../../lambda/adapters/aws/secrets.js';
import { createTable } from '../../lambda/adapters/aws/table.js';
import { awsError } from '../support/aws-wire.js';
import { json } from '../support/http.js';
import { failureOf, useCannedAws } from './canned.js';

const aws = useCannedAws();

describe('the table', () => {
  const key = (sk: string) => ({ pk: 'p', sk });
  const row = (sk: string) => ({ pk: { S: 'p' }, sk: { S: sk } });

  test('reads every page of a query, and every read is consistent', async () => {
    aws.answer(json({ Items: [row('a')], LastEvaluatedKey: row('a') }), json({ Items: [row('b')] }), json({}));
    const table = createTable('t');
    expect(await table.query({ pk: 'p', openOnly: true })).toEqual([key('a'), key('b')]);
    await table.get(key('a'));
    expect(aws.requests[1].parameters.ExclusiveStartKey).toEqual(row('a'));
    expect(aws.requests.map(({ parameters }) => parameters.ConsistentRead)).toEqual([true, true, true]);
  });

  test('asks again for the keys that a batch left unprocessed', async () => {
    aws.answer(
      json({ Responses: { t: [row('b')] }, UnprocessedKeys: { t: { Keys: [row('a')] } } }),
      json({ Responses: { t: [row('a')] } }),
    );
    expect(await createTable('t').getMany([key('a'), key('b')])).toEqual([key('a'), key('b')]);
    expect(aws.requests[1].parameters.RequestItems).toEqual({ t: { Keys: [row('a')], ConsistentRead: true } });
  });

  test('never reports an unprocessed key as missing', async () => {
    aws.answer(json({ Responses: {}, UnprocessedKeys: { t: { Keys: [row('a')] } } }));
    expect(await failureOf(createTable('t').getMany([key('a')]))).toMatchObject({ fault: 'throttled' });
  });

  test('returns the rest of a partition that holds an outsized number', async () => {
    aws.answer(json({ Items: [{ ...row('a'), revision: { N: '1234567890123456789012.5' } }, row('b')] }));
    expect(await createTable('t').query({ pk: 'p' })).toHaveLength(2);
  });

  test("outlasts a hot partition's throttling, with the same write each time", async () => {
    const throttled = awsError('dynamodb', 'ProvisionedThroughputExceededException');
    aws.answer(throttled, throttled, throttled, json({}));
    await createTable('t').put({ ...key('a'), format: 1, revision: 2, body: {} }, 1);
    expect(aws.requests.map(({ parameters }) => parameters)).toEqual(Array(4).fill(aws.requests[0].parameters));
  });

  test('tells an outage from a conflict', async () => {
    aws.answer(awsError('dynamodb', 'InternalServerError', 'oops', 500));
    const put = createTable('t').put({ ...key('a'), format: 1, revision: 1, body: {} }, 0);
    expect(await failureOf(put)).toMatchObject({ name: 'ServiceError', fault: 'unavailable' });
  });
});

describe('the evidence store', () => {
  const store = (partition = 'aws', region = 'us-east-1') =>
    createEvidenceStore('b', { partition, region, account: '1' });

  test.each([
    ['aws', 'eu-west-1', 'console.aws.amazon.com'],
    ['aws-cn', 'cn-north-1', 'console.amazonaws.cn'],
    ['aws-us-gov', 'us-gov-west-1', 'console.amazonaws-us-gov.com'],
  ])('links to the console of %s', (partition, region, host) => {
    expect(store(partition, region).locate('a&b/i-1/report.html')).toEqual({
      uri: 's3://b/a&b/i-1/report.html',
      consoleUrl: `https://${host}/s3/object/b?region=${region}&prefix=a%26b/i-1/report.html`,
    });
  });

  test('gives the s3:// address where it knows no console', () => {
    expect(store('aws-future').locate('k').consoleUrl).toBe('s3://b/k');
  });

  test('does not take a bare 200 for a stored object', async () => {
    aws.answer({ body: '' });
    expect(await failureOf(store().put('k', 'text', 'text/plain'))).toMatchObject({ fault: 'unavailable' });
  });

  test.each([
    ['a missing bucket', awsError('s3', 'NoSuchBucket', 'none', 404)],
    ['a cut body', { body: '{"half', headers: { 'content-length': 99 }, ending: 'cut' as const }],
  ])('fails on %s', async (_, answer) => {
    aws.answer(answer);
    expect(await failureOf(store().get('k'))).toMatchObject({ name: 'ServiceError', action: 's3:GetObject' });
  });
});

describe('the alert queue', () => {
  async function send(destination: string, alert: object) {
    aws.answer(({ parameters }) =>
      json({ MessageId: 'm', MD5OfMessageBody: createHash('md5').update(parameters.MessageBody).digest('hex') }),
    );
    // The URL's host is a closed port, so the message arrives only if the configured endpoint wins.
    await createAlertQueue('http://127.0.0.1:1/1/q.fifo').send({ destination, alert } as never);
    return aws.requests[0].parameters;
  }

  test('groups by incident and destination, and deduplicates by alert and destination', async () => {
    const first = await send('slack', { incidentId: 'x', id: '1' });
    const next = await send('slack', { incidentId: 'x', id: '2' });
    const elsewhere = await send('pager', { incidentId: 'x', id: '1' });
    const other = await send('slack', { incidentId: 'y', id: '3' });
    expect(await send('slack', { incidentId: 'x', id: '1' })).toEqual(first);
    expect(next.MessageGroupId).toBe(first.MessageGroupId);
    expect(new Set([first, elsewhere, other].map((sent) => sent.MessageGroupId)).size).toBe(3);
    expect(new Set([first, next, elsewhere].map((sent) => sent.MessageDeduplicationId)).size).toBe(3);
  });

  test('sends only what SQS accepts, whatever the names and log lines hold', async () => {
    const alert = { incidentId: 'é '.repeat(200), id: 'é '.repeat(200), summary: '\x1b[0m \0 \ufffe \uffff \ud800 😀' };
    const sent = await send('on call', alert);
    expect([sent.MessageGroupId, sent.MessageDeduplicationId]).toEqual(
      Array(2).fill(expect.stringMatching(/^\w{1,128}$/)),
    );
    expect(sent.MessageBody).toMatch(/^[ -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]+$/u);
    expect(JSON.parse(sent.MessageBody)).toEqual({ destination: 'on call', alert });
  });
});

describe('a secret', () => {
  test.each([
    ['text', { SecretString: 'välue' }],
    ['UTF-8 bytes', { SecretBinary: Buffer.from('\ufeffvälue').toString('base64') }],
    ['UTF-16 bytes', { SecretBinary: Buffer.from('\ufeffvälue', 'utf16le').toString('base64') }],
  ])('stored as %s is read', async (_, stored) => {
    aws.answer(json(stored));
    expect(await readSecret('name')).toBe('välue');
  });

  test('is read in the region of its ARN', async () => {
    aws.answer(json({ SecretString: 's' }));
    await readSecret('arn:aws:secretsmanager:eu-west-1:123456789012:secret:name-AbCdEf');
    expect(aws.requests[0].region).toBe('eu-west-1');
  });
});
