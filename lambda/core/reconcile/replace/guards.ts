// Every guard must pass before an instance is replaced. The first that objects is the reason that people see.
import type { Hold, Reason } from '../../model/reasons.js';
import { FAILED_REPLACEMENTS_LIMIT } from '../../model/replacements.js';
import { GRACE_TAG, REPLACE_TAG } from '../../model/tags.js';
import { quoteForShell } from '../../util/shell.js';
import { formatDuration, formatInstant, HOUR } from '../../util/time.js';
import type { Facts, InstanceFacts } from './facts.js';
import type { Launches } from './launches.js';

const MASS_FAILURE_COUNT = 5;

/** Undefined where the guard passes. */
type Grounds = Omit<Hold, 'reason'> | undefined;

export interface Guard<Known> {
  reason: Reason;
  check: (facts: Known) => Grounds;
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

function whyNotOurs({ otherClusters, meantAsNode, obstacle }: Facts): string | undefined {
  if (otherClusters.length > 0) return `It is also tagged for ${otherClusters.join(', ')}, and may be a Node there.`;
  if (obstacle || meantAsNode) return obstacle?.detail;
  return 'Nothing shows that it was meant to be a Node: its group has never made one, its tags do not say so, and its logs show no attempt to join.';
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
const INSTANCE_GUARDS: Guard<InstanceFacts>[] = [
  {
    reason: 'mode',
    check: (facts) =>
      facts.mode === 'notify'
        ? {
            detail: 'The cluster is in notify mode.',
            advice: `Once the cause is fixed, replace it with ${facts.replaceByHand}.`,
          }
        : undefined,
  },
  {
    reason: 'paused',
    check: (facts) => {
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
    check: (facts) => {
      const detail = protection(facts);
      const caution = facts.controlPlane || facts.controlPlaneHint ? "Check etcd's quorum first. " : '';
      return detail ? { detail, advice: `${caution}To replace it by hand, run ${facts.replaceByHand}.` } : undefined;
    },
  },
  {
    reason: 'registered',
    check: (facts) => {
      if (!facts.registered || facts.mayBeDrained) return undefined;
      const drain =
        facts.nodeName === null
          ? 'Check it for running pods'
          : `Run \`kubectl drain ${quoteForShell(facts.nodeName)} --ignore-daemonsets\``;
      return {
        detail: 'It registered as a Node, so it may hold pods.',
        advice: `${drain}, then ${facts.replaceByHand}.`,
      };
    },
  },
  {
    reason: 'not-fresh',
    check: (facts) => {
      const why = staleness(facts);
      return why
        ? {
            detail: `${why}, so it may hold data or someone's work.`,
            advice: `If nobody needs it, run ${facts.replaceByHand}.`,
          }
        : undefined;
    },
  },
];

const FLEET_GUARDS: Guard<Facts>[] = [
  {
    reason: 'cluster-unverified',
    check: ({ doubt, freshGraceEndsAt, now }) => {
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
    check: (facts) => {
      const detail = whyNotOurs(facts);
      return detail ? { detail, advice: `To replace it by hand, run ${facts.replaceByHand}.` } : undefined;
    },
  },
  {
    reason: 'cause',
    check: (facts) => {
      const advice = `Fix the cause, then run ${facts.replaceByHand}.`;
      if (facts.cause === 'unknown') {
        if (!facts.listedInReplaceOn)
          return {
            detail: 'The cause is unknown, and `replaceOn` does not list `unknown`.',
            advice: `To try a fresh instance, run ${facts.replaceByHand}.`,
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
    check: ({ replaceability, autoAssignedAddress, egressAddress }) => {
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
    check: (facts) => {
      if (facts.siblingJoined || !facts.replaceability.endsWith('sibling')) return undefined;
      const why =
        facts.template === null
          ? 'It has no launch template to compare by'
          : `No instance of launch template ${facts.template} has joined`;
      return {
        detail: `${why}, so the template may be at fault.`,
        advice: `Check the template's last change, or try a fresh instance with ${facts.replaceByHand}.`,
      };
    },
  },
  {
    reason: 'mass-failure',
    check: ({ launches, clusterLaunches }) => {
      const grounds = [massFailure('group', launches), massFailure('cluster', clusterLaunches)];
      return grounds.find((each) => each?.brake) ?? grounds.find(Boolean);
    },
  },
  {
    reason: 'replacements-failing',
    check: (facts) => {
      const failed = { group: facts.failedInARow, cluster: facts.clusterFailedInARow };
      const scope = (['group', 'cluster'] as const).find((name) => failed[name] >= FAILED_REPLACEMENTS_LIMIT);
      if (!scope && facts.mayFailInARow < FAILED_REPLACEMENTS_LIMIT) return undefined;
      if (!scope)
        return {
          detail: `The successors of the last ${facts.mayFailInARow} replacements have failed or are overdue; joinwatch waits to see how they end.`,
          advice: null,
        };
      return {
        detail: `The last ${failed[scope]} replacements in this ${scope} failed too.`,
        advice: `Fix the cause, then run ${resume(facts)}.`,
        brake: true,
      };
    },
  },
  {
    reason: 'budget',
    check: (facts) => {
      const scope = (['group', 'cluster'] as const).find((name) => facts.spent[name] >= facts.budget[name]);
      if (!scope) return undefined;
      const detail = `The ${scope}'s budget of ${facts.budget[scope]} replacements an hour is used up.`;
      return { detail, advice: `Raise \`budget.${scope}\`, or run ${facts.replaceByHand}.`, brake: true };
    },
  },
  // Last, so that the rest of a burst shows the same reason as its sample.
  {
    reason: 'cause',
    check: ({ evidenceStored, instanceId }) =>
      evidenceStored
        ? undefined
        : { detail: 'No evidence of its own is stored.', advice: `Run \`joinwatch check ${instanceId}\`.` },
  },
];

function firstHold<Known>(guards: readonly Guard<Known>[], facts: Known): Hold | undefined {
  for (const guard of guards) {
    const grounds = guard.check(facts);
    if (grounds) return { reason: guard.reason, ...grounds };
  }
  return undefined;
}

export const GUARDS: readonly Guard<Facts>[] = [...INSTANCE_GUARDS, ...FLEET_GUARDS];

export const runInstanceGuards = (facts: InstanceFacts): Hold | undefined => firstHold(INSTANCE_GUARDS, facts);

export const runGuards = (facts: Facts, guards = GUARDS): Hold | undefined => firstHold(guards, facts);
