import type { FleetEvent } from '../model/events.js';
import type { Table, Telemetry } from '../model/ports.js';
import { byLaunch, type Watch } from '../model/watch.js';
import type { ClusterRecord } from './cluster-record.js';
import {
  DECISION,
  EVENT_BATCH,
  GROUP_HISTORY,
  LAUNCH_DAY,
  OPEN_INCIDENT,
  RESOLVED_INCIDENT,
  WATCH,
} from './formats.js';
import { Records, type RecordKind, type UnreadableItemError } from './records.js';

/** All that is stored about one cluster, for the length of one pass or command. */
export class ClusterStore {
  readonly watches;
  readonly history;
  readonly incidents;
  readonly resolvedIncidents;
  readonly decisions;
  readonly launchDays;
  private readonly events;
  private hasAllWatches = false;

  constructor(
    table: Table,
    readonly cluster: ClusterRecord,
    onUnreadable: (error: UnreadableItemError) => void,
  ) {
    const records = <T>(kind: RecordKind<T>) => new Records(table, kind, cluster.item.cluster, onUnreadable);
    this.watches = records(WATCH);
    this.history = records(GROUP_HISTORY);
    this.incidents = records(OPEN_INCIDENT);
    this.resolvedIncidents = records(RESOLVED_INCIDENT);
    this.decisions = records(DECISION);
    this.launchDays = records(LAUNCH_DAY);
    this.events = records(EVENT_BATCH);
  }

  /** `known` and every watch that has not been read yet, oldest first. */
  async allWatches(known: readonly Watch[] = []): Promise<readonly Watch[]> {
    if (this.hasAllWatches) return known;
    this.hasAllWatches = true;
    return [...known, ...(await this.watches.list())].sort(byLaunch);
  }

  /** Those that every pass works on, and those of these instances. */
  async openWatches(ids: string[]): Promise<Watch[]> {
    return [...(await this.watches.list({ openOnly: true })), ...(await this.watches.getMany(ids))].sort(byLaunch);
  }

  async eventsSince(instant: number): Promise<FleetEvent[]> {
    return (await this.events.list({ from: new Date(instant).toISOString() })).flatMap(({ events }) => events);
  }
}

export function reportUnreadable(telemetry: Telemetry, error: UnreadableItemError): void {
  telemetry.log('error', error.message);
  telemetry.metric('UnreadableItems', 1);
}
