// Follows each replacement to its end: was the instance really terminated, and did its successor join?
import { isDeepStrictEqual } from 'node:util';
import { markPending } from '../alerts/marks.js';
import type { Pass } from '../pass.js';
import { MINUTE } from '../util/time.js';
import type { Watch } from '../model/watch.js';
import { prune } from '../model/replacements.js';
import { traceSuccessors } from './successors.js';

/** An instance that still runs this long after the claim was not terminated by it. */
const INTENT_LAPSES = 5 * MINUTE;

export async function recordTermination(pass: Pass, watch: Watch): Promise<void> {
  const { watches, now } = pass;
  if (watch.action !== 'replaced') {
    watches.update(watch, {
      action: 'replaced',
      reason: null,
      leftAt: watch.leftAt ?? now,
      topic: watch.topic ?? watch.cause ?? 'unknown',
    });
    markPending(watches, watch, 'replaced');
    pass.ports.telemetry.metric('Replaced', 1);
  }
  // The watch first: until the intent is closed, a crash only brings us back here.
  await watches.save(watch);
  await closeIntent(pass, watch.instance.id, 'done');
}

async function closeIntent({ lease }: Pass, instanceId: string, status: 'done' | 'lapsed'): Promise<void> {
  await lease.update(({ replacements }) => ({
    replacements: replacements.map((entry) => (entry.instanceId === instanceId ? { ...entry, status } : entry)),
  }));
}

export async function followUpReplacements(pass: Pass): Promise<void> {
  for (const { instanceId, status, claimedAt } of pass.lease.item.replacements) {
    const watch = pass.watches.get(instanceId);
    if (status !== 'intent' || !watch) continue;
    // The call's reply was lost, or we crashed before we could record it.
    if (watch.leftAt !== null) await recordTermination(pass, watch);
    else if (pass.now - claimedAt >= INTENT_LAPSES && pass.instances.has(instanceId))
      await closeIntent(pass, instanceId, 'lapsed');
  }
  await pass.lease.update((item) => {
    const replacements = prune({ ...item, replacements: traceSuccessors(pass, item) }, pass.now);
    return isDeepStrictEqual(replacements, item.replacements) ? undefined : { replacements };
  });
}
