// What the guards are told. Plain data, so that a decision can be stored with the facts that it rested on.
import { once } from 'es-toolkit';
import type { Mode } from '../../config/config.js';
import { findCause } from '../../diagnosis/catalogue.js';
import { STAGES, type Confidence, type Replaceability } from '../../diagnosis/types.js';
import { activePause, type ClusterItem, type Pause } from '../../model/cluster-item.js';
import { freshGraceEnd, graceEnd, provenGraceEnd } from '../../model/deadlines.js';
import { hasNamedCause } from '../../model/findings.js';
import { controlPlaneHint, isTaggedAsNode, isWorkerRole, misspelledTag } from '../../model/tag-hints.js';
import {
  groupSetting,
  installerOf,
  isControlPlane,
  NO_GROUP,
  taggedExemption,
  unusableGraceTag,
} from '../../model/machine.js';
import { otherClustersIn } from '../../model/membership.js';
import { whyUntrusted } from '../../model/node-list.js';
import { ownerOf } from '../../model/owners/index.js';
import type { Obstacle } from '../../model/owners/owner.js';
import { failedAcrossGroups, failedInARow, spending, type Spending } from '../../model/replacements.js';
import type { Snapshot } from '../../model/snapshot.js';
import { autoScalingGroupOf, optsOutOfReplacement } from '../../model/tags.js';
import { OUTAGE_CAUSES } from '../../model/topics.js';
import { idOf, isUnjoined, type Watch } from '../../model/watch.js';
import { countLaunches, type Launches } from './launches.js';

/** Known without looking at any other instance. */
export interface InstanceFacts {
  now: number;
  instanceId: string;
  cluster: string;
  group: string | null;
  replaceByHand: string;
  mode: Mode;
  pause: Pause | null;
  controlPlane: boolean;
  /** A tag that suggests a control-plane machine, and one that may be a misspelled opt-out. */
  controlPlaneHint: string | null;
  misspelledTag: string | null;
  optedOut: boolean;
  unusableGraceTag: string | null;
  terminationProtected: boolean;
  scaleInProtected: boolean;
  registered: boolean;
  /** It has registered but was never usable, its owner would drain it, and `replaceOn` names its cause. */
  mayBeDrained: boolean;
  nodeName: string | null;
  restarted: boolean;
  predatesInstallation: boolean;
  firstLaunchedAt: number;
  grace: number;
  /** Null while a lifecycle hook holds it. */
  replaceableFrom: number | null;
}

export interface Facts extends InstanceFacts {
  /** Why the Node list, or EC2's word on the instance, cannot be relied on. */
  doubt: string | null;
  freshGraceEndsAt: number | null;
  otherClusters: string[];
  /** Why its owner would not replace it now. */
  obstacle: Obstacle | null;
  meantAsNode: boolean;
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
  launches: Launches;
  clusterLaunches: Launches;
  failedInARow: number;
  clusterFailedInARow: number;
  /** The longer of those two runs, if the successors that are overdue but have no verdict yet fail too. */
  mayFailInARow: number;
  spent: Spending;
  budget: Spending;
}

/** A group's tag need not propagate to its instances, and still says what its owner wants. */
const groupTagsOf = ({ instance }: Watch, { groups }: Snapshot) =>
  groups.get(autoScalingGroupOf(instance) ?? '')?.tags ?? {};

export function instanceFacts(watch: Watch, snapshot: Snapshot): InstanceFacts {
  const {
    settings: { cluster },
    item,
    nodes,
    members,
    karpenter,
    now,
  } = snapshot;
  const { replacement } = ownerOf(watch.instance);
  const { instance, finding, group, restarted, predatesInstallation, grace } = watch;
  const groupTags = groupTagsOf(watch, snapshot);
  const inEither = <T>(read: (tags: typeof groupTags) => T | null | undefined) =>
    read(instance.tags) ?? read(groupTags) ?? null;
  const isWorker =
    groupSetting(cluster, instance.tags, 'role') === 'worker' || isWorkerRole({ ...groupTags, ...instance.tags });
  const node = nodes?.mayBe(watch);
  const replaceableFrom = provenGraceEnd(watch);
  return {
    now,
    instanceId: instance.id,
    cluster: cluster.name,
    group,
    replaceByHand: ownerOf(instance).replaceByHand(watch, snapshot),
    mode: cluster.mode,
    pause: activePause(item, now),
    controlPlane: watch.controlPlane || isControlPlane(groupTags) || finding?.diagnosis.controlPlane === true,
    controlPlaneHint: isWorker ? null : inEither((tags) => controlPlaneHint(tags, cluster)),
    misspelledTag: inEither((tags) => misspelledTag(tags, cluster)),
    optedOut: [instance.tags, groupTags].some(optsOutOfReplacement) || taggedExemption(groupTags) !== undefined,
    unusableGraceTag: inEither(unusableGraceTag),
    terminationProtected: finding?.terminationProtected ?? false,
    scaleInProtected: members.get(instance.id)?.protectedFromScaleIn ?? false,
    registered: watch.registered || node !== undefined || karpenter?.claims.get(instance.id)?.registered === true,
    mayBeDrained:
      cluster.replaceOn.includes(watch.cause ?? '') &&
      typeof replacement !== 'string' &&
      replacement.wouldDrain?.(watch, snapshot) === true,
    nodeName: node?.name ?? watch.nodeName ?? null,
    restarted,
    predatesInstallation,
    firstLaunchedAt: instance.firstLaunchedAt,
    grace,
    replaceableFrom: Number.isFinite(replaceableFrom) ? replaceableFrom : null,
  };
}

