// Step 4: who has failed, why, and which incident is to say so.
import { isApiDown, isBlindSpell, type ClusterItem } from '../../model/cluster-item.js';
import { hasNamedCause } from '../../model/findings.js';
import { isResolved } from '../../model/incident.js';
import { activeWatches, withWatches, type Snapshot } from '../../model/snapshot.js';
import { BLIND_TOPIC, DIGEST_TOPIC, OUTAGE_CAUSES } from '../../model/topics.js';
import { assignToIncident } from '../../model/transitions.js';
import { cohortOf, isFailing, bootedUnseen, type Watch } from '../../model/watch.js';
import { reviewDepartures } from './departures.js';
import { giveVerdicts } from './verdicts.js';

export function decide(snapshot: Snapshot): Snapshot {
  return assignIncidents(reviewDepartures(giveVerdicts(snapshot)));
}

function assignIncidents(snapshot: Snapshot): Snapshot {
  const { watches, item } = snapshot;
  const broken = watches.filter((watch) => watch.controlPlane && isFailing(watch) && hasNamedCause(watch));
  // One outage is one incident, so the first cause that was told stays its topic.
  const first = broken.find(({ topic, cause }) => topic === cause) ?? broken[0];
  const outageTopic = (isApiDown(item) && first?.cause) || BLIND_TOPIC;

  const folded = foldedCauses(snapshot);
  const isUntoldDeparture = ({ review, cause, topic }: Watch) => review === 'suspicious' && cause && !topic;
  const assigned = activeWatches(snapshot)
    .filter((watch) => isFailing(watch) || isUntoldDeparture(watch))
    .flatMap((watch) => {
      const topic =
        watch.status === 'blind' ? topicWhileBlind(watch, item, outageTopic) : topicOf(watch, item, outageTopic);
      const target = topic && (folded.get(`${cohortOf(watch)} ${topic}`) ?? topic);
      return target && target !== watch.topic ? assignToIncident(watch, target) : [];
    });
  return withWatches(snapshot, assigned);
}

/** By cohort and cause, the topic of the first incident that the same proven fault of the network gave rise to. */
function foldedCauses({ watches, incidents }: Snapshot): Map<string, string> {
  const topics = new Map<string | undefined, string>();
  for (const incident of incidents) if (!isResolved(incident)) topics.set(incident.networkFault?.check, incident.topic);
  const folded = new Map<string, string>();
  for (const watch of watches) {
    const check = watch.finding?.networkFault?.check;
    if (check === undefined || watch.cause === undefined) continue;
    if (!topics.has(check)) topics.set(check, watch.cause);
    folded.set(`${cohortOf(watch)} ${watch.cause}`, topics.get(check) ?? watch.cause);
  }
  return folded;
}

function topicOf(watch: Watch, item: ClusterItem, outageTopic: string): string | undefined {
  const { status, cause, topic = BLIND_TOPIC } = watch;
  // With no cause of its own, it may only be missing from a list that is not our cluster's.
  if (item.nodesMissing && status === 'failed' && !hasNamedCause(watch) && topic === BLIND_TOPIC) return BLIND_TOPIC;
  if (bootedUnseen(watch)) return DIGEST_TOPIC;
  return status === 'gone' && isApiDown(item) && OUTAGE_CAUSES.has(cause) ? outageTopic : cause;
}

function topicWhileBlind(watch: Watch, item: ClusterItem, outageTopic: string): string | undefined {
  const { cause, controlPlane, finding, reopenedFrom } = watch;
  const isNamed = hasNamedCause(watch);
  // After a single failed read, all that we know is that we could not look.
  if (!isBlindSpell(item)) return finding?.diagnosis.fatal ? cause : undefined;
  if (isNamed && controlPlane) return isApiDown(item) ? outageTopic : cause;
  if (isNamed && !OUTAGE_CAUSES.has(cause)) return cause;
  if (bootedUnseen(watch) || reopenedFrom) return undefined;
  return isNamed && !isApiDown(item) ? cause : outageTopic;
}
