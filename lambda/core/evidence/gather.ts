// Everything that can be learnt about one instance, redacted and diagnosed. It stores nothing and changes nothing.
import { isNil, omitBy } from 'es-toolkit';
import { findCause } from '../diagnosis/catalogue.js';
import { diagnose } from '../diagnosis/diagnose.js';
import type { CheckResult, Diagnosis } from '../diagnosis/types.js';
import { graceEnd, namedCauseDeadline } from '../model/deadlines.js';
import { hasNamedCause, type Finding } from '../model/findings.js';
import { launchSettingsOf, differences } from '../model/launch-settings.js';
import { installerOf } from '../model/machine.js';
import type { Instance } from '../model/ec2.js';
import type { ClusterNode, NodeEvent } from '../model/kubernetes.js';
import { failureOf, possibleNames } from '../model/matching.js';
import { ownerOf } from '../model/owners/index.js';
import type { ObserverPorts } from '../model/ports.js';
import type { Snapshot } from '../model/snapshot.js';
import { KOPS_GROUP_TAG } from '../model/tags.js';
import { whyUnusable } from '../model/usable.js';
import type { Watch } from '../model/watch.js';
import { attempt } from '../util/errors.js';
import { redact, Redactor } from '../util/redact.js';
import { formatDuration } from '../util/time.js';
import type { Bundle } from './bundle.js';
import { startChecks } from './checks/run.js';
import { egressAddress } from './checks/egress.js';
import { readConsole } from './console.js';
import { failedSource, withHeldLogs, type Collected } from './host-logs.js';

const NO_EVENTS = { source: 'Node events', why: 'They could not be listed.', advice: 'Run `joinwatch doctor`.' };

/** What a machine without a way out shows, depending on what it happened to ask for first. */
const UNREACHABLE = new Set<string | undefined>([
  'artifact-unreachable',
  'aws-api-unreachable',
  'api-unreachable',
  'image-pull-failed',
  'dns-failure',
]);

interface AtHand {
  hostLogs: Collected;
  savedConsole?: string;
  /** What an earlier attempt stored. A source that fails now must not cost us what it gave then. */
  held?: Bundle;
}

/** What the diagnosis is told of an instance without any request. */
export function knownFacts(watch: Watch, snapshot: Snapshot): Bundle['facts'] {
  const { cluster, installation } = snapshot.settings;
  const lastImage = snapshot.history.get(watch.group ?? '')?.baseline.blueprint.image;
  const { instance, group, nodeName, controlPlane, finding } = watch;
  const known = {
    instanceId: instance.id,
    installer: installerOf(instance, cluster, installation.cloud),
    cluster: cluster.name,
    region: installation.region,
    cloud: installation.cloud,
    group,
    instanceGroup: instance.tags[KOPS_GROUP_TAG],
    os: instance.windows ? 'windows' : undefined,
    nodeName,
    lastImage: lastImage === instance.imageId ? undefined : lastImage,
    ...ownerOf(instance).knownFacts(watch, snapshot),
  };
  // Newer logs may have lost the lines that showed a control plane.
  return {
    controlPlane: controlPlane || finding?.diagnosis.controlPlane === true,
    known: omitBy(known, isNil) as Record<string, string>,
  };
}

/** One for each snapshot: its instances share what has been looked up. */
export class Gatherer {
  private readonly checks: ReturnType<typeof startChecks>;

  constructor(
    private readonly ports: Pick<ObserverPorts, 'compute' | 'cluster' | 'inspector'>,
    private readonly snapshot: Snapshot,
  ) {
    this.checks = startChecks(ports, snapshot.settings.cluster, snapshot.settings.installation);
  }

