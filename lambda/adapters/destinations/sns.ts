import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import type { SnsMessage } from '../../core/notify/sns.js';
import { call, clientConfig, required } from '../aws/call.js';

const ACTION = 'sns:Publish';

export function createPublisher(timeout: number): (topicArn: string, message: SnsMessage) => Promise<void> {
  const clients = new Map<string | undefined, SNSClient>();

  return async (topicArn, { subject, bodies, attributes }) => {
    // A topic answers only in its own region.
    const region = topicArn.split(':')[3];
    const client = clients.get(region) ?? new SNSClient(clientConfig({ region }));
    clients.set(region, client);
    const command = new PublishCommand({
      TopicArn: topicArn,
      Subject: subject,
      MessageStructure: 'json',
      Message: JSON.stringify(bodies),
      MessageAttributes: Object.fromEntries(
        Object.entries(attributes).map(([name, value]) => [name, { DataType: 'String', StringValue: value }]),
      ),
    });
    const { MessageId } = await call(ACTION, (options) => client.send(command, options), timeout);
    required(ACTION, 'message id', MessageId);
  };
}
