// Everything that core may ask of the outside world. AWS ports reject with ServiceError, the
// cluster with ClusterError. Paging and chunking are the adapter's business: a result is whole or an error.
import type { Envelope } from './alert.js';
import type { Inspector } from './inspector.js';
import type { ClaimEvent, NodeClaim, NodePool } from './karpenter.js';
import type { FailedActivity, Group, GroupMember, Instance } from './ec2.js';
import type { ClusterNode, NodeEvent, SigningRequest, SystemPod } from './kubernetes.js';
import type { NodeClass } from './launch.js';

export type { Inspector };

export interface Clock {
  now(): number;
}

export interface Compute {
  /** Unknown ids are left out, which does not mean that they were terminated. */
  instances(ids: string[]): Promise<Instance[]>;
  /** For when filters fail, as in a zone's disruption. Rejects with `not-found` if any id is unknown. */
  instancesWithoutFilter(ids: string[]): Promise<Instance[]>;
  /** One page of the live instances that have any of these tags. `next` leads to the following page. */
  taggedInstances(tagKeys: string[], page?: string): Promise<{ instances: Instance[]; next?: string }>;
  /** Every instance of the account and region that is not terminated or shutting down. */
  liveInstances(): Promise<Instance[]>;
  /** Decoded; empty if there is none yet. `latest` falls back to `snapshot` where the hardware lacks it. */
  consoleOutput(id: string, which: 'latest' | 'snapshot'): Promise<string>;
  /** The raw bytes, which hold secrets; null if there is none. */
  userData(id: string): Promise<Uint8Array | null>;
  terminationProtected(id: string): Promise<boolean>;
  tag(id: string, tags: Record<string, string>): Promise<void>;
  /** For a kept instance, which is in no group. Sent once, never retried. */
  terminate(id: string): Promise<void>;
}

export interface Scaling {
  /** Unknown names are left out. */
  groups(names: string[]): Promise<Group[]>;
  /** Those that have any of these tags. */
  taggedGroups(tagKeys: string[]): Promise<Group[]>;
  /** The launches that failed among the group's latest activities. */
  failedLaunches(group: string): Promise<FailedActivity[]>;
  /** Finds warm-pool instances too. Ids that are in no group are left out. */
  members(ids: string[]): Promise<GroupMember[]>;
  /** An instance refresh, or an update of the EKS managed node group, is under way. */
  isUpdating(group: Group): Promise<boolean>;
  /** Terminates in the group with capacity unchanged. Sent once, never retried. `not-found` if already gone. */
  terminate(id: string): Promise<void>;
  /** Takes it out of the group with capacity unchanged, so that a successor comes. Sent once, never retried. */
  detach(group: string, id: string): Promise<void>;
}

export type CollectorResult =
  { status: 'running' } | { status: 'finished'; output: string } | { status: 'failed'; detail: string };

export interface Commands {
  /** Those whose SSM agent is online. */
  reachable(ids: string[]): Promise<string[]>;
  /** Starts the collector on at most 50 instances, and returns the command's id. */
  startCollector(ids: string[]): Promise<string>;
  /** `finished` whenever there is output, even from a run that timed out or exited badly. */
  collectorResult(commandId: string, id: string): Promise<CollectorResult>;
}

export interface Cluster {
  /** Never from a cache, ours or the API server's. */
  nodes(): Promise<ClusterNode[]>;
  /** Events about Nodes of these names. */
  nodeEvents(names: string[]): Promise<NodeEvent[]>;
  /** Kubelet client and serving requests that have no certificate yet. */
  signingRequests(): Promise<SigningRequest[]>;
  /** The pods on this Node in one namespace, by default kube-system, or with `*` in all. */
  systemPods(nodeName: string, namespace?: string): Promise<SystemPod[]>;
  /** The `mapRoles` YAML of the aws-auth ConfigMap; null if there is no such ConfigMap. */
  awsAuthRoles(): Promise<string | null>;
  /** Null if the cluster does not serve them, and so has no Karpenter. */
  nodeClaims(): Promise<NodeClaim[] | null>;
  nodePools(): Promise<NodePool[]>;
  claimEvents(): Promise<ClaimEvent[]>;
  /** Null if there is none. It holds user data, so the reader has no such method. */
  nodeClass?(ref: NodePool['nodeClass']): Promise<NodeClass | null>;
  /** Only if it is still at this uid and version. Sent once, never retried. */
  deleteNodeClaim(
    claim: Pick<NodeClaim, 'name' | 'uid' | 'resourceVersion'>,
  ): Promise<'deleted' | 'changed' | 'missing'>;
  /** Whether RBAC would allow that. It changes nothing. */
  canDeleteNodeClaims(): Promise<boolean>;
  /** How many pods, in all namespaces, no Node has been found for. */
  pendingPods(): Promise<number>;
  /** The API server's `gitVersion`. */
  version(): Promise<string>;
}

export interface ItemKey {
  pk: string;
  sk: string;
}

/** As stored, so nothing but the key can be trusted until it is validated. */
export type StoredItem = ItemKey & Record<string, unknown>;

export interface NewItem extends ItemKey, Record<string, unknown> {
  format: number;
  revision: number;
  /** Set, to the value of `sk`, on items that belong in the sparse local index `open`. */
  open?: string;
  /** Epoch seconds, for DynamoDB's TTL. */
  expiresAt?: number;
  body: unknown;
}

export interface ItemQuery {
  pk: string;
  /** Sort keys that start with this. */
  prefix?: string;
  /** Sort keys from this one on; not together with `prefix`. */
  from?: string;
  /** Only items in the `open` index; not together with `prefix` or `from`. */
  openOnly?: boolean;
}

/** All reads are strongly consistent. */
export interface Table {
  get(key: ItemKey): Promise<StoredItem | undefined>;
  getMany(keys: ItemKey[]): Promise<StoredItem[]>;
  /** In order of sort key. */
  query(query: ItemQuery): Promise<StoredItem[]>;
  /** Rejects with ConflictError unless the stored revision is `expected`; 0 means no item, `any` checks nothing. */
  put(item: NewItem, expected: number | 'any'): Promise<void>;
  delete(key: ItemKey, expected: number): Promise<void>;
}

export interface EvidenceStore {
  put(key: string, text: string, contentType: string): Promise<void>;
  get(key: string): Promise<string | undefined>;
  /** Where people find it. */
  locate(key: string): { uri: string; consoleUrl: string };
}

/** First in, first out for each incident and destination. */
export interface AlertQueue {
  send(envelope: Envelope): Promise<void>;
}

export type Metric = 'Heartbeat' | 'Joined' | 'Failed' | 'Replaced' | 'Blind' | 'TimeToJoin' | 'UnreadableItems';

export interface Telemetry {
  /** `TimeToJoin` is in seconds, the others are counts. `Failed` comes with its cause. */
  metric(name: Metric, value: number, cause?: string): void;
  log(level: 'info' | 'warn' | 'error', message: string, details?: Record<string, unknown>): void;
}

/** Enough to look at instances and change nothing: what `check` and `scan` have. */
export interface ObserverPorts {
  clock: Clock;
  compute: Compute;
  scaling: Scaling;
  commands: Commands;
  cluster: Cluster;
  inspector: Inspector;
  telemetry: Telemetry;
}

export interface ReconcilerPorts extends ObserverPorts {
  table: Table;
  evidence: EvidenceStore;
  queue: AlertQueue;
}
