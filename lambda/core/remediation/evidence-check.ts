// A pass can die between storing a bundle and recording it, so the watch's word that it is stored is not enough.
import { fetchBundle } from '../evidence/stored-bundle.js';
import type { Pass } from '../pass.js';
import type { Watch } from '../model/watch.js';

const DECISIVE = ['cause', 'registered', 'controlPlane'] as const;

/** Why the bucket cannot be trusted to explain this termination. Undefined if it holds what the verdict rests on. */
export async function doubtAboutEvidence(pass: Pass, watch: Watch): Promise<string | undefined> {
  const { watches } = pass;
  const bundle = await fetchBundle(pass, watch);
  if (bundle instanceof Error) return `Its stored evidence could not be read back: ${bundle.message}`;

  const stored = bundle?.diagnosis;
  if (stored?.registered) watches.update(watch, { registered: true });
  const { finding } = watch;
  if (!finding) return 'No evidence of its own is stored.';
  if (DECISIVE.every((field) => stored?.[field] === finding.diagnosis[field])) return undefined;
  watches.update(watch, { finding: { ...finding, stored: false, complete: false } });
  return 'The bucket does not hold the evidence that the verdict rests on, so it will be collected again.';
}
