// Policy statements that more than one role needs.
import { ArnFormat, Stack, Token } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Effect, PolicyStatement, type Conditions } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Construct } from 'constructs';
import type { QueuePair } from './queues.js';
import { OPEN_INDEX } from './storage.js';

export function allow(actions: readonly string[], resources: string[], conditions?: Conditions): PolicyStatement {
  return new PolicyStatement({ actions: [...actions], resources, conditions });
}

export function deny(actions: readonly string[], resources: string[], conditions?: Conditions): PolicyStatement {
  return new PolicyStatement({ effect: Effect.DENY, actions: [...actions], resources, conditions });
}

/** Makes text that IAM would read as a wildcard or a variable stand for itself; `*` stays a wildcard. */
export function escapePattern(pattern: string): string {
  return pattern.replace(/[?$]/g, '${$&}');
}

/** `partitions` are patterns of partition keys. */
export function usePartitions(table: ITable, actions: string[], partitions: string[]): PolicyStatement {
  const index = actions.includes('dynamodb:Query') ? [`${table.tableArn}/index/${OPEN_INDEX}`] : [];
  return allow(actions, [table.tableArn, ...index], {
    'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': partitions },
  });
}

const through = (...services: string[]) => ({ 'kms:ViaService': services.map((name) => `${name}.*.amazonaws.com`) });

/** The installation's key, only through the services named. */
export function useKey(key: IKey | undefined, services: string[]): PolicyStatement[] {
  if (!key) return [];
  return [allow(['kms:Decrypt', 'kms:GenerateDataKey'], [key.keyArn], { StringLike: through(...services) })];
}

/** Each secret is a name or an ARN. Their keys are unknown here, so decryption is tied to the secrets instead. */
export function readSecrets(scope: Construct, secrets: string[]): PolicyStatement[] {
  if (secrets.length === 0) return [];
  const arns = [...new Set(secrets)].flatMap((secret) => secretArns(scope, secret));
  return [
    allow(['secretsmanager:GetSecretValue'], arns),
    allow(['kms:Decrypt'], ['*'], {
      StringLike: { ...through('secretsmanager'), 'kms:EncryptionContext:SecretARN': arns },
    }),
  ];
}

/** Secrets Manager ends each ARN with six random characters, which a name or a partial ARN lacks. */
function secretArns(scope: Construct, secret: string): string[] {
  if (secret.startsWith('arn:') || Token.isUnresolved(secret)) return [secret, `${secret}-??????`];
  const name = { resource: 'secret', resourceName: `${secret}-??????`, arnFormat: ArnFormat.COLON_RESOURCE_NAME };
  return [Stack.of(scope).formatArn({ service: 'secretsmanager', ...name })];
}

/** As with secrets, a topic may be encrypted with a key that is unknown here. */
export function publishTo(topicArns: string[]): PolicyStatement[] {
  const arns = [...new Set(topicArns)];
  return [
    allow(['sns:Publish'], arns),
    allow(['kms:Decrypt', 'kms:GenerateDataKey'], ['*'], {
      StringLike: through('sns'),
      StringEquals: { 'kms:EncryptionContext:aws:sns:topicArn': arns },
    }),
  ];
}

/** What Lambda's poller and a handler need to work a queue off, setting aside what can never succeed. */
export function consume({ queue, deadLetters }: QueuePair): PolicyStatement[] {
  const actions = ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes', 'sqs:ChangeMessageVisibility'];
  return [
    allow(actions, [queue.queueArn]),
    allow(['sqs:SendMessage', 'sqs:GetQueueAttributes'], [deadLetters.queueArn]),
  ];
}
