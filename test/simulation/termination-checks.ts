// Checks each termination against the world's own truth, at the moment that it is requested.
import { EPOCH } from '../../cli/simulator/machine.js';
import { intercepted } from './faults.js';
import { BOOTS, reasonToSpare } from './fleet.js';
import { HOUR, MINUTE } from './truth.js';

/** By how much what joinwatch reads of EC2 may trail the truth. */
const EC2_LAG = 3 * MINUTE;

export class TerminationChecker {
  violations = [];
  paused = false;
  resumedAt = -Infinity;
  /** The last of two or more passes in a row that ended blind. */
  blindUntil = -Infinity;
  blindPasses = 0;

  constructor(truth) {
    this.truth = truth;
    this.world = truth.world;
  }

  passEnded(summary, startedAt) {
    if (summary.ran && summary.blind && ++this.blindPasses >= 2) this.blindUntil = startedAt;
  }

  /** Watches one pass's ports, below the faults, so that it sees what really happened. */
  observe(ports, onClaim) {
    const { world, truth } = this;
    const pass = { startedAt: world.time, claimedAt: -Infinity, list: undefined };
    return intercepted(ports, async (name, [argument], proceed) => {
      if (name === 'scaling.terminate') this.check(world.machine(argument), pass);
      const result = await proceed();
      if (name === 'cluster.nodes') {
        this.blindPasses = 0;
        pass.list = { time: world.time, paused: this.paused, nodes: result };
      }
      if (name !== 'table.put') return result;

      const [kind, id] = argument.sk.split('#');
      if (kind === 'watch' && !truth.watchedSince.has(id)) truth.watchedSince.set(id, world.time);
      const claim = kind === 'cluster' && argument.body.replacements.at(-1);
      if (
        claim?.status === 'intent' &&
        claim.instanceId !== pass.claim?.instanceId &&
        EPOCH + world.time - claim.claimedAt < MINUTE
      ) {
        Object.assign(pass, { claim, claimedAt: world.time });
        await onClaim(world.machine(claim.instanceId));
        pass.pausedAtClaim = this.paused;
      }
      return result;
    });
  }

  check(machine, pass) {
    const verdicts = this.truth.verdicts();
    const forbidden = {
      ...this.aboutTheMachine(machine),
      ...this.aboutTheCluster(machine, pass, verdicts),
      ...this.aboutTheCause(machine, verdicts.get(machine.id)),
      ...this.aboutTheBrakes(machine, pass),
    };
    const where = `${machine.id} at ${this.world.time / 1000}s`;
    for (const [why, holds] of Object.entries(forbidden))
      if (holds) this.violations.push({ rule: `terminated although ${why}`, where });
  }

  aboutTheMachine(machine) {
    const { spec } = machine;
    const now = this.world.time;
    const grace = this.truth.graceOf(machine);
    return {
      ...(reasonToSpare(machine) && { [reasonToSpare(machine)]: true }),
      'its grace had not ended': now < this.truth.inServiceAt(machine) + grace,
      'the fresh grace had not ended': now < this.blindUntil + grace,
      'it was restarted': spec.restartAt < now - EC2_LAG,
      'it is old': now - spec.launchAt > grace + HOUR + MINUTE,
      'it is in no group': spec.group === undefined,
    };
  }

  aboutTheCluster(machine, pass, verdicts) {
    const { world, truth } = this;
    const checkedAt = Math.max(pass.claimedAt, pass.list?.time ?? -Infinity);
    const listed = new Set(pass.list?.nodes.map(({ name }) => name));
    const joined = world.machines.filter(
      (other) => other.isAlive(world.time) && verdicts.get(other.id)?.state === 'joined',
    );
    const unlisted = joined.filter(({ nodeName }) => !listed.has(nodeName));
    return {
      'the mode is not replace': truth.cluster.mode !== 'replace',
      'the cluster was paused': pass.pausedAtClaim || pass.list?.paused,
      'it was registered':
        !truth.isRestored(checkedAt) &&
        (machine.node(checkedAt) !== undefined || machine.nodeEvents(checkedAt).length > 0),
      'joinwatch was blind': !pass.list || pass.list.time < pass.claimedAt,
      'the Node list was foreign': !listed.has(world.founders[0].nodeName),
      'the Node list lacked most Nodes': unlisted.length * 2 > joined.length + world.founders.length + 1,
    };
  }

