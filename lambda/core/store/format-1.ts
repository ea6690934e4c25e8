// Watches, incidents and the cluster's item as release 0.1 stored them. The result is validated as any other item is.
import { isNull, omitBy } from 'es-toolkit';

type Body = Record<string, unknown>;

const REVIEWS: Body = { unjudged: 'pending', suspicious: 'suspicious', settled: 'closed' };

/** Format 1 had every status's fields side by side, null where they did not apply. The schema drops the rest. */
export function watchFromFormat1(body: Body): Body {
  const old = omitBy(body, isNull);
  const { inServiceAt, heldAt, seenInServiceAt, missingSince, launchFailure, joinedAt } = old;
  return {
    ...old,
    status: old.state,
    group: body.group,
    template: body.template,
    lifecycle: { state: old.lifecycle, inServiceAt, heldAt, seenInServiceAt },
    exit: { missingSince, planned: old.plannedExit, launchFailure },
    outbox: old.pending,
    updatesMade: old.marksMade,
    action: old.action === 'replaced' || old.action === 'would-replace' ? old.action : undefined,
    consoleReadAt: old.lookedAt,
    consoleSaved: 'lookedAt' in old,
    blindSpells: old.reprieves,
    reopenedFrom: old.recalledFrom && { status: old.recalledFrom, joinedAt },
    review: REVIEWS[String(old.departure)],
  };
}

export function clusterItemFromFormat1(body: Body): Body {
  return { ...body, readableSince: body.sightRestoredAt, nodesMissing: body.doubt, nodesBackAt: body.doubtEndedAt };
}

export const incidentFromFormat1 = (body: Body): Body => ({ ...body, countedUpdates: body.countedMarks });
