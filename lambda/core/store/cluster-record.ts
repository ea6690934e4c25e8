import { blankItem, type ClusterItem } from '../model/cluster-item.js';
import type { Table } from '../model/ports.js';
import { ConflictError } from '../util/errors.js';
import { CLUSTER_ITEM } from './formats.js';
import { Records } from './records.js';

const WRITE_ATTEMPTS = 5;

/** The cluster's item, as last read or written. Reconcilers and people both change it. */
export class ClusterRecord {
  /** The number of the pass whose lease we hold, if we hold one. */
  private lease: number | undefined;

  private constructor(
    private readonly records: Records<ClusterItem>,
    public item: ClusterItem,
  ) {}

  /** The first to write the item dates the installation. */
  static async open(table: Table, cluster: string, now: number): Promise<ClusterRecord> {
    const records = new Records(table, CLUSTER_ITEM, cluster);
    return new ClusterRecord(records, (await records.get('')) ?? blankItem(cluster, now));
  }

  /** The right to run a pass. It expires, so a crashed pass blocks nothing for long. False while another holds it. */
  async takeLease(now: number, until: number): Promise<boolean> {
    const taken = await this.update(({ leasedUntil, passes, recordedSince = now }) =>
      leasedUntil > now ? undefined : { passes: passes + 1, leasedUntil: until, recordedSince },
    );
    if (taken) this.lease = this.item.passes;
    return taken;
  }

  /** Rejects with ConflictError if a later pass has taken our lease. */
  async reload(): Promise<void> {
    this.item = (await this.records.get('')) ?? this.item;
    if ((this.lease ?? this.item.passes) !== this.item.passes)
      throw new ConflictError('a later pass has taken the lease');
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
        const changed = { ...this.item, ...patch };
        await this.records.save(changed);
        this.item = changed;
        return true;
      } catch (error) {
        if (!(error instanceof ConflictError) || attempt === WRITE_ATTEMPTS) throw error;
        await this.reload();
      }
    }
  }
}
