import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { mapValues, memoize } from 'es-toolkit';
import type { Alert } from '../../core/model/alert.js';
import type { Depth } from '../../core/report/message/message.js';
import { renderSns } from '../../core/notify/sns.js';
import { clientConfig, required, send } from '../aws/call.js';

const ACTION = 'sns:Publish';

type Topic = { topicArn: string; format: 'standard' | 'amazon-q' | 'json' };

export function createPublisher(timeout: number): (topic: Topic, alert: Alert, depth: Depth) => Promise<void> {
  const clientIn = memoize((region?: string) => new SNSClient(clientConfig({ region })));

  return async ({ topicArn, format }, alert, depth) => {
    const { subject, bodies, attributes } = renderSns(alert, depth, format === 'json' ? 'standard' : format);
    const command = new PublishCommand({
      TopicArn: topicArn,
      Subject: subject,
      // SNS promises to deliver attributes only with a plain message, not with a body for each protocol.
      ...(format === 'json'
        ? { Message: bodies.default }
        : { Message: JSON.stringify(bodies), MessageStructure: 'json' }),
      MessageAttributes: mapValues(attributes, (StringValue) => ({ DataType: 'String', StringValue })),
    });
    // A topic answers only in its own region.
    const client = clientIn(topicArn.split(':')[3]);
    const { MessageId } = await send(client, ACTION, command, timeout);
    required(ACTION, 'message id', MessageId);
  };
}
