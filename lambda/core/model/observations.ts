// What EC2 and Auto Scaling say of an instance, put on its watch. None of it changes the status, except a restart.
import type { ClusterConfig } from '../config/config.js';
import { withChanges } from '../util/json.js';
import { MINUTE } from '../util/time.js';
import { isHeld } from './deadlines.js';
import type { FleetEvent } from './events.js';
import { hasEnded, type Group, type Instance } from './ec2.js';
import { machineOf, taggedGrace } from './machine.js';
import { autoScalingGroupOf } from './tags.js';
import { restart } from './transitions.js';
import { isWarm, type Watch } from './watch.js';

/** EC2 is eventually consistent, so only a long absence means that an instance is gone. */
const MISSING_MEANS_GONE = 10 * MINUTE;

export function withInstance(watch: Watch, instance: Instance, cluster: ClusterConfig, now: number): Watch {
  const known = watch.instance;
  if (watch.leftAt !== undefined || instance.launchedAt < known.launchedAt) return watch;
  const listed = withExit(watch, { missingSince: undefined });
  if (hasEnded(instance)) {
    // A terminated instance loses its addresses and soon its tags, so keep those that we knew.
    const { state, stateReason } = instance;
    const ended = { ...listed, instance: { ...known, state, stateReason }, leftAt: now };
    return stateReason?.startsWith('Server.Spot') ? withExit(ended, { planned: true }) : ended;
  }
  const current = instance.launchedAt > known.launchedAt ? restart(listed) : listed;
  const machine = machineOf(instance, cluster, watch);
  // A detached instance has lost its group's tag, and is still that group's launch. Its owner is read from its tags.
  if (autoScalingGroupOf(instance) === undefined) machine.group = watch.group ?? machine.group;
  return withChanges(current, machine);
}

/** EC2 answered, and did not list it. */
export function withoutInstance(watch: Watch, now: number): Watch {
  if (watch.leftAt !== undefined) return watch;
  const { missingSince = now } = watch.exit;
  return { ...withExit(watch, { missingSince }), leftAt: now - missingSince >= MISSING_MEANS_GONE ? now : undefined };
}

/** The same in any order and any number of times. */
export function withEvent(watch: Watch, event: FleetEvent, now: number): Watch {
  const { inServiceAt = 0, seenInServiceAt = 0, heldAt = 0 } = watch.lifecycle;
  const { planned } = watch.exit;
  switch (event.kind) {
    case 'seen':
      return watch;
    case 'in-service':
      // Nothing depends on it once the instance has joined.
      return watch.status === 'joined' ? watch : withLifecycle(watch, { inServiceAt: Math.max(event.at, inServiceAt) });
    case 'warmed':
      return event.at > Math.max(inServiceAt, seenInServiceAt, heldAt) ? hold(watch, 'Warmed', event.at) : watch;
    case 'spot-warning':
      return withExit(watch, { planned: true });
    case 'left':
      return {
        ...withExit(watch, { planned: planned || (event.planned ?? planned), missingSince: undefined }),
        leftAt: Math.min(watch.leftAt ?? now, event.at),
      };
    case 'launch-failed':
      return withExit(watch, { launchFailure: event.message, planned: planned ?? false });
  }
}

/** `seenAt` is when Auto Scaling answered, which may be well after the pass began. */
export function withLifecycleState(watch: Watch, state: string, now: number, seenAt: number): Watch {
  // An instance can sit in a warm pool for months, and is not worth a write at every sweep.
  if (isHeld(state)) return state === watch.lifecycle.state && isWarm(watch) ? watch : hold(watch, state, now);
  if (state.startsWith('Terminat')) return { ...withLifecycle(watch, { state }), leftAt: now };
  return withLifecycle(watch, { state, seenInServiceAt: watch.lifecycle.seenInServiceAt ?? seenAt });
}

/** A group's grace tag need not propagate to its instances, and still says what its owner wants. */
export function withGroup(watch: Watch, group: Group | undefined, cluster: ClusterConfig): Watch {
  const groupGrace = taggedGrace(group?.tags ?? {});
  return groupGrace === watch.groupGrace
    ? watch
    : { ...watch, ...machineOf(watch.instance, cluster, { ...watch, groupGrace }) };
}

const hold = (watch: Watch, state: string, heldAt: number) =>
  withLifecycle(watch, { state, heldAt, seenInServiceAt: undefined });

const withLifecycle = (watch: Watch, change: Watch['lifecycle']): Watch =>
  withChanges(watch, { lifecycle: withChanges(watch.lifecycle, change) });

const withExit = (watch: Watch, change: Watch['exit']): Watch =>
  withChanges(watch, { exit: withChanges(watch.exit, change) });
