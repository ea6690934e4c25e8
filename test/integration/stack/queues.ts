import { DeleteMessageCommand, ReceiveMessageCommand, SQSClient, type Message } from '@aws-sdk/client-sqs';
import type { AwsRig } from '../rig/index.js';

const MOST_IN_A_RECEIVE = 10;

async function receive(sqs: SQSClient, QueueUrl: string, limit: number): Promise<Message[]> {
  const messages: Message[] = [];
  while (messages.length < limit) {
    const { Messages = [] } = await sqs.send(
      new ReceiveMessageCommand({
        QueueUrl,
        MaxNumberOfMessages: Math.min(MOST_IN_A_RECEIVE, limit - messages.length),
        MessageSystemAttributeNames: ['All'],
        MessageAttributeNames: ['All'],
      }),
    );
    if (Messages.length === 0) break;
    messages.push(...Messages);
  }
  return messages;
}

export async function takeAll(aws: AwsRig, QueueUrl: string): Promise<Message[]> {
  const sqs = aws.client(SQSClient);
  const messages = await receive(sqs, QueueUrl, Infinity);
  for (const { ReceiptHandle } of messages) await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
  return messages;
}

/** As Lambda's poller: hands batches to `handle`, and deletes the messages that it does not report as failed. */
export async function poll(aws: AwsRig, QueueUrl: string, batchSize: number, handle) {
  const sqs = aws.client(SQSClient);
  const replies = [];
  for (let batch; (batch = await receive(sqs, QueueUrl, batchSize)).length > 0;) {
    const Records = batch.map(({ MessageId, ReceiptHandle, Body, Attributes }) => ({
      messageId: MessageId,
      receiptHandle: ReceiptHandle,
      body: Body,
      attributes: Attributes,
      eventSource: 'aws:sqs',
    }));
    const reply = await handle({ Records });
    replies.push({ records: Records, ...reply });
    for (const { messageId, receiptHandle: ReceiptHandle } of Records) {
      if (reply.batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === messageId)) continue;
      await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
    }
  }
  return replies;
}
