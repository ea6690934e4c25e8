// One pass over one cluster. It is level-triggered: whatever a pass leaves undone, the next finds again.
import { announce } from '../alerts/announce.js';
import { foldFailedLaunches, foldStrayNodes } from '../alerts/fold-unwatched.js';
import { foldMarks } from '../alerts/fold.js';
import { IncidentBook } from '../alerts/incident-book.js';
import type { ReconcilerSettings } from '../config/config.js';
import { ConflictError } from '../util/errors.js';
import { takeEarlyLooks } from '../evidence/early-looks.js';
import { Investigations } from '../evidence/investigate.js';
import { noticeLateAgents } from '../evidence/late-agents.js';
import { readNodeEvents } from '../evidence/node-events.js';
import { Pass, reportUnreadable } from '../pass.js';
import type { ReconcilerPorts } from '../model/ports.js';
import { decideAll } from '../remediation/decide.js';
import { rereadProtection } from '../remediation/protection.js';
import { followUpReplacements } from '../remediation/follow-up.js';
import type { ClusterItem } from '../store/cluster-item.js';
import { Lease } from '../store/lease.js';
import { UnreadableItemError } from '../store/records.js';
import { HOUR, SECOND } from '../util/time.js';
import { recordJoins } from '../watch/baselines.js';
import { timeGone } from '../model/deadlines.js';
import { judgeDepartures } from '../watch/departures.js';
import { discover } from '../watch/discover.js';
import { advanceWatches } from '../watch/life.js';
import { observeLifecycles } from '../watch/lifecycle.js';
import { observeNodes } from '../watch/sight.js';
import { findStrayNodes } from '../watch/stray-nodes.js';
import { passVerdicts } from '../watch/verdicts.js';
import { isFailing, WATCH } from '../model/watch.js';

const LEASE_MARGIN = 10 * SECOND;
/** Longer than any guard looks back. */
const KEEP_DEPARTED = 3 * HOUR;

export type PassSummary =
  { ran: false; why: string } | { ran: true; watches: number; failing: number; blind: boolean; swept: boolean };

export async function reconcile(
  ports: ReconcilerPorts,
  settings: ReconcilerSettings,
  stopBy: number,
): Promise<PassSummary> {
  const now = ports.clock.now();
  try {
    const lease = await Lease.take(ports.table, settings.cluster.name, now, stopBy + LEASE_MARGIN);
    if (!lease) return { ran: false, why: 'another pass holds the lease' };
    return await run(new Pass(ports, settings, lease, now, stopBy));
  } catch (error) {
    if (error instanceof ConflictError) return { ran: false, why: error.message };
    if (error instanceof UnreadableItemError) reportUnreadable(ports, error);
    throw error;
  }
}

async function run(pass: Pass): Promise<PassSummary> {
  const { watches, now } = pass;
  const incidents = await IncidentBook.load(pass);

  const { swept, listing, eventsHandled, failedLaunches } = await discover(pass);
  await observeLifecycles(pass);
  await observeNodes(pass, swept);
  await recordJoins(pass, await advanceWatches(pass));

  await takeEarlyLooks(pass);
  if (swept) await noticeLateAgents(pass);
  const events = await readNodeEvents(pass, swept);
  const investigations = new Investigations(pass, events);
  await investigations.investigateSample(swept);
  passVerdicts(pass);
  await judgeDepartures(pass, investigations, events);

  await followUpReplacements(pass);
  await rereadProtection(pass);
  const holds = await decideAll(pass);
  const saved = await watches.saveAll(() => pass.hasTimeFor('saving'));

  await foldMarks(pass, incidents);
  foldFailedLaunches(pass, incidents, failedLaunches);
  if (swept) foldStrayNodes(pass, incidents, await findStrayNodes(pass));
  await announce(pass, incidents, holds);
  if (swept) await forgetDeparted(pass);

  const progress: Partial<ClusterItem> = {};
  if (saved && eventsHandled) progress.eventsReadAt = now;
  if (saved && swept) progress.sweptAt = now;
  if (saved) progress.listing = listing;
  if (!pass.impaired) progress.heartbeatAt = now;
  await pass.lease.release(progress);
  if (!pass.impaired) pass.ports.telemetry.metric('Heartbeat', 1);
  return {
    ran: true,
    watches: watches.all.length,
    failing: watches.all.filter(isFailing).length,
    blind: pass.lease.item.blind !== null,
    swept,
  };
}

async function forgetDeparted(pass: Pass): Promise<void> {
  const { watches, now } = pass;
  const done = watches.all.filter(
    (watch) => timeGone(watch, now) > KEEP_DEPARTED && watches.isSaved(watch) && !WATCH.isOpen?.(watch),
  );
  await watches.removeAll(done, () => pass.hasTimeFor('saving'));
}
