import type { Alert } from '../model/alert.js';
import type { ClusterConfig, Installation } from '../config/config.js';
import { formatInstant } from '../util/time.js';

/** The alert behind `joinwatch doctor --send-test`. Each instant makes its own incident, so no test is a duplicate. */
export function testAlert(
  { name, mode }: Pick<ClusterConfig, 'name' | 'mode'>,
  { partition, account, region }: Installation,
  now: number,
): Alert {
  const incidentId = `test-${name}-${now}`;
  return {
    version: 1,
    id: `${incidentId}-1`,
    incidentId,
    sequence: 1,
    kind: 'opened',
    test: true,
    at: formatInstant(now),
    openedAt: formatInstant(now),
    severity: 'info',
    partition,
    account,
    region,
    cluster: name,
    mode,
    headline: `${name}: joinwatch can reach you here`,
    news: null,
    cause: null,
    confidence: null,
    summary: 'Someone ran `joinwatch doctor --send-test`.',
    counts: { failed: 0, failing: 0, replaced: 0, wouldReplace: 0, joinedLate: 0 },
    groups: [],
    instances: [],
    exampleInstanceId: null,
    evidence: [],
    changes: [],
    sharedBy: {},
    impact: [],
    pendingPods: null,
    reminder: false,
    outcomes: [],
    gaps: [],
    nextSteps: [],
    runbook: null,
    links: { instance: null, evidence: null, evidenceUri: null },
    resolution: null,
    movedTo: null,
  };
}
