import { Duration, Stack } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { deliveryPartition } from '../lambda/core/store/partitions.js';
import { addHandler } from './handler.js';
import { addQueuePair, type QueuePair } from './queues.js';
import type { Shared } from './shared.js';
import { allow, consume, publishTo, readSecrets, useKey, usePartitions } from './statements.js';

const TIMEOUT = Duration.seconds(45);

/** From the alert queue to each destination. */
export class Notifier extends Construct {
  readonly queues: QueuePair;
  readonly handler: IFunction;

  constructor(scope: Construct, id: string, { stack, config, table, topic, encryptionKey, logRetention }: Shared) {
    super(scope, id);
    // The handler gives up on an alert after a day. This count comes to a day as well, for when it cannot even run.
    const visibilityTimeout = Duration.seconds(6 * TIMEOUT.toSeconds());
    const maxReceiveCount = Math.ceil(Duration.days(1).toSeconds() / visibilityTimeout.toSeconds());
    this.queues = addQueuePair(this, { fifo: true, visibilityTimeout, maxReceiveCount, encryptionKey });
    const { queue, urls } = this.queues;

    // Subscriptions are the stack's business; the function has no need of people's addresses.
    const destinations = config.destinations.map((each) => (each.type === 'sns' ? { ...each, emails: [] } : each));
    const topics = destinations.flatMap((each) => (each.type === 'sns' ? [each.topicArn ?? topic.topicArn] : []));
    const secrets = destinations.flatMap((each) => [
      ...('secret' in each ? [each.secret] : []),
      ...(each.type === 'webhook' && each.signingSecret ? [each.signingSecret] : []),
    ]);
    const buses = destinations.flatMap((each) =>
      each.type === 'eventbridge'
        ? [Stack.of(this).formatArn({ service: 'events', resource: 'event-bus', resourceName: each.busName })]
        : [],
    );

    this.handler = addHandler(this, {
      name: 'notifier',
      description: 'joinwatch: delivers alerts',
      settings: { stack, table: table.tableName, topicArn: topic.topicArn, queue: urls, destinations },
      permissions: [
        ...consume(this.queues),
        usePartitions(table, ['dynamodb:GetItem', 'dynamodb:PutItem'], [deliveryPartition('*')]),
        ...publishTo(topics),
        allow(['events:DescribeEventBus', 'events:PutEvents'], buses),
        ...readSecrets(this, secrets),
        ...useKey(encryptionKey, ['dynamodb', 'sqs']),
      ],
      timeout: TIMEOUT,
      memorySize: 256,
      logRetention,
    }).handler;
    // One at a time, so that a destination that hangs delays no other, and uses up no other alert's attempts.
    this.handler.addEventSourceMapping('Alerts', {
      eventSourceArn: queue.queueArn,
      batchSize: 1,
      reportBatchItemFailures: true,
    });
  }
}
