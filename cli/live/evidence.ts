import { attempt } from '../../lambda/core/util/errors.js';
import { evidenceKeys, type Bundle } from '../../lambda/core/evidence/bundle.js';
import type { EvidenceStore } from '../../lambda/core/model/ports.js';
import { parseBundle } from '../input/evidence-bundle.js';

/** Undefined only if every cluster's folder was seen to lack it. */
export async function findBundle(
  store: EvidenceStore,
  clusters: string[],
  instanceId: string,
): Promise<Bundle | undefined> {
  let failure: Error | undefined;
  for (const cluster of clusters) {
    const key = evidenceKeys(cluster, instanceId).bundle;
    // To someone who may not list the bucket, S3 reports a missing key as a denial.
    const text = await attempt(store.get(key));
    if (typeof text === 'string') return parseBundle(text, store.locate(key).uri);
    failure ??= text;
  }
  if (failure) throw failure;
  return undefined;
}
