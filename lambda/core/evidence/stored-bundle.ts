import { attempt } from '../util/errors.js';
import { parseJson } from '../util/json.js';
import type { Pass } from '../pass.js';
import { UnreadableItemError } from '../store/records.js';
import type { Watch } from '../model/watch.js';
import { bundleSchema, evidenceKeys, type Bundle } from './bundle.js';

/**
 * Undefined if it is missing or damaged, so that it is collected again. An error if it must be left as it is:
 * the bucket did not answer, or a later release wrote it.
 */
export async function fetchBundle(pass: Pass, { cluster, instance }: Watch): Promise<Bundle | Error | undefined> {
  const key = evidenceKeys(cluster, instance.id).bundle;
  const text = await attempt(pass.ports.evidence.get(key));
  // Without s3:ListBucket, a missing object is a denial.
  if (text instanceof Error) return text.fault === 'denied' ? undefined : text;
  if (text === undefined) return undefined;

  const raw = parseJson(text) as { format?: unknown } | null | undefined;
  const { data: bundle } = bundleSchema.safeParse(raw);
  if (bundle) return bundle;
  const isLater = typeof raw?.format === 'number' && raw.format > bundleSchema.shape.format.value;
  const error = new UnreadableItemError(
    { pk: 'evidence', sk: key },
    isLater ? 'a later release wrote it' : 'it is damaged',
  );
  pass.reportUnreadable(error);
  return isLater ? error : undefined;
}
