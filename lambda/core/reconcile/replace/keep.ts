// One failed machine of each incident may be kept for debugging. It stays a failing member of its incident until it
// is gone, so whatever stops its termination is told, and brought up again.
import { isResolved, mayReopen } from '../../model/incident.js';
import type { Hold } from '../../model/reasons.js';
import type { Snapshot } from '../../model/snapshot.js';
import { KEPT_UNTIL_TAG } from '../../model/tags.js';
import { idOf, type Watch } from '../../model/watch.js';
import { formatInstant } from '../../util/time.js';
import type { Facts } from './facts.js';
import { GUARDS, runGuards } from './guards.js';

/** The others have had their say, and it is bound to be old by now. */
const KEPT_GUARDS = GUARDS.filter(({ reason }) =>
  ['mode', 'paused', 'protected', 'registered', 'cluster-unverified'].includes(reason),
);

/** For how long to keep it in place of terminating it, if at all. `decided` has this pass's results so far. */
export function keepFor(
  watch: Watch,
  { settings, incidents, watches, item, now }: Snapshot,
  decided: Watch[],
): number | undefined {
  const isClaimed = (other: Watch) =>
    item.replacements.some(({ instanceId, status }) => instanceId === idOf(other) && status === 'intent');
  const isKept = (other: Watch) =>
    other.action === 'kept'
      ? other.leftAt === undefined || other.outbox.length > 0
      : other.keptUntil && isClaimed(other);
  const hasOne =
    incidents.some(
      (each) => each.topic === watch.topic && each.kept > 0 && (!isResolved(each) || mayReopen(each, now)),
    ) ||
    [...watches, ...decided].some(
      (other) => other.topic === watch.topic && idOf(other) !== idOf(watch) && isKept(other),
    );
  return hasOne ? undefined : settings.cluster.keep;
}

/** Undefined once it is to be terminated. People get more time by changing its tag. */
export function holdOnKept({ instance, keptUntil = 0 }: Watch, facts: Facts, region: string): Hold | undefined {
  const until = Math.max(keptUntil, Date.parse(instance.tags[KEPT_UNTIL_TAG] ?? '') || 0);
  if (facts.now >= until || facts.registered) {
    const objection = runGuards(facts, KEPT_GUARDS);
    if (objection)
      return { ...objection, detail: `It was kept for debugging, and is in no group. ${objection.detail}` };
    if (Date.parse(instance.tags[KEPT_UNTIL_TAG] ?? '')) return undefined;
    const detail = `It was kept for debugging, and someone has removed or spoilt its ${KEPT_UNTIL_TAG} tag.`;
    return { reason: 'protected', detail, advice: `When you have finished with it, run ${facts.replaceByHand}.` };
  }
  return {
    reason: null,
    kept: true,
    detail: `${instance.id} is out of its group and still runs. joinwatch terminates it at ${formatInstant(until)}.`,
    advice: `Reach it with \`aws ssm start-session --target ${instance.id} --region ${region}\`, or at ${instance.addresses[0] ?? 'its private address'}. For more time, change its ${KEPT_UNTIL_TAG} tag.`,
  };
}
