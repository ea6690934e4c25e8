// Invariants 4 and 5: what must be so once the faults have stopped.
import { MAX_LISTED_INSTANCES } from '../../lambda/core/model/alert.js';
import { groupBy } from '../../lambda/core/util/collections.js';
import { MINUTE } from '../../lambda/core/util/time.js';

/** A pass to see it, a few for its evidence, and the ten minutes between two updates. */
const TIME_TO_TELL = 14 * MINUTE;
/** Opening, resolving, and an escalation for each brake and for becoming critical. */
const MESSAGES_BESIDES_UPDATES = 6;

export function judgeAftermath(simulation) {
  const { world, scenario, watches, table, queue } = simulation;
  const { grace, mode } = scenario.config.clusters[0];
  const end = world.time;
  const violations = [];
  const alerts = [...simulation.delivered.values()].map(({ alert }) => alert);
  const incidents = [...groupBy(alerts, ({ incidentId }) => incidentId).values()];
  const total = (count) => incidents.reduce((sum, ofIncident) => sum + ofIncident.at(-1).counts[count], 0);
  const listed = alerts.flatMap(({ instances }) => instances);
  const someListWasFull = alerts.some(({ instances }) => instances.length === MAX_LISTED_INSTANCES);

  const startOf = ({ spec }) =>
    Math.max(spec.launchAt, spec.group === undefined ? 0 : (spec.inServiceAt ?? 0), spec.restartAt ?? 0);
  const settled = world.machines.filter(
    (machine) =>
      machine.isAlive(end) && !('joinwatch:ignore' in machine.tags) && startOf(machine) + grace + TIME_TO_TELL < end,
  );
  const failed = settled.filter(({ spec }) => spec.readyAt === undefined);
  for (const machine of failed) {
    const state = watches.get(machine.id)?.state;
    if (state !== 'failed') violations.push(`${machine.id} never joined, but is ${state ?? 'unwatched'}`);
    if (!someListWasFull && !listed.some(({ id }) => id === machine.id))
      violations.push(`${machine.id} failed, and is in no alert`);
  }
  for (const machine of settled.filter(
    (machine) => machine.node(end - 2 * MINUTE)?.ready && machine.node(end)?.ready,
  )) {
    const state = watches.get(machine.id)?.state;
    if (state !== 'joined') violations.push(`${machine.id} is a Ready Node, but is ${state ?? 'unwatched'}`);
  }

  const terminated = world.terminated.filter(({ replacedAt }) => replacedAt + TIME_TO_TELL < end);
  for (const { id } of terminated) {
    if (!listed.some((entry) => entry.id === id && entry.action === 'replaced'))
      violations.push(`the termination of ${id} was never reported`);
  }
  if (total('failed') < failed.length + terminated.length)
    violations.push(`alerts count ${total('failed')} of ${failed.length + terminated.length} failures`);
  const reportedReplaced = [...watches.values()].filter(({ action }) => action === 'replaced').length;
  if (total('replaced') > reportedReplaced) violations.push('a termination was counted twice');
  if (mode !== 'dry-run' && total('wouldReplace') > 0) violations.push(`would-replace was reported in ${mode} mode`);

  for (const { sk, body } of table.items)
    if (body.pending?.length > 0 || body.unqueued?.length > 0) violations.push(`${sk} still has an alert pending`);
  if (queue.length > 0) violations.push('the queue is not empty');

  for (const ofIncident of incidents) {
    const [first] = ofIncident;
    const times = ofIncident.map(({ at }) => Date.parse(at));
    const allowed = MESSAGES_BESIDES_UPDATES + (times.at(-1) - times[0]) / (10 * MINUTE);
    if (ofIncident.length > allowed) violations.push(`incident ${first.cause} sent ${ofIncident.length} messages`);
    if (
      ofIncident.some(({ kind }, index) => kind === 'updated' && times[index] - times[index - 1] < 10 * MINUTE - 1000)
    )
      violations.push(`incident ${first.cause} updated too often`);
    if (ofIncident.some(({ sequence }, index) => sequence !== index + 1))
      violations.push(`incident ${first.cause} lost or reordered a message`);
  }
  for (const [cause, ofCause] of groupBy(incidents, ([first]) => first.cause)) {
    const resolutions = ofCause.filter((ofIncident) => ofIncident.at(-1).kind === 'resolved').length;
    if (ofCause.length > resolutions + 1) violations.push(`several incidents are open for ${cause}`);
  }
  return violations;
}
