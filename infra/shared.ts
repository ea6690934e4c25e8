import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Config } from '../lambda/core/config/config.js';

/** What the parts of one installation have in common. */
export interface Shared {
  /** The installation's name: the stack's, or `STACK/ID` for any but the stack's first. */
  stack: string;
  config: Config;
  table: ITable;
  bucket: IBucket;
  topic: ITopic;
  /** The name of the collector's document. */
  document: string;
  encryptionKey: IKey | undefined;
  logRetention: RetentionDays | undefined;
}
