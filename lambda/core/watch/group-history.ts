// What has joined from each group: the healthy sibling of the guards, and the baseline for "what changed".
import * as z from 'zod';
import { blueprintSchema } from '../model/launch-settings.js';
import type { Table } from '../model/ports.js';
import { clusterPartition } from '../store/partitions.js';
import { Records, type RecordKind, type UnreadableItemError, type Versioned } from '../store/records.js';
import { DAY } from '../util/time.js';

const KEEP_IDLE_GROUPS = 180 * DAY;

const groupRecordSchema = z.object({
  cluster: z.string(),
  group: z.string(),
  lastJoinedAt: z.number(),
  /** Newest first. */
  joinedTemplates: z.array(z.string()),
  /** The most recently launched instance that joined. */
  baseline: z.object({
    instanceId: z.string(),
    launchedAt: z.number(),
    template: z.string().nullable(),
    userDataHash: z.string().nullable(),
    blueprint: blueprintSchema,
  }),
});
export type GroupRecord = z.infer<typeof groupRecordSchema>;

export const GROUP_PREFIX = 'group#';
const keyOf = (cluster: string, group: string) => ({ pk: clusterPartition(cluster), sk: GROUP_PREFIX + group });

export const GROUP_RECORD: RecordKind<GroupRecord> = {
  schema: groupRecordSchema,
  key: ({ cluster, group }) => keyOf(cluster, group),
};

export class GroupHistory {
  private readonly records: Records<GroupRecord>;
  private readonly loaded = new Map<string, Versioned<GroupRecord> | 'unreadable' | undefined>();

  constructor(
    table: Table,
    private readonly cluster: string,
    private readonly reportUnreadable: (error: UnreadableItemError) => void,
  ) {
    this.records = new Records(table, GROUP_RECORD);
  }

  async load(groups: Iterable<string>): Promise<void> {
    const missing = [...new Set(groups)].filter((group) => !this.loaded.has(group));
    const { records, unreadable } = await this.records.getMany(missing.map((group) => keyOf(this.cluster, group)));
    for (const group of missing) this.loaded.set(group, undefined);
    for (const record of records) this.loaded.set(record.value.group, record);
    for (const error of unreadable) {
      this.loaded.set(error.key.sk.slice(GROUP_PREFIX.length), 'unreadable');
      this.reportUnreadable(error);
    }
  }

  get(group: string): GroupRecord | undefined {
    const record = this.loaded.get(group);
    return record === 'unreadable' ? undefined : record?.value;
  }

  async save(value: GroupRecord): Promise<void> {
    const stored = this.loaded.get(value.group);
    if (stored === 'unreadable') return;
    this.loaded.set(
      value.group,
      await this.records.save(value, stored?.revision ?? 0, value.lastJoinedAt + KEEP_IDLE_GROUPS),
    );
  }
}
