import { randomUUID } from 'node:crypto';
import {
  CreateEventBusCommand,
  EventBridgeClient,
  PutRuleCommand,
  PutTargetsCommand,
} from '@aws-sdk/client-eventbridge';
import { CreateTopicCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { renderText } from '../../../lambda/core/report/message/text.js';
import { escalated, huge, opened, resolved, updated } from '../../notify/alerts.js';
import { aws, notifierFor } from './notifier.js';

async function makeQueue() {
  const sqs = aws.client(SQSClient);
  const name = randomUUID();
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: name }));
  async function read() {
    const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
    return Messages.map(({ Body }) => JSON.parse(Body));
  }
  return { arn: `arn:aws:sqs:${aws.installation.region}:${aws.installation.account}:${name}`, read };
}

describe('SNS', () => {
  async function makeTopic(filter?) {
    const sns = aws.client(SNSClient);
    const queue = await makeQueue();
    const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: randomUUID() }));
    const Attributes = filter && { FilterPolicy: JSON.stringify(filter) };
    await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: queue.arn, Attributes }));
    return { topicArn: TopicArn, read: queue.read };
  }
  const standard = { type: 'sns', format: 'standard' };

  test("gives a queue on the stack's topic the alert as JSON, with a subject and attributes", async () => {
    const { topicArn, read } = await makeTopic();
    await notifierFor(standard, { topicArn }).send(opened);
    const [{ Subject, Message, MessageAttributes }] = await read();
    expect(Subject).toBe(`joinwatch [ERROR] ${opened.headline}`);
    expect(JSON.parse(Message)).toEqual(opened);
    expect(Object.fromEntries(Object.entries(MessageAttributes).map(([name, { Value }]) => [name, Value]))).toEqual({
      cluster: 'prod',
      cause: opened.cause,
      severity: 'error',
      kind: 'opened',
      deduplicationKey: opened.incidentId,
      test: 'false',
    });
  });

  test.each(['standard', 'amazon-q'])('publishes text for e-mail in the %s format', async (format) => {
    const { topicArn } = await makeTopic();
    await notifierFor({ type: 'sns', format, topicArn }).send(updated);
    // moto sends no mail, so the request is all there is to see.
    const { Message, MessageStructure } = aws.callsTo('sns:Publish').at(-1).parameters;
    expect([MessageStructure, JSON.parse(Message).email]).toEqual(['json', renderText(updated, 'whole')]);
  });

  test('publishes one plain message in the json format, whose attributes a filter policy can choose by', async () => {
    const { topicArn, read } = await makeTopic({ severity: ['critical'], cluster: ['prod'] });
    const { send } = notifierFor({ type: 'sns', format: 'json', topicArn });
    for (const alert of [opened, escalated]) await send(alert);
    expect(aws.callsTo('sns:Publish').at(-1).parameters).not.toHaveProperty('MessageStructure');
    expect((await read()).map(({ Message }) => JSON.parse(Message).kind)).toEqual(['escalated']);
  });

  test("publishes Amazon Q's format on request", async () => {
    const { topicArn, read } = await makeTopic();
    await notifierFor({ type: 'sns', format: 'amazon-q', topicArn }).send(opened);
    const { source, content } = JSON.parse((await read())[0].Message);
    expect([source, content.description]).toEqual(['custom', expect.stringContaining('403 Forbidden')]);
  });

  test('gets an alert with huge logs accepted', async () => {
    const { topicArn, read } = await makeTopic();
    await notifierFor({ ...standard, topicArn }).send(huge);
    expect(JSON.parse((await read())[0].Message).evidence).toHaveLength(huge.evidence.length);
  });

  test("signs for the topic's region", async () => {
    const topicArn = `arn:aws:sns:eu-north-1:${aws.installation.account}:missing`;
    await expect(notifierFor({ ...standard, topicArn }).send(opened)).rejects.toThrow(/sns:Publish: NotFound/);
    expect(aws.callsTo('sns:Publish').at(-1).region).toBe('eu-north-1');
  });

  test('gives up on a call that hangs', async () => {
    const { topicArn } = await makeTopic();
    aws.intercept('sns:Publish', () => new Promise(() => {}));
    await expect(notifierFor(standard, { topicArn, timeout: 1000 }).send(opened)).rejects.toThrow('no reply within 1s');
  });
});

describe('EventBridge', () => {
  async function makeBus() {
    const events = aws.client(EventBridgeClient);
    const queue = await makeQueue();
    const EventBusName = randomUUID();
    const EventPattern = JSON.stringify({ source: ['joinwatch'], 'detail-type': ['Incident Change'] });
    await events.send(new CreateEventBusCommand({ Name: EventBusName }));
    await events.send(new PutRuleCommand({ Name: 'alerts', EventBusName, EventPattern }));
    await events.send(new PutTargetsCommand({ Rule: 'alerts', EventBusName, Targets: [{ Id: '1', Arn: queue.arn }] }));
    return { ...notifierFor({ type: 'eventbridge', busName: EventBusName }), read: queue.read };
  }

  test('gives a rule one event for each change, and none for a repeat or a test', async () => {
    const { send, read } = await makeBus();
    for (const alert of [opened, opened, resolved, { ...opened, incidentId: 'test', test: true }]) await send(alert);
    expect((await read()).map(({ detail }) => detail)).toEqual([opened, resolved]);
  });

  test('fails when the call succeeds and its entry does not, and delivers on the retry', async () => {
    const { send, read } = await makeBus();
    const failed = { FailedEntryCount: 1, Entries: [{ ErrorCode: 'InternalFailure', ErrorMessage: 'Try again.' }] };
    aws.intercept('events:PutEvents', () => ({ status: 200, body: JSON.stringify(failed) }));
    await expect(send(opened)).rejects.toThrow('InternalFailure (Try again.)');
    aws.restore();
    await send(opened);
    expect(await read()).toHaveLength(1);
  });

  test('still gets its event while SNS and the table are denied', async () => {
    const { send, read } = await makeBus();
    for (const action of ['sns:Publish', 'dynamodb:GetItem', 'dynamodb:PutItem']) aws.fail(action);
    const topicArn = `arn:aws:sns:${aws.installation.region}:${aws.installation.account}:alerts`;
    await expect(notifierFor({ type: 'sns', topicArn }).send(opened)).rejects.toThrow('sns:Publish: access denied');
    await send(opened);
    expect(await read()).toHaveLength(1);
  });
});
