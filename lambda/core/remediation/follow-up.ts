// Follows each replacement to its end: was the instance really terminated, and did its successor join?
import { isDeepStrictEqual } from 'node:util';
import { markPending } from '../alerts/marks.js';
import type { Pass } from '../pass.js';
import type { ClusterItem, Replacement } from '../store/cluster-item.js';
import { MINUTE, SECOND } from '../time.js';
import { isUnjoined, type Watch } from '../watch/watch.js';
import { forgive, prune } from './ledger.js';

/** An instance that still runs this long after the claim was not terminated by it. */
const INTENT_LAPSES = 5 * MINUTE;
/** Any launch this soon after a termination may be its successor. */
const SUCCESSOR_WINDOW = 55 * SECOND;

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

/** Auto Scaling does not say which launch replaces which instance, so we take the group's next. */
function traceSuccessors({ watches }: Pass, { replacements }: ClusterItem): Replacement[] {
  const taken = new Set(replacements.map(({ successorId }) => successorId));
  const replacedByUs = new Set(replacements.map(({ instanceId }) => instanceId));
  const recovered = new Set<string>();

  const traced = replacements.map((known): Replacement => {
    if (known.status !== 'done' || known.outcome === 'joined' || known.outcome === 'forgiven') return known;
    const entry = { ...known };
    if (entry.successorId === null) {
      const vacantSince = entry.vacatedAt ?? entry.claimedAt;
      const isNext = ({ group, instance, leftAt }: Watch) =>
        group === entry.group &&
        instance.firstLaunchedAt > vacantSince &&
        !taken.has(instance.id) &&
        (entry.vacatedAt === null || leftAt === null);
      entry.successorId = watches.all.find(isNext)?.instance.id ?? null;
      taken.add(entry.successorId);
    }
    const successor = watches.get(entry.successorId ?? '');
    if (!successor) return entry;

    if (successor.state === 'joined') {
      // In a busy group, a healthy launch that came first must not hide a successor that fails.
      const isRival = (watch: Watch) => {
        const delay = watch.instance.firstLaunchedAt - entry.claimedAt;
        return (
          watch.group === entry.group &&
          delay > 0 &&
          delay <= SUCCESSOR_WINDOW &&
          isUnjoined(watch) &&
          !taken.has(watch.instance.id)
        );
      };
      const rival = entry.outcome === null ? watches.all.find(isRival)?.instance.id : undefined;
      if (rival !== undefined) {
        taken.add(rival);
        return { ...entry, successorId: rival };
      }
      recovered.add(entry.group);
      return { ...entry, outcome: 'joined' };
    }
    if (successor.state === 'failed' || successor.departure === 'suspicious') entry.outcome = 'failed';
    const isOurs = replacedByUs.has(successor.instance.id) || successor.action === 'replaced';
    if (successor.leftAt === null || successor.departure === 'unjudged' || isOurs) return entry;
    // We see a departure up to a pass late, by when the next launch may have begun.
    return { ...entry, successorId: null, vacatedAt: successor.leftAt - MINUTE };
  });
  // A failure first seen in the same pass as the join starts the next streak.
  const isForgiven = (entry: Replacement, index: number) =>
    recovered.has(entry.group) && replacements[index]?.outcome === 'failed';
  return traced.map((entry, index) => (isForgiven(entry, index) ? forgive(entry) : entry));
}
