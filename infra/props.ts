// The construct's public types. They import nothing but the CDK, so that their declarations compile in any app.
import type { Duration } from 'aws-cdk-lib';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IManagedPolicy } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { DestinationProps } from './destination-props.js';

export interface JoinWatchProps {
  /**
   * The clusters to watch, all in the stack's account and region.
   *
   * @default - those of `configFile`; one of the two is required
   */
  readonly clusters?: readonly ClusterProps[];

  /**
   * A `joinwatch.yaml` or JSON file, in place of every prop but `topic`, `encryptionKey` and `logRetention`.
   *
   * @default - the configuration is in these props
   */
  readonly configFile?: string;

  /**
   * Where alerts go. `topic` and the default event bus get them even if they are not listed.
   *
   * @default - only those two
   */
  readonly destinations?: readonly DestinationProps[];

  /**
   * Further causes, for failures in your own user data.
   *
   * @default - only the built-in causes
   */
  readonly rules?: readonly RuleProps[];

  /**
   * Where the runbooks are published. Alerts link to `<runbookBaseUrl>/<cause>.md`.
   *
   * @default - alerts give the `joinwatch explain` command
   */
  readonly runbookBaseUrl?: string;

  /**
   * How long evidence, resolved incidents and decisions are kept, in whole days.
   *
   * @default Duration.days(30)
   */
  readonly retention?: Duration;

  /**
   * The permissions boundary of every role.
   *
   * @default - the stack's, if it has one
   */
  readonly permissionsBoundary?: IManagedPolicy;

  /**
   * Tags for every resource that takes them. For values unknown until deployment, use `Tags.of`.
   *
   * @default - only those that the app adds
   */
  readonly tags?: Readonly<Record<string, string>>;

  /**
   * The topic for alerts and for joinwatch's own alarms. Its policy, and its key's, must let CloudWatch publish.
   *
   * @default - a new topic
   */
  readonly topic?: ITopic;

  /**
   * Encrypts the table, the evidence, the alert queues and a new topic. The policy of an imported key must
   * already let `cloudwatch.amazonaws.com` call `kms:GenerateDataKey*` and `kms:Decrypt`, or alarms are lost.
   *
   * @default - each service's own key; the topic is not encrypted, because alarms cannot use SNS's own key
   */
  readonly encryptionKey?: IKey;

  /**
   * How long the functions' logs are kept.
   *
   * @default RetentionDays.ONE_MONTH
   */
  readonly logRetention?: RetentionDays;
}

export interface ClusterProps {
  /** The name in the instances' tags and, for EKS, the cluster's name. A literal, because IAM policies are built on it. */
  readonly name: string;

  /**
   * `notify` only alerts, `dry-run` also says what it would replace, and `replace` terminates.
   *
   * @default 'notify'
   */
  readonly mode?: 'notify' | 'dry-run' | 'replace';

  /**
   * How long an instance has to become a usable Node.
   *
   * @default - 8 minutes; 20 for Windows and metal
   */
  readonly grace?: Duration;

  /**
   * Further causes to replace on, provided that a sibling of the same template version has joined.
   *
   * @default - only the causes that a fresh instance can cure
   */
  readonly replaceOn?: readonly string[];

  /**
   * Keys of taints that must go before a Node is usable.
   *
   * @default - only the well-known ones, and those of the Node's NodeClaim
   */
  readonly startupTaints?: readonly string[];

  /**
   * How long one failed machine of each incident is kept for debugging, out of its Auto Scaling group. Not for
   * `notify` mode. In `replace` mode it lets the role detach and tag a member, and terminate it afterwards.
   *
   * @default - none is kept
   */
  readonly keep?: Duration;

  /**
   * Settings by group name, where `*` stands for anything. The first match wins.
   *
   * @default - every group has the cluster's settings
   */
  readonly groups?: Readonly<Record<string, GroupProps>>;

  /**
   * Tags that together mark a member. `*` matches any value.
   *
   * @default - the cluster tags of EKS, eksctl, Karpenter, kOps and Cluster API
   */
  readonly selector?: Readonly<Record<string, string>>;

