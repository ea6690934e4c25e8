import { createHash } from 'node:crypto';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { AlertQueue } from '../../core/model/ports.js';
import { clientConfig, required, send, type ClientOptions } from './call.js';

/** SQS takes 128 ASCII characters without spaces; ids and destination names promise neither. */
const digest = (...parts: string[]): string => createHash('sha256').update(JSON.stringify(parts)).digest('hex');

/** SQS refuses these two characters, and they are the only such that JSON.stringify leaves raw. */
const escapeNonCharacters = (json: string): string =>
  json.replaceAll('\ufffe', '\\ufffe').replaceAll('\uffff', '\\uffff');

export function createAlertQueue(QueueUrl: string, clientOptions?: ClientOptions): AlertQueue {
  // Otherwise the URL's host wins over a configured endpoint.
  const client = new SQSClient({ ...clientConfig(clientOptions), useQueueUrlAsEndpoint: false });
  return {
    async send(envelope) {
      const { alert, destination } = envelope;
      const command = new SendMessageCommand({
        QueueUrl,
        MessageBody: escapeNonCharacters(JSON.stringify(envelope)),
        MessageGroupId: digest(alert.incidentId, destination),
        MessageDeduplicationId: digest(alert.id, destination),
      });
      const { MessageId } = await send(client, 'sqs:SendMessage', command);
      required('sqs:SendMessage', 'message id', MessageId);
    },
  };
}
