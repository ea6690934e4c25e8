import type { ReconcilerSettings } from '../config/config.js';
import type { ClusterError } from '../util/errors.js';
import type { ClusterItem } from './cluster-item.js';
import type { GroupHistory } from './group-history.js';
import type { Incident } from './incident.js';
import type { ClaimEvent, NodeClaim, NodePool } from './karpenter.js';
import type { Group, GroupMember, Instance } from './ec2.js';
import type { EventIndex, NodeIndex } from './matching.js';
import { idOf, type Watch } from './watch.js';

/** A cluster at one instant. Each step of a pass takes one, and returns another with the watches that it changed. */
export interface Snapshot {
  readonly settings: ReconcilerSettings;
  /** Every verdict is judged at this one instant. */
  readonly now: number;
  readonly item: ClusterItem;
  /** Oldest first. Between sweeps, those that need no work may be missing. */
  readonly watches: readonly Watch[];
  /** As stored when the pass began. */
  readonly incidents: readonly Incident[];
  /** By group. */
  readonly history: ReadonlyMap<string, GroupHistory>;

  /** What EC2 and Auto Scaling said just now. Only these are fresh enough to terminate on. */
  readonly instances: ReadonlyMap<string, Instance>;
  readonly groups: ReadonlyMap<string, Group>;
  readonly members: ReadonlyMap<string, GroupMember>;
  /** Instances that EC2 was asked about in vain. */
  readonly unread: ReadonlySet<string>;
  /** Absent if the cluster could not be read, or nothing needed it. */
  readonly nodes?: NodeIndex;
  /** Absent without Karpenter, and if its claims could not be read, or nothing needed them. */
  readonly karpenter?: {
    /** By instance id. */
    claims: ReadonlyMap<string, NodeClaim>;
    /** Those that have no instance. */
    unlaunched: NodeClaim[];
    pools: NodePool[];
    events: ClaimEvent[];
  };
  /** Why the claims could not be read. */
  readonly claimsError?: ClusterError;
  /** Absent until `investigate` has read them, and if it could not. */
  readonly nodeEvents?: EventIndex;

  /** Every watch was checked against EC2, not only the open ones. */
  readonly swept: boolean;
  /**
   * Failed instances of a burst that this pass skips, each with the id of the one that is checked in its place.
   * One that waits for its NodeClaim to be read is skipped too, and has its own id.
   */
  readonly skipped: ReadonlyMap<string, string>;
}

export function withWatches(snapshot: Snapshot, changed: readonly Watch[]): Snapshot {
  if (changed.length === 0) return snapshot;
  const byId = new Map(changed.map((watch) => [idOf(watch), watch]));
  return { ...snapshot, watches: snapshot.watches.map((watch) => byId.get(idOf(watch)) ?? watch) };
}

/** Those that the pass does not skip. */
export function activeWatches({ watches, skipped }: Pick<Snapshot, 'watches' | 'skipped'>): readonly Watch[] {
  return skipped.size === 0 ? watches : watches.filter((watch) => !skipped.has(idOf(watch)));
}
