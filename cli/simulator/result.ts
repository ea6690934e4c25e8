// What `joinwatch replay --json` prints.
import { pick } from 'es-toolkit';
import type { Alert } from '../../lambda/core/model/alert.js';
import type { Action, Reason } from '../../lambda/core/model/reasons.js';
import { summarise, type LaunchReport } from '../../lambda/core/report/launches/summary.js';
import { readStatistics } from '../../lambda/core/store/statistics.js';
import { SECOND } from '../../lambda/core/util/time.js';
import { actionOf, type Watch } from '../../lambda/core/model/watch.js';
import { EPOCH } from './machine.js';
import type { Simulation } from './simulation.js';

const ALERT_FIELDS = [
  'kind',
  'cause',
  'cluster',
  'incidentId',
  'severity',
  'headline',
  'counts',
  'resolution',
  'sharedBy',
  'reminder',
] as const;

export interface ReplayResult {
  instances: {
    id: string;
    state: Watch['status'];
    cause: string | null;
    action: Action;
    reason: Reason | null;
    failure: NonNullable<Watch['failure']> | null;
  }[];
  terminated: string[];
  alerts: ({ atSeconds: number; instances: string[] } & Pick<Alert, (typeof ALERT_FIELDS)[number]>)[];
  calls: Record<string, number>;
}

export function resultOf({ world, watches, delivered }: Simulation): ReplayResult {
  const launched = world.machines
    .filter(({ spec }) => spec.launchAt <= world.time)
    .sort((a, b) => a.spec.launchAt - b.spec.launchAt);
  return {
    instances: launched.map((machine) => {
      const unnoticed = world.homeOf(machine) ? (machine.isAlive(world.time) ? 'waiting' : 'gone') : 'ignored';
      const watch = watches.get(machine.id);
      const { status: state = unnoticed, cause = null, reason = null, failure = null } = watch ?? {};
      return { id: machine.id, state, cause, action: watch ? actionOf(watch) : 'none', reason, failure };
    }),
    terminated: world.terminated.map(({ id }) => id),
    alerts: [...delivered.values()].map(({ time, alert }) => ({
      atSeconds: time / SECOND,
      ...pick(alert, ALERT_FIELDS),
      instances: alert.instances.map(({ id }) => id),
    })),
    calls: Object.fromEntries(Object.entries(world.calls).sort(([a], [b]) => (a < b ? -1 : 1))),
  };
}

/** What `joinwatch report` would say of the whole scenario, at its end. */
export async function reportOf({ world, table, reconcilers }: Simulation): Promise<LaunchReport> {
  const firstLaunch = world.machines.reduce((first, { spec }) => Math.min(first, spec.launchAt), 0);
  const period = { from: EPOCH + firstLaunch, to: world.clock.now() };
  const clusters = reconcilers.map(async ({ settings: { cluster, installation } }) => ({
    name: cluster.name,
    ...installation,
    ...(await readStatistics(table, cluster.name, period)),
  }));
  return summarise(await Promise.all(clusters), period);
}
