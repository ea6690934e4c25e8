// Every guard must pass before an instance is replaced. The first that objects is the reason that people see.
import { quoteForShell } from '../util/shell.js';
import { formatDuration, formatInstant, HOUR } from '../util/time.js';
import { GRACE_TAG, REPLACE_TAG } from '../model/tags.js';
import type { Facts, InstanceFacts } from './facts.js';
import type { Launches } from './launches.js';
import { FAILED_REPLACEMENTS_LIMIT } from '../model/replacements.js';
import type { Reason } from '../model/reasons.js';

const MASS_FAILURE_COUNT = 5;

export interface Objection {
  reason: Reason;
  detail: string;
  /** What a person can do instead. */
  advice: string | null;
  /** A fleet-wide brake has tripped, which escalates the incident. */
  brake?: true;
}

/** Undefined where the guard passes. */
type Grounds = Omit<Objection, 'reason'> | undefined;

export interface Guard<Known> {
  reason: Reason;
  check(facts: Known): Grounds;
}

function byHand({ instanceId, inAutoScalingGroup, autoMode }: InstanceFacts): string {
  if (autoMode)
    return `\`kubectl delete nodeclaim NAME\` (\`kubectl get nodeclaims -o wide | grep ${instanceId}\` shows the name)`;
  return inAutoScalingGroup
    ? `\`aws autoscaling terminate-instance-in-auto-scaling-group --instance-id ${instanceId} --no-should-decrement-desired-capacity\``
    : `\`aws ec2 terminate-instances --instance-ids ${instanceId}\``;
}

const resume = ({ cluster }: InstanceFacts) => `\`joinwatch resume --cluster ${quoteForShell(cluster)}\``;

function protection(facts: InstanceFacts): string | undefined {
  if (facts.controlPlane) return 'It is a control-plane or etcd machine.';
  if (facts.misspelledTag !== null)
    return `It or its group has the tag ${facts.misspelledTag}, which joinwatch does not know and which may be meant to protect it.`;
  if (facts.controlPlaneHint !== null)
    return `It may be a control-plane or etcd machine, going by the tag ${facts.controlPlaneHint}. If it is a worker, give its group \`role: worker\`.`;
  if (facts.optedOut) return `It or its group is opted out by a tag such as ${REPLACE_TAG}.`;
  if (facts.terminationProtected) return 'It has termination protection.';
  if (facts.scaleInProtected) return 'It has scale-in protection.';
  if (facts.unusableGraceTag !== null)
    return `Its ${GRACE_TAG} tag is not a duration from 1m to 1d, so its grace is unknown.`;
  return undefined;
}

function staleness({
  restarted,
  predatesInstallation,
  now,
  firstLaunchedAt,
  grace,
}: InstanceFacts): string | undefined {
  if (restarted) return 'It was restarted';
  if (predatesInstallation) return 'It was launched before joinwatch was installed';
  return now - firstLaunchedAt > grace + HOUR ? `It first booted over ${formatDuration(grace + HOUR)} ago` : undefined;
}

function groupProblem(facts: Facts): string | undefined {
  const { otherClusters, lifecycle, groupTagged, groupObstacle, cluster } = facts;
  if (groupObstacle !== null) return `Its Auto Scaling group ${groupObstacle}.`;
  if (!groupTagged) return `Its Auto Scaling group is not tagged for ${cluster}.`;
  if (otherClusters.length > 0) return `It is also tagged for ${otherClusters.join(', ')}, and may be a Node there.`;
  if (!facts.meantAsNode)
    return 'Nothing shows that it was meant to be a Node: its group has never made one, its tags do not say so, and its logs show no attempt to join.';
  return lifecycle === 'InService'
    ? undefined
    : `It is ${lifecycle ?? 'not listed'} in its Auto Scaling group, not InService.`;
}

