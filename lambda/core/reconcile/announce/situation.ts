// Brings an incident up to date with its members.
import { index } from 'd3-array';
import { compact, union } from 'es-toolkit';
import { isAtLeast } from '../../config/config.js';
import { isApiDown, isBlindSpell } from '../../model/cluster-item.js';
import { withExample } from '../../model/incident-members.js';
import type { Incident } from '../../model/incident.js';
import type { Hold } from '../../model/reasons.js';
import type { Snapshot } from '../../model/snapshot.js';
import { BLIND_TOPIC } from '../../model/topics.js';
import { actionOf, idOf, type Watch } from '../../model/watch.js';
import { hasMachines } from './blindness.js';
import { severityOf } from './severity.js';

/** What a pass knows about one incident. */
export interface Situation {
  snapshot: Snapshot;
  /** Its members that still run. */
  failing: Watch[];
  /** By instance. */
  holds: ReadonlyMap<string, Hold>;
  /** The topic of another incident in which its fault goes on. */
  movedTo: string | undefined;
  /** The cluster's other open incidents. */
  others: Incident[];
  pendingPods?: number;
}

export const holdsOn = ({ failing, holds }: Situation): Hold[] =>
  compact(failing.map((watch) => holds.get(idOf(watch))));

export function refresh(before: Incident, situation: Situation): Incident {
  const {
    snapshot: { item, watches, now },
    failing,
    holds,
  } = situation;
  const { topic } = before;
  const isOutage =
    topic === BLIND_TOPIC ? (item.blind ?? item.nodesMissing) !== null : before.controlPlane && isApiDown(item);
  const isDeserted = isBlindSpell(item) && !hasMachines(situation.snapshot);
  const isActive = (isOutage && !isDeserted) || failing.length > 0 || before.strayNodes > 0;
  const held = holdsOn(situation);
  const listedIds = new Set(before.listed.map(({ id }) => id));
  const members = index(
    watches.filter((watch) => watch.topic === topic && listedIds.has(idOf(watch))),
    idOf,
  );
  const incident: Incident = {
    ...failing.reduce(withExample, before),
    quietSince: isActive ? null : (before.quietSince ?? now),
    expectsReplacement: held.some(({ reason }) => reason === null),
    brakes: union(before.brakes, compact(held.map(({ brake, reason }) => brake && reason))),
    listed: before.listed.map((entry) => {
      const watch = members.get(entry.id);
      return watch
        ? { ...entry, action: actionOf(watch), reason: holds.get(entry.id)?.reason ?? watch.reason ?? null }
        : entry;
    }),
  };
  const severity = severityOf(incident, situation);
  return !incident.latest || isAtLeast(severity, incident.severity) ? { ...incident, severity } : incident;
}
