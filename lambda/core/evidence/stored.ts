// Reads back what earlier passes put into the bucket.
import type { EvidenceStore, ReconcilerPorts } from '../model/ports.js';
import type { Watch } from '../model/watch.js';
import { reportUnreadable } from '../store/cluster-store.js';
import { UnreadableItemError } from '../store/records.js';
import { attempt } from '../util/errors.js';
import { parseJson } from '../util/json.js';
import { bundleSchema, evidenceKeys, type Bundle } from './bundle.js';
import { consoleKey } from './console.js';

/** Only what was saved during this boot: the object may be left from an earlier one. */
export async function fetchConsole(bucket: EvidenceStore, cluster: string, watch: Watch): Promise<string | undefined> {
  return watch.consoleSaved ? bucket.get(consoleKey(cluster, watch.instance.id)) : undefined;
}

/**
 * Undefined if it is missing or damaged, so that it is collected again. An error if it must be left as it is:
 * the bucket did not answer, or a later release wrote it.
 */
export async function fetchBundle(
  { evidence, telemetry }: Pick<ReconcilerPorts, 'evidence' | 'telemetry'>,
  cluster: string,
  instanceId: string,
): Promise<Bundle | Error | undefined> {
  const key = evidenceKeys(cluster, instanceId).bundle;
  const text = await attempt(evidence.get(key));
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
  reportUnreadable(telemetry, error);
  return isLater ? error : undefined;
}