  /** The finding is that of a first attempt whose bundle has been stored. */
  async gather(
    watch: Watch,
    { hostLogs: fresh, savedConsole = '', held }: AtHand,
  ): Promise<{ bundle: Bundle; finding: Finding }> {
    const { settings, nodes, nodeEvents, karpenter, watches, history, now } = this.snapshot;
    const { tagged, controlPlane, group, exit } = watch;
    const { cloud } = settings.installation;
    const running = watch.leftAt === undefined;
    // An event can tell of a termination before EC2's description does, and deleting that instance's Node is no fault.
    const lags = !running && watch.instance.state !== 'terminated';
    const instance: Instance = lags ? { ...watch.instance, state: 'shutting-down' } : watch.instance;
    const node = nodes?.match(watch.instance);
    const events = nodeEvents?.about(watch) ?? [];
    const claim = karpenter?.claims.get(instance.id);
    const redactor = new Redactor();
    const hostLogs = withHeldLogs(fresh, held);
    const heldText = (source: string): string => held?.sources.find(({ name }) => name === source)?.text ?? '';
    // Before the console's readings are merged: they overlap only if the same values are masked in each.
    for (const { name, text } of fresh.sources) {
      redactor.learn(text);
      redactor.learnMasked(heldText(name), text);
    }
    const [consoleLog, outside, protection] = await Promise.all([
      readConsole(this.ports.compute, instance, [savedConsole, heldText('console')], redactor, cloud),
      this.checks.run({
        instance,
        tagged,
        controlPlane,
        names: possibleNames(watch),
        node: node ?? null,
        overdue: now >= graceEnd(watch),
        unusable: node?.ready && now >= graceEnd(watch) ? whyUnusable(watch, node, this.snapshot) : undefined,
        karpenter: claim && {
          claim,
          pool: karpenter?.pools.find(({ name }) => name === claim.nodePool),
          events: karpenter?.events.filter(({ claimName }) => claimName === claim.name) ?? [],
        },
        events,
        clusterReadable: nodes !== undefined,
        controlPlaneInstances: watches
          .filter((each) => each.controlPlane && each.leftAt === undefined)
          .map((each) => each.instance),
      }),
      running && attempt(this.ports.compute.terminationProtected(instance.id)),
    ]);

    const launchFailure = exit.launchFailure ? [{ name: 'autoscaling/activity', text: exit.launchFailure }] : [];
    const logs = [...launchFailure, ...consoleLog.sources, ...hostLogs.sources, ...outside.sources];
    for (const { text } of [...launchFailure, ...outside.sources]) redactor.learn(text);
    const sources = logs.map(({ name, text }) => ({ name, text: redactor.redact(text) }));
    const [interruption] = outside.interruptions.values();
    const lacksEvents = nodes !== undefined && !nodeEvents;
    const gaps = [
      ...consoleLog.gaps,
      ...hostLogs.gaps,
      ...(interruption
        ? failedSource(
            'some checks',
            interruption,
            `Run \`joinwatch check ${instance.id}${cloud ? ` --provider ${cloud}` : ''}\`.`,
          ).gaps
        : []),
      ...(lacksEvents
        ? [{ ...NO_EVENTS, ...(cloud && { advice: 'Run `kubectl auth can-i list events -n default`.' }) }]
        : []),
    ].map((gap) => ({ ...gap, why: redactor.redact(gap.why), advice: redactor.redact(gap.advice) }));
    // An earlier answer stands in only for a check that got none: any other has been overtaken by events.
    const checks = outside.checks
      .map(
        (check) =>
          (outside.interruptions.has(check.id) && held?.facts.checks?.find(({ id }) => id === check.id)) || check,
      )
      .map((check) => ({ ...check, detail: redactor.redact(check.detail) }));
    const baseline = group === null ? undefined : history.get(group)?.baseline.blueprint;
    const changes = baseline ? differences(baseline, launchSettingsOf(instance, outside.userDataHash)) : [];

    const facts: Bundle['facts'] = {
      // Neither a cluster that we cannot read, nor an early departure, nor a boot that still has time shows a failure.
      ...(nodes && running && now >= namedCauseDeadline(watch) && { failure: failureOf(watch, node) }),
      ...knownFacts(watch, this.snapshot),
      ...(held?.diagnosis.controlPlane && { controlPlane: true }),
      checks,
      changes,
    };
    let diagnosis = diagnose({ sources, facts }, settings);
    if (facts.failure === 'never-registered' && diagnosis.registered) {
      facts.failure = 'vanished';
      diagnosis = diagnose({ sources, facts }, settings);
    }

    // With a cause in hand, a throttled API is better left alone.
    const awaitsChecks = interruption !== undefined && !hasNamedCause(diagnosis);
    const identity = { cluster: settings.cluster.name, instanceId: instance.id, group, collectedAt: now };
    const timeline = timelineOf(watch, node, events, now);
    return {
      bundle: { kind: 'joinwatch-evidence', format: 1, ...identity, timeline, facts, gaps, diagnosis, sources },
      finding: {
        at: now,
        diagnosis,
        changes,
        gaps,
        attempts: 1,
        stored: true,
        complete: !consoleLog.worthRetrying && !hostLogs.worthRetrying && !awaitsChecks && !lacksEvents,
        // It is read again before any termination.
        terminationProtected: protection === true,
        networkFault: networkFaultIn(checks, diagnosis),
        egressAddress: await this.sharedEgress(instance, diagnosis),
      },
    };
  }

  private async sharedEgress(instance: Instance, { cause }: Diagnosis): Promise<string | null> {
    if (instance.publicIpAutoAssigned || !findCause(cause)?.replace.startsWith('address')) return null;
    const address = instance.publicIp ?? (await attempt(egressAddress(this.ports.inspector, instance)));
    return address instanceof Error ? null : address;
  }
}

function networkFaultIn(checks: CheckResult[], { cause }: Diagnosis): Finding['networkFault'] {
  const proof = checks.find((check) => check.proves && UNREACHABLE.has(check.cause));
  return proof && UNREACHABLE.has(cause) ? { check: proof.id, detail: proof.detail } : undefined;
}

function timelineOf(watch: Watch, node: ClusterNode | undefined, events: NodeEvent[], now: number): Bundle['timeline'] {
  const { instance, restarted, lifecycle, grace, leftAt } = watch;
  const entries: [number | false | undefined, string][] = [
    [restarted && instance.firstLaunchedAt, 'First launched'],
    [instance.launchedAt, restarted ? 'Restarted' : 'Launched'],
    [lifecycle.inServiceAt, 'Entered service in its group'],
    [node?.createdAt, `Registered as Node ${node?.name}`],
    ...events.slice(-10).map(({ at, reason }): [number, string] => [at, `Node event: ${redact(reason)}`]),
    [graceEnd(watch) <= (leftAt ?? now) && graceEnd(watch), `Its grace of ${formatDuration(grace)} ended`],
    [leftAt, 'Seen terminated'],
    [now, 'Evidence collected'],
  ];
  return entries.flatMap(([at, event]) => (typeof at === 'number' ? [{ at, event }] : [])).sort((a, b) => a.at - b.at);
}
