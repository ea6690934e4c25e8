// After all of the pass's verdicts: what to do about each failing instance, oldest first.
import pMap from 'p-map';
import type { Pass } from '../pass.js';
import type { ClusterItem } from '../store/cluster-item.js';
import { formatInstant, MINUTE } from '../util/time.js';
import { isFailing, NO_GROUP, type Watch } from '../model/watch.js';
import { recordDecision, type Decision } from '../store/decisions.js';
import { instanceFacts, type Facts, type InstanceFacts, type View } from './facts.js';
import { Fleet } from './fleet.js';
import { firstObjection, graceHasEnded, INSTANCE_GUARDS, objectionTo, type Objection } from './guards.js';
import { delayed, replace, type Delay } from './replace.js';

const CONCURRENT_WRITES = 16;
/** Long enough to run the collector again. Its logs may show that the instance registered. */
const WAIT_FOR_FAILED_SOURCE = 2 * MINUTE;

/** Why each failing instance is still there. */
export type Holds = Map<Watch, Objection | Delay>;

export async function decideAll(pass: Pass): Promise<Holds> {
  const { watches, history, lease, ports, settings, now } = pass;
  const view = (item: ClusterItem): View => ({
    cluster: settings.cluster,
    item,
    now,
    nodes: pass.nodes,
    instances: pass.instances,
    groups: pass.groups,
    members: pass.members,
  });
  const reportedAlready = (watch: Watch) => watch.action === 'would-replace' && settings.cluster.mode === 'dry-run';
  const holds: Holds = new Map();
  const changed: [Watch, Decision][] = [];
  const hold = (watch: Watch, why: Objection | Delay, facts: InstanceFacts) => {
    holds.set(watch, why);
    if (why.reason === watch.reason) return;
    const { reason, detail } = why;
    changed.push([
      watch,
      {
        cluster: watch.cluster,
        instanceId: watch.instance.id,
        at: now,
        decision: 'hold',
        reason,
        detail,
        facts: { ...facts },
      },
    ]);
  };

  const candidates: Watch[] = [];
  for (const watch of watches.all.filter(
    (watch) => isFailing(watch) && !pass.bystanders.has(watch) && !reportedAlready(watch),
  )) {
    const facts = instanceFacts(view(lease.item), watch);
    const objection = firstObjection(INSTANCE_GUARDS, facts);
    if (objection) hold(watch, objection, facts);
    else candidates.push(watch);
  }

  if (candidates.length > 0) {
    await watches.loadAll();
    await history.load(candidates.map(({ group }) => group ?? NO_GROUP));
    const fleet = new Fleet(view(lease.item), watches.all);
    for (const watch of candidates) {
      const joinedTemplates = history.get(watch.group ?? NO_GROUP)?.joinedTemplates;
      const factsFrom = (item: ClusterItem) =>
        Object.assign(instanceFacts(view(item), watch), fleet.factsAbout(watch, item, joinedTemplates));
      const facts = factsFrom(lease.item);
      const why = objectionTo(facts) ?? reasonToWait(facts) ?? (await replace(pass, watch, factsFrom));
      if (why) hold(watch, why, facts);
    }
  }

  for (const [bystander, spokesman] of pass.bystanders) {
    const why = holds.get(spokesman);
    if (why) holds.set(bystander, why);
  }

  // The watch takes the new reason only once its record is written, so none is skipped when time runs out.
  const record = async ([watch, decision]: [Watch, Decision]) => {
    if (!pass.hasTimeFor('replacing')) return;
    await recordDecision(ports.table, decision, settings.retention);
    watches.update(watch, { reason: decision.reason });
  };
  await pMap(changed, record, { concurrency: CONCURRENT_WRITES });
  return holds;
}

function reasonToWait(facts: Facts): Delay | undefined {
  const { now, replaceableFrom, freshGraceEndsAt, evidenceComplete } = facts;
  if (!graceHasEnded(facts)) {
    const when = replaceableFrom === null ? '' : `; it does at ${formatInstant(replaceableFrom)}`;
    return delayed(`No guard objects, but its grace has not ended${when}.`);
  }
  if (facts.evidenceIsEarly) return delayed('No guard objects, but its evidence is still to be collected again.');
  const deadline = Math.max(replaceableFrom ?? 0, freshGraceEndsAt ?? 0);
  if (evidenceComplete || now >= deadline + WAIT_FOR_FAILED_SOURCE) return undefined;
  return delayed('No guard objects, but a source of evidence failed and will be asked again.');
}
