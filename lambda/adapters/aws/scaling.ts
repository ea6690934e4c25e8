import {
  DescribeAutoScalingGroupsCommand,
  DescribeAutoScalingInstancesCommand,
  DescribeInstanceRefreshesCommand,
  DescribeScalingActivitiesCommand,
  DetachInstancesCommand,
  TerminateInstanceInAutoScalingGroupCommand,
  type Activity,
  type AutoScalingGroup,
  type DescribeAutoScalingGroupsCommandInput,
} from '@aws-sdk/client-auto-scaling';
import { DescribeNodegroupCommand } from '@aws-sdk/client-eks';
import { uniqBy } from 'es-toolkit';
import { ServiceError } from '../../core/util/errors.js';
import type { FailedActivity, Group, GroupMember } from '../../core/model/ec2.js';
import type { Scaling } from '../../core/model/ports.js';
import { required, send, withoutRetry } from './call.js';
import type { AwsClients } from './clients.js';
import { allPages, inChunks } from './paging.js';
import { tagsOf } from './tags.js';

const MAX_NAMES = 50;
const MAX_FILTER_VALUES = 5;
/** The finished states rather than the others, so that a state which AWS adds later holds replacement back. */
const FINISHED_REFRESH = new Set(['Successful', 'Failed', 'Cancelled', 'RollbackSuccessful', 'RollbackFailed']);

function toMember(raw: { InstanceId?: string; LifecycleState?: string; ProtectedFromScaleIn?: boolean }): GroupMember {
  return {
    id: raw.InstanceId ?? '',
    lifecycle: raw.LifecycleState ?? '',
    // In doubt, protected.
    protectedFromScaleIn: raw.ProtectedFromScaleIn ?? true,
  };
}

function toGroup(raw: AutoScalingGroup): Group {
  return {
    name: raw.AutoScalingGroupName ?? '',
    tags: tagsOf(raw.Tags),
    suspendedProcesses: (raw.SuspendedProcesses ?? []).flatMap(({ ProcessName }) => ProcessName ?? []),
    deleting: /delet/i.test(raw.Status ?? ''),
    subnetIds: raw.VPCZoneIdentifier?.match(/[\w-]+/g) ?? [],
    desiredCapacity: raw.DesiredCapacity ?? 0,
    members: (raw.Instances ?? []).map(toMember).filter(({ lifecycle }) => !lifecycle.startsWith('Warmed:')),
  };
}

function toFailedLaunch(raw: Activity): FailedActivity[] {
  const { ActivityId = '', Description = '', StatusCode, StatusMessage = '', StartTime, EndTime } = raw;
  if (!Description.startsWith('Launching') || (StatusCode !== 'Failed' && StatusCode !== 'Cancelled')) return [];
  const instanceId = /^Launching[^:]*: (i-\w+)/.exec(Description)?.[1] ?? null;
  return [{ activityId: ActivityId, at: (EndTime ?? StartTime)?.getTime() ?? 0, instanceId, message: StatusMessage }];
}

export function createScaling({ autoScaling, eks }: Pick<AwsClients, 'autoScaling' | 'eks'>): Scaling {
  function describeGroups(input: DescribeAutoScalingGroupsCommandInput): Promise<Group[]> {
    const action = 'autoscaling:DescribeAutoScalingGroups';
    return allPages(action, async (NextToken) => {
      const command = new DescribeAutoScalingGroupsCommand({ ...input, NextToken });
      const page = await send(autoScaling, action, command);
      return { items: required(action, 'groups', page.AutoScalingGroups).map(toGroup), next: page.NextToken };
    });
  }

  function describeMembers(InstanceIds: string[]): Promise<GroupMember[]> {
    const action = 'autoscaling:DescribeAutoScalingInstances';
    return allPages(action, async (NextToken) => {
      const command = new DescribeAutoScalingInstancesCommand({ InstanceIds, NextToken });
      const page = await send(autoScaling, action, command);
      return { items: required(action, 'instances', page.AutoScalingInstances).map(toMember), next: page.NextToken };
    });
  }

  async function isRefreshing({ name }: Group): Promise<boolean> {
    const action = 'autoscaling:DescribeInstanceRefreshes';
    // The newest come first, and a group has one refresh at a time, so the first page is enough.
    const command = new DescribeInstanceRefreshesCommand({ AutoScalingGroupName: name });
    const { InstanceRefreshes } = await send(autoScaling, action, command);
    return required(action, 'refreshes', InstanceRefreshes).some(({ Status }) => !FINISHED_REFRESH.has(Status ?? ''));
  }

  async function isNodeGroupUpdating({ tags }: Group): Promise<boolean> {
    const action = 'eks:DescribeNodegroup';
    const { 'eks:cluster-name': clusterName, 'eks:nodegroup-name': nodegroupName } = tags;
    if (!clusterName || !nodegroupName) return false;
    const command = new DescribeNodegroupCommand({ clusterName, nodegroupName });
    try {
      const { nodegroup } = await send(eks, action, command);
      return required(action, 'status', nodegroup?.status) === 'UPDATING';
    } catch (error) {
      // A self-managed group may carry copies of these tags.
      if (error instanceof ServiceError && error.fault === 'not-found') return false;
      throw error;
    }
  }

  return {
    groups: (names) => inChunks(names, MAX_NAMES, (AutoScalingGroupNames) => describeGroups({ AutoScalingGroupNames })),

    async taggedGroups(tagKeys) {
      const tagged = (Values: string[]) => describeGroups({ Filters: [{ Name: 'tag-key', Values }] });
      return uniqBy(await inChunks(tagKeys, MAX_FILTER_VALUES, tagged), ({ name }) => name);
    },

    async failedLaunches(AutoScalingGroupName) {
      const action = 'autoscaling:DescribeScalingActivities';
      // The newest come first.
      const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName });
      const { Activities } = await send(autoScaling, action, command);
      return required(action, 'activities', Activities).flatMap(toFailedLaunch);
    },

    members: (ids) => inChunks(ids, MAX_NAMES, describeMembers),

    isUpdating: async (group) => (await isRefreshing(group)) || isNodeGroupUpdating(group),

    async terminate(id) {
      const action = 'autoscaling:TerminateInstanceInAutoScalingGroup';
      const command = new TerminateInstanceInAutoScalingGroupCommand({
        InstanceId: id,
        ShouldDecrementDesiredCapacity: false,
      });
      // A retry would act on a Node check that has gone stale, and its answer would hide what the first try did.
      withoutRetry(action, command);
      const { Activity } = await send(autoScaling, action, command);
      required(action, 'activity', Activity);
    },

    async detach(AutoScalingGroupName, id) {
      const action = 'autoscaling:DetachInstances';
      const command = new DetachInstancesCommand({
        AutoScalingGroupName,
        InstanceIds: [id],
        ShouldDecrementDesiredCapacity: false,
      });
      withoutRetry(action, command);
      required(action, 'activities', (await send(autoScaling, action, command)).Activities);
    },
  };
}
