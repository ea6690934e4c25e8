// The facts about an instance that depend on its group, its cluster and earlier replacements.
import { OUTAGE_CAUSES } from '../model/topics.js';
import { findCause } from '../diagnosis/catalogue.js';
import { STAGES, type Diagnosis } from '../diagnosis/types.js';
import type { Group } from '../model/machines.js';
import type { ClusterItem } from '../store/cluster-item.js';
import { freshGraceEnd, graceEnd } from '../model/deadlines.js';
import { isTaggedAsNode } from '../model/intent.js';
import { belongsTo, groupSetting, installerOf, otherClustersIn } from '../model/membership.js';
import { corroborate, doubtAbout } from '../watch/sight.js';
import { hasNamedCause, type Watch } from '../model/watch.js';
import type { FleetFacts, View } from './facts.js';
import { LaunchCounter } from './launches.js';
import { failedAcrossGroups, failedInARow, spending } from '../model/replacements.js';

const NEEDED_PROCESSES = ['Launch', 'Terminate', 'ReplaceUnhealthy'];

/** Works out once what all of a pass's decisions share. */
export class Fleet {
  private readonly doubt: string | null;
  private readonly launches: LaunchCounter;
  private readonly clusterLaunches: LaunchCounter;

  /** `watches` are all of the cluster's, oldest first. */
  constructor(
    private readonly view: View,
    watches: readonly Watch[],
  ) {
    this.doubt = view.nodes ? doubtAbout(corroborate(view.nodes, watches)) : 'The cluster cannot be read.';
    this.launches = new LaunchCounter(watches, view.now, ({ group }) => group);
    this.clusterLaunches = new LaunchCounter(watches, view.now, () => null);
  }

  /** `item` is given anew, because each replacement changes it. */
  factsAbout(watch: Watch, item: ClusterItem, joinedTemplates: readonly string[] | undefined): FleetFacts {
    const { cluster, now, instances, groups, members } = this.view;
    const { instance, finding, template } = watch;
    const group = groups.get(watch.autoScalingGroup ?? '');
    const cause = watch.cause ?? 'unknown';
    const listedInReplaceOn = cluster.replaceOn.includes(cause);
    const isLasting = (other: Diagnosis['alternatives'][number]) =>
      other.confidence === 'high' &&
      (findCause(other.cause)?.replace ?? 'no') === 'no' &&
      !cluster.replaceOn.includes(other.cause);
    const builtIn = findCause(cause)?.replace ?? 'no';
    // Whatever made the list doubtful may have kept out an instance that shows no fault of its own.
    const mayBeVictim = !hasNamedCause(watch) || OUTAGE_CAUSES.has(cause);
    const freshGraceEndsAt = freshGraceEnd(
      watch,
      Math.max(item.sightRestoredAt ?? 0, (mayBeVictim && item.doubtEndedAt) || 0),
    );
    return {
      doubt:
        this.doubt ??
        (instances.get(instance.id)?.state === 'running'
          ? null
          : 'EC2 did not confirm in this pass that the instance runs.'),
      freshGraceEndsAt: freshGraceEndsAt > graceEnd(watch) ? freshGraceEndsAt : null,
      otherClusters: [...new Set([instance.tags, group?.tags ?? {}].flatMap((tags) => otherClustersIn(tags, cluster)))],
      lifecycle: members.get(instance.id)?.lifecycle ?? null,
      groupTagged: group !== undefined && belongsTo(cluster, group.tags),
      groupObstacle: group ? obstacleIn(group) : 'could not be read',
      cause,
      confidence: watch.confidence ?? 'low',
      replaceability: builtIn === 'no' && listedInReplaceOn ? 'sibling' : builtIn,
      lastingFault: finding?.diagnosis.alternatives.find(isLasting)?.cause ?? null,
      listedInReplaceOn,
      evidenceStored: finding?.stored ?? false,
      evidenceIsEarly: finding !== null && finding.at < graceEnd(watch),
      evidenceComplete: finding?.complete ?? false,
      autoAssignedAddress: instance.publicIpAutoAssigned,
      egressAddress: finding?.egressAddress ?? null,
      template,
      siblingJoined: template !== null && (joinedTemplates ?? []).includes(template),
      meantAsNode:
        joinedTemplates !== undefined ||
        (finding !== null && showsJoinAttempt(finding.diagnosis, installerOf(instance.tags, cluster))) ||
        groupSetting(cluster, instance.tags, 'role') === 'worker' ||
        groupSetting(cluster, instance.tags, 'expectNode') === true ||
        isTaggedAsNode({ ...group?.tags, ...instance.tags }, cluster),
      launches: this.launches.around(watch),
      clusterLaunches: this.clusterLaunches.around(watch),
      failedInARow: failedInARow(item, watch.group),
      clusterFailedInARow: failedAcrossGroups(item).length,
      spent: spending(item, { id: instance.id, group: watch.group }, cluster.mode, now),
      budget: cluster.budget,
    };
  }
}

/** `assumed` is the installer that the diagnosis names if the logs show none. */
function showsJoinAttempt({ installer, stages }: Diagnosis, assumed: string | undefined): boolean {
  const fromKubelet = stages.slice(STAGES.indexOf('kubelet'));
  return (installer !== null && installer !== assumed) || fromKubelet.some(({ evidence }) => evidence !== undefined);
}

function obstacleIn({ deleting, suspendedProcesses }: Group): string | null {
  if (deleting) return 'is being deleted';
  const suspended = NEEDED_PROCESSES.filter((process) => suspendedProcesses.includes(process));
  return suspended.length > 0 ? `has ${suspended.join(' and ')} suspended` : null;
}
