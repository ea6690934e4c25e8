import pMap from 'p-map';
import type { ItemKey, Table } from '../model/ports.js';
import { clusterPartition } from '../store/partitions.js';
import { Records, type Listing, type UnreadableItemError } from '../store/records.js';
import { byLaunch, WATCH, WATCH_PREFIX, watchKey, type Watch } from '../model/watch.js';

const CONCURRENT_WRITES = 16;

const idOf = ({ sk }: ItemKey) => sk.slice(WATCH_PREFIX.length);

/** The watches that one pass works on. Changes gather in memory, and each write is conditional on what was read. */
export class WatchBook {
  private readonly records: Records<Watch>;
  private readonly watches = new Map<string, Watch>();
  private readonly revisions = new Map<Watch, number>();
  private readonly unsaved = new Set<Watch>();
  private readonly unreadableIds = new Set<string>();
  private sorted: Watch[] | undefined;
  private complete = false;

  constructor(
    table: Table,
    private readonly cluster: string,
    private readonly reportUnreadable: (error: UnreadableItemError) => void,
  ) {
    this.records = new Records(table, WATCH);
  }

  async loadOpen(): Promise<void> {
    this.admit(await this.records.list({ pk: clusterPartition(this.cluster), openOnly: true }));
  }

  async loadAll(): Promise<void> {
    if (this.complete) return;
    const query = { pk: clusterPartition(this.cluster), prefix: WATCH_PREFIX };
    this.admit(await this.records.list(query, (key) => !this.knows(idOf(key))));
    this.complete = true;
  }

  async load(ids: Iterable<string>): Promise<void> {
    const missing = this.complete ? [] : [...new Set(ids)].filter((id) => !this.knows(id));
    this.admit(await this.records.getMany(missing.map((id) => watchKey(this.cluster, id))));
  }

  /** Those loaded so far, oldest first. */
  get all(): readonly Watch[] {
    return (this.sorted ??= [...this.watches.values()].sort(byLaunch));
  }

  get(id: string): Watch | undefined {
    return this.watches.get(id);
  }

  /** True also for an instance whose watch is unreadable, which must be left alone. */
  knows(id: string): boolean {
    return this.watches.has(id) || this.unreadableIds.has(id);
  }

  add(watch: Watch): void {
    this.insert(watch, 0);
    this.unsaved.add(watch);
  }

  update(watch: Watch, patch: Partial<Watch>): void {
    for (const key in patch) if (watch[key as keyof Watch] !== patch[key as keyof Watch]) this.unsaved.add(watch);
    Object.assign(watch, patch);
  }

  isSaved(watch: Watch): boolean {
    return !this.unsaved.has(watch);
  }

  async save(watch: Watch): Promise<void> {
    if (this.isSaved(watch)) return;
    const { revision } = await this.records.save(watch, this.revisions.get(watch) ?? 0);
    this.revisions.set(watch, revision);
    this.unsaved.delete(watch);
  }

  /** Oldest first, while `hasTime`. Says whether everything is saved. */
  async saveAll(hasTime: () => boolean): Promise<boolean> {
    const save = (watch: Watch) => (hasTime() ? this.save(watch) : undefined);
    await pMap([...this.unsaved].sort(byLaunch), save, { concurrency: CONCURRENT_WRITES });
    return this.unsaved.size === 0;
  }

  async removeAll(watches: Watch[], hasTime: () => boolean): Promise<void> {
    const remove = (value: Watch) =>
      hasTime() ? this.records.remove({ value, revision: this.revisions.get(value) ?? 0 }) : undefined;
    await pMap(watches, remove, { concurrency: CONCURRENT_WRITES });
  }

  private admit({ records, unreadable }: Listing<Watch>): void {
    for (const { value, revision } of records) if (!this.watches.has(value.instance.id)) this.insert(value, revision);
    for (const error of unreadable) {
      const id = idOf(error.key);
      if (!this.unreadableIds.has(id)) this.reportUnreadable(error);
      this.unreadableIds.add(id);
    }
  }

  private insert(watch: Watch, revision: number): void {
    this.watches.set(watch.instance.id, watch);
    this.revisions.set(watch, revision);
    this.sorted = undefined;
  }
}
