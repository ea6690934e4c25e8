// What the guards are told. Plain data, so that a decision can be stored with the facts that it rested on.
import type { ClusterConfig, Mode } from '../config/config.js';
import type { Confidence, Replaceability } from '../diagnosis/types.js';
import type { Group, GroupMember, Instance } from '../model/machines.js';
import type { ClusterItem } from '../store/cluster-item.js';
import { activePause, type Pause } from '../store/controls.js';
import { provenGraceEnd } from '../model/deadlines.js';
import type { NodeIndex } from '../model/matching.js';
import { controlPlaneHint, isWorkerRole, misspelledTag } from '../model/intent.js';
import { groupSetting, isControlPlane, taggedExemption, taggedGrace, unusableGraceTag } from '../model/membership.js';
import { AUTO_MODE_TAG, GRACE_TAG, optsOutOfReplacement } from '../model/tags.js';
import type { Watch } from '../model/watch.js';
import type { Launches } from './launches.js';
import type { Spending } from '../model/replacements.js';

/** What was read of the account and the cluster. A pass provides it, and so does `joinwatch check`. */
export interface View {
  cluster: ClusterConfig;
  item: ClusterItem;
  now: number;
  nodes: NodeIndex | undefined;
  instances: ReadonlyMap<string, Instance>;
  groups: ReadonlyMap<string, Group>;
  members: ReadonlyMap<string, GroupMember>;
}

/** Known without looking at any other instance. */
export interface InstanceFacts {
  now: number;
  instanceId: string;
  cluster: string;
  group: string | null;
  inAutoScalingGroup: boolean;
  mode: Mode;
  pause: Pause | null;
  controlPlane: boolean;
  /** A tag that suggests a control-plane machine, and one that may be a misspelled opt-out. */
  controlPlaneHint: string | null;
  misspelledTag: string | null;
  optedOut: boolean;
  autoMode: boolean;
  unusableGraceTag: string | null;
  terminationProtected: boolean;
  scaleInProtected: boolean;
  registered: boolean;
  nodeName: string | null;
  restarted: boolean;
  predatesInstallation: boolean;
  firstLaunchedAt: number;
  grace: number;
  /** Null while a lifecycle hook holds it. */
  replaceableFrom: number | null;
}

export interface FleetFacts {
  /** Why the Node list, or EC2's word on the instance, cannot be relied on. */
  doubt: string | null;
  freshGraceEndsAt: number | null;
  otherClusters: string[];
  lifecycle: string | null;
  groupTagged: boolean;
  /** Why the group would not launch a successor now. */
  groupObstacle: string | null;
  cause: string;
  confidence: Confidence;
  replaceability: Replaceability;
  /** Another cause that is proven too, and that a fresh instance would share. */
  lastingFault: string | null;
  listedInReplaceOn: boolean;
  evidenceStored: boolean;
  /** Collected before its grace ended. */
  evidenceIsEarly: boolean;
  evidenceComplete: boolean;
  autoAssignedAddress: boolean;
  egressAddress: string | null;
  template: string | null;
  siblingJoined: boolean;
  /** Something shows that it was meant to be a Node. */
  meantAsNode: boolean;
  launches: Launches;
  clusterLaunches: Launches;
  failedInARow: number;
  clusterFailedInARow: number;
  spent: Spending;
  budget: Spending;
}

export type Facts = InstanceFacts & FleetFacts;

export function instanceFacts(view: View, watch: Watch): InstanceFacts {
  const { instance, finding } = watch;
  const groupTags = view.groups.get(watch.autoScalingGroup ?? '')?.tags ?? {};
  const node = view.nodes?.mayBe(watch);
  // A group's tag need not propagate to its instances, and still says what its owner wants.
  const groupGrace = GRACE_TAG in instance.tags ? undefined : taggedGrace(groupTags);
  const replaceableFrom = provenGraceEnd(watch) + Math.max(0, (groupGrace ?? 0) - watch.grace);
  const isWorker =
    groupSetting(view.cluster, instance.tags, 'role') === 'worker' || isWorkerRole({ ...groupTags, ...instance.tags });
  return {
    now: view.now,
    instanceId: instance.id,
    cluster: view.cluster.name,
    group: watch.group,
    inAutoScalingGroup: watch.autoScalingGroup !== null,
    mode: view.cluster.mode,
    pause: activePause(view.item, view.now),
    controlPlane: watch.controlPlane || isControlPlane(groupTags) || finding?.diagnosis.controlPlane === true,
    controlPlaneHint: isWorker
      ? null
      : (controlPlaneHint(instance.tags, view.cluster) ?? controlPlaneHint(groupTags, view.cluster) ?? null),
    misspelledTag: misspelledTag(instance.tags, view.cluster) ?? misspelledTag(groupTags, view.cluster) ?? null,
    autoMode: AUTO_MODE_TAG in instance.tags,
    optedOut:
      optsOutOfReplacement(instance.tags) || optsOutOfReplacement(groupTags) || taggedExemption(groupTags) !== null,
    unusableGraceTag: unusableGraceTag(instance.tags) ?? unusableGraceTag(groupTags),
    terminationProtected: finding?.terminationProtected ?? false,
    scaleInProtected: view.members.get(instance.id)?.protectedFromScaleIn ?? false,
    registered: watch.registered || node !== undefined,
    nodeName: node?.name ?? watch.nodeName,
    restarted: watch.restarted,
    predatesInstallation: watch.predatesInstallation,
    firstLaunchedAt: instance.firstLaunchedAt,
    grace: watch.grace,
    replaceableFrom: Number.isFinite(replaceableFrom) ? replaceableFrom : null,
  };
}
