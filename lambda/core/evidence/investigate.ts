// The pass's investigations: start the collector in good time, then gather, store and diagnose.
import pMap from 'p-map';
import { diagnose } from '../diagnosis/diagnose.js';
import { attempt } from '../util/errors.js';
import type { Pass } from '../pass.js';
import { renderReport } from '../report/html.js';
import { MINUTE } from '../util/time.js';
import { graceEnd } from '../model/deadlines.js';
import type { EventIndex } from '../model/matching.js';
import { shallowFinding, type Watch } from '../model/watch.js';
import { evidenceKeys, type Bundle } from './bundle.js';
import { consoleKey } from './console.js';
import { Gatherer } from './gather.js';
import { noHostLogs, readCollector, startCollectors, type Collected } from './host-logs.js';
import { redact } from '../util/redact.js';
import { drawSample, nextDeadline, nextInvestigationAt } from './sampling.js';
import { fetchBundle } from './stored-bundle.js';

const INVESTIGATIONS_PER_PASS = 40;
const CONCURRENT_INVESTIGATIONS = 5;
/** A dead agent looks busy for hours. */
const COLLECTOR_PATIENCE = 4 * MINUTE;

export class Investigations {
  private readonly gatherer: Gatherer;

  /** `events` is undefined if they could not be read. */
  constructor(
    private readonly pass: Pass,
    private readonly events: EventIndex | undefined,
  ) {
    this.gatherer = new Gatherer(pass.ports, pass.settings, pass.now);
  }

  async investigateSample(swept: boolean): Promise<void> {
    const { pass } = this;
    const sample = drawSample(pass, swept);
    const obstacles = await this.startCollectors(sample);
    const due = sample
      .filter((watch) => nextInvestigationAt(pass, watch) <= pass.now)
      .slice(0, INVESTIGATIONS_PER_PASS);
    await this.inParallel(due, async (watch) => {
      const hostLogs = obstacles.get(watch) ?? (await this.readHostLogs(watch));
      if (hostLogs) await this.investigate(watch, hostLogs);
    });
  }

  async investigateDeparted(watches: Watch[]): Promise<void> {
    await this.inParallel(watches, async (watch) => {
      const reply =
        watch.collector &&
        (await readCollector(this.pass.ports.commands, watch.collector.commandId, watch.instance.id));
      await this.investigate(
        watch,
        reply && reply !== 'running'
          ? reply
          : noHostLogs('The instance was terminated before its logs were collected.'),
      );
    });
  }

  private async inParallel(watches: Watch[], work: (watch: Watch) => Promise<void>): Promise<void> {
    const { pass } = this;
    await pass.history.load(watches.flatMap(({ group }) => group ?? []));
    const investigate = async (watch: Watch, index: number) => {
      // A hanging API takes most of a pass, and that is when the first few, the control plane's, matter most.
      if (!pass.hasTimeFor(index < CONCURRENT_INVESTIGATIONS ? 'urgentEvidence' : 'evidence')) return;
      const fault = await pass.isolate(watch, work(watch));
      if (fault !== undefined) this.giveUp(watch, fault);
    };
    await pMap(watches, investigate, { concurrency: CONCURRENT_INVESTIGATIONS });
  }

  private giveUp(watch: Watch, fault: string): void {
    const { watches, settings, now } = this.pass;
    const known = watch.finding ?? shallowFinding(now, diagnose({ sources: [] }, settings));
    const gaps = [
      {
        source: 'everything',
        why: `joinwatch failed on it: ${redact(fault)}`,
        advice: "The reconciler's log has the details.",
      },
    ];
    watches.update(watch, { finding: { ...known, at: now, gaps, attempts: known.attempts + 1, complete: false } });
  }

  /** Returns why it could not be started, for each where it could not. */
  private async startCollectors(sample: Watch[]): Promise<Map<Watch, Collected>> {
    const { watches, ports, now } = this.pass;
    const idle = sample.filter(({ collector }) => collector === null || now - collector.startedAt > COLLECTOR_PATIENCE);
    const started = await startCollectors(
      ports.commands,
      idle.map(({ instance }) => instance),
    );
    const obstacles = new Map<Watch, Collected>();
    for (const watch of idle) {
      const result = started.get(watch.instance.id);
      watches.update(watch, { collector: typeof result === 'string' ? { commandId: result, startedAt: now } : null });
      if (typeof result === 'object') obstacles.set(watch, result);
    }
    return obstacles;
  }

  /** Undefined if the logs are worth one more pass's wait. */
  private async readHostLogs(watch: Watch): Promise<Collected | undefined> {
    const { watches, ports, now } = this.pass;
    const unfinished = noHostLogs('The collector has not finished.', true);
    if (!watch.collector) return unfinished;
    const reply = await readCollector(ports.commands, watch.collector.commandId, watch.instance.id);
    if (reply !== 'running') {
      watches.update(watch, { collector: null });
      return reply;
    }
    const fatalAlertIsWaiting = watch.finding?.attempts === 0 && now < graceEnd(watch);
    if (fatalAlertIsWaiting) return { ...unfinished, worthRetrying: false };
    return watch.collector.startedAt === now ? undefined : unfinished;
  }

  private async investigate(watch: Watch, hostLogs: Collected): Promise<void> {
    const { pass } = this;
    const { watches, ports, nodes } = pass;
    const saved =
      watch.lookedAt === null || !watch.consoleSaved
        ? ''
        : await pass.tolerate(ports.evidence.get(consoleKey(watch.cluster, watch.instance.id)));
    const earlier = watch.finding;
    const held = earlier && (earlier.attempts > 0 || earlier.stored) ? await fetchBundle(pass, watch) : undefined;
    const { bundle, finding } = await this.gatherer.gather({
      watch,
      node: nodes?.match(watch.instance) ?? null,
      events: this.events?.about(watch) ?? [],
      clusterReadable: nodes !== undefined,
      controlPlaneInstances: watches.all
        .filter(({ controlPlane, leftAt }) => controlPlane && leftAt === null)
        .map(({ instance }) => instance),
      hostLogs,
      savedConsole: saved ?? '',
      held: held instanceof Error ? undefined : held,
      baseline: watch.group === null ? undefined : pass.history.get(watch.group)?.baseline.blueprint,
    });
    if (nodes && !this.events) {
      finding.gaps.push({ source: 'Node events', why: 'They could not be listed.', advice: 'Run `joinwatch doctor`.' });
      finding.complete = false;
    }
    if (finding.diagnosis.registered) watches.update(watch, { registered: true });
    const attempts = nextDeadline(pass, watch) <= pass.now ? 1 : (earlier?.attempts ?? 0) + 1;

    // What could not be read is not overwritten.
    const refusal = held instanceof Error ? held : await attempt(this.store(bundle));
    const stored = !(refusal instanceof Error);
    if (!stored)
      finding.gaps.push({
        source: 'evidence bucket',
        why: refusal.message,
        advice: `Run \`joinwatch check ${watch.instance.id}\`.`,
      });
    watches.update(watch, { finding: { ...finding, attempts, stored, complete: finding.complete && stored } });
  }

  private async store(bundle: Bundle): Promise<void> {
    const { evidence } = this.pass.ports;
    const keys = evidenceKeys(bundle.cluster, bundle.instanceId);
    await evidence.put(keys.bundle, JSON.stringify(bundle), 'application/json');
    await evidence.put(keys.report, renderReport(bundle), 'text/html; charset=utf-8');
  }
}
