// What people can tell a running reconciler: pause, resume, mute.
import type { Table } from '../model/ports.js';
import { forgive } from '../model/replacements.js';
import { ClusterRecord, type ClusterItem } from './cluster-item.js';

export type Pause = NonNullable<ClusterItem['pause']>;
export type Mute = ClusterItem['mutes'][number];

export function activePause({ pause }: ClusterItem, now: number): Pause | null {
  return pause && now < (pause.until ?? Infinity) ? pause : null;
}

export function isMuted({ mutes }: ClusterItem, topic: string, now: number): boolean {
  return mutes.some((mute) => now < mute.until && (mute.topic ?? topic) === topic);
}

export async function pauseCluster(table: Table, cluster: string, pause: Pause): Promise<void> {
  const record = await ClusterRecord.open(table, cluster, pause.at);
  await record.update(() => ({ pause }));
}

/** Also lifts the `replacements-failing` brake. */
export async function resumeCluster(table: Table, cluster: string, now: number): Promise<void> {
  const record = await ClusterRecord.open(table, cluster, now);
  await record.update(({ replacements }) => ({ pause: null, replacements: replacements.map(forgive) }));
}

/** Replaces any mute of the same topic, so one that ends at once unmutes. */
export async function muteAlerts(table: Table, cluster: string, mute: Mute): Promise<void> {
  const record = await ClusterRecord.open(table, cluster, mute.at);
  await record.update(({ mutes }) => ({
    mutes: [...mutes.filter(({ topic }) => topic !== mute.topic), mute].filter(({ until }) => until > mute.at),
  }));
}
