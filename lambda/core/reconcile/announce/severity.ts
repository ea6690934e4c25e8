// Severity follows impact. A failure counts whether or not its machine still exists.
import { group as groupBy, min, sum } from 'd3-array';
import type { Severity } from '../../config/config.js';
import { isApiDown } from '../../model/cluster-item.js';
import { lastJoinIn } from '../../model/incident-members.js';
import { memberCount, type Incident, type Streak } from '../../model/incident.js';
import { NO_GROUP } from '../../model/machine.js';
import { BLIND_TOPIC, DIGEST_TOPIC } from '../../model/topics.js';
import { plural } from '../../util/strings.js';
import { formatDuration, MINUTE } from '../../util/time.js';
import { hasWorked } from './blindness.js';
import type { Situation } from './situation.js';

const LONG_STREAK = 5;
/** A launch that made no instance is no reason to list the Nodes, but the next sweep does. */
const UNTIL_NEXT_SWEEP = 5 * MINUTE;
const CRITICAL_AFTER = 30 * MINUTE;
/** Failures reach their verdict after the joins that were launched with them. This many joins to each make no streak. */
const JOINS_PER_SCATTERED_FAILURE = 4;

export const severityOf = (incident: Incident, situation: Situation): Severity =>
  impactOf(incident, situation).severity;

/** `why` is for people. */
export function impactOf(incident: Incident, situation: Situation): { severity: Severity; why?: string } {
  const { snapshot, failing, holds } = situation;
  const { item, nodes, now } = snapshot;
  const { topic, controlPlane, symptoms, groups, brakes, tally, kept } = incident;
  if (topic === BLIND_TOPIC || controlPlane)
    return { severity: isApiDown(item) && hasWorked(snapshot) ? 'critical' : 'error' };
  if (topic === DIGEST_TOPIC || symptoms.every((symptom) => symptom === 'stray-node')) return { severity: 'warning' };

  const isCurrent = failing.length > 0 || now - incident.lastFailureAt <= UNTIL_NEXT_SWEEP;
  if (isCurrent && nodes && !item.nodesMissing && !nodes.all.some(({ ready }) => ready))
    return { severity: 'critical', why: 'The cluster has no Ready Node.' };
  const inCluster = streakOf(incident, situation);
  if (inCluster && now - inCluster.since >= CRITICAL_AFTER)
    return {
      severity: 'critical',
      why: `${plural(inCluster.count, 'launch', 'launches')} in a row failed over ${formatDuration(now - inCluster.since)}, and nothing has joined the cluster since.`,
    };

  for (const { name } of groups) {
    const inGroup = streakOf(incident, situation, name);
    if (inGroup)
      return {
        severity: 'error',
        why: `The last ${plural(inGroup.count, 'launch', 'launches')} of ${name} all failed.`,
      };
  }
  for (const [name, { length }] of groupBy(
    failing.filter(({ action }) => action !== 'kept'),
    ({ group }) => group,
  ))
    if (length > 1 && length === snapshot.groups.get(name ?? '')?.members.length)
      return { severity: 'error', why: `Every instance of ${name} is failing.` };
  if (brakes.length > 0) return { severity: 'error' };
  const isMended =
    tally.replaced + kept >= memberCount(incident) && !failing.some(({ instance }) => holds.get(instance.id)?.reason);
  return { severity: isMended ? 'info' : 'warning' };
}

/** The failures of any cause since the last join of the group or the cluster, if there are many and this incident has some. */
function streakOf(
  incident: Incident,
  { snapshot, others }: Situation,
  group?: string,
): { count: number; since: number } | undefined {
  const after = lastJoinIn(snapshot, group);
  const of = (each: Incident): Streak[] => {
    const streak = group === undefined ? each.streak : each.groups.find(({ name }) => name === group)?.streak;
    return streak?.after === after && streak.count > 0 && each.topic !== DIGEST_TOPIC ? [streak] : [];
  };
  if (of(incident).length === 0) return undefined;
  const streaks = [incident, ...others].flatMap(of);
  const [count, since = 0] = [sum(streaks, (each) => each.count), min(streaks, (each) => each.firstLaunchedAt)];
  if (count < LONG_STREAK) return undefined;
  const joinedAlongside = snapshot.watches.filter(
    (watch) =>
      watch.status === 'joined' &&
      watch.instance.launchedAt >= since &&
      (group ?? watch.group ?? NO_GROUP) === (watch.group ?? NO_GROUP),
  );
  return joinedAlongside.length < count * JOINS_PER_SCATTERED_FAILURE ? { count, since } : undefined;
}
