import { readFileSync } from 'node:fs';
import { loadScenario, parseScenario } from '../../cli/simulator/load.js';
import { EPOCH } from '../../cli/simulator/machine.js';
import { resultOf } from '../../cli/simulator/result.js';
import { Simulation } from '../../cli/simulator/simulation.js';
import { ServiceError } from '../../lambda/core/util/errors.js';

export const SCENARIOS = new URL('../../events/scenarios/', import.meta.url).pathname;
export const TAGS = { 'kubernetes.io/cluster/demo': 'owned' };
export const GEO_LOGS = { nodeup: 'logs/nodeup-403.log', probe: 'logs/probe-geo-blocked.log' };
export const PANIC_LOGS = { console: 'logs/panic-console.log' };

export const worker = (more = {}) => ({ group: 'workers', tags: TAGS, ...more });
export const healthy = (more = {}) => worker({ readyAt: '90s', ...more });
/** Passes every guard, unless `more` says otherwise. */
export const geoBlocked = (more = {}) => worker({ publicIp: true, logs: GEO_LOGS, ...more });

const logs = new Map();
/** A log is a file of the scenarios' folder, or else is its own text. */
function readLog(path) {
  if (!path.startsWith('logs/')) return path;
  if (!logs.has(path)) logs.set(path, readFileSync(SCENARIOS + path, 'utf8'));
  return logs.get(path);
}

/** `cluster` holds the settings of the cluster `demo`, which is in replace mode unless they say otherwise. */
export function simulate({ cluster = {}, settings = {}, ...scenario }) {
  const config = { clusters: [{ name: 'demo', mode: 'replace', ...cluster }], ...settings };
  return new Simulation(parseScenario({ config, until: '30m', ...scenario }, 'test', readLog));
}

export async function outcomeOf(simulation) {
  await simulation.run();
  const result = resultOf(simulation);
  const minute = (instant) => (instant === undefined ? null : (instant - EPOCH) / 60_000);
  return {
    ...result,
    simulation,
    first: result.instances[0],
    /** By the end of its id. */
    instance: (suffix) => result.instances.find(({ id }) => id.endsWith(suffix)),
    failedAt: (suffix) =>
      minute(
        simulation.changes.findLast(({ watch }) => watch.instance.id.endsWith(suffix) && watch.failedAt)?.watch
          .failedAt,
      ),
    terminatedAt: simulation.world.terminated.map(({ replacedAt }) => replacedAt / 60_000),
    /** Such as "8 opened unknown": the minute, the kind and the cause. */
    told: result.alerts.map(({ atSeconds, kind, cause }) => `${atSeconds / 60} ${kind} ${cause}`),
    messages: [...simulation.delivered.values()].map(({ alert }) => alert),
  };
}

export const replay = (scenario) => outcomeOf(simulate(scenario));
export const replayFile = (name) => outcomeOf(new Simulation(loadScenario(`${SCENARIOS}${name}.json`)));

/** Runs `action` just before the pass of this minute. */
export function beforePass(simulation, minute, action) {
  const reconcileAll = simulation.reconcileAll.bind(simulation);
  simulation.reconcileAll = async () => {
    if (simulation.world.time === minute * 60_000) await action(simulation);
    return reconcileAll();
  };
  return simulation;
}

/** Makes one method of a port fail during the minutes for which `when` is true. */
export function failing(simulation, port, method, when, error: Error = new ServiceError(method, 'throttled', 'no')) {
  const target = simulation.reconcilers[0].ports[port];
  const original = target[method].bind(target);
  target[method] = (...args) => (when(simulation.world.time / 60_000) ? Promise.reject(error) : original(...args));
  return simulation;
}
