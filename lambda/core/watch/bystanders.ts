// In a burst, most failed instances have no evidence of their own and so cannot be replaced. Between sweeps
// they are only matched against the Nodes: EC2 is not asked about them, and the guards run for one of each kind.
import { cohortOf, isFailing, type Watch } from './watch.js';

/** Each bystander, with the watch that speaks for it in this pass. One that an event names is none. */
export function findBystanders(watches: readonly Watch[], named: Pick<Set<string>, 'has'>): Map<Watch, Watch> {
  const spokesmen = new Map<string, Watch>();
  const bystanders = new Map<Watch, Watch>();
  for (const watch of watches) {
    const isCounted =
      isFailing(watch) && watch.state === 'failed' && !watch.sampled && watch.finding === null && watch.reason !== null;
    if (!isCounted || named.has(watch.instance.id)) continue;
    const kind = `${cohortOf(watch)} ${watch.topic} ${watch.reason}`;
    const spokesman = spokesmen.get(kind);
    if (spokesman) bystanders.set(watch, spokesman);
    else spokesmen.set(kind, watch);
  }
  return bystanders;
}
