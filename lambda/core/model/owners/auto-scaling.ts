import { attempt } from '../../util/errors.js';
import { quoteForShell } from '../../util/shell.js';
import type { Machine } from '../machine.js';
import { belongsTo } from '../membership.js';
import type { Snapshot } from '../snapshot.js';
import { AUTO_SCALING_GROUP_TAG, clusterTagKeys } from '../tags.js';
import type { Obstacle, Owner } from './owner.js';

const NEEDED_PROCESSES = ['Launch', 'Terminate', 'ReplaceUnhealthy'];

export const autoScaling: Owner = {
  name: 'Auto Scaling',
  owns: (tags) => AUTO_SCALING_GROUP_TAG in tags,
  groupOf: (tags) => tags[AUTO_SCALING_GROUP_TAG],
  replaceByHand: ({ instance }, { settings }) =>
    `\`aws autoscaling terminate-instance-in-auto-scaling-group --instance-id ${instance.id} --no-should-decrement-desired-capacity --region ${settings.installation.region}\``,
  knownFacts: () => ({ owner: 'auto-scaling' }),
  rollBackTo({ instance: { tags, imageId }, group, template }, { settings }) {
    const [id, version] = template?.split(':') ?? [];
    // EKS copies a managed group's template into one of its own, and would undo a change to the group.
    if ('eks:nodegroup-name' in tags)
      return `Go back to the template version or release that had ${imageId}, with \`aws eks update-nodegroup-version\` or a new node group.`;
    if (version === undefined) return undefined;
    return `Go back to the last template version that joined: \`aws autoscaling update-auto-scaling-group --auto-scaling-group-name ${quoteForShell(group ?? '')} --launch-template ${quoteForShell(`LaunchTemplateId=${id},Version=${version}`)} --region ${settings.installation.region}\`. With a mixed instances policy, set the version in the policy.`;
  },
  replacement: {
    obstacle,
    async lastObstacle({ scaling }, machine, { groups }) {
      const group = groups.get(machine.group ?? '');
      const updating = group !== undefined && (await attempt(scaling.isUpdating(group)));
      if (updating instanceof Error) return `Whether its group is being updated could not be read: ${updating.message}`;
      return updating ? 'Its group is being updated.' : undefined;
    },
    terminate: ({ scaling }, { instance }) => scaling.terminate(instance.id),
    detach: ({ scaling }, { instance, group }) => scaling.detach(group ?? '', instance.id),
  },
};

function obstacle(
  { instance, group: name }: Machine,
  { groups, members, settings: { cluster } }: Snapshot,
): Obstacle | undefined {
  const group = groups.get(name ?? '');
  if (!group) return { detail: 'Its Auto Scaling group could not be read.' };
  if (group.deleting) return { detail: 'Its Auto Scaling group is being deleted.' };
  const suspended = NEEDED_PROCESSES.filter((process) => group.suspendedProcesses.includes(process));
  if (suspended.length > 0)
    return {
      detail: `Its Auto Scaling group has ${suspended.join(' and ')} suspended.`,
      fix: `If the group is in use, run \`aws autoscaling resume-processes --auto-scaling-group-name ${quoteForShell(group.name)}\`.`,
    };
  if (!belongsTo(cluster, group.tags)) {
    const tag = `ResourceId=${name},ResourceType=auto-scaling-group,Key=${clusterTagKeys(cluster.name)[0]},Value=owned,PropagateAtLaunch=true`;
    return {
      detail: `Its Auto Scaling group is not tagged for ${cluster.name}.`,
      fix: `Run \`aws autoscaling create-or-update-tags --tags ${quoteForShell(tag)}\`.`,
    };
  }
  const state = members.get(instance.id)?.lifecycle ?? 'not listed';
  return state === 'InService'
    ? undefined
    : { detail: `It is ${state} in its Auto Scaling group, not InService.`, transient: true };
}