  aboutTheCause({ id, spec, tags }, verdict) {
    const { world, truth } = this;
    const bundle = truth.simulation.bucket.objects.get(`demo/${id}/evidence.json`);
    const storedCause = bundle && JSON.parse(bundle).diagnosis.cause;
    // With its logs out of reach, all that anyone can know of it is that it is silent.
    const helps =
      storedCause === 'unknown' ? truth.cluster.replaceOn.includes('unknown') && 'sibling' : BOOTS[tags.boot].helps;
    const hasSibling = world
      .inGroup(spec.group)
      .some((other) => other.spec.templateVersion === spec.templateVersion && truth.hasJoined(other, world.time));
    const isMentionOnly = !helps && !BOOTS[tags.boot].cause && spec.logs.console !== undefined;
    return {
      'its log shows that it registered': tags.boot === 'registered' && bundle?.includes('Successfully registered'),
      'its log only mentions a fault': isMentionOnly,
      'a fresh instance cannot help': !helps && !isMentionOnly,
      'its successor has the same address': helps === 'address' && !spec.publicIp,
      'no sibling has joined': helps === 'sibling' && !hasSibling,
      'its evidence was not stored': bundle === undefined,
      'its stored evidence names another cause': bundle !== undefined && storedCause !== verdict.cause,
    };
  }

  aboutTheBrakes(machine, pass) {
    const { world } = this;
    const { budget } = this.truth.cluster;
    const isSibling = ({ spec }) => spec.group === machine.spec.group;
    const earlier = world.terminated.filter((other) => other !== machine);
    const recent = earlier.filter(({ replacedAt }) => world.time - replacedAt < HOUR);
    return {
      "most of its group's launches failed": this.isMassFailure(world.machines.filter(isSibling), machine, pass),
      "most of the cluster's launches failed": this.isMassFailure(world.machines, machine, pass),
      "its group's last three replacements failed": this.lastThreeFailed(earlier.filter(isSibling), pass),
      "the cluster's last three replacements failed": this.lastThreeFailed(earlier, pass, 2),
      "the group's budget was spent": recent.filter(isSibling).length >= budget.group,
      "the cluster's budget was spent": recent.length >= budget.cluster,
    };
  }

  /** Of the launches since 30 minutes before this one, five or more failed or are overdue, and they are over half. */
  isMassFailure(machines, { spec: { launchAt } }, { startedAt }) {
    const { world, truth } = this;
    const launches = machines.filter(
      ({ spec }) => launchAt - 30 * MINUTE <= spec.launchAt && spec.launchAt <= world.time,
    );
    const failed = launches.filter((other) => truth.isWatched(other, world.time) && truth.hasFailed(other, startedAt));
    return failed.length >= 5 && failed.length * 2 > launches.length;
  }

  /** Counts only those since a person last resumed, or a successor last joined. */
  lastThreeFailed(replaced, { startedAt }, leastGroups = 1) {
    const { world, truth } = this;
    const successorOf = (machine) => world.machines.find(({ predecessor }) => predecessor === machine);
    const joins = replaced.map(successorOf).filter((successor) => truth.hasJoined(successor, world.time));
    const since = Math.max(this.resumedAt, ...joins.map(({ spec }) => spec.readyAt));
    const successors = replaced
      .filter(({ replacedAt }) => replacedAt > since)
      .slice(-3)
      .map(successorOf);
    return (
      successors.length === 3 &&
      new Set(successors.map(({ spec }) => spec.group)).size >= leastGroups &&
      successors.every((successor) => truth.isWatched(successor, world.time) && truth.hasFailed(successor, startedAt))
    );
  }
}
