import { ConflictError } from '../util/errors.js';
import type { Table } from '../model/ports.js';
import { ClusterRecord, type ClusterItem } from './cluster-item.js';

/** The right to run a cluster's pass. It expires, so a crashed pass blocks nothing for long. */
export class Lease {
  private constructor(
    private readonly record: ClusterRecord,
    private readonly pass: number,
  ) {}

  /** Undefined while another pass holds it. */
  static async take(table: Table, cluster: string, now: number, until: number): Promise<Lease | undefined> {
    const record = await ClusterRecord.open(table, cluster, now);
    const taken = await record.update((item) =>
      item.leasedUntil > now ? undefined : { passes: item.passes + 1, leasedUntil: until },
    );
    return taken ? new Lease(record, record.item.passes) : undefined;
  }

  get item(): ClusterItem {
    return this.record.item;
  }

  /** As `ClusterRecord.update`, but rejects with ConflictError once a later pass has taken over. */
  update(change: (item: ClusterItem) => Partial<ClusterItem> | undefined): Promise<boolean> {
    return this.record.update((item) => {
      this.assertHeld();
      return change(item);
    });
  }

  async reload(): Promise<void> {
    await this.record.reload();
    this.assertHeld();
  }

  async release(patch: Partial<ClusterItem>): Promise<void> {
    await this.update(() => ({ ...patch, leasedUntil: 0 }));
  }

  private assertHeld(): void {
    if (this.item.passes !== this.pass) throw new ConflictError('a later pass has taken the lease');
  }
}