function massFailure(scope: 'group' | 'cluster', { total, failed, late, young }: Launches): Grounds {
  const isMass = (count: number, of: number) => count >= MASS_FAILURE_COUNT && count * 2 > of;
  if (isMass(failed, total)) {
    const advice = 'Look for what they share: the template, the network or the control plane.';
    return { detail: `${failed} of the ${scope}'s last ${total} launches failed or are overdue.`, advice, brake: true };
  }
  // The first of a burst reaches its deadline before the rest, and must not be mistaken for a lone failure.
  if (!isMass(failed + late, total - young)) return undefined;
  return {
    detail: `${failed + late} of the ${scope}'s last ${total} launches have not joined; joinwatch waits to see how they end.`,
    advice: null,
  };
}

/** These need nothing but the instance, so most failures never cost a read of the whole fleet. */
export const INSTANCE_GUARDS: Guard<InstanceFacts>[] = [
  {
    reason: 'mode',
    check: (facts: InstanceFacts): Grounds =>
      facts.mode === 'notify'
        ? {
            detail: 'The cluster is in notify mode.',
            advice: `Once the cause is fixed, replace it with ${byHand(facts)}.`,
          }
        : undefined,
  },
  {
    reason: 'paused',
    check: (facts: InstanceFacts): Grounds => {
      if (!facts.pause) return undefined;
      const { by, reason, until } = facts.pause;
      return {
        detail: `Paused by ${by}${until === null ? '' : ` until ${formatInstant(until)}`}: ${reason}`,
        advice: `Run ${resume(facts)}.`,
      };
    },
  },
  {
    reason: 'protected',
    check: (facts: InstanceFacts): Grounds => {
      const detail = protection(facts);
      const caution = facts.controlPlane || facts.controlPlaneHint ? "Check etcd's quorum first. " : '';
      return detail ? { detail, advice: `${caution}To replace it by hand, run ${byHand(facts)}.` } : undefined;
    },
  },
  {
    reason: 'registered',
    check: (facts: InstanceFacts): Grounds => {
      if (!facts.registered) return undefined;
      const drain =
        facts.nodeName === null
          ? 'Check it for running pods'
          : `Run \`kubectl drain ${quoteForShell(facts.nodeName)} --ignore-daemonsets\``;
      return { detail: 'It registered as a Node, so it may hold pods.', advice: `${drain}, then ${byHand(facts)}.` };
    },
  },
  {
    reason: 'not-fresh',
    check: (facts: InstanceFacts): Grounds => {
      const why = staleness(facts);
      return why
        ? {
            detail: `${why}, so it may hold data or someone's work.`,
            advice: `If nobody needs it, run ${byHand(facts)}.`,
          }
        : undefined;
    },
  },
];

