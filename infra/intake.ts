import { Duration, Stack } from 'aws-cdk-lib';
import { Rule } from 'aws-cdk-lib/aws-events';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { EVENTS_PARTITION } from '../lambda/core/store/partitions.js';
import { EVENT_PATTERNS } from '../lambda/core/model/events.js';
import { addHandler } from './handler.js';
import { addQueuePair, type QueuePair } from './queues.js';
import type { Shared } from './shared.js';
import { consume, useKey, usePartitions } from './statements.js';

const TIMEOUT = Duration.seconds(15);
const BATCHING_WINDOW = Duration.seconds(5);

/** From EventBridge, through a queue, into the table. */
export class Intake extends Construct {
  readonly queues: QueuePair;
  readonly handler: IFunction;

  constructor(scope: Construct, id: string, { stack, table, encryptionKey, logRetention }: Shared) {
    super(scope, id);
    // The events hold only ids and names, so these queues do without the user's key and the grants that it would need.
    this.queues = addQueuePair(this, {
      visibilityTimeout: Duration.seconds(6 * TIMEOUT.toSeconds() + BATCHING_WINDOW.toSeconds()),
      maxReceiveCount: 10,
    });
    const { queue, deadLetters, urls } = this.queues;

    for (const [index, eventPattern] of EVENT_PATTERNS.entries()) {
      new Rule(this, `Rule${index + 1}`, {
        description: `joinwatch: instance events from ${eventPattern.source.join(', ')}`,
        // Other accounts may forward their events to this bus.
        eventPattern: { ...eventPattern, account: [Stack.of(this).account] },
        targets: [new SqsQueue(queue, { deadLetterQueue: deadLetters })],
      });
    }

    this.handler = addHandler(this, {
      name: 'intake',
      description: 'joinwatch: records launches and terminations',
      settings: { stack, table: table.tableName, queue: urls },
      permissions: [
        ...consume(this.queues),
        usePartitions(table, ['dynamodb:PutItem'], [EVENTS_PARTITION]),
        ...useKey(encryptionKey, ['dynamodb']),
      ],
      timeout: TIMEOUT,
      memorySize: 256,
      logRetention,
    }).handler;
    this.handler.addEventSourceMapping('Events', {
      eventSourceArn: queue.queueArn,
      batchSize: 100,
      maxBatchingWindow: BATCHING_WINDOW,
      reportBatchItemFailures: true,
    });
  }
}
