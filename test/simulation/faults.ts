// Stands between the real core and the simulated ports, and makes them misbehave.
import { ClusterError, ServiceError } from '../../lambda/core/util/errors.js';
import { MINUTE, SECOND } from './truth.js';

/** The process died: this call and all its later ones do nothing. */
export class Crash extends Error {}

const WITHOUT_EFFECT = new Set(['clock', 'telemetry']);
const FINAL = new Set(['scaling.terminate', 'scaling.detach', 'compute.terminate', 'cluster.deleteNodeClaim']);
const STALENESS = 2 * MINUTE;

/** One invocation of a function, which can crash, or freeze while later ones run. */
export class Invocation {
  crashed = false;
  frozen = undefined;
  thawAt = Infinity;
  thaw = () => {};
  /** Settles when the invocation freezes. */
  freezes = new Promise((resolve) => (this.onFreeze = resolve));

  freeze(until) {
    this.thawAt = until;
    this.frozen = new Promise((resolve) => {
      this.thaw = () => {
        this.frozen = undefined;
        this.freezes = new Promise((again) => (this.onFreeze = again));
        resolve();
      };
    });
    this.onFreeze();
  }
}

/** Sends every call of every port through `intercept(name, args, proceed)`. */
export function intercepted(ports, intercept) {
  const wrap = (portName, port) =>
    new Proxy(port, {
      get(target, method) {
        const value = target[method];
        if (typeof value !== 'function' || method === 'locate') return value;
        return (...args) => intercept(`${portName}.${String(method)}`, args, () => value.apply(target, args));
      },
    });
  return Object.fromEntries(
    Object.entries(ports).map(([name, port]) => [name, WITHOUT_EFFECT.has(name) ? port : wrap(name, port)]),
  );
}

/** `strikes(fault)` says whether that fault hits the call at hand. */
export function withFaults(ports, { world, invocation, strikes }) {
  const checkpoint = async (mayFreeze) => {
    if (mayFreeze && !invocation.frozen && strikes('stall'))
      invocation.freeze(world.time + (strikes('coin') ? 1 : 3) * MINUTE);
    while (invocation.frozen) await invocation.frozen;
    invocation.crashed ||= strikes('crash');
    if (invocation.crashed) throw new Crash();
  };
  const failure = (name, fault) =>
    name.startsWith('cluster.')
      ? new ClusterError(strikes('coin') ? 'incomplete' : 'unreachable', 'injected')
      : new ServiceError(name, fault, 'injected');
  const stale = ({ id }) => world.machine(id).describe(world.time - STALENESS) ?? [];

  return intercepted(ports, async (name, _args, proceed) => {
    // A request times out in seconds, so a termination cannot land minutes after it was sent.
    await checkpoint(!FINAL.has(name));
    if (strikes('error')) throw failure(name, strikes('coin') ? 'throttled' : 'unavailable');
    const isStale = /^compute\..*instances/i.test(name) && strikes('staleRead');
    const result = isStale ? mapInstances(await proceed(), stale) : await proceed();
    if (strikes('slow')) world.time += (strikes('coin') ? 1 : 9) * SECOND;
    await checkpoint(true);
    if (strikes('lostReply')) throw failure(name, 'unavailable');
    return result;
  });
}

/** `flatMap` over the instances in a reply of EC2's, which is a list or one page. */
export function mapInstances(reply, change) {
  return Array.isArray(reply) ? reply.flatMap(change) : { ...reply, instances: reply.instances.flatMap(change) };
}

/** As after an etcd restore: only the oldest Node is left. */
export function withRestoredCluster(ports, world, isRestored) {
  return intercepted(ports, async (name, _args, proceed) => {
    const result = await proceed();
    if (name === 'cluster.nodeEvents' && isRestored(world.time)) return [];
    return name === 'cluster.nodes' && isRestored(world.time)
      ? result.filter(({ name }) => name === world.founders[0].nodeName)
      : result;
  });
}

/** Loses, repeats, delays and reorders. Returns what arrives now; `delayed` keeps the rest. */
export function garble(events, delayed, strikes) {
  const arriving = [];
  for (const event of [...events, ...delayed.splice(0)]) {
    if (!strikes('eventTrouble')) arriving.push(event);
    else if (strikes('coin')) {
      delayed.push(event);
      if (strikes('coin')) arriving.unshift(event);
    }
  }
  return arriving;
}
