// Sends what each incident has to say. A message is stored as pending with the change, and cleared once queued.
import { groupBy } from '../util/collections.js';
import type { Pass } from '../pass.js';
import type { Holds } from '../remediation/decide.js';
import { isMuted } from '../store/controls.js';
import { MINUTE } from '../util/time.js';
import { isApiDown, isBlindSpell } from '../watch/sight.js';
import { isFailing, isUnjoined, NO_GROUP, type Watch } from '../model/watch.js';
import type { Alert } from '../model/alert.js';
import { composeAlert, type Situation } from './compose.js';
import type { IncidentBook } from './incident-book.js';
import { isResolved, memberCount, type Incident } from '../model/incident.js';
import { offerExample } from './members.js';
import { messageDue, QUIET_PERIOD } from './schedule.js';
import { isAtLeast, severityOf } from './severity.js';
import { BLIND_TOPIC } from '../model/topics.js';

/** While no instance is overdue, a short spell of blindness harms nobody. */
const IDLE_BLIND_PASSES = 5;
/** A default grace, and time for the evidence. */
const WAIT_FOR_CONTROL_PLANE_PASSES = 11;
/** In a rolling update, Nodes are deleted shortly before their instances go. */
const LASTING_DOUBT = 10 * MINUTE;

export async function announce(pass: Pass, incidents: IncidentBook, holds: Holds): Promise<void> {
  const failing = pass.watches.all.filter(isFailing);
  const outage = outageIncident(pass, incidents);
  const isBlindnessExplained = outage !== undefined || awaitsControlPlane(pass);
  if (!isBlindnessExplained && isBlindnessWorthTelling(pass, failing)) incidents.getOrOpen(BLIND_TOPIC);

  const members = groupBy(failing, ({ topic }) => topic);
  // People hear of an incident before they hear that another has moved to it.
  const mayMove = ({ topic, moved }: Incident) => Number(topic === BLIND_TOPIC || Object.keys(moved).length > 0);
  for (const incident of incidents.all.sort((a, b) => mayMove(a) - mayMove(b))) {
    // An earlier message goes first, so that a queue's outage neither reorders them nor piles them up.
    await queuePending(pass, incidents, incident);
    if (isResolved(incident)) continue;
    const situation = { incident, failing: members.get(incident.topic) ?? [], holds };
    takeStock(pass, situation);
    const isBlind = incident.topic === BLIND_TOPIC;
    if (isBlind && !incident.latest && (isBlindnessExplained || incident.quietSince !== null)) {
      // Its members may have been counted while it waited. If that came to nothing, there is nothing to tell.
      await (incident.quietSince === null || pass.marksRemain ? incidents.save(incident) : incidents.drop(incident));
      continue;
    }
    const movedTo = isBlind ? outage?.topic : Object.keys(incident.moved).find((topic) => members.has(topic));
    const isQueueUp = incident.unqueued.length === 0;
    if (isQueueUp) await draft(pass, situation, movedTo);
    await incidents.save(incident);
    if (isQueueUp) await queuePending(pass, incidents, incident);
  }
}

/** The incident about the control plane that explains why the API is down, if people get to hear of it. */
function outageIncident({ lease: { item }, now }: Pass, incidents: IncidentBook): Incident | undefined {
  if (!isApiDown(item)) return undefined;
  return incidents.all.find((each) => each.controlPlane && !isResolved(each) && !isMuted(item, each.topic, now));
}

/** A control-plane machine is about to be investigated, and may name the cause of the outage. */
function awaitsControlPlane({ lease: { item }, watches }: Pass): boolean {
  const isUndecided = (watch: Watch) => watch.controlPlane && isUnjoined(watch) && watch.state === 'waiting';
  return isApiDown(item) && (item.blind?.passes ?? 0) < WAIT_FOR_CONTROL_PLANE_PASSES && watches.all.some(isUndecided);
}

/** A launch of one of its groups, begun before the quiet period ended, may yet fail the same way. */
function awaitsLaunch({ watches }: Pass, { groups, quietSince }: Incident): boolean {
  return watches.all.some(
    ({ state, departure, group, instance }) =>
      (state === 'waiting' || departure === 'unjudged') &&
      instance.launchedAt < (quietSince ?? 0) + QUIET_PERIOD &&
      groups.some(({ name }) => name === (group ?? NO_GROUP)),
  );
}

