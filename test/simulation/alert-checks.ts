// Checks what people were told, once the faults have stopped and every alert has had time to arrive.
import { groupBy, sortBy, sumBy } from 'es-toolkit';
import { EPOCH } from '../../cli/simulator/machine.js';
import { BOOTS } from './fleet.js';
import { keptMachinesEnd } from './kept-checks.js';
import { backOffEnd, messagesAreBounded } from './message-checks.js';
import { groupOf, HOUR, MINUTE, SECOND, TIME_TO_TELL, vacatedAt } from './truth.js';

const FIRST_ALERT_WITHIN = 90 * SECOND;
const LONGEST_LIST = 20;
/** So many failures of a group are each investigated. The rest take their sample's cause. */
const SAMPLE = 10;
/** Host logs are collected by minute 8, and read in the next pass. */
const LOGS_COLLECTED_BY = 9 * MINUTE;

/** `passAt` skips to a later time, and runs one pass. */
export async function checkAlerts(truth, passAt) {
  const { world, delivered } = truth.simulation;
  const told = toldBy([...delivered.values()]);
  const broken = [nothingIsStuck, alertsAreRightAndInTime, keptMachinesEnd].flatMap((check) => [...check(truth, told)]);
  const due = new Map(
    world.machines.map((machine) => [machine, reasonToAlert(truth, machine)]).filter(([, why]) => why),
  );

  // News may wait for the back-off that is running now, and no longer. So only the message that ends it counts.
  const backingOff = told.incidents
    .map((messages) => messages.at(-1))
    .filter((last) => last.kind !== 'resolved' && backOffEnd(last) > world.clock.now());
  for (const last of sortBy(backingOff, [backOffEnd])) await passAt(backOffEnd(last) - EPOCH);
  const next = backingOff.flatMap(({ incidentId, sequence }) => delivered.get(`${incidentId}.${sequence + 1}`) ?? []);
  const toldInTheEnd = toldBy([...told.deliveries, ...next]);
  broken.push(...nothingIsLost(truth, toldInTheEnd, due), ...messagesAreBounded(truth, toldInTheEnd));
  return broken.map(([rule, where]) => ({ rule, where }));
}

function toldBy(deliveries) {
  const alerts = deliveries.map(({ alert }) => alert);
  const incidents = Object.values(groupBy(alerts, ({ incidentId }) => incidentId));
  return {
    deliveries,
    incidents,
    total: (count) => sumBy(incidents, (messages) => messages.at(-1).counts[count]),
    about: ({ id }) => alerts.filter(({ instances }) => instances.some((instance) => instance.id === id)),
    // An instance may then be counted without being listed.
    someListWasFull: alerts.some(({ instances }) => instances.length === LONGEST_LIST),
  };
}

const actionOn = ({ detachedAt }) => (detachedAt === undefined ? 'replaced' : 'kept');

/** Why people must have heard of this machine by now; undefined if they need not have. */
function reasonToAlert(truth, machine) {
  const { spec, tags, endsAt } = machine;
  const isDue = (time) => time + TIME_TO_TELL < truth.world.time;
  if (vacatedAt(machine) !== undefined) return isDue(vacatedAt(machine)) ? `it was ${actionOn(machine)}` : undefined;
  if (!truth.shouldJoin(machine) || truth.hasJoined(machine)) return undefined;

  if (machine.isAlive(truth.world.time)) {
    if (isDue(truth.deadlineOf(machine))) return 'it missed its deadline';
    const isHeldWithCause = truth.inServiceAt(machine) > truth.world.time && BOOTS[tags.boot].cause;
    return isHeldWithCause && isDue(spec.launchAt + truth.graceOf(machine))
      ? 'a hook holds it and it shows a cause'
      : undefined;
  }

  if (!isDue(endsAt) || !leftUnjoined(truth, machine)) return undefined;
  if (tags.boot === 'panic') return 'it left and its console shows a cause';
  if (endsAt - spec.launchAt >= 8 * MINUTE) return 'it left after 8 minutes or more';
  const inTheHour = truth.world.machines.filter(
    (other) => endsAt - HOUR < other.endsAt && other.endsAt <= endsAt && leftUnjoined(truth, other),
  );
  return inTheHour.length >= 3 ? "it was the cluster's third to leave in an hour" : undefined;
}

/** Not by scale-in, Spot or joinwatch. One that joinwatch could not see while it ran may have joined, for all it knows. */
function leftUnjoined(truth, machine) {
  const { spec, endsAt, replacedAt } = machine;
  const isUnplanned = replacedAt === undefined && spec.terminatedBy === 'other';
  const couldBeSeen = truth.isWatched(machine, endsAt - 1) || truth.isUndisturbedUntil(endsAt + TIME_TO_TELL);
  return isUnplanned && couldBeSeen && truth.shouldJoin(machine) && !truth.hasJoined(machine);
}

