// What `joinwatch replay --json` prints.
import { pick } from 'es-toolkit';
import type { Alert } from '../../lambda/core/model/alert.js';
import type { Action, Reason } from '../../lambda/core/model/reasons.js';
import { SECOND } from '../../lambda/core/util/time.js';
import { actionOf, type Watch } from '../../lambda/core/model/watch.js';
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
