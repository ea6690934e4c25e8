// Which incident a failure belongs to.
import type { Pass } from '../pass.js';
import { isApiDown, isBlindSpell } from '../watch/sight.js';
import { hasNamedCause, isFailing, type Watch } from '../model/watch.js';
import { markPending } from './marks.js';
import { BLIND_TOPIC, DIGEST_TOPIC, OUTAGE_CAUSES } from '../model/topics.js';

/** Makes each a member of its incident, and moves it if its cause has changed. */
export function enrol(pass: Pass, watches: Watch[]): void {
  const broken = pass.watches.all.filter((watch) => watch.controlPlane && isFailing(watch) && hasNamedCause(watch));
  // One outage is one incident, so the first cause that was told stays its topic.
  const first = broken.find(({ topic, cause }) => topic === cause) ?? broken[0];
  const outageTopic = (isApiDown(pass.lease.item) && first?.cause) || BLIND_TOPIC;
  for (const watch of watches) {
    const topic = topicOf(pass, watch, outageTopic);
    if (topic === null) continue;
    const isNews = topic !== watch.topic;
    if (isNews && watch.topic !== BLIND_TOPIC) markPending(pass.watches, watch, 'moved', topic);
    pass.watches.update(watch, { topic, action: watch.action === 'none' ? 'notified' : watch.action });
    if (isNews) markPending(pass.watches, watch, 'failed');
  }
}

function topicOf({ lease }: Pass, watch: Watch, outageTopic: string): string | null {
  const isOld = watch.predatesInstallation && !watch.restarted;
  if (watch.state !== 'blind') {
    // With no cause of its own, it may only be missing from a list that is not our cluster's.
    if (
      lease.item.doubt &&
      watch.state === 'failed' &&
      !hasNamedCause(watch) &&
      (watch.topic ?? BLIND_TOPIC) === BLIND_TOPIC
    )
      return BLIND_TOPIC;
    if (isOld) return DIGEST_TOPIC;
    return watch.state === 'gone' && isApiDown(lease.item) && OUTAGE_CAUSES.has(watch.cause)
      ? outageTopic
      : watch.cause;
  }
  // After a single failed read, all that we know is that we could not look.
  if (!isBlindSpell(lease.item)) return watch.finding?.diagnosis.fatal ? watch.cause : null;
  if (hasNamedCause(watch) && watch.controlPlane && isApiDown(lease.item)) return outageTopic;
  if (hasNamedCause(watch) && (watch.controlPlane || !OUTAGE_CAUSES.has(watch.cause))) return watch.cause;
  if (isOld || watch.recalledFrom) return null;
  return hasNamedCause(watch) && !isApiDown(lease.item) ? watch.cause : outageTopic;
}
