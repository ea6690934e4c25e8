// The sentences of an alert that do not come from a diagnosis.
import type { Mode } from '../../config/config.js';
import type { Alert } from '../../model/alert.js';
import type { ClusterItem } from '../../model/cluster-item.js';
import { memberCount, missedReplacement, type Incident, type Symptom } from '../../model/incident.js';
import { NO_GROUP } from '../../model/machine.js';
import { BLIND_TOPIC, causeOfTopic, DIGEST_TOPIC } from '../../model/topics.js';
import type { Watch } from '../../model/watch.js';
import type { ClusterFault } from '../../util/errors.js';
import { plural } from '../../util/strings.js';
import { formatDuration, formatInstant, MINUTE } from '../../util/time.js';

const LOOP_DEPARTURES = 2;
const LOOP_SPAN = 10 * MINUTE;

const BLINDNESS: Record<ClusterFault, { headline: string; steps: string[] }> = {
  unreachable: {
    headline: 'the Kubernetes API is down or out of reach',
    steps: [
      'Check the API from elsewhere: `kubectl get --raw /readyz`.',
      'If it answers there, run `joinwatch doctor`: a private API needs `privateApi`.',
    ],
  },
  unauthorized: {
    headline: "the Kubernetes API refused joinwatch's credentials",
    steps: [
      "Map the reconciler's role in an access entry or aws-auth, or renew the kubeconfig secret.",
      'Confirm with `joinwatch doctor`.',
    ],
  },
  forbidden: {
    headline: 'joinwatch may not list Nodes',
    steps: ['Run `joinwatch rbac --mode MODE | kubectl apply -f -`.', 'Confirm with `joinwatch doctor`.'],
  },
  incomplete: {
    headline: 'the Kubernetes API gives no complete list of Nodes',
    steps: ["Check the API server's load and etcd's health."],
  },
  misconfigured: {
    headline: 'joinwatch cannot connect to the cluster as configured',
    steps: ['Run `joinwatch doctor`.'],
  },
};

/** Why joinwatch cannot see the cluster; undefined once it can. */
export function explainBlindness(
  { cluster, blind, nodesMissing }: ClusterItem,
  mode: Mode,
): Pick<Alert, 'headline' | 'summary' | 'nextSteps'> | undefined {
  if (blind) {
    const { headline, steps } = BLINDNESS[blind.fault];
    const summary = `joinwatch has not been able to list Nodes since ${formatInstant(blind.since)}, and replaces nothing until it can. ${blind.message}`;
    return { headline: `${cluster}: ${headline}`, summary, nextSteps: steps.map((step) => step.replace('MODE', mode)) };
  }
  if (!nodesMissing) return undefined;
  return {
    headline: `${cluster}: most running instances are missing from the Node list`,
    summary: `${nodesMissing.detail} The credentials may lead to another cluster, or etcd was restored. joinwatch replaces nothing meanwhile.`,
    nextSteps: [
      'Compare `kubectl get nodes` with what `joinwatch doctor` sees.',
      'After a restore, restart the kubelets so that they register again.',
    ],
  };
}

const WHAT_HAPPENED: Record<Symptom, string> = {
  'never-registered': 'did not join',
  'not-ready': 'registered but never became Ready',
  'not-usable': 'became Ready but cannot run pods',
  vanished: 'registered and then vanished from the cluster',
  gone: 'ended before joining',
  unseen: 'cannot join',
  'launch-failed': 'could not be launched',
  'stray-node': 'did not join',
};

export function headlineOf(incident: Incident): string {
  const { cluster, topic, tally, symptoms, groups } = incident;
  if (topic === BLIND_TOPIC)
    return incident.latest?.alert.headline ?? `${cluster}: the Kubernetes API could not be read`;
  if (topic === DIGEST_TOPIC)
    return `${cluster}: ${plural(tally.failed, 'instance')} from before joinwatch was installed ${tally.failed === 1 ? 'is no Ready Node' : 'are no Ready Nodes'}`;
  if (incident.controlPlane && incident.severity === 'critical') return `${cluster}: the control plane is down`;

  const only = symptoms.length === 1 ? symptoms[0] : undefined;
  if (only === 'stray-node')
    return `${cluster}: ${plural(tally.failed, 'Node')} without ${topic === 'stale-node' ? 'an instance' : 'a providerID'}`;
  const named = groups.filter(({ name }) => name !== NO_GROUP);
  const where =
    named.length === 0
      ? ''
      : ` in ${groups.length === 1 ? named[0]?.name : plural(groups.length + incident.otherGroups.length, 'group')}`;
  const subject = plural(
    tally.failed,
    incident.controlPlane && tally.failed === 1 ? 'control-plane instance' : 'instance',
  );
  return `${cluster}: ${subject}${where} ${WHAT_HAPPENED[only ?? 'never-registered']}`;
}