function isBlindnessWorthTelling({ lease: { item }, now }: Pass, failing: Watch[]): boolean {
  const hindered =
    isBlindSpell(item) && failing.some(({ state, recalledFrom }) => state === 'blind' && recalledFrom === null);
  const isDoubtLasting = item.doubt !== null && now - item.doubt.since >= LASTING_DOUBT;
  return hindered || isDoubtLasting || (item.blind?.passes ?? 0) >= IDLE_BLIND_PASSES;
}

/** Brings the incident up to date with its members and with why each is still there. */
function takeStock(pass: Pass, { incident, failing, holds }: Situation): void {
  const { blind, doubt } = pass.lease.item;
  const isOutage = incident.controlPlane && isApiDown(pass.lease.item);
  const active =
    isOutage ||
    failing.length > 0 ||
    incident.strayNodes > 0 ||
    (incident.topic === BLIND_TOPIC && (blind ?? doubt) !== null);
  incident.quietSince = active ? null : (incident.quietSince ?? pass.now);
  incident.expectsReplacement = failing.some((watch) => holds.get(watch)?.reason === null);
  for (const watch of failing) {
    offerExample(incident, watch);
    const hold = holds.get(watch);
    if (hold?.reason && hold.brake && !incident.brakes.includes(hold.reason)) incident.brakes.push(hold.reason);
  }
  for (const entry of incident.listed) {
    const watch = pass.watches.get(entry.id);
    if (watch?.topic === incident.topic)
      Object.assign(entry, { action: watch.action, reason: holds.get(watch)?.reason ?? watch.reason });
  }
  const severity = severityOf(pass, incident, failing);
  if (!incident.latest || isAtLeast(severity, incident.severity)) incident.severity = severity;
}

/** Puts the message that is due, if one is, on the incident as pending. */
async function draft(pass: Pass, situation: Situation, movedTo: string | undefined): Promise<void> {
  const { incident } = situation;
  const silenced = isMuted(pass.lease.item, incident.topic, pass.now);
  const isEmpty = incident.topic === BLIND_TOPIC || (memberCount(incident) <= 0 && incident.quietSince !== null);
  const kind = movedTo && isEmpty && incident.latest ? 'resolved' : messageDue(incident, silenced, pass.now);
  if (kind === 'resolved' && !movedTo && awaitsLaunch(pass, incident)) return;
  // Only an open incident remembers which marks it has counted.
  if (!kind || (kind === 'resolved' && pass.marksRemain)) return;
  const resolution = kind !== 'resolved' ? null : movedTo ? 'moved' : await resolutionOf(pass, incident);
  const alert = composeAlert(pass, situation, kind, resolution, resolution === 'moved' ? movedTo : undefined);
  // No mute may leave a page open for ever, or a termination untold.
  const muted = silenced && !(kind === 'resolved' && (incident.heard || incident.tally.replaced > 0));
  incident.latest = { alert, brakes: [...incident.brakes], expectsReplacement: incident.expectsReplacement, muted };
  incident.heard ||= !muted;
  incident.unqueued = pass.settings.destinations
    .filter(({ type, minSeverity }) => isAtLeast(alert.severity, minSeverity) && (!muted || type === 'eventbridge'))
    .map(({ name }) => name);
  if (!muted) for (const entry of incident.listed) entry.told = true;
}

async function resolutionOf({ history, lease }: Pass, incident: Incident): Promise<Alert['resolution']> {
  const { groups, topic, controlPlane, lastFailureAt } = incident;
  const isApiBack = lease.item.blind === null && (lease.item.sightRestoredAt ?? 0) > lastFailureAt;
  if (topic === BLIND_TOPIC || (controlPlane && isApiBack)) return 'recovered';
  await history.load(groups.map(({ name }) => name));
  return groups.every(({ name }) => (history.get(name)?.lastJoinedAt ?? 0) > lastFailureAt) ? 'recovered' : 'unproven';
}

async function queuePending(pass: Pass, incidents: IncidentBook, incident: Incident): Promise<void> {
  const alert = incident.latest?.alert;
  if (!alert || (incident.unqueued.length === 0 && !isResolved(incident))) return;
  for (const destination of incident.unqueued) {
    const queued = await pass.require(pass.ports.queue.send({ destination, alert }).then(() => true));
    if (queued) incident.unqueued = incident.unqueued.filter((name) => name !== destination);
  }
  if (isResolved(incident) && incident.unqueued.length === 0) await incidents.archive(incident);
  else await incidents.save(incident);
}
