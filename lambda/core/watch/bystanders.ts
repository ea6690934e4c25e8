// In a burst, most failed instances have no evidence of their own and so cannot be replaced. Between sweeps
// they are only matched against the Nodes: EC2 is not asked about them, and the guards run for one of each kind.
import type { Pass } from '../pass.js';
import { MINUTE } from '../util/time.js';
import { cohortOf, isFailing, type Watch } from '../model/watch.js';

/** With more than this many, two sweeps in three only confirm that each still runs. */
const CROWD = 1000;
const CROWD_REVIEW = 15 * MINUTE;

/** Each bystander, with the watch that speaks for it in this pass. One that an event names is none. */
export function findBystanders(pass: Pass, named: Pick<Set<string>, 'has'>, swept: boolean): Map<Watch, Watch> {
  const { watches, instances, lease, now } = pass;
  const isCounted = (watch: Watch) =>
    isFailing(watch) && watch.state === 'failed' && !watch.sampled && watch.finding === null && watch.reason !== null;
  const counted = watches.all.filter((watch) => isCounted(watch) && !named.has(watch.instance.id));
  const isReviewDue = Math.floor(now / CROWD_REVIEW) !== Math.floor((lease.item.sweptAt ?? 0) / CROWD_REVIEW);
  const isUnchanged = ({ instance }: Watch) => {
    const seen = instances.get(instance.id);
    return seen?.state === instance.state && seen.launchedAt === instance.launchedAt;
  };

  const spokesmen = new Map<string, Watch>();
  const bystanders = new Map<Watch, Watch>();
  if (swept && (counted.length <= CROWD || isReviewDue)) return bystanders;
  for (const watch of swept ? counted.filter(isUnchanged) : counted) {
    const kind = `${cohortOf(watch)} ${watch.topic} ${watch.reason}`;
    const spokesman = spokesmen.get(kind);
    if (spokesman) bystanders.set(watch, spokesman);
    else spokesmen.set(kind, watch);
  }
  return bystanders;
}
