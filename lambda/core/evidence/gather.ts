// Everything that can be learnt about one instance, redacted and diagnosed. It stores nothing and changes nothing.
import type { ReconcilerSettings } from '../config/config.js';
import { findCause } from '../diagnosis/catalogue.js';
import { diagnose } from '../diagnosis/diagnose.js';
import type { Diagnosis, Failure } from '../diagnosis/types.js';
import { attempt } from '../util/errors.js';
import type { ClusterNode, Instance, NodeEvent } from '../model/machines.js';
import type { ObserverPorts } from '../model/ports.js';
import { formatDuration } from '../util/time.js';
import { graceEnd } from '../model/deadlines.js';
import { possibleNames } from '../model/matching.js';
import { installerOf } from '../model/membership.js';
import { KOPS_GROUP_TAG } from '../model/tags.js';
import { hasNamedCause, type Finding, type Watch } from '../model/watch.js';
import type { Bundle } from './bundle.js';
import { heldConsole, withHeldChecks, withHeldLogs } from './carry-over.js';
import { blueprintOf, differences, type Blueprint } from '../model/launch-settings.js';
import { egressAddress } from './checks/egress.js';
import { startChecks } from './checks/run.js';
import { mergeConsoles } from './console.js';
import { failedSource, nothingFrom, type Collected } from './host-logs.js';
import { redact, Redactor } from '../util/redact.js';

/** EC2 keeps 64 KB, so a reading that is well short of that has lost nothing. */
const WHOLE_CONSOLE = 48 * 1024;

export interface Subject {
  watch: Watch;
  node: ClusterNode | null;
  events: NodeEvent[];
  clusterReadable: boolean;
  controlPlaneInstances: Instance[];
  hostLogs: Collected;
  /** What earlier looks saved. */
  savedConsole: string;
  /** What an earlier attempt stored. */
  held?: Bundle;
  /** Of the last instance of its group that joined. */
  baseline: Blueprint | undefined;
}

export interface Gathered {
  bundle: Bundle;
  finding: Omit<Finding, 'attempts' | 'stored'>;
}

export function failureOf(registered: boolean, node: ClusterNode | null | undefined): Failure {
  if (node) return 'not-ready';
  return registered ? 'vanished' : 'never-registered';
}

/** One for each pass: instances share what it has looked up. */
export class Gatherer {
  private readonly checks: ReturnType<typeof startChecks>;

  constructor(
    private readonly ports: ObserverPorts,
    private readonly settings: ReconcilerSettings,
    private readonly now: number,
  ) {
    this.checks = startChecks(ports, settings.cluster, settings.installation);
  }

