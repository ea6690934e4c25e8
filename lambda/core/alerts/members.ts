// What an incident keeps of its members: counts by group, a short list and one example.
import { createHash } from 'node:crypto';
import { union } from 'es-toolkit';
import { NO_GROUP, type Watch } from '../model/watch.js';
import { MAX_LISTED_INSTANCES } from '../model/alert.js';
import type { Example, Incident, Listed, Symptom } from '../model/incident.js';

const COUNTED_GROUPS = 100;

export function addFailure(incident: Incident, group: string | null, symptom: Symptom, now: number): void {
  incident.lastFailureAt = now;
  if (!incident.symptoms.includes(symptom)) incident.symptoms.push(symptom);
  if (symptom === 'stray-node') return;
  const name = group ?? NO_GROUP;
  const known = incident.groups.find((candidate) => candidate.name === name);
  if (known) known.failed++;
  else if (incident.groups.length < COUNTED_GROUPS) incident.groups.push({ name, failed: 1 });
  else
    incident.otherGroups = union(incident.otherGroups, [
      createHash('sha256').update(name).digest('base64').slice(0, 8),
    ]);
}

/** When the list is full, it keeps what people have not been told, and terminations above all. */
export function addToList(incident: Incident, entry: Listed): void {
  const rank = ({ told, action }: Listed) =>
    (told ? 2 : 0) + (action === 'replaced' || action === 'would-replace' ? 0 : 1);
  const others = incident.listed.filter(({ id }) => id !== entry.id);
  incident.listed = [...others, entry].sort((a, b) => rank(a) - rank(b)).slice(0, MAX_LISTED_INSTANCES);
}

/** Takes the member's diagnosis if it explains the incident better than the one shown so far. */
export function offerExample(incident: Incident, { finding, instance }: Watch): void {
  if (!finding) return;
  const { diagnosis, changes, gaps, stored } = finding;
  const offered = { instanceId: instance.id, diagnosis, changes, gaps, stored };
  const merit = (example: Example) =>
    (example.diagnosis.cause === incident.topic ? 8 : 0) +
    (example.stored ? 4 : 0) +
    ['low', 'medium', 'high'].indexOf(example.diagnosis.confidence);
  const current = incident.example;
  if (
    !current ||
    merit(offered) > merit(current) ||
    (current.instanceId === instance.id && merit(offered) === merit(current))
  )
    incident.example = offered;
}
