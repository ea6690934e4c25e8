// Reads the Kubernetes Events that a pass needs, and notes which instances they show to have registered.
import type { Pass } from '../pass.js';
import { HOUR, MINUTE } from '../util/time.js';
import { EventIndex, possibleNames } from '../model/matching.js';
import { isUnjoined, type Watch } from '../model/watch.js';
import { nextInvestigationAt } from './sampling.js';

/** The API server keeps them for an hour by default. */
const EVENTS_ARE_SAFE_FOR = 10 * MINUTE;

/**
 * A Node can come and go between two passes, leaving only Events. They are read for all whose verdict is near,
 * and now and then for those that wait long, since they expire. Undefined if they were needed and could not be read.
 */
export async function readNodeEvents(pass: Pass, swept: boolean): Promise<EventIndex | undefined> {
  const { now } = pass;
  const isUpForVerdict = (watch: Watch) =>
    (watch.state !== 'failed' || watch.sampled) && nextInvestigationAt(pass, watch) <= now;
  const isRoutine = swept || pass.lease.item.sightRestoredAt === now;
  const mayLoseEvents = ({ registered, instance, grace }: Watch) => {
    const age = now - instance.firstLaunchedAt;
    return isRoutine && !registered && age >= EVENTS_ARE_SAFE_FOR && age <= grace + HOUR;
  };
  const concerned = pass.watches.all.filter(
    (watch) => watch.departure === 'unjudged' || (isUnjoined(watch) && (isUpForVerdict(watch) || mayLoseEvents(watch))),
  );
  if (concerned.length === 0) return new EventIndex([]);
  const events = pass.nodes && (await pass.tolerate(pass.ports.cluster.nodeEvents(concerned.flatMap(possibleNames))));
  if (!events) return undefined;
  const index = new EventIndex(events);
  for (const watch of concerned) if (index.registration(watch)) pass.watches.update(watch, { registered: true });
  return index;
}