export const FLEET_GUARDS: Guard<Facts>[] = [
  {
    reason: 'cluster-unverified',
    check: ({ doubt, freshGraceEndsAt, now }: Facts): Grounds => {
      if (doubt !== null) return { detail: doubt, advice: 'Run `joinwatch doctor` to see what joinwatch can read.' };
      if (freshGraceEndsAt === null || now >= freshGraceEndsAt) return undefined;
      return {
        detail: `The Node list was unreadable or doubtful, so a fresh grace runs until ${formatInstant(freshGraceEndsAt)}.`,
        advice: null,
      };
    },
  },
  {
    reason: 'not-ours-to-replace',
    check: (facts: Facts): Grounds => {
      if (!facts.inAutoScalingGroup) {
        const detail =
          'It is in no Auto Scaling group. Karpenter, Auto Mode and Cluster API delete their own instances.';
        return { detail, advice: `If nothing manages it, run ${byHand(facts)}.` };
      }
      const detail = groupProblem(facts);
      return detail ? { detail, advice: `To replace it by hand, run ${byHand(facts)}.` } : undefined;
    },
  },
  {
    reason: 'cause',
    check: (facts: Facts): Grounds => {
      const advice = `Fix the cause, then run ${byHand(facts)}.`;
      if (facts.cause === 'unknown') {
        if (!facts.listedInReplaceOn)
          return {
            detail: 'The cause is unknown, and `replaceOn` does not list `unknown`.',
            advice: `To try a fresh instance, run ${byHand(facts)}.`,
          };
        return facts.evidenceComplete || !facts.evidenceStored
          ? undefined
          : { detail: 'The cause is unknown, and some evidence could not be collected.', advice };
      }
      if (facts.replaceability === 'no') return { detail: 'A fresh instance would fail the same way.', advice };
      if (facts.lastingFault !== null)
        return { detail: `It also has ${facts.lastingFault}, which a fresh instance would share.`, advice };
      return facts.confidence === 'low' ? { detail: 'The diagnosis is too uncertain to act on.', advice } : undefined;
    },
  },
  {
    reason: 'shared-egress',
    check: ({ replaceability, autoAssignedAddress, egressAddress }: Facts): Grounds => {
      if (autoAssignedAddress || !replaceability.startsWith('address')) return undefined;
      return {
        detail: `The refusal is tied to the source address, and a successor would leave through the same NAT or fixed address${egressAddress === null ? '' : `, ${egressAddress}`}.`,
        advice:
          'Give the NAT gateway another Elastic IP, or mirror the artifact in your own bucket or registry (on kOps: set `spec.assets.fileRepository`, then run `kops get assets --copy`).',
      };
    },
  },
  {
    reason: 'no-healthy-sibling',
    check: (facts: Facts): Grounds => {
      if (facts.siblingJoined || !facts.replaceability.endsWith('sibling')) return undefined;
      const why =
        facts.template === null
          ? 'It has no launch template to compare by'
          : `No instance of launch template ${facts.template} has joined`;
      return {
        detail: `${why}, so the template may be at fault.`,
        advice: `Check the template's last change, or try a fresh instance with ${byHand(facts)}.`,
      };
    },
  },
  {
    reason: 'mass-failure',
    check: ({ launches, clusterLaunches }: Facts): Grounds => {
      const grounds = [massFailure('group', launches), massFailure('cluster', clusterLaunches)];
      return grounds.find((each) => each?.brake) ?? grounds.find(Boolean);
    },
  },
  {
    reason: 'replacements-failing',
    check: (facts: Facts): Grounds => {
      const failed = { group: facts.failedInARow, cluster: facts.clusterFailedInARow };
      const scope = (['group', 'cluster'] as const).find((name) => failed[name] >= FAILED_REPLACEMENTS_LIMIT);
      if (!scope) return undefined;
      return {
        detail: `The last ${failed[scope]} replacements in this ${scope} failed too.`,
        advice: `Fix the cause, then run ${resume(facts)}.`,
        brake: true,
      };
    },
  },
  {
    reason: 'budget',
    check: (facts: Facts): Grounds => {
      const scope = (['group', 'cluster'] as const).find((name) => facts.spent[name] >= facts.budget[name]);
      if (!scope) return undefined;
      const detail = `The ${scope}'s budget of ${facts.budget[scope]} replacements an hour is used up.`;
      return { detail, advice: `Raise \`budget.${scope}\`, or run ${byHand(facts)}.`, brake: true };
    },
  },
  // Last, so that the rest of a burst shows the same reason as its sample.
  {
    reason: 'cause',
    check: ({ evidenceStored, instanceId }: Facts): Grounds =>
      evidenceStored
        ? undefined
        : { detail: 'No evidence of its own is stored.', advice: `Run \`joinwatch check ${instanceId}\`.` },
  },
];

export function firstObjection<Known>(guards: Guard<Known>[], facts: Known): Objection | undefined {
  for (const guard of guards) {
    const objection = guard.check(facts);
    if (objection) return { reason: guard.reason, ...objection };
  }
  return undefined;
}

export function objectionTo(facts: Facts): Objection | undefined {
  return firstObjection(INSTANCE_GUARDS, facts) ?? firstObjection(FLEET_GUARDS, facts);
}

/** Whatever the evidence, nothing is replaced before its grace has ended. */
export function graceHasEnded({ now, replaceableFrom }: InstanceFacts): boolean {
  return replaceableFrom !== null && now >= replaceableFrom;
}
