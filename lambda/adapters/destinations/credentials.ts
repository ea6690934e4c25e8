// Finds a destination's credential in its secret, however that was saved. No error quotes the secret's value.
import * as z from 'zod';
import { messageOf } from '../../core/util/errors.js';
import { parseJson } from '../../core/util/json.js';
import { DeliveryError } from '../../core/notify/deliver.js';
import { readSecret } from '../aws/secrets.js';

export interface CredentialKind {
  /** As in "holds no …". */
  description: string;
  /** Where to look in a JSON object, best first. Case, `_` and `-` do not matter. */
  keys: [string, ...string[]];
  accepts(value: string): boolean;
}

/** The destination refused the credential, which may have been rotated since we read it. */
export class CredentialRefusedError extends DeliveryError {}

/** Reads the secret for every alert, and tries once more if it was rotated while `use` ran. */
export async function withCredential<T>(
  id: string,
  kind: CredentialKind,
  use: (value: string) => Promise<T>,
): Promise<T> {
  const value = await readCredential(id, kind);
  try {
    return await use(value);
  } catch (error) {
    if (!(error instanceof CredentialRefusedError)) throw error;
    const current = await readCredential(id, kind);
    if (current === value) throw new DeliveryError(`${error.message}; check the secret ${id}`);
    return use(current);
  }
}

async function readCredential(id: string, kind: CredentialKind): Promise<string> {
  const text = await readSecret(id).catch((error: unknown) => {
    throw new DeliveryError(`cannot read the secret ${id}: ${messageOf(error)}`);
  });
  const value = findCredential(text, kind);
  if (value !== undefined) return value;
  const how = `Store it alone, or in a JSON object under the key "${kind.keys[0]}"`;
  throw new DeliveryError(`the secret ${id} holds no ${kind.description}. ${how}`);
}

function findCredential(secret: string, kind: CredentialKind): string | undefined {
  const text = secret.trim();
  const object = z.record(z.string(), z.unknown()).safeParse(parseJson(text));
  if (!object.success) {
    const bare = text.replace(/^(["'])(.*)\1$/s, '$2').trim();
    return kind.accepts(bare) ? bare : undefined;
  }
  const normal = (key: string) => key.toLowerCase().replace(/[\s_-]/g, '');
  const candidates = Object.entries(object.data).flatMap(([key, value]) =>
    typeof value === 'string' && kind.accepts(value.trim()) ? [{ key: normal(key), value: value.trim() }] : [],
  );
  const [named] = kind.keys.flatMap((wanted) => candidates.filter(({ key }) => key === normal(wanted)));
  // Between several of the right shape, a guess could hand one service's credential to another.
  return (named ?? (candidates.length === 1 ? candidates[0] : undefined))?.value;
}
