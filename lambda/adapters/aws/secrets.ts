import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { clientConfig, required, send, type ClientOptions } from './call.js';

const ACTION = 'secretsmanager:GetSecretValue';

/** The current value, by name or ARN, stored as text or as bytes. Never cached, so a rotation counts at once. */
export async function readSecret(id: string, clientOptions: ClientOptions = {}): Promise<string> {
  // A secret can be read only in its own region.
  const region = /^arn:[^:]+:secretsmanager:([a-z0-9-]+):/.exec(id)?.[1] ?? clientOptions.region;
  const client = new SecretsManagerClient(clientConfig({ ...clientOptions, region }));
  try {
    const command = new GetSecretValueCommand({ SecretId: id });
    const { SecretString, SecretBinary } = await send(client, ACTION, command);
    if (SecretString !== undefined) return SecretString;
    return legacyHookDecode(required(ACTION, 'value', SecretBinary));
  } finally {
    client.destroy();
  }
}
