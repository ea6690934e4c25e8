import { Duration } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { QueueUrls } from '../lambda/adapters/deployment.js';

export interface QueuePair {
  queue: Queue;
  deadLetters: Queue;
  urls: QueueUrls;
}

interface QueuePairProps {
  fifo?: true;
  visibilityTimeout: Duration;
  maxReceiveCount: number;
  encryptionKey?: IKey;
}

const LONGEST_RETENTION = Duration.days(14);

export function addQueuePair(
  scope: Construct,
  { fifo, visibilityTimeout, maxReceiveCount, encryptionKey }: QueuePairProps,
): QueuePair {
  const common = {
    fifo,
    enforceSSL: true,
    retentionPeriod: LONGEST_RETENTION,
    // Never KMS_MANAGED: EventBridge cannot use that key, and drops the events.
    encryption: encryptionKey ? QueueEncryption.KMS : QueueEncryption.SQS_MANAGED,
    encryptionMasterKey: encryptionKey,
  };
  const deadLetters = new Queue(scope, 'DeadLetters', common);
  const deadLetterQueue = { queue: deadLetters, maxReceiveCount };
  const queue = new Queue(scope, 'Queue', { ...common, visibilityTimeout, deadLetterQueue });
  return { queue, deadLetters, urls: { url: queue.queueUrl, deadLetterUrl: deadLetters.queueUrl } };
}