function* nothingIsLost(truth, told, due) {
  for (const [machine, why] of due) {
    const listings = told.about(machine).flatMap(({ instances }) => instances.filter(({ id }) => id === machine.id));
    const isTold =
      why !== `it was ${actionOn(machine)}`
        ? listings.length > 0 || told.someListWasFull
        : listings.some(({ action }) => action === actionOn(machine));
    if (!isTold) yield [`no alert although ${why}`, machine.id];
  }
  if (told.total('failed') < due.size)
    yield ['alerts count too few failures', `${told.total('failed')} of ${due.size}`];

  const replaced = [...truth.verdicts().values()].filter(({ action }) => action === 'replaced');
  if (told.total('replaced') > replaced.length) yield ['a termination was counted twice', told.total('replaced')];
  const { mode } = truth.cluster;
  if (mode !== 'dry-run' && told.total('wouldReplace') > 0)
    yield ['would-replace was reported outside a dry run', mode];
}

function* nothingIsStuck(truth) {
  const { world, table, queue } = truth.simulation;
  const verdicts = truth.verdicts();
  for (const machine of world.machines) {
    const isSettled = machine.isAlive(world.time) && truth.deadlineOf(machine) + TIME_TO_TELL < world.time;
    if (!isSettled || !truth.shouldJoin(machine)) continue;
    const { state } = verdicts.get(machine.id);
    const where = `${machine.id} is ${state}`;
    if (!truth.hasJoined(machine) && state !== 'failed') yield ['a machine that never joined is not failed', where];
    if (truth.hasJoined(machine, world.time - 2 * MINUTE) && machine.node(world.time)?.ready && state !== 'joined')
      yield ['a usable Node is not joined', where];
  }
  for (const { sk, body } of table.items)
    if (body.outbox?.length > 0 || body.unqueued?.length > 0) yield ['an alert is still pending', sk];
  if (queue.length > 0) yield ['an alert is still pending', 'in the queue'];
}

/** These hold only for as long as nothing has disturbed joinwatch, though its replies may be slow. */
function* alertsAreRightAndInTime(truth, told) {
  const { world } = truth;
  for (const machine of world.machines.filter((machine) => truth.shouldJoin(machine))) {
    const { id, spec, tags, endsAt } = machine;
    const { cause } = BOOTS[tags.boot];
    const alerts = told.about(machine);
    const undisturbed = told.deliveries.filter(
      ({ alert, time }) => alerts.includes(alert) && truth.isUndisturbedUntil(time),
    );
    const deadline = truth.deadlineOf(machine);

    const isHealthy =
      tags.boot === 'healthy' && truth.hasJoined(machine, truth.inServiceAt(machine) + truth.graceOf(machine));
    if (isHealthy && undisturbed.length > 0) yield ['a healthy machine was reported', id];
    if (
      spec.logs.console &&
      !cause &&
      undisturbed.some(({ alert }) => alert.cause !== 'unknown') &&
      machine.registersAt === Infinity &&
      isSampled(truth, machine)
    )
      yield ['a harmless line was given as a cause', id];
    if (truth.hasJoined(machine)) continue;

    // A hook holds back replacement, never the evidence.
    const dueAt = (cause && !spec.restartAt ? spec.launchAt + truth.graceOf(machine) : deadline) + FIRST_ALERT_WITHIN;
    const isDue = dueAt < Math.min(endsAt, world.time) && truth.isUndisturbedUntil(dueAt);
    if (isDue && !(told.deliveries[0]?.time <= dueAt)) yield ['no alert had come 90 seconds after a grace ended', id];

    const hadTimeForLogs = endsAt - spec.launchAt > LOGS_COLLECTED_BY && machine.registersAt === Infinity;
    const nodeShowsCause = spec.readyAt < endsAt;
    const mustShowCause =
      cause &&
      (hadTimeForLogs || nodeShowsCause) &&
      reasonToAlert(truth, machine) &&
      truth.isUndisturbedUntil(world.time);
    if (
      mustShowCause &&
      isSampled(truth, machine) &&
      !told.incidents.some((messages) => messages.at(-1).cause === cause)
    )
      yield ['no alert names the cause that a machine showed', `${id}, ${cause}`];
  }
}

function isSampled(truth, machine) {
  const isOverdue = (other) => !truth.hasJoined(other, other.spec.launchAt + 3 * MINUTE);
  return (
    truth.world.machines.filter((other) => groupOf(other) === groupOf(machine) && isOverdue(other)).length <= SAMPLE
  );
}
