// How an incident takes in a member. It keeps counts by group, a short list and one example.
import { createHash } from 'node:crypto';
import { max } from 'd3-array';
import { pickBy, union } from 'es-toolkit';
import { MAX_LISTED_INSTANCES } from './alert.js';
import type { Example, Factor, Incident, Listed, Streak, Symptom } from './incident.js';
import { NO_GROUP } from './machine.js';
import type { Snapshot } from './snapshot.js';
import { actionOf, type IncidentUpdate, type Watch } from './watch.js';

const COUNTED_GROUPS = 100;
const TALLY_OF = { replaced: 'replaced', 'would-replace': 'wouldReplace', joined: 'joinedLate' } as const;

function tallied(incident: Incident, key: keyof Incident['tally'], count = 1): Incident {
  return { ...incident, tally: { ...incident.tally, [key]: incident.tally[key] + count } };
}

export function withUpdate(
  incident: Incident,
  watch: Watch,
  { kind, to = '' }: IncidentUpdate,
  snapshot: Snapshot,
): Incident {
  const { instance, group, finding } = watch;
  if (kind === 'moved') return withoutMember(incident, group, to);
  if (kind === 'joined') {
    const notice = `${instance.id}, which was kept for debugging, has joined the cluster. joinwatch will not terminate it, and it is in no group: drain and terminate it yourself.`;
    return {
      ...tallied(incident, 'joinedLate'),
      notices: [...incident.notices, ...(watch.action === 'kept' ? [notice] : [])],
    };
  }
  const symptom = watch.status === 'gone' ? 'gone' : (watch.failure ?? 'unseen');
  const failed = () => withLaunch(withFailedLaunch(incident, symptom, group, instance.launchedAt, snapshot), watch);
  const kept = () => ({
    ...incident,
    kept: incident.kept + 1,
    notices: [...incident.notices, `${instance.id} is kept for debugging.`],
  });
  const counted = kind === 'failed' ? failed() : kind === 'kept' ? kept() : tallied(incident, TALLY_OF[kind]);
  const entry = { id: instance.id, group, action: actionOf(watch), reason: watch.reason ?? null };
  const controlPlane = incident.controlPlane || (watch.controlPlane && watch.cause === incident.topic);
  const networkFault = incident.networkFault ?? finding?.networkFault;
  return withExample(withListed({ ...counted, controlPlane, networkFault, quietSince: null }, entry), watch);
}

export function withFailures(incident: Incident, symptom: Symptom, now: number, count = 1): Incident {
  return { ...tallied(incident, 'failed', count), lastFailureAt: now, symptoms: union(incident.symptoms, [symptom]) };
}

/** Counts it toward its group, and toward the run of failures since the group's and the cluster's last join. */
export function withFailedLaunch(
  before: Incident,
  symptom: Symptom,
  group: string | null,
  launchedAt: number,
  snapshot: Snapshot,
): Incident {
  const name = group ?? NO_GROUP;
  // One that we could not see may have joined.
  const extend = (streak: Streak | undefined, after: number): Streak | undefined => {
    if (symptom === 'unseen') return streak;
    const { count, firstLaunchedAt } = streak?.after === after ? streak : { count: 0, firstLaunchedAt: launchedAt };
    return { after, count: count + 1, firstLaunchedAt: Math.min(firstLaunchedAt, launchedAt) };
  };
  const incident = {
    ...withFailures(before, symptom, snapshot.now),
    streak: extend(before.streak, lastJoinIn(snapshot)),
  };
  const { groups, otherGroups } = incident;
  const known = groups.find((each) => each.name === name);
  const counted = { name, failed: (known?.failed ?? 0) + 1, streak: extend(known?.streak, lastJoinIn(snapshot, name)) };
  if (known) return { ...incident, groups: groups.map((each) => (each === known ? counted : each)) };
  if (groups.length < COUNTED_GROUPS) return { ...incident, groups: [...groups, counted] };
  return {
    ...incident,
    otherGroups: union(otherGroups, [createHash('sha256').update(name).digest('base64').slice(0, 8)]),
  };
}

function withLaunch(incident: Incident, watch: Watch): Incident {
  const { launchedAt } = watch.instance;
  const factors = factorsOf(watch);
  const { first, last, common } = incident.launches ?? { first: launchedAt, last: launchedAt, common: factors };
  const agreed = pickBy(common, (value, factor) => value === factors[factor]);
  return {
    ...incident,
    launches: { first: Math.min(first, launchedAt), last: Math.max(last, launchedAt), common: agreed },
  };
}

/** The other incident counts it from now on. */
function withoutMember(incident: Incident, group: string | null, topic: string): Incident {
  const shorter = (streak?: Streak) => streak && { ...streak, count: Math.max(0, streak.count - 1) };
  return {
    ...incident,
    moved: { ...incident.moved, [topic]: (incident.moved[topic] ?? 0) + 1 },
    streak: shorter(incident.streak),
    groups: incident.groups.map((each) =>
      each.name === (group ?? NO_GROUP) ? { ...each, streak: shorter(each.streak) } : each,
    ),
  };
}

/** When we last saw a join in this group, or without one in the cluster. */
export function lastJoinIn({ history }: Snapshot, group?: string): number {
  if (group !== undefined) return history.get(group)?.lastJoinedAt ?? 0;
  return max(history.values(), ({ lastJoinedAt }) => lastJoinedAt) ?? 0;
}

/** `templateVersion` has the template's id too, since two templates' numbers have nothing to do with each other. */
export function factorsOf({ instance, template }: Watch): Partial<Record<Factor, string>> {
  const { subnetId, zone, imageId, type } = instance;
  return { subnet: subnetId ?? undefined, zone, image: imageId, type, templateVersion: template ?? undefined };
}

/** When the list is full, it keeps what people have not been told, and terminations above all. */
export function withListed(incident: Incident, entry: Omit<Listed, 'told'>): Incident {
  const rank = ({ told, action }: Listed) => (told ? 2 : 0) + (action === 'none' || action === 'notified' ? 1 : 0);
  const listed = [...incident.listed.filter(({ id }) => id !== entry.id), { ...entry, told: false }];
  return { ...incident, listed: listed.sort((a, b) => rank(a) - rank(b)).slice(0, MAX_LISTED_INSTANCES) };
}

/** Takes the member's diagnosis if it explains the incident better than the one shown so far. */
export function withExample(incident: Incident, { finding, instance }: Watch): Incident {
  if (!finding) return incident;
  const { diagnosis, changes, gaps, stored } = finding;
  const offered = { instanceId: instance.id, diagnosis, changes, gaps, stored };
  const merit = (example: Example) =>
    (example.diagnosis.cause === incident.topic ? 8 : 0) +
    (example.stored ? 4 : 0) +
    ['low', 'medium', 'high'].indexOf(example.diagnosis.confidence);
  const current = incident.example;
  const gain = current ? merit(offered) - merit(current) : 1;
  return gain > 0 || (gain === 0 && current?.instanceId === instance.id) ? { ...incident, example: offered } : incident;
}
