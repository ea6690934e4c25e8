// How an incident takes in a member. It keeps counts by group, a short list and one example.
import { createHash } from 'node:crypto';
import { union } from 'es-toolkit';
import { MAX_LISTED_INSTANCES } from './alert.js';
import type { Example, Incident, Listed, Symptom } from './incident.js';
import { NO_GROUP } from './machine.js';
import { actionOf, type IncidentUpdate, type Watch } from './watch.js';

const COUNTED_GROUPS = 100;
const TALLY_OF = { replaced: 'replaced', 'would-replace': 'wouldReplace', joined: 'joinedLate' } as const;

function tallied(incident: Incident, key: keyof Incident['tally'], count = 1): Incident {
  return { ...incident, tally: { ...incident.tally, [key]: incident.tally[key] + count } };
}

export function withUpdate(incident: Incident, watch: Watch, { kind, to = '' }: IncidentUpdate, now: number): Incident {
  if (kind === 'moved') return { ...incident, moved: { ...incident.moved, [to]: (incident.moved[to] ?? 0) + 1 } };
  if (kind === 'joined') return tallied(incident, 'joinedLate');
  const symptom = watch.status === 'gone' ? 'gone' : (watch.failure ?? 'unseen');
  const counted =
    kind === 'failed' ? inGroup(withFailures(incident, symptom, now), watch.group) : tallied(incident, TALLY_OF[kind]);
  const entry = { id: watch.instance.id, group: watch.group, action: actionOf(watch), reason: watch.reason ?? null };
  const controlPlane = incident.controlPlane || (watch.controlPlane && watch.cause === incident.topic);
  return withExample(withListed({ ...counted, controlPlane, quietSince: null }, entry), watch);
}

export function withFailures(incident: Incident, symptom: Symptom, now: number, count = 1): Incident {
  return { ...tallied(incident, 'failed', count), lastFailureAt: now, symptoms: union(incident.symptoms, [symptom]) };
}

/** Counts a failure toward its group. */
export function inGroup(incident: Incident, group: string | null): Incident {
  const { groups, otherGroups } = incident;
  const name = group ?? NO_GROUP;
  if (groups.some((each) => each.name === name))
    return {
      ...incident,
      groups: groups.map((each) => (each.name === name ? { name, failed: each.failed + 1 } : each)),
    };
  if (groups.length < COUNTED_GROUPS) return { ...incident, groups: [...groups, { name, failed: 1 }] };
  return {
    ...incident,
    otherGroups: union(otherGroups, [createHash('sha256').update(name).digest('base64').slice(0, 8)]),
  };
}

/** When the list is full, it keeps what people have not been told, and terminations above all. */
export function withListed(incident: Incident, entry: Omit<Listed, 'told'>): Incident {
  const rank = ({ told, action }: Listed) =>
    (told ? 2 : 0) + (action === 'replaced' || action === 'would-replace' ? 0 : 1);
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
