// What an installation has stored about one cluster, read without a lease and never written back.
import { ServiceError } from '../util/errors.js';
import type { Table } from '../model/ports.js';
import { blankItem, ClusterRecord, type ClusterItem } from '../store/cluster-item.js';
import { clusterPartition } from '../store/partitions.js';
import { Records, UnreadableItemError } from '../store/records.js';
import { MINUTE } from '../util/time.js';
import { GROUP_PREFIX, GROUP_RECORD, type GroupRecord } from '../watch/group-history.js';
import { WATCH, WATCH_PREFIX, type Watch } from '../model/watch.js';

/** Two passes may be missed. */
export const FRESH_HEARTBEAT = 3 * MINUTE;

export interface Memory {
  item: ClusterItem;
  /** By instance id. */
  watches: Map<string, Watch>;
  /** By name. */
  groups: Map<string, GroupRecord>;
  unreadable: UnreadableItemError[];
}

/** As if joinwatch had always been installed, and had never had anything to do. */
export function emptyMemory(cluster: string): Memory {
  return { item: blankItem(cluster, 0), watches: new Map(), groups: new Map(), unreadable: [] };
}

/** The error, if the table or the cluster's own item cannot be read. */
export function recall(table: Table, cluster: string, now: number): Promise<Memory | Error> {
  return read(table, cluster, now).catch((error: unknown) => {
    if (error instanceof ServiceError || error instanceof UnreadableItemError) return error;
    throw error;
  });
}

async function read(table: Table, cluster: string, now: number): Promise<Memory> {
  const pk = clusterPartition(cluster);
  const [{ item }, watches, groups] = await Promise.all([
    ClusterRecord.open(table, cluster, now),
    new Records(table, WATCH).list({ pk, prefix: WATCH_PREFIX }),
    new Records(table, GROUP_RECORD).list({ pk, prefix: GROUP_PREFIX }),
  ]);
  return {
    item,
    watches: new Map(watches.records.map(({ value }) => [value.instance.id, value])),
    groups: new Map(groups.records.map(({ value }) => [value.group, value])),
    unreadable: [...watches.unreadable, ...groups.unreadable],
  };
}
