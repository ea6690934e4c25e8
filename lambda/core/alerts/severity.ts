import { groupBy } from '../util/collections.js';
import { SEVERITIES, type Severity } from '../config/config.js';
import type { Pass } from '../pass.js';
import { isApiDown } from '../watch/sight.js';
import type { Watch } from '../model/watch.js';
import type { Incident } from '../model/incident.js';
import { BLIND_TOPIC, DIGEST_TOPIC } from '../model/topics.js';

const MANY = 5;

export function isAtLeast(severity: Severity, least: Severity): boolean {
  return SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(least);
}

/** Severity follows impact. `failing` are the members that still run. */
export function severityOf(pass: Pass, incident: Incident, failing: Watch[]): Severity {
  const apiDown = isApiDown(pass.lease.item);
  if (incident.topic === BLIND_TOPIC || incident.controlPlane) return apiDown ? 'critical' : 'error';
  if (incident.topic === DIGEST_TOPIC) return 'warning';
  if (incident.brakes.length > 0 || isGroupFailing(pass, incident, failing)) return 'error';
  return incident.tally.replaced >= incident.tally.failed ? 'info' : 'warning';
}

function isGroupFailing({ groups }: Pass, incident: Incident, failing: Watch[]): boolean {
  const isLooping = incident.symptoms.includes('gone') && incident.groups.some(({ failed }) => failed >= MANY);
  const isWhole = ([name, { length }]: [string | null, Watch[]]) =>
    length >= MANY || (length > 1 && length === groups.get(name ?? '')?.members.length);
  return isLooping || [...groupBy(failing, ({ group }) => group)].some(isWhole);
}
