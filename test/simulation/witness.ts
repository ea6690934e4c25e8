// Invariants 1 to 3, checked against the world's own truth at the moment that a termination is requested.
import { EPOCH } from '../../cli/simulator/machine.js';
import { evidenceKeys } from '../../lambda/core/evidence/bundle.js';
import { HOUR, MINUTE } from '../../lambda/core/util/time.js';
import { AILMENTS } from './cases.js';
import { intercepted } from './faults.js';

/** By how much what joinwatch reads of EC2 may trail the truth. */
const EC2_LAG = 3 * MINUTE;

export class Witness {
  violations = [];
  paused = false;
  resumedAt = -Infinity;
  /** The last of two or more passes in a row that ended blind. */
  blindUntil = -Infinity;
  blindPasses = 0;

  constructor(simulation, isRestored) {
    this.isRestored = isRestored;
    this.simulation = simulation;
    this.cluster = simulation.scenario.config.clusters[0];
  }

  passEnded(summary, startedAt) {
    if (summary.ran && summary.blind && ++this.blindPasses >= 2) this.blindUntil = startedAt;
  }

  /** Watches one pass's ports, below the faults, so that it sees what really happened. */
  observe(ports, onClaim) {
    const { world } = this.simulation;
    const pass = { claimedAt: -Infinity, list: undefined };
    return intercepted(ports, async (name, [argument], proceed) => {
      if (name === 'scaling.terminate') this.judge(world.machine(argument), pass);
      const result = await proceed();
      if (name === 'cluster.nodes') {
        this.blindPasses = 0;
        pass.list = { time: world.time, paused: this.paused, nodes: result };
      }
      const claim = name === 'table.put' && argument.sk === 'cluster' && argument.body.replacements.at(-1);
      if (
        claim &&
        claim.status === 'intent' &&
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

  judge(machine, pass) {
    const { world, bucket, watches } = this.simulation;
    const { spec, tags } = machine;
    const { mode, grace, budget, replaceOn } = this.cluster;
    const now = world.time;
    const checkedAt = Math.max(pass.claimedAt, pass.list?.time ?? -Infinity);
    const listed = new Set(pass.list?.nodes.map(({ name }) => name));
    const joined = [...world.everyMachine].filter(
      (other) => other.isAlive(now) && watches.get(other.id)?.state === 'joined',
    );
    const recent = world.terminated.filter((other) => other !== machine && now - other.replacedAt < HOUR);
    const peers = world
      .inGroup(spec.group)
      .filter((other) => other.spec.launchAt <= now && other.spec.launchAt >= spec.launchAt - 30 * MINUTE);
    const failedPeers = peers.filter(
      ({ id, spec }) => watches.get(id)?.state === 'failed' && !(spec.readyAt <= now),
    ).length;
    const helps = AILMENTS[tags.ailment].helps ?? (tags.ailment === 'none' ? 'if-listed' : undefined);
    const bundle = bucket.objects.get(evidenceKeys('demo', machine.id).bundle);
    // With its logs out of reach, all that anyone can know of it is that it is silent.
    const isUnknown =
      bundle !== undefined && JSON.parse(bundle).diagnosis.cause === 'unknown' && replaceOn.includes('unknown');
    const hasSibling = world
      .inGroup(spec.group)
      .some((other) => other.spec.templateVersion === spec.templateVersion && other.spec.readyAt <= now);

    const forbidden = {
      'the mode is not replace': mode !== 'replace',
      'it was registered':
        !this.isRestored(checkedAt) &&
        (machine.node(checkedAt) !== undefined || machine.nodeEvents(checkedAt).length > 0),
      'its log shows that it registered': tags.ailment === 'registered' && bundle?.includes('Successfully registered'),
      'it is protected':
        spec.terminationProtection ||
        spec.scaleInProtection ||
        'joinwatch:replace' in tags ||
        'k8s.io/role/control-plane' in tags,
      'it is to be ignored': 'joinwatch:ignore' in tags,
      'the cluster was paused': pass.pausedAtClaim || pass.list?.paused,
      'joinwatch was blind': !pass.list || world.outage('kubernetes', checkedAt) !== undefined,
      'the Node list was foreign': !listed.has(world.founders[0].nodeName),
      'the Node list lacked most Nodes':
        joined.filter(({ nodeName }) => !listed.has(nodeName)).length * 2 > joined.length + 1,
      'its grace had not ended':
        now < Math.max(spec.launchAt, spec.group === undefined ? 0 : (spec.inServiceAt ?? 0)) + grace,
      'the fresh grace had not ended': now < this.blindUntil + grace,
      'it was restarted': spec.restartAt < now - EC2_LAG,
      'it is old': now - spec.launchAt > grace + HOUR + MINUTE,
      'it is in no group': spec.group === undefined,
      'a fresh instance cannot help': !isUnknown && (helps === undefined || helps === 'if-listed'),
      'its successor has the same address': !isUnknown && helps === 'address' && !spec.publicIp,
      'no sibling has joined':
        !(helps === 'address' && spec.publicIp) && (isUnknown || helps === 'sibling') && !hasSibling,
      'most of its group failed': failedPeers >= 5 && failedPeers * 2 > peers.length,
      "the group's budget was spent": recent.filter((other) => other.spec.group === spec.group).length >= budget.group,
      "the cluster's budget was spent": recent.length >= budget.cluster,
      'the loop outlasted the brake': this.failedAncestors(machine) >= 3,
      'its evidence was not stored': bundle === undefined,
      'its stored evidence names another cause':
        bundle !== undefined && JSON.parse(bundle).diagnosis.cause !== watches.get(machine.id).cause,
    };
    for (const [why, holds] of Object.entries(forbidden)) {
      if (holds) this.violations.push(`${machine.id} was terminated at ${now / 1000}s although ${why}`);
    }
  }

  /** Replacements in a row that led to this machine, since a person resumed or a successor in its group became Ready. */
  failedAncestors(machine) {
    const { world } = this.simulation;
    const recoveries = world
      .inGroup(machine.spec.group)
      .filter(({ predecessor, spec }) => predecessor && spec.readyAt <= world.time);
    const since = Math.max(this.resumedAt, ...recoveries.map(({ spec }) => spec.readyAt));
    let count = 0;
    for (let link = machine.predecessor; link && link.replacedAt > since; link = link.predecessor) count++;
    return count;
  }
}
