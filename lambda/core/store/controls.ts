// What people can tell a running reconciler: pause, resume, mute.
import type { ClusterItem, Mute, Pause } from '../model/cluster-item.js';
import type { Table } from '../model/ports.js';
import { forgive } from '../model/replacements.js';
import { ClusterRecord } from './cluster-record.js';

async function change(table: Table, cluster: string, now: number, how: (item: ClusterItem) => Partial<ClusterItem>) {
  await (await ClusterRecord.open(table, cluster, now)).update(how);
}

export function pauseCluster(table: Table, cluster: string, pause: Pause): Promise<void> {
  return change(table, cluster, pause.at, () => ({ pause }));
}

/** Also lifts the `replacements-failing` brake. */
export function resumeCluster(table: Table, cluster: string, now: number): Promise<void> {
  return change(table, cluster, now, ({ replacements }) => ({ pause: null, replacements: replacements.map(forgive) }));
}

/** Replaces any mute of the same topic and group, so one that ends at once unmutes. */
export function muteAlerts(table: Table, cluster: string, mute: Mute): Promise<void> {
  return change(table, cluster, mute.at, ({ mutes }) => ({
    mutes: [...mutes.filter(({ topic, group }) => topic !== mute.topic || group !== mute.group), mute].filter(
      ({ until }) => until > mute.at,
    ),
  }));
}