/** `item` is given anew, because each replacement changes it. `own` saves working those out again, and is added to. */
export type FactsAbout = (watch: Watch, item?: ClusterItem, own?: InstanceFacts) => Facts;

/** Works out once what all of a pass's decisions share. The snapshot must have every watch of the cluster. */
export function factsIn(snapshot: Snapshot): FactsAbout {
  const {
    settings: { cluster },
    watches,
    nodes,
    instances,
    history,
    now,
  } = snapshot;
  const shared = once(() => ({
    doubt: nodes ? whyUntrusted(nodes, watches) : 'The cluster cannot be read.',
    overdue: new Set<string | null>(watches.filter((watch) => isUnjoined(watch) && now >= graceEnd(watch)).map(idOf)),
    launchesInGroup: countLaunches(watches, now, ({ group }) => group),
    launchesInCluster: countLaunches(watches, now, () => null),
  }));
  return (watch, item = snapshot.item, own = instanceFacts(watch, snapshot)) => {
    const { instance, finding, template, group, cause = 'unknown', confidence = 'low' } = watch;
    const { doubt, overdue, launchesInGroup, launchesInCluster } = shared();
    const isRunning = instances.get(instance.id)?.state === 'running';
    const { replacement } = ownerOf(instance);
    const replaceabilityOf = (id: string) => {
      const builtIn = findCause(id)?.replace ?? 'no';
      return builtIn === 'no' && cluster.replaceOn.includes(id) ? 'sibling' : builtIn;
    };
    const lasting = finding?.diagnosis.alternatives.find(
      (other) => other.confidence === 'high' && replaceabilityOf(other.cause) === 'no',
    );
    // Whatever made the list doubtful may have kept out an instance that shows no fault of its own.
    const mayBeVictim = !hasNamedCause(watch) || OUTAGE_CAUSES.has(cause);
    const freshGraceEndsAt = freshGraceEnd(
      watch,
      Math.max(item.readableSince ?? 0, (mayBeVictim && item.nodesBackAt) || 0),
    );
    const atWorst: ClusterItem = {
      ...item,
      replacements: item.replacements.map((entry) =>
        entry.outcome === null && overdue.has(entry.successorId) ? { ...entry, outcome: 'failed' } : entry,
      ),
    };
    // Spreading an object of this size takes ten times as long, and a burst has thousands.
    return Object.assign(own, {
      pause: activePause(item, now),
      doubt: doubt ?? (isRunning ? null : 'EC2 did not confirm in this pass that the instance runs.'),
      freshGraceEndsAt: freshGraceEndsAt > graceEnd(watch) ? freshGraceEndsAt : null,
      otherClusters: [
        ...new Set([instance.tags, groupTagsOf(watch, snapshot)].flatMap((tags) => otherClustersIn(tags, cluster))),
      ],
      obstacle:
        typeof replacement === 'string' ? { detail: replacement } : (replacement.obstacle(watch, snapshot) ?? null),
      meantAsNode: isMeantAsNode(watch, snapshot),
      cause,
      confidence,
      replaceability: replaceabilityOf(cause),
      lastingFault: lasting?.cause ?? null,
      listedInReplaceOn: cluster.replaceOn.includes(cause),
      evidenceStored: finding?.stored ?? false,
      evidenceIsEarly: finding !== undefined && finding.at < graceEnd(watch),
      evidenceComplete: finding?.complete ?? false,
      autoAssignedAddress: instance.publicIpAutoAssigned,
      egressAddress: finding?.egressAddress ?? null,
      template,
      siblingJoined: history.get(group ?? NO_GROUP)?.joinedTemplates.some((joined) => joined === template) ?? false,
      launches: launchesInGroup(watch),
      clusterLaunches: launchesInCluster(watch),
      failedInARow: failedInARow(item, group),
      clusterFailedInARow: failedAcrossGroups(item).length,
      mayFailInARow: Math.max(failedInARow(atWorst, group), failedAcrossGroups(atWorst).length),
      spent: spending(item, { id: instance.id, group }, cluster.mode, now),
      budget: cluster.budget,
    });
  };
}

function isMeantAsNode(watch: Watch, snapshot: Snapshot): boolean {
  const { cluster } = snapshot.settings;
  const { instance, group, finding } = watch;
  const { installer = null, stages = [] } = finding?.diagnosis ?? {};
  // Where the logs show no installer, the diagnosis names the one that we told it of.
  const showsInstaller = installer !== null && installer !== installerOf(instance, cluster);
  return (
    snapshot.history.has(group ?? NO_GROUP) ||
    showsInstaller ||
    stages.slice(STAGES.indexOf('kubelet')).some(({ evidence }) => evidence) ||
    groupSetting(cluster, instance.tags, 'role') === 'worker' ||
    groupSetting(cluster, instance.tags, 'expectNode') === true ||
    isTaggedAsNode({ ...groupTagsOf(watch, snapshot), ...instance.tags }, cluster)
  );
}
