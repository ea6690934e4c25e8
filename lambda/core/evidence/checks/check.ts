// What a check is given, and what it answers.
import type { ClusterConfig } from '../../config/config.js';
import type { Cloud } from '../../diagnosis/setup.js';
import type { CheckResult } from '../../diagnosis/types.js';
import type { ClaimEvent, NodeClaim, NodePool } from '../../model/karpenter.js';
import type { Instance } from '../../model/ec2.js';
import type { ClusterNode, NodeEvent } from '../../model/kubernetes.js';
import { quoteForShell } from '../../util/shell.js';
import type { Lookups } from './lookups.js';
import type { Consumer } from './user-data/findings.js';
import type { UserDataSummary } from './user-data/summary.js';

export interface CheckSubject {
  instance: Instance;
  /** It carries its cluster's tag. */
  tagged: boolean;
  controlPlane: boolean;
  /** The names that its Node might have. */
  names: string[];
  node: ClusterNode | null;
  /** Its grace has ended. */
  overdue?: boolean;
  /** The startup taints that its Ready Node still has, and the expected resources that it lacks. */
  unusable?: { taints: string[]; resources: string[] };
  /** For an instance of Karpenter or Auto Mode, where they could be read. */
  karpenter?: { claim: NodeClaim; pool: NodePool | undefined; events: ClaimEvent[] };
  events: NodeEvent[];
  clusterReadable: boolean;
  controlPlaneInstances: Instance[];
}

export interface ClusterContext {
  cluster: ClusterConfig;
  cloud: Cloud;
  eks: boolean;
  account: string;
  region: string;
  lookups: Lookups;
  /** `command` for the AWS CLI, in the cluster's region. */
  aws: typeof command;
}

export type InstanceContext = ClusterContext & CheckSubject;

type LaunchFact =
  'imageId' | 'windows' | 'tags' | 'profileArn' | 'securityGroupIds' | 'addresses' | 'publicIp' | 'imds';

/** What a launch template and a subnet settle. A check that takes no more than this needs no instance. */
export interface LaunchContext extends ClusterContext, Pick<Instance, LaunchFact> {
  vpcId: string;
  subnetId: string;
  /** Neither exists before a launch. */
  instance?: Instance;
  node?: ClusterNode | null;
  tagged: boolean;
  controlPlane: boolean;
  /** What is known of who reads the user data, besides the image's name. */
  consumer?: Partial<Consumer>;
  /** The other running control-plane instances in this VPC. */
  apiServers: Instance[];
  readUserData: () => Promise<UserDataSummary>;
  /** A command that prints the user data. */
  showUserData: string;
}

export type RunningContext = InstanceContext & LaunchContext;

export type Verdict = Omit<CheckResult, 'id' | 'title'>;

export interface Check<Context = LaunchContext> {
  id: string;
  title: string;
  /** Null where there is nothing to check, such as pods without a Node. */
  judge(context: Context): Verdict | null | Promise<Verdict | null>;
  /** A command that gets a person the answer when we cannot. */
  byHand: (context: Context) => string;
}

export const pass = (detail: string): Verdict => ({ status: 'pass', detail });

export function fail(cause: string, proves: boolean, detail: string, advice: string): Verdict {
  return { status: 'fail', detail, cause, proves, advice };
}

export function notChecked(detail: string, advice?: string): Verdict {
  return { status: 'not-checked', detail, ...(advice && { advice }) };
}

function quote(value: string | number): string {
  // A backtick or a line break would end the code span that the command is shown in.
  const word = String(value).replace(/[`\p{Cc}]/gu, '?');
  return /^--[a-z-]+$/.test(word) ? word : quoteForShell(word);
}

/** A command in backticks that is safe to paste: tags and logs supply some of its values, so each is quoted. */
export function command(parts: TemplateStringsArray, ...values: (string | number | string[])[]): string {
  const quoted = values.map((value) => [value].flat().map(quote).join(' '));
  return `\`${String.raw({ raw: parts }, ...quoted)}\``;
}

/** Without its mode, `joinwatch rbac` would take from a `replace` cluster the right to delete NodeClaims. */
export const applyRbac = ({ cluster }: ClusterContext): string =>
  `\`joinwatch rbac${cluster.mode === 'replace' ? ' --mode replace' : ''} | kubectl apply -f -\``;

export function awsCommand(region: string, pipe = ''): typeof command {
  return (parts, ...values) => `\`aws ${command(parts, ...values).slice(1, -1)} --region ${quote(region)}${pipe}\``;
}