export function describeMove(incident: Incident, topic: string): Pick<Alert, 'headline' | 'news'> {
  const other = causeOfTopic(topic) ?? 'another cause';
  return {
    headline: `${headlineOf(incident)}: moved to ${other}`,
    news: `This is not fixed. It goes on in the incident about ${other}.`,
  };
}

/** Members that something other than joinwatch has terminated. */
export function departedCount(incident: Incident, failing: Watch[]): number {
  const { launches, tally, kept, topic } = incident;
  const running = failing.filter(({ action }) => action !== 'kept').length;
  return launches && topic !== BLIND_TOPIC
    ? memberCount(incident) - tally.replaced - tally.joinedLate - kept - running
    : 0;
}

/** The end of a headline, if an owner keeps deleting the failures and launching others. */
export function describeLoop(incident: Incident, failing: Watch[]): string {
  const { first = 0, last = 0 } = incident.launches ?? {};
  const isLoop = departedCount(incident, failing) >= LOOP_DEPARTURES && last - first >= LOOP_SPAN;
  return isLoop ? `, in a launch loop since ${formatInstant(first).slice(0, 16).replace('T', ' ')} UTC` : '';
}

export function reminderOf({ openedAt }: Incident, [oldest, ...others]: Watch[], now: number): string {
  const age = (since: number) => formatDuration(Math.floor((now - since) / MINUTE) * MINUTE);
  if (!oldest) return `It is still open after ${age(openedAt)}.`;
  const more = others.length > 0 ? ` ${plural(others.length, 'other is', 'others are')} failing too.` : '';
  return `Nothing has changed. ${oldest.instance.id} has run for ${age(oldest.instance.launchedAt)} without joining.${more}`;
}

function describeResolution(
  { topic, controlPlane, severity, groups }: Incident,
  resolution: Alert['resolution'],
): string {
  if (resolution === 'unproven' && topic === BLIND_TOPIC)
    return 'The cluster still cannot be read, but it has no instances left.';
  if (resolution === 'unproven')
    return 'Nothing has failed this way lately, but no launch like the failed ones has joined since, so the fix is unproven.';
  if (topic === BLIND_TOPIC || (controlPlane && severity === 'critical'))
    return 'The cluster has been readable for 15 minutes.';
  return `Nothing has failed this way for 15 minutes, and ${groups.length > 0 ? 'an instance launched since has joined' : 'no such Node remains'}.`;
}

export function newsOf(incident: Incident, resolution: Alert['resolution']): string | null {
  const { latest, tally, topic } = incident;
  if (!latest) return null;
  const before = latest.alert.counts;
  const more = (now: number, then: number, what: string) =>
    now > then ? [`${(now - then).toLocaleString('en-US')} ${what}`] : [];
  const changes = [
    ...more(tally.failed, before.failed, topic === BLIND_TOPIC ? 'more cannot be seen' : 'more failed'),
    ...more(tally.replaced, before.replaced, 'replaced'),
    ...more(tally.wouldReplace, before.wouldReplace, 'would be replaced'),
    ...more(tally.joinedLate, before.joinedLate, 'joined late'),
  ];
  const brakes = incident.brakes.filter((brake) => !latest.brakes.includes(brake));
  const sentences = [
    ...(resolution ? [describeResolution(incident, resolution)] : []),
    ...(latest.alert.kind === 'resolved' ? ['The fault has come back.'] : []),
    ...incident.notices,
    ...(brakes.length > 0 ? [`Replacement has stopped (${brakes.join(', ')}).`] : []),
    ...(missedReplacement(incident) ? ['The expected replacement has not happened.'] : []),
    ...(changes.length > 0 ? [`Since the last message: ${changes.join(', ')}.`] : []),
    ...(incident.severity === latest.alert.severity ? [] : [`Severity has risen from ${latest.alert.severity}.`]),
  ];
  return sentences.length > 0 ? sentences.join(' ') : 'A mute has ended, and the incident is still open.';
}
