// The real intake, reconciler and notifier, wired to the simulated world.
import { envelopeSchema, type Alert, type Envelope } from '../../lambda/core/model/alert.js';
import { chunk } from 'es-toolkit';
import { settingsFor, type ClusterConfig, type ReconcilerSettings } from '../../lambda/core/config/config.js';
import { recordEvents } from '../../lambda/core/store/event-log.js';
import { deliver, DeliveryError, type NotifierPorts } from '../../lambda/core/notify/deliver.js';
import type { ReconcilerPorts, Telemetry } from '../../lambda/core/model/ports.js';
import { reconcile } from '../../lambda/core/reconcile/reconcile.js';
import { pauseCluster, resumeCluster } from '../../lambda/core/store/controls.js';
import { DAY, MINUTE, SECOND } from '../../lambda/core/util/time.js';
import { parseEvent } from '../../lambda/core/model/events.js';
import { actionOf, type Watch } from '../../lambda/core/model/watch.js';
import { WATCH } from '../../lambda/core/store/formats.js';
import { decode } from '../../lambda/core/store/records.js';
import { simulatedCommands, simulatedCompute, simulatedScaling } from './aws.js';
import { eventsBetween } from './event-feed.js';
import { simulatedCluster } from './kubernetes.js';
import type { Scenario } from './load.js';
import { MemoryBucket, MemoryTable } from './storage.js';
import { simulatedInspector } from './surroundings-inspector.js';
import { SIMULATED_DEFAULTS } from './surroundings.js';
import { World } from './world.js';

const LONG_BEFORE = -30 * DAY;
export const PASS_TIME = 40 * SECOND;
const INTAKE_BATCH = 100;
const SILENT: Telemetry = { metric: () => undefined, log: () => undefined };

export interface Delivered {
  /** Of the first successful delivery. */
  time: number;
  alert: Alert;
}

/** A change of a watch's state, action or reason. */
export interface Change {
  time: number;
  watch: Watch;
}

export interface Reconciler {
  ports: ReconcilerPorts;
  settings: ReconcilerSettings;
}

export class Simulation {
  readonly world: World;
  readonly table: MemoryTable;
  readonly bucket: MemoryBucket;
  readonly reconcilers: Reconciler[];
  readonly notifier: NotifierPorts;
  /** As last written, by instance id. */
  readonly watches = new Map<string, Watch>();
  readonly changes: Change[] = [];
  readonly delivered = new Map<string, Delivered>();
  queue: Envelope[] = [];

  constructor(readonly scenario: Scenario) {
    const world = (this.world = new World(scenario));
    this.table = new MemoryTable(world.request);
    this.table.onPut = (item) => {
      if (item.sk.startsWith(WATCH.prefix))
        this.noteWatch(item.format === 2 ? (item.body as Watch) : decode(WATCH, item));
    };
    this.bucket = new MemoryBucket(world.request);
    this.reconcilers = scenario.config.clusters.map((cluster) => this.wire(cluster));
    this.notifier = {
      table: this.table,
      clock: world.clock,
      telemetry: SILENT,
      sender: { send: (_destination, alert) => this.receive(alert) },
    };
  }

  /** Every minute: the world moves, intake takes its events, each cluster has a pass, and the notifier empties its queue. */
  async run(): Promise<this> {
    const { world, scenario } = this;
    const start = await this.install();
    for (let minute = start, previous = start - 1; minute <= scenario.until; minute += MINUTE) {
      // With slow replies, a pass can still be running when the next is due.
      if (world.time > minute) continue;
      world.time = minute;
      await this.applyPauses(minute === start ? undefined : previous);
      await this.intake(eventsBetween(world, previous, minute));
      previous = minute;
      await this.reconcileAll();
      await this.notify();
    }
    world.time = Math.max(world.time, scenario.until);
    return this;
  }

  /** Returns the time of the first pass that counts. */
  async install(): Promise<number> {
    const { installedAt } = this.scenario;
    if (installedAt !== undefined) return Math.ceil(installedAt / MINUTE) * MINUTE;
    this.world.time = LONG_BEFORE;
    await this.reconcileAll();
    this.world.calls = {};
    Object.assign(this.table.usage, { readUnits: 0, writeUnits: 0 });
    return 0;
  }

  async intake(events: unknown[]): Promise<void> {
    for (const batch of chunk(events, INTAKE_BATCH))
      await recordEvents(batch.map(parseEvent), { table: this.table, clock: this.world.clock });
  }

  async reconcileAll(): Promise<void> {
    for (const { ports, settings } of this.reconcilers)
      await reconcile(ports, settings, this.world.clock.now() + PASS_TIME);
  }

  /** As the FIFO queue does it: a message that fails holds back those of its own incident and destination. */
  async notify(): Promise<void> {
    const blocked = new Set<string>();
    for (const envelope of [...this.queue]) {
      const line = `${envelope.alert.incidentId} ${envelope.destination}`;
      if (blocked.has(line)) continue;
      try {
        await deliver(envelope, this.notifier, this.scenario.config.destinations);
        this.queue = this.queue.filter((other) => other !== envelope);
      } catch (error) {
        if (!(error instanceof DeliveryError)) throw error;
        blocked.add(line);
      }
    }
  }

  async applyPauses(since = this.world.time - MINUTE): Promise<void> {
    const { world, scenario, table } = this;
    const justPassed = (time = Infinity) => since < time && time <= world.time;
    const at = world.clock.now();
    for (const { name } of scenario.config.clusters) {
      for (const { from, to } of scenario.pauses) {
        if (justPassed(from))
          await pauseCluster(table, name, { by: 'the scenario', reason: 'maintenance', at, until: null });
        if (justPassed(to)) await resumeCluster(table, name, at);
      }
    }
  }

  private wire(cluster: ClusterConfig): Reconciler {
    const { world, scenario } = this;
    const { partition, account, region } = SIMULATED_DEFAULTS;
    const send = async (envelope: Envelope) => {
      await world.request('sqs:SendMessage');
      this.queue.push(envelopeSchema.parse(JSON.parse(JSON.stringify(envelope))));
    };
    return {
      settings: settingsFor(scenario.config, cluster, { partition, account, region }),
      ports: {
        clock: world.clock,
        compute: simulatedCompute(world),
        scaling: simulatedScaling(world, cluster),
        commands: simulatedCommands(world),
        cluster: simulatedCluster(world, cluster),
        inspector: simulatedInspector({
          surroundings: scenario.account,
          request: world.request,
          statusOf: (id) => world.machine(id)?.spec.status ?? 'ok',
        }),
        table: this.table,
        evidence: this.bucket,
        queue: { send },
        telemetry: SILENT,
      },
    };
  }

  private receive(alert: Alert): Promise<void> {
    if (this.world.outage('slack')) return Promise.reject(new DeliveryError('the destination is down'));
    if (!this.delivered.has(alert.id)) this.delivered.set(alert.id, { time: this.world.time, alert });
    return Promise.resolve();
  }

  private noteWatch(watch: Watch | Error): void {
    if (watch instanceof Error) return;
    const before = this.watches.get(watch.instance.id);
    this.watches.set(watch.instance.id, watch);
    const isSame =
      before?.status === watch.status &&
      actionOf(before) === actionOf(watch) &&
      before.leftAt === watch.leftAt &&
      before.reason === watch.reason &&
      before.cause === watch.cause;
    if (!isSame) this.changes.push({ time: this.world.time, watch });
  }
}
