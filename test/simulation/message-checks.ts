// Bounds an incident's messages: each must have waited for the back-off, or be of a kind that goes at once.
import { groupBy } from 'es-toolkit';
import { HOUR, MINUTE, SECOND } from './truth.js';

const SEVERITIES = ['info', 'warning', 'error', 'critical'];
/** Each escalates an incident once. */
const BRAKES = ['mass-failure', 'replacements-failing', 'budget'];

/** The earliest that an update may follow this message. */
export function backOffEnd({ at, sequence }) {
  return Date.parse(at) + Math.min(10 * MINUTE * 2 ** (sequence - 1), 4 * HOUR);
}

export function* messagesAreBounded(truth, { incidents }) {
  for (const messages of incidents) {
    const [{ cause }] = messages;
    if (messages.some(({ sequence }, index) => sequence !== index + 1))
      yield ['an incident lost or reordered a message', cause];

    const spare = { brakes: BRAKES.length, keptNotices: keptNotices(truth, messages), unprovenEnds: 1 };
    for (const [index, alert] of messages.slice(1).entries()) {
      const fault = faultOf(alert, messages[index], spare);
      if (fault) yield [fault, `${cause}, message ${alert.sequence}`];
    }
  }
  for (const [cause, ofCause] of Object.entries(groupBy(incidents, ([first]) => first.cause)))
    if (ofCause.filter((messages) => messages.at(-1).kind !== 'resolved').length > 1)
      yield ['several incidents are open for one cause', cause];
}

/** One when a machine is kept, and one more if it joins. */
function keptNotices(truth, messages) {
  const listed = new Set(messages.flatMap(({ instances }) => instances.map(({ id }) => id)));
  const kept = truth.world.machines.filter(({ id, detachedAt }) => detachedAt !== undefined && listed.has(id));
  return kept.length + kept.filter((machine) => truth.hasJoined(machine)).length;
}

/** `spare` counts down the messages of each kind that may still go at once. */
function faultOf(alert, before, spare) {
  const { kind, at, severity, resolution } = alert;
  if (kind === 'opened' || kind === 'blind') return 'an incident was opened twice';
  // No history lasts the quiet day after which a reopened incident may end without proof.
  if (resolution === 'unproven' && spare.unprovenEnds-- <= 0) return 'a reopened incident was resolved without proof';
  if (before.kind === 'resolved')
    return before.resolution === 'unproven' && kind !== 'resolved' ? undefined : 'an incident spoke after its end';
  if (kind === 'resolved') return undefined;

  const rise = SEVERITIES.indexOf(severity) - SEVERITIES.indexOf(before.severity);
  if (rise < 0) return "an incident's severity fell";
  if (kind === 'escalated') return rise > 0 || spare.brakes-- > 0 ? undefined : 'an incident escalated too often';
  const hasWaited = Date.parse(at) >= backOffEnd(before) - SECOND;
  return hasWaited || spare.keptNotices-- > 0 ? undefined : 'an incident was updated too often';
}
