// The configuration as the rest of core sees it: defaults filled in, durations in milliseconds.
import type { OtherCloud } from '../diagnosis/setup.js';
import type { UserRule } from '../diagnosis/types.js';

export const MODES = ['notify', 'dry-run', 'replace'] as const;
export type Mode = (typeof MODES)[number];

export const SEVERITIES = ['info', 'warning', 'error', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: Severity, least: Severity): boolean {
  return SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(least);
}

export interface GroupConfig {
  /** A group's name, where `*` stands for anything. */
  pattern: string;
  grace?: number;
  expectNode?: boolean;
  /** For installers whose tags do not say. */
  role?: 'worker' | 'control-plane';
  /** Taint keys, beside the cluster's. */
  startupTaints?: string[];
  expectResources?: string[];
}

export type ClusterAccess =
  | { kind: 'eks'; createAccessEntry: boolean }
  | { kind: 'kubeconfig'; secret: string; context?: string }
  | { kind: 'iam-authenticator'; endpoint: string; certificateAuthority: string; clusterId: string };

/** Where the reader sits, for a private API. */
export interface PrivateApi {
  vpcId: string;
  subnetIds: string[];
  /** The API's security group, which gets a rule that admits the reader. */
  securityGroupId?: string;
  port: number;
}

export interface ClusterConfig {
  name: string;
  mode: Mode;
  grace?: number;
  replaceOn: string[];
  /** Taint keys that must go before a Node is usable, beside the well-known ones. */
  startupTaints?: string[];
  /** For how long one failed machine of each incident is kept for debugging. */
  keep?: number;
  /** In the order written; the first match wins. */
  groups: GroupConfig[];
  /** Tags that all mark a member, for installers that set none of the known ones. `*` matches any value. */
  selector?: Record<string, string>;
  /** Replacements an hour. */
  budget: { group: number; cluster: number };
  /** False for a cluster without a cloud provider, whose Nodes never get a providerID. */
  expectProviderId: boolean;
  access: ClusterAccess;
  privateApi?: PrivateApi;
}

interface Routing {
  /** Unique; delivery is tracked under it. */
  name: string;
  minSeverity: Severity;
  /** Absent means every cluster. */
  clusters?: string[];
  /** Group names, where `*` stands for anything. Absent means every group. */
  groups?: string[];
  /** Absent means every cause. */
  causes?: string[];
}

/** `secret` is a name or ARN in Secrets Manager. An `sns` destination without `topicArn` is the stack's own topic. */
export type Destination = Routing &
  (
    | { type: 'slack-webhook'; secret: string }
    | { type: 'slack-bot'; secret: string; channel: string }
    | { type: 'pagerduty'; secret: string; region: 'us' | 'eu' }
    | { type: 'webhook'; secret: string; signingSecret?: string }
    | { type: 'sns'; topicArn?: string; format: 'standard' | 'amazon-q' | 'json'; emails: string[] }
    | { type: 'eventbridge'; busName: string }
  );

export interface Config {
  clusters: ClusterConfig[];
  /** Always holds one for the stack's own topic and one for EventBridge, whether or not they were written. */
  destinations: Destination[];
  rules: UserRule[];
  runbookBaseUrl?: string;
  /** How long evidence, resolved incidents and decisions are kept. */
  retention: number;
  /** A managed policy's name or ARN, for every role. */
  permissionsBoundary?: string;
  /** For every resource that takes tags. */
  tags?: Record<string, string>;
}

/** The account that a stack serves. */
export interface Installation {
  partition: string;
  account: string;
  region: string;
  /** Absent on AWS. Only `check` and `scan` read another cloud. */
  cloud?: OtherCloud;
}

/** All that one cluster's reconciler needs to know. */
export interface ReconcilerSettings extends Pick<Config, 'rules' | 'runbookBaseUrl' | 'retention'> {
  installation: Installation;
  cluster: ClusterConfig;
  destinations: Pick<Destination, 'name' | 'type' | 'minSeverity' | 'groups' | 'causes'>[];
}

export function settingsFor(config: Config, cluster: ClusterConfig, installation: Installation): ReconcilerSettings {
  const destinations = config.destinations
    .filter(({ clusters }) => clusters?.includes(cluster.name) ?? true)
    .map(({ name, type, minSeverity, groups, causes }) => ({ name, type, minSeverity, groups, causes }));
  const { rules, runbookBaseUrl, retention } = config;
  return { installation, cluster, destinations, rules, runbookBaseUrl, retention };
}
