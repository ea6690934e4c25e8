// Loaded only for a bundle, because it brings zod.
import { validate } from '../../lambda/core/config/validate.js';
import { InputError, messageOf } from '../../lambda/core/util/errors.js';
import { bundleSchema, type Bundle } from '../../lambda/core/evidence/bundle.js';

export function parseBundle(text: string, label: string): Bundle {
  let raw: { format?: unknown };
  try {
    raw = JSON.parse(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1)) as typeof raw;
  } catch (error) {
    throw new InputError(`${label} is a joinwatch evidence bundle, but truncated or corrupt: ${messageOf(error)}`);
  }
  if (typeof raw.format === 'number' && raw.format > bundleSchema.shape.format.value) {
    throw new InputError(
      `${label} is an evidence bundle of a newer joinwatch (format ${raw.format}). Upgrade to read it.`,
    );
  }
  return validate(bundleSchema, raw, label);
}
