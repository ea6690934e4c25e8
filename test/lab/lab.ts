import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BOOTS } from './boots.js';
import { startCluster, type Cluster } from './cluster.js';
import { startGuest } from './guest.js';
import { startHosts } from './hosts.js';

export interface Lab {
  folder: string;
  cluster: Cluster;
  guest: ReturnType<typeof startGuest>;
}

/** Boots a guest against a new cluster, calls `use` once the boot has got as far as it will, and removes both. */
export async function withBoot<T>(name: string, use: (lab: Lab) => Promise<T>): Promise<T> {
  const { userData, prepare, kernelArguments = '', until = /Cloud-init v\. \S+ finished/, settle } = BOOTS[name];
  const folder = mkdtempSync(join(tmpdir(), 'joinwatch-lab-'));
  const stops: (() => unknown)[] = [() => rmSync(folder, { recursive: true })];
  try {
    const cluster = await startCluster(folder, stops);
    await prepare?.(cluster);
    await startHosts(`#!/bin/bash\nset -euo pipefail\n${userData(cluster)}\n`, stops);
    const guest = startGuest(folder, kernelArguments, stops);
    await guest.untilConsoleShows(until);
    if (settle) await guest.run(settle);
    return await use({ folder, cluster, guest });
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}
