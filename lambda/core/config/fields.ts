// Kinds of value that several parts of the file share.
import * as z from 'zod';
import { expecting } from './validate.js';
import { looksLikeCredential } from './wording.js';

const SECRET_NAME = /^(arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\d{12}:secret:)?[\w/+=.@-]{1,512}$/;
// A name may well hold a hash. Only one that is nothing else is taken for a key.
const EMBEDDED_HASH = /(?<=[/_-])[a-z0-9]{32,}|[a-z0-9]{32,}(?=[/_-])/gi;

/** Its errors never repeat the value, which may be the secret itself. */
export const secretName = z
  .string({ error: 'expected the name or ARN of a secret in Secrets Manager.' })
  .refine((text) => !looksLikeCredential(text.slice(0, 1024).replace(EMBEDDED_HASH, '')), {
    error:
      'this looks like the secret itself. Store it in Secrets Manager and write its name here; ' +
      'if this file was shared or committed, revoke it.',
    abort: true,
  })
  .regex(SECRET_NAME, { error: 'expected the name or ARN of a secret in Secrets Manager, not its content.' });

export function textLike(pattern: RegExp, expected: string): z.ZodString {
  return z.string().regex(pattern, expecting(expected));
}

export const groupPattern = textLike(/^[^\n]{1,255}$/, 'a group name of 1 to 255 characters');

/** A link that alerts show, so it must not carry a password. */
export const link = textLike(/^https?:\/\/[^\s/@<>|"]+(\/[^\s<>|"]*)?$/, 'an http or https URL without a password')
  .max(500)
  .refine((text) => URL.canParse(text), expecting('an http or https URL without a password'));