  /**
   * The most replacements in an hour.
   *
   * @default - 3 in a group and 10 in the cluster
   */
  readonly budget?: BudgetProps;

  /**
   * False for a cluster without a cloud provider, whose Nodes never get a providerID.
   *
   * @default true
   */
  readonly expectProviderId?: boolean;

  /**
   * For EKS: creates the access entry for the reconciler's role. The authentication mode must include the API.
   *
   * @default false
   */
  readonly createAccessEntry?: boolean;

  /**
   * Signs in with a kubeconfig that holds a token or a client certificate.
   *
   * @default - an EKS cluster, unless `endpoint` is given
   */
  readonly kubeconfig?: KubeconfigProps;

  /**
   * Signs in at this `https://` URL with aws-iam-authenticator, as kOps allows. Needs `certificateAuthority`.
   *
   * @default - an EKS cluster, unless `kubeconfig` is given
   */
  readonly endpoint?: string;

  /**
   * With `endpoint`: its CA, as PEM or as a kubeconfig's `certificate-authority-data`.
   *
   * @default - none
   */
  readonly certificateAuthority?: string;

  /**
   * With `endpoint`: aws-iam-authenticator's cluster id.
   *
   * @default - the cluster's name
   */
  readonly clusterId?: string;

  /**
   * Puts a reader function in the VPC of an API that is not public.
   *
   * @default - the API is reached over the internet
   */
  readonly privateApi?: PrivateApiProps;
}

export interface GroupProps {
  /**
   * How long the group's instances have to become usable Nodes.
   *
   * @default - the cluster's
   */
  readonly grace?: Duration;

  /**
   * False for machines that never become Nodes, such as k0s controllers. IAM denies terminating them.
   *
   * @default true
   */
  readonly expectNode?: boolean;

  /**
   * The machines' role. IAM denies terminating in a `control-plane` group.
   *
   * @default - what the tags say, else `worker`
   */
  readonly role?: 'worker' | 'control-plane';

  /**
   * Keys of further taints that must go before the group's Nodes are usable.
   *
   * @default - only the cluster's
   */
  readonly startupTaints?: readonly string[];

  /**
   * Extended resources, such as `nvidia.com/gpu`, that the group's Nodes must advertise to be usable.
   *
   * @default - what the NodeClaim requests, and what the group's last usable Node of that instance type had
   */
  readonly expectResources?: readonly string[];
}

export interface BudgetProps {
  /**
   * In one group.
   *
   * @default 3
   */
  readonly group?: number;

  /**
   * In the whole cluster.
   *
   * @default 10
   */
  readonly cluster?: number;
}

export interface KubeconfigProps {
  /** Holds the kubeconfig as plain text. */
  readonly secret: ISecret;

  /**
   * The context to use.
   *
   * @default - the kubeconfig's current context
   */
  readonly context?: string;
}

export interface PrivateApiProps {
  /** A VPC that resolves and routes to the API. It needs no NAT and no endpoints: the reader calls nothing else. */
  readonly vpc: IVpc;

  /**
   * Where the reader sits.
   *
   * @default - the VPC's private subnets, else its isolated ones, else its public ones
   */
  readonly subnets?: SubnetSelection;

  /**
   * The API's security group, which gets a rule that admits the reader.
   *
   * @default - no rule is made, so the API must already admit the subnets
   */
  readonly securityGroup?: ISecurityGroup;

  /**
   * The API's port.
   *
   * @default - that of `endpoint`, else 443
   */
  readonly port?: number;
}

export interface RuleProps {
  /** The cause's id, such as `vault-login-failed`. */
  readonly id: string;

  /** A regular expression in RE2 syntax, tested against each log line. */
  readonly pattern: string;

  /** What the alert says happened. */
  readonly summary: string;

  /**
   * The URL of your runbook for it.
   *
   * @default - none
   */
  readonly runbook?: string;
}
