// Step 5: put each failing instance before the guards, oldest first, and replace those that pass.
import { partition } from 'es-toolkit';
import pMap from 'p-map';
import type { Hold } from '../../model/reasons.js';
import { activeWatches, withWatches, type Snapshot } from '../../model/snapshot.js';
import { idOf, isFailing, type Failing, type Watch } from '../../model/watch.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import { formatInstant, MINUTE } from '../../util/time.js';
import type { HasTime } from '../limits.js';
import { factsIn, instanceFacts, type Facts, type InstanceFacts } from './facts.js';
import { followUp } from './follow-up.js';
import { runInstanceGuards, runGuards } from './guards.js';
import { holdOnKept, keepFor } from './keep.js';
import { delay, notOurs, recordDecision, terminate, terminateKept, type TerminatePorts } from './terminate.js';

const CONCURRENT_WRITES = 16;
/** Long enough to run the collector again. Its logs may show that the instance registered. */
const WAIT_FOR_FAILED_SOURCE = 2 * MINUTE;
/** Each attempt costs a list of every Node, and a group that refuses one termination refuses the next. */
const RETRY_REFUSED_AFTER = 10 * MINUTE;

/** `hold` is absent once the instance is replaced, or would have been. */
interface Result {
  watch: Watch;
  facts: InstanceFacts;
  hold?: Hold;
}

/** `holds` says, by instance, why each failing one is still there. */
export async function replace(
  ports: TerminatePorts,
  store: ClusterStore,
  decided: Snapshot,
  hasTime: HasTime,
): Promise<{ snapshot: Snapshot; holds: Map<string, Hold> }> {
  let snapshot = await followUp(ports, store, decided);
  const isDone = ({ action }: Watch) => action === 'would-replace' && snapshot.settings.cluster.mode === 'dry-run';
  const results: Result[] = [];
  const candidates = new Map<Failing, InstanceFacts>();
  for (const watch of activeWatches(snapshot)
    .filter(isFailing)
    .filter((each) => !isDone(each))) {
    const facts = instanceFacts(watch, snapshot);
    const hold = watch.action === 'kept' ? undefined : runInstanceGuards(facts);
    if (hold) results.push({ watch, facts, hold });
    else candidates.set(watch, facts);
  }

  if (candidates.size > 0) snapshot = { ...snapshot, watches: await store.allWatches(snapshot.watches) };
  const factsAbout = factsIn(snapshot);
  const refused = snapshot.watches.filter(({ refusal }) => refusal && snapshot.now - refusal.at < RETRY_REFUSED_AFTER);
  for (const [watch, own] of candidates) {
    const facts = factsAbout(watch, store.cluster.item, own);
    const whileKept = (kept: Watch) =>
      holdOnKept(kept, factsAbout(kept, store.cluster.item), snapshot.settings.installation.region);
    const refusal = refused.find(({ group }) => group === watch.group)?.refusal;
    const hold =
      watch.action === 'kept'
        ? whileKept(watch)
        : (runGuards(facts) ?? reasonToWait(facts) ?? (refusal && notOurs(refusal.detail)));
    if (hold) results.push({ watch, hold, facts });
    else if (watch.action === 'kept')
      results.push({
        ...(await terminateKept(ports, store, snapshot, watch, { objection: whileKept, hasTime })),
        facts,
      });
    else {
      const keep = keepFor(
        watch,
        { ...snapshot, item: store.cluster.item },
        results.map((each) => each.watch),
      );
      const result = await terminate(ports, store, snapshot, watch, { factsAbout, hasTime, keepFor: keep });
      if (result.watch.refusal?.at === snapshot.now) refused.push(result.watch);
      results.push({ ...result, hold: result.watch.action === 'kept' ? whileKept(result.watch) : result.hold, facts });
    }
  }

  // A watch takes a new reason only once its record is written, so none is skipped when time runs out.
  const record = async ({ watch, facts, hold }: Result): Promise<Watch> => {
    if (!hold || !isFailing(watch) || !hasTime('replacing')) return watch;
    await recordDecision(store, snapshot, 'hold', hold, facts);
    return { ...watch, reason: hold.reason ?? undefined };
  };
  const [same, different] = partition(results, ({ watch, hold }) => hold?.reason === (watch.reason ?? null));
  const changed = [
    ...same.map(({ watch }) => watch),
    ...(await pMap(different, record, { concurrency: CONCURRENT_WRITES })),
  ];

  const holds = new Map(results.flatMap(({ watch, hold }) => (hold ? [[idOf(watch), hold] as const] : [])));
  for (const [id, checkedInItsPlace] of snapshot.skipped) {
    const hold = holds.get(checkedInItsPlace);
    if (hold) holds.set(id, hold);
  }
  return { snapshot: withWatches({ ...snapshot, item: store.cluster.item }, changed), holds };
}

/** Whatever the evidence, nothing is replaced before its grace has ended. */
function reasonToWait(facts: Facts): Hold | undefined {
  const { now, replaceableFrom, freshGraceEndsAt, evidenceIsEarly, evidenceComplete } = facts;
  if (replaceableFrom === null || now < replaceableFrom) {
    const when = replaceableFrom === null ? '' : `; it does at ${formatInstant(replaceableFrom)}`;
    return delay(`No guard objects, but its grace has not ended${when}.`);
  }
  if (evidenceIsEarly) return delay('No guard objects, but its evidence is still to be collected again.');
  if (evidenceComplete || now >= Math.max(replaceableFrom, freshGraceEndsAt ?? 0) + WAIT_FOR_FAILED_SOURCE)
    return undefined;
  return delay('No guard objects, but a source of evidence failed and will be asked again.');
}
