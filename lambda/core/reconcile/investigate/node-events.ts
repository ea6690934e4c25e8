// A Node can come and go between two passes, leaving only Events.
import { EventIndex, possibleNames } from '../../model/matching.js';
import type { ObserverPorts } from '../../model/ports.js';
import { withWatches, type Snapshot } from '../../model/snapshot.js';
import { isUnjoined, type Watch } from '../../model/watch.js';
import { HOUR, MINUTE } from '../../util/time.js';
import { tolerate } from '../limits.js';
import { nextInvestigationAt } from './sample.js';

/** The API server keeps them for an hour by default. */
const EVENTS_ARE_SAFE_FOR = 10 * MINUTE;

/** All whose verdict is near, and now and then those that wait long, since Events expire. */
export function needingEvents(snapshot: Snapshot): Watch[] {
  const { watches, swept, item, now } = snapshot;
  const isUpForVerdict = (watch: Watch) =>
    (watch.status !== 'failed' || watch.sampled) && nextInvestigationAt(snapshot, watch) <= now;
  const mayLoseEvents = ({ registered, instance, grace }: Watch) => {
    const age = now - instance.firstLaunchedAt;
    return (swept || item.readableSince === now) && !registered && age >= EVENTS_ARE_SAFE_FOR && age <= grace + HOUR;
  };
  return watches.filter(
    (watch) => watch.review === 'pending' || (isUnjoined(watch) && (isUpForVerdict(watch) || mayLoseEvents(watch))),
  );
}

/** Reads the Events about these, and notes which of them have registered. */
export async function withNodeEvents(
  { cluster, telemetry }: Pick<ObserverPorts, 'cluster' | 'telemetry'>,
  snapshot: Snapshot,
  watches: Watch[],
): Promise<Snapshot> {
  const events =
    watches.length === 0
      ? []
      : snapshot.nodes && (await tolerate(telemetry, cluster.nodeEvents(watches.flatMap(possibleNames))));
  if (!events) return snapshot;
  const nodeEvents = new EventIndex(events);
  const registered = watches
    .filter((watch) => nodeEvents.registration(watch))
    .map((watch) => ({ ...watch, registered: true }));
  return withWatches({ ...snapshot, nodeEvents }, registered);
}
