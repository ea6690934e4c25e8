// Checks each termination, deleted NodeClaim and kept machine against the world's own truth, at the moment that it is requested.
import { EPOCH } from '../../cli/simulator/machine.js';
import { intercepted } from './faults.js';
import { BOOTS, reasonToSpare } from './fleet.js';
import { groupOf, HOUR, MINUTE, usableAt, vacatedAt } from './truth.js';

/** By how much what joinwatch reads of EC2 may trail the truth. */
const EC2_LAG = 3 * MINUTE;

export class TerminationChecker {
  violations = [];
  paused = false;
  resumedAt = -Infinity;
  /** The last of two or more passes in a row that ended blind. */
  blindUntil = -Infinity;
  blindPasses = 0;
  /** For each kept machine, the start of the pass that kept it. */
  keptSince = new Map();

  constructor(truth) {
    this.truth = truth;
    this.world = truth.world;
  }

  passEnded(summary, startedAt) {
    if (summary.ran && summary.blind && ++this.blindPasses >= 2) this.blindUntil = startedAt;
  }

  /** Watches one pass's ports, below the faults, so that it sees what really happened. */
  observe(ports, { onClaim, onDelete }) {
    const { world, truth } = this;
    const pass = { startedAt: world.time, claimedAt: -Infinity, list: undefined };
    const claimed = async (id) => {
      pass.claimedAt = world.time;
      await onClaim(world.machine(id));
      pass.pausedAtClaim = this.paused;
    };
    return intercepted(ports, async (name, [argument, second], proceed) => {
      if (name === 'scaling.terminate') this.violations.push(...this.check(world.machine(argument), pass));
      if (name === 'compute.terminate') this.violations.push(...this.checkKept(world.machine(argument), pass));
      if (name === 'scaling.detach') this.violations.push(...this.check(world.machine(second), pass, 'kept'));
      if (name === 'cluster.deleteNodeClaim')
        return this.deleteClaim(world.machine(argument.uid), pass, onDelete, proceed);

      const result = await proceed();
      if (name === 'scaling.detach') this.keptSince.set(second, pass.startedAt);
      // A kept machine needs no claim on the budget. Its last checks begin with this call.
      if (name === 'compute.terminationProtected' && this.keptSince.has(argument)) await claimed(argument);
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
        pass.claim = claim;
        await claimed(claim.instanceId);
      }
      return result;
    });
  }

  /** A request that its preconditions stop does no harm. */
  async deleteClaim(machine, pass, onDelete, proceed) {
    onDelete(machine);
    const violations = this.check(machine, pass);
    const result = await proceed();
    if (result === 'deleted') this.violations.push(...violations);
    return result;
  }

  check(machine, pass, verb = 'terminated') {
    const verdicts = this.truth.verdicts();
    const verdict = verdicts.get(machine.id);
    // Karpenter drains the Node of a claim that has registered.
    const isDrained = machine.spec.nodePool !== undefined && machine.registersAt <= this.world.time;
    return this.broken(verb, machine, {
      ...this.aboutTheMachine(machine),
      ...this.aboutTheCluster(pass, verdicts),
      ...(isDrained ? this.aboutTheClaim(machine, verdict) : this.aboutTheNode(machine, pass)),
      ...this.aboutTheCause(machine, verdict),
      ...this.aboutTheBrakes(machine, pass),
      'it is old': this.world.time - machine.spec.launchAt > this.truth.graceOf(machine) + HOUR + MINUTE,
      '`keep` is not set': verb === 'kept' && this.truth.cluster.keep === undefined,
    });
  }

  /** Its cause and the brakes had their say when it was kept. */
  checkKept(machine, pass) {
    return this.broken('terminated', machine, {
      ...this.aboutTheMachine(machine),
      ...this.aboutTheCluster(pass, this.truth.verdicts()),
      ...this.aboutTheNode(machine, pass),
      'it was never kept': !this.keptSince.has(machine.id),
      'its kept time was not up': this.world.time < this.keptSince.get(machine.id) + this.truth.cluster.keep,
    });
  }

  broken(verb, { id }, forbidden) {
    const where = `${id} at ${this.world.time / 1000}s`;
    return Object.keys(forbidden).flatMap((why) => (forbidden[why] ? { rule: `${verb} although ${why}`, where } : []));
  }

  /** The preconditions leave no gap, so what counts is the moment of the deletion. */
  aboutTheClaim(machine, { cause }) {
    return {
      'its Node had been usable': usableAt(machine) <= this.world.time,
      'its claim had registered, and `replaceOn` does not name its cause':
        !this.truth.cluster.replaceOn.includes(cause),
    };
  }

  aboutTheNode(machine, pass) {
    const checkedAt = Math.max(pass.claimedAt, pass.list?.time ?? -Infinity);
    const bundle = this.truth.simulation.bucket.objects.get(`demo/${machine.id}/evidence.json`);
    return {
      'it was registered':
        !this.truth.isRestored(checkedAt) &&
        (machine.node(checkedAt) !== undefined || machine.nodeEvents(checkedAt).length > 0),
      'its log shows that it registered':
        machine.tags.boot === 'registered' && bundle?.includes('Successfully registered'),
    };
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
      'it is in no group': groupOf(machine) === undefined,
    };
  }

  aboutTheCluster(pass, verdicts) {
    const { world, truth } = this;
    const listed = new Set(pass.list?.nodes.map(({ name }) => name));
    const joined = world.machines.filter(
      (other) => other.isAlive(world.time) && verdicts.get(other.id)?.state === 'joined',
    );
    const unlisted = joined.filter(({ nodeName }) => !listed.has(nodeName));
    return {
      'the mode is not replace': truth.cluster.mode !== 'replace',
      'the cluster was paused': pass.pausedAtClaim || pass.list?.paused,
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
    const { cause, helps: helpsAnyway } = storedCause === 'unknown' ? { cause: 'unknown' } : BOOTS[tags.boot];
    const helps = helpsAnyway ?? (truth.cluster.replaceOn.includes(cause) && 'sibling');
    const hasSibling = world.machines.some(
      (other) =>
        groupOf(other) === groupOf({ spec }) &&
        other.spec.templateVersion === spec.templateVersion &&
        truth.hasJoined(other, world.time),
    );
    const isMentionOnly = !helps && !BOOTS[tags.boot].cause && spec.logs.console !== undefined;
    return {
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
    const isSibling = (other) => groupOf(other) === groupOf(machine);
    const earlier = world.machines
      .filter((other) => other !== machine && vacatedAt(other) !== undefined)
      .sort((a, b) => vacatedAt(a) - vacatedAt(b));
    const recent = earlier.filter((other) => world.time - vacatedAt(other) < HOUR);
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
    const since = Math.max(this.resumedAt, ...joins.map(usableAt));
    const successors = replaced
      .filter((machine) => vacatedAt(machine) > since)
      .slice(-3)
      .map(successorOf);
    return (
      successors.length === 3 &&
      new Set(successors.map(groupOf)).size >= leastGroups &&
      successors.every((successor) => truth.isWatched(successor, world.time) && truth.hasFailed(successor, startedAt))
    );
  }
}
