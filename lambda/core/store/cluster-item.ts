// One item for each cluster holds its lease, pause and budget, so that one conditional write settles all three.
import * as z from 'zod';
import { CLUSTER_FAULTS, ConflictError } from '../util/errors.js';
import type { Table } from '../model/ports.js';
import { clusterPartition } from './partitions.js';
import { Records, type RecordKind, type Versioned } from './records.js';

const byWhom = { by: z.string(), reason: z.string(), at: z.number() };

const replacementSchema = z.object({
  instanceId: z.string(),
  group: z.string(),
  claimedAt: z.number(),
  /** `intent`: claimed, and the instance may or may not have been terminated. `lapsed`: evidently not. */
  status: z.enum(['intent', 'lapsed', 'done', 'dry-run']),
  successorId: z.string().nullable(),
  /** What became of the successor. */
  outcome: z.enum(['joined', 'failed', 'forgiven']).nullable(),
  /** When a failed successor left by other hands than ours; the next launch then stands in for it. */
  vacatedAt: z.number().nullable(),
});
export type Replacement = z.infer<typeof replacementSchema>;

const clusterItemSchema = z.object({
  cluster: z.string(),
  installedAt: z.number(),
  /** Counts the leases ever taken, and so names the present holder. */
  passes: z.number(),
  leasedUntil: z.number(),
  heartbeatAt: z.number().nullable(),
  eventsReadAt: z.number(),
  sweptAt: z.number().nullable(),
  /** A listing of the cluster's instances that a later pass is to go on with. */
  listing: z.object({ startedAt: z.number(), page: z.string().nullable() }).nullable().default(null),
  blind: z
    .object({ since: z.number(), passes: z.number(), fault: z.enum(CLUSTER_FAULTS), message: z.string() })
    .nullable(),
  sightRestoredAt: z.number().nullable(),
  /** The Node list can be read, but lacks most of the instances that had joined. */
  doubt: z.object({ since: z.number(), detail: z.string() }).nullable(),
  doubtEndedAt: z.number().nullable(),
  pause: z.object({ ...byWhom, until: z.number().nullable() }).nullable(),
  /** A mute without a topic covers the whole cluster. */
  mutes: z.array(z.object({ ...byWhom, topic: z.string().nullable(), until: z.number() })),
  replacements: z.array(replacementSchema),
});
export type ClusterItem = z.infer<typeof clusterItemSchema>;

const keyOf = (cluster: string) => ({ pk: clusterPartition(cluster), sk: 'cluster' });

export const CLUSTER_ITEM: RecordKind<ClusterItem> = {
  schema: clusterItemSchema,
  key: ({ cluster }) => keyOf(cluster),
};

const WRITE_ATTEMPTS = 5;

/** The cluster's item, as last read or written. Reconcilers and people both change it. */
export class ClusterRecord {
  private constructor(
    private readonly records: Records<ClusterItem>,
    private current: Versioned<ClusterItem>,
  ) {}

  /** The first to write the item dates the installation. */
  static async open(table: Table, cluster: string, now: number): Promise<ClusterRecord> {
    const records = new Records(table, CLUSTER_ITEM);
    return new ClusterRecord(
      records,
      (await records.get(keyOf(cluster))) ?? { value: blankItem(cluster, now), revision: 0 },
    );
  }

  get item(): ClusterItem {
    return this.current.value;
  }

  async reload(): Promise<void> {
    this.current = (await this.records.get(keyOf(this.item.cluster))) ?? this.current;
  }

  /**
   * Writes what `change` returns, unless that is nothing. If someone else wrote first, `change` runs again on
   * what they wrote, so whatever it checked holds at the moment of the write.
   */
  async update(change: (item: ClusterItem) => Partial<ClusterItem> | undefined): Promise<boolean> {
    for (let attempt = 1; ; attempt++) {
      const patch = change(this.item);
      if (!patch) return false;
      try {
        this.current = await this.records.save({ ...this.item, ...patch }, this.current.revision);
        return true;
      } catch (error) {
        if (!(error instanceof ConflictError) || attempt === WRITE_ATTEMPTS) throw error;
        await this.reload();
      }
    }
  }
}

export function blankItem(cluster: string, now: number): ClusterItem {
  return {
    cluster,
    installedAt: now,
    passes: 0,
    leasedUntil: 0,
    heartbeatAt: null,
    eventsReadAt: now,
    sweptAt: null,
    listing: null,
    blind: null,
    sightRestoredAt: null,
    doubt: null,
    doubtEndedAt: null,
    pause: null,
    mutes: [],
    replacements: [],
  };
}
