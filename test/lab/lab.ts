import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BOOTS } from './boots.js';
import { startCluster, type Cluster } from './cluster.js';
import { cached, startGuest } from './guest.js';
import { SCRIPT_PATH, startHosts } from './hosts.js';

export interface Lab {
  folder: string;
  cluster: Cluster;
  guest: ReturnType<typeof startGuest>;
}

/** Most of a boot comes before its user data, so that part runs once and is saved. */
async function resumeGuest(folder: string, stops: (() => unknown)[], userData: string) {
  const saved = cached('saved');
  const disk = join(saved, 'disk.img');
  if (!existsSync(join(saved, 'console.log'))) {
    mkdirSync(saved, { recursive: true });
    execFileSync('cp', ['--sparse=always', cached('disk.img'), disk]);
    const first = startGuest(folder, stops, { disk, keepWrites: true });
    await first.untilConsoleShows(/running 'modules:final'/);
    await first.run('until [ -p /run/lab-script ]; do sleep 0.1; done');
    await first.save(saved);
  }
  const guest = startGuest(folder, stops, { disk, saved });
  await guest.untilResumed();
  const script = btoa(`#!/bin/bash\nset -euo pipefail\n${userData}\n`);
  await guest.run(`echo ${script} | base64 -d | install /dev/stdin ${SCRIPT_PATH}; echo >/run/lab-script`);
  return guest;
}

/** Boots a guest against a new cluster, calls `use` once the boot has got as far as it will, and removes both. */
export async function withBoot<T>(name: string, use: (lab: Lab) => Promise<T>): Promise<T> {
  const { userData, prepare, kernelArguments, until = /Cloud-init v\. \S+ finished/, settle } = BOOTS[name];
  const folder = mkdtempSync(join(tmpdir(), 'joinwatch-lab-'));
  const stops: (() => unknown)[] = [() => rmSync(folder, { recursive: true })];
  try {
    const cluster = await startCluster(folder, stops);
    await prepare?.(cluster);
    await startHosts(stops);
    const guest = kernelArguments
      ? startGuest(folder, stops, { disk: cached('disk.img'), kernelArguments })
      : await resumeGuest(folder, stops, userData(cluster));
    await guest.untilConsoleShows(until);
    if (settle) await guest.run(settle);
    return await use({ folder, cluster, guest });
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}
