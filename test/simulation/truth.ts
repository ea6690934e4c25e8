// What really happened to each machine, worked out from the simulated world and the documented rules, not by the core.
import { resultOf } from '../../cli/simulator/result.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

/** A pass to see it, and a few for its evidence or for its owner's word. */
export const TIME_TO_TELL = 7 * MINUTE;

export const groupOf = ({ spec }) => spec.group ?? spec.nodePool;
/** When joinwatch had its owner launch another in its place. */
export const vacatedAt = ({ detachedAt, replacedAt }) => detachedAt ?? replacedAt;
/** Every taint and resource that a history gives a Node is one that it must wait for. */
export const usableAt = ({ spec: { readyAt = Infinity, node } }) =>
  Math.max(readyAt, ...Object.values(node.taints), ...Object.values(node.resources));

export class Truth {
  /** When a fault was injected. */
  faultTimes = [];
  /** When the table first held a watch of each instance. Nobody can count a launch that they could not see. */
  watchedSince = new Map();

  constructor(simulation, writtenCluster, isRestored) {
    this.simulation = simulation;
    this.world = simulation.world;
    this.cluster = simulation.scenario.config.clusters[0];
    this.graceMinutes = writtenCluster.grace && parseInt(writtenCluster.grace);
    this.isRestored = isRestored;
  }

  graceOf({ spec, tags }) {
    return (this.graceMinutes ?? (spec.type.endsWith('.metal') || tags.boot === 'no-gpu' ? 20 : 8)) * MINUTE;
  }

  inServiceAt({ spec }) {
    return Math.max(spec.launchAt, spec.group === undefined ? 0 : (spec.inServiceAt ?? 0));
  }

  /** The end of its grace, which a restart begins again. */
  deadlineOf(machine) {
    return Math.max(this.inServiceAt(machine), machine.spec.restartAt ?? 0) + this.graceOf(machine);
  }

  hasJoined(machine, time = Infinity) {
    return usableAt(machine) <= time && usableAt(machine) < machine.endsAt;
  }

  /** A machine that may be no Node at all is not expected to become one. */
  shouldJoin({ tags }) {
    return !('joinwatch:ignore' in tags) && tags['kubernetes.io/cluster/demo'] === 'owned';
  }

  /** It has missed its deadline and still runs, or it was replaced. */
  hasFailed(machine, time) {
    if (!this.shouldJoin(machine) || this.hasJoined(machine, this.world.time)) return false;
    return machine.replacedAt !== undefined || (machine.isAlive(this.world.time) && this.deadlineOf(machine) <= time);
  }

  isWatched({ id }, time) {
    return this.watchedSince.get(id) <= time;
  }

  /** No fault and no outage touched joinwatch up to this time. */
  isUndisturbedUntil(time) {
    if (this.faultTimes[0] <= time || this.simulation.scenario.outages.some(({ from }) => from <= time)) return false;
    for (let minute = 0; minute <= time; minute += MINUTE) if (this.isRestored(minute)) return false;
    return true;
  }

  /** Each instance's state, cause and action, as `joinwatch replay --json` gives them. */
  verdicts() {
    return new Map(resultOf(this.simulation).instances.map((instance) => [instance.id, instance]));
  }
}