  async gather(subject: Subject): Promise<Gathered> {
    const { watch, node, events, clusterReadable, controlPlaneInstances, held, baseline } = subject;
    const hostLogs = withHeldLogs(subject.hostLogs, held);
    const { tagged, controlPlane } = watch;
    const running = watch.leftAt === null;
    // An event can tell of a termination before EC2's description does, and deleting that instance's Node is no fault.
    const lags = !running && watch.instance.state !== 'terminated';
    const instance: Instance = lags ? { ...watch.instance, state: 'shutting-down' } : watch.instance;
    const redactor = new Redactor();
    const [consoleLog, outside, protection] = await Promise.all([
      this.readConsole(instance.id, [subject.savedConsole, heldConsole(held)], redactor),
      this.checks.run({
        instance,
        tagged,
        controlPlane,
        names: possibleNames(watch),
        node,
        events,
        clusterReadable,
        controlPlaneInstances,
      }),
      running && attempt(this.ports.compute.terminationProtected(instance.id)),
    ]);

    const launchFailure = watch.launchFailure ? [{ name: 'autoscaling/activity', text: watch.launchFailure }] : [];
    const logs = [...launchFailure, ...consoleLog.sources, ...hostLogs.sources, ...outside.sources];
    for (const { text } of logs) redactor.learn(text);
    const sources = logs.map(({ name, text }) => ({ name, text: redactor.redact(text) }));
    const [interruption] = outside.interruptions.values();
    const interrupted = interruption
      ? failedSource('some checks', interruption, `Run \`joinwatch check ${instance.id}\`.`).gaps
      : [];
    const gaps = [...consoleLog.gaps, ...hostLogs.gaps, ...interrupted].map((gap) => ({
      ...gap,
      why: redactor.redact(gap.why),
      advice: redactor.redact(gap.advice),
    }));
    const changes = baseline ? differences(baseline, blueprintOf(instance, outside.userDataHash)) : [];
    const installer = installerOf(instance.tags, this.settings.cluster);
    const facts: Bundle['facts'] = {
      // Neither a cluster that we cannot read nor an early departure shows that the join failed.
      ...(clusterReadable && running && { failure: failureOf(watch.registered, node) }),
      // Newer logs may have lost the lines that showed it.
      controlPlane:
        controlPlane || watch.finding?.diagnosis.controlPlane === true || held?.diagnosis.controlPlane === true,
      checks: withHeldChecks(outside, held).map((check) => ({ ...check, detail: redactor.redact(check.detail) })),
      changes,
      known: {
        instanceId: instance.id,
        ...(installer && { installer }),
        cluster: watch.cluster,
        region: this.settings.installation.region,
        ...(watch.group !== null && { group: watch.group }),
        ...(instance.tags[KOPS_GROUP_TAG] && { instanceGroup: instance.tags[KOPS_GROUP_TAG] }),
        ...(instance.windows && { os: 'windows' }),
        ...(watch.nodeName !== null && { nodeName: watch.nodeName }),
      },
    };
    let diagnosis = diagnose({ sources, facts }, this.settings);
    if (facts.failure === 'never-registered' && diagnosis.registered) {
      facts.failure = 'vanished';
      diagnosis = diagnose({ sources, facts }, this.settings);
    }

    // With a cause in hand, a throttled API is better left alone.
    const awaitsChecks = interruption !== undefined && !hasNamedCause(diagnosis);
    const identity = { cluster: watch.cluster, instanceId: instance.id, group: watch.group };
    const timeline = this.timeline(subject);
    return {
      bundle: {
        kind: 'joinwatch-evidence',
        format: 1,
        ...identity,
        collectedAt: this.now,
        timeline,
        facts,
        gaps,
        diagnosis,
        sources,
      },
      finding: {
        at: this.now,
        diagnosis,
        changes,
        gaps,
        complete: !consoleLog.worthRetrying && !hostLogs.worthRetrying && !awaitsChecks,
        // For the alert's wording only: it is read again before any termination.
        terminationProtected: protection === true,
        egressAddress: await this.sharedEgress(instance, diagnosis),
      },
    };
  }

  /** The snapshot may hold the start of the boot, and only the latest reading holds its end. */
  private async readConsole(id: string, saved: string[], redactor: Redactor): Promise<Collected> {
    const { compute } = this.ports;
    const latest = await attempt(compute.consoleOutput(id, 'latest'));
    const isWhole = typeof latest === 'string' && latest.trim() !== '' && latest.length < WHOLE_CONSOLE;
    const snapshot = isWhole ? '' : await attempt(compute.consoleOutput(id, 'snapshot'));
    const text = mergeConsoles(
      [snapshot, ...saved, latest].filter((reading) => typeof reading === 'string'),
      redactor,
    );
    const sources = text.trim() === '' ? [] : [{ name: 'console', text }];
    const byHand = `Run \`aws ec2 get-console-output --latest --instance-id ${id} | joinwatch diagnose -\`.`;
    if (latest instanceof Error) return { ...failedSource('console', latest, byHand), sources };
    if (sources.length > 0) return { sources, gaps: [], worthRetrying: false };
    return nothingFrom(
      'console',
      'The console output is empty; on older instance types it can lag by 20 minutes.',
      byHand,
    );
  }

  private async sharedEgress(instance: Instance, { cause }: Diagnosis): Promise<string | null> {
    if (instance.publicIpAutoAssigned || !findCause(cause)?.replace.startsWith('address')) return null;
    const address = instance.publicIp ?? (await attempt(egressAddress(this.ports.inspector, instance)));
    return address instanceof Error ? null : address;
  }

  private timeline({ watch, node, events }: Subject): Bundle['timeline'] {
    const entries: [number | null | undefined, string][] = [
      [watch.restarted ? watch.instance.firstLaunchedAt : null, 'First launched'],
      [watch.instance.launchedAt, watch.restarted ? 'Restarted' : 'Launched'],
      [watch.inServiceAt, 'Entered service in its group'],
      [node?.createdAt, `Registered as Node ${node?.name}`],
      ...events.slice(-10).map(({ at, reason }): [number, string] => [at, `Node event: ${redact(reason)}`]),
      [
        graceEnd(watch) <= (watch.leftAt ?? this.now) ? graceEnd(watch) : null,
        `Its grace of ${formatDuration(watch.grace)} ended`,
      ],
      [watch.leftAt, 'Seen terminated'],
      [this.now, 'Evidence collected'],
    ];
    return entries
      .flatMap(([at, event]) => (typeof at === 'number' ? [{ at, event }] : []))
      .sort((a, b) => a.at - b.at);
  }
}
