// What a handler can do with a message besides finishing or failing it.
import * as sqs from '@aws-sdk/client-sqs';
import type { SQSRecord } from 'aws-lambda';
import { sumBy } from 'es-toolkit';
import type { QueueDepths } from '../../core/doctor/queues.js';
import { SECOND } from '../../core/util/time.js';
import type { QueueUrls } from '../deployment.js';
import { clientConfig, required, send } from './call.js';

const MAX_REASON_LENGTH = 500;
const COUNTS = ['ApproximateNumberOfMessages', 'ApproximateNumberOfMessagesNotVisible'] as const;

export interface QueueConsumer {
  /** Copies it to the dead-letter queue, with a `reason` attribute. The caller then reports it as done. */
  setAside(record: SQSRecord, reason: string): Promise<void>;
  /** Hides it for this many milliseconds. The caller then reports it as failed. */
  postpone(record: SQSRecord, delay: number): Promise<void>;
  depths(): Promise<QueueDepths>;
}

export function createQueueConsumer({ url, deadLetterUrl }: QueueUrls): QueueConsumer {
  const client = new sqs.SQSClient({ ...clientConfig(), useQueueUrlAsEndpoint: false });

  async function describe(QueueUrl: string): Promise<{ arn: string; depth: number }> {
    const action = 'sqs:GetQueueAttributes';
    const command = new sqs.GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn', ...COUNTS] });
    const { Attributes = {} } = await send(client, action, command);
    const depth = sumBy(COUNTS, (name) => Number(required(action, name, Attributes[name])));
    return { arn: required(action, 'ARN', Attributes.QueueArn), depth };
  }

  return {
    async depths() {
      const [main, dead] = await Promise.all([describe(url), describe(deadLetterUrl)]);
      return { waiting: main.depth, dead: dead.depth, arn: main.arn, deadLetterArn: dead.arn, deadLetterUrl };
    },

    async setAside({ body, messageId, attributes: { MessageGroupId } }, reason) {
      const StringValue = reason.slice(0, MAX_REASON_LENGTH).replace(/\p{C}/gu, ' ');
      const command = new sqs.SendMessageCommand({
        QueueUrl: deadLetterUrl,
        MessageBody: body,
        MessageAttributes: { reason: { DataType: 'String', StringValue } },
        ...(deadLetterUrl.endsWith('.fifo') && { MessageGroupId, MessageDeduplicationId: messageId }),
      });
      await send(client, 'sqs:SendMessage', command);
    },

    async postpone({ receiptHandle }, delay) {
      const input = { QueueUrl: url, ReceiptHandle: receiptHandle, VisibilityTimeout: Math.ceil(delay / SECOND) };
      await send(client, 'sqs:ChangeMessageVisibility', new sqs.ChangeMessageVisibilityCommand(input));
    },
  };
}
