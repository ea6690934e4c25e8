// The real sender, table and secrets on the rig. Importing this starts the rig for the test file.
import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { createTable } from '../../../lambda/adapters/aws/table.js';
import { createSender } from '../../../lambda/adapters/destinations/sender.js';
import { deliver, DeliveryError } from '../../../lambda/core/notify/deliver.js';
import { notifierPorts } from '../../notify/ports.js';
import { makeTable, useAws } from '../rig/index.js';

export const aws = useAws();
beforeAll(() => makeTable(aws, 'deliveries'));
afterEach(() => aws.restore());

/** Makes a secret, or rotates the one named. */
export async function storeSecret(SecretString: string, rotated?: string): Promise<string> {
  const client = aws.client(SecretsManagerClient);
  const name = rotated ?? `secret-${randomUUID()}`;
  if (rotated) await client.send(new PutSecretValueCommand({ SecretId: name, SecretString }));
  else await client.send(new CreateSecretCommand({ Name: name, SecretString }));
  return name;
}

/** Each has a name of its own, and so has heard nothing yet. */
export function notifierFor(settings, senderOptions = {}) {
  const destination = { name: randomUUID(), minSeverity: 'info', ...settings };
  const { ports, logs } = notifierPorts(createSender({ topicArn: '', ...senderOptions }));
  ports.table = createTable('deliveries');
  const send = (alert) => deliver({ destination: destination.name, alert }, ports, [destination]);
  return { destination, ports, logs, send };
}

/** The error of a send that must fail, with `secret` nowhere in it or in the log. */
export async function failureOf({ send, logs }, alert, secret: string) {
  const error = await send(alert).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DeliveryError);
  expect(inspect([error, logs], { depth: null, showHidden: true })).not.toContain(secret);
  return error;
}
