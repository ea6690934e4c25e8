// What the guards are told. Plain data, so that a decision can be stored with the facts that it rested on.
import { OUTAGE_CAUSES } from '../alerts/topics.js';
import { groupBy } from '../collections.js';
import type { ClusterConfig, Mode } from '../config.js';
import { findCause } from '../diagnosis/catalogue.js';
import type { Confidence, Replaceability } from '../diagnosis/types.js';
import type { Group, GroupMember, Instance } from '../machines.js';
import type { ClusterItem } from '../store/cluster-item.js';
import { activePause, type Pause } from '../store/controls.js';
import { MINUTE } from '../time.js';
import { freshGraceEnd, graceEnd, isDueForLook, provenGraceEnd } from '../watch/deadlines.js';
import type { NodeIndex } from '../watch/matching.js';
import {
  belongsTo,
  isControlPlane,
  otherClustersIn,
  taggedExemption,
  taggedGrace,
  unusableGraceTag,
} from '../watch/membership.js';
import { corroborate, doubtAbout } from '../watch/sight.js';
import { GRACE_TAG, optsOutOfReplacement } from '../watch/tags.js';
import { hasNamedCause, type Watch } from '../watch/watch.js';
import { failedInARow, spending, type Spending } from './ledger.js';

const MASS_FAILURE_WINDOW = 30 * MINUTE;
const NEEDED_PROCESSES = ['Launch', 'Terminate', 'ReplaceUnhealthy'];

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
  optedOut: boolean;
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

export interface Launches {
  total: number;
  failed: number;
  /** Past their first look but still within their grace. */
  late: number;
  /** Too young to tell. */
  young: number;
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
  listedInReplaceOn: boolean;
  evidenceStored: boolean;
  evidenceComplete: boolean;
  autoAssignedAddress: boolean;
  egressAddress: string | null;
  template: string | null;
  siblingJoined: boolean;
  launches: Launches;
  failedInARow: number;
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
  return {
    now: view.now,
    instanceId: instance.id,
    cluster: view.cluster.name,
    group: watch.group,
    inAutoScalingGroup: watch.autoScalingGroup !== null,
    mode: view.cluster.mode,
    pause: activePause(view.item, view.now),
    controlPlane: watch.controlPlane || isControlPlane(groupTags) || finding?.diagnosis.controlPlane === true,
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

/** Works out once what all of a pass's decisions share. */
export class Fleet {
  private readonly doubt: string | null;
  private readonly byGroup: Map<string | null, Watch[]>;
  private readonly counted = new Map<Watch, Launches>();

  /** `watches` are all of the cluster's, oldest first. */
  constructor(
    private readonly view: View,
    watches: readonly Watch[],
  ) {
    this.doubt = view.nodes ? doubtAbout(corroborate(view.nodes, watches)) : 'The cluster cannot be read.';
    this.byGroup = groupBy(
      watches.filter(({ state, plannedExit }) => state !== 'ignored' && !(state === 'gone' && plannedExit)),
      ({ group }) => group,
    );
  }

  /** `item` is given anew, because each replacement changes it. */
  factsAbout(watch: Watch, item: ClusterItem, joinedTemplates: readonly string[]): FleetFacts {
    const { cluster, now, instances, groups, members } = this.view;
    const { instance, finding, template } = watch;
    const group = groups.get(watch.autoScalingGroup ?? '');
    const cause = watch.cause ?? 'unknown';
    const listedInReplaceOn = cluster.replaceOn.includes(cause);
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
      listedInReplaceOn,
      evidenceStored: finding?.stored ?? false,
      evidenceComplete: finding?.complete ?? false,
      autoAssignedAddress: instance.publicIpAutoAssigned,
      egressAddress: finding?.egressAddress ?? null,
      template,
      siblingJoined: template !== null && joinedTemplates.includes(template),
      launches: this.launchesAround(watch),
      failedInARow: failedInARow(item, watch.group),
      spent: spending(item, { id: instance.id, group: watch.group }, cluster.mode, now),
      budget: cluster.budget,
    };
  }

  /** A sliding window over the group, so that 5,000 failures cost one walk and not 5,000. */
  private launchesAround(watch: Watch): Launches {
    if (!this.counted.has(watch)) {
      const members = this.byGroup.get(watch.group) ?? [];
      const tally: Launches = { total: 0, failed: 0, late: 0, young: 0 };
      let oldest = members.length;
      for (const member of members.toReversed()) {
        for (
          let next;
          (next = members[oldest - 1]) && next.instance.launchedAt >= member.instance.launchedAt - MASS_FAILURE_WINDOW;
          oldest--
        ) {
          tally.total++;
          const standing = standingOf(next, this.view.now);
          if (standing) tally[standing]++;
        }
        this.counted.set(member, { ...tally });
      }
    }
    return this.counted.get(watch) ?? { total: 1, failed: 1, late: 0, young: 0 };
  }
}

function standingOf(watch: Watch, now: number): 'failed' | 'late' | 'young' | undefined {
  if (watch.state === 'joined') return undefined;
  if (watch.state === 'gone') return watch.topic === null ? undefined : 'failed';
  if (watch.state !== 'waiting' || now >= graceEnd(watch)) return 'failed';
  return isDueForLook(watch, now) ? 'late' : 'young';
}

function obstacleIn({ deleting, suspendedProcesses }: Group): string | null {
  if (deleting) return 'is being deleted';
  const suspended = NEEDED_PROCESSES.filter((process) => suspendedProcesses.includes(process));
  return suspended.length > 0 ? `has ${suspended.join(' and ')} suspended` : null;
}
