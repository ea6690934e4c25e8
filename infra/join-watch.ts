import { Stack, Tags, Token } from 'aws-cdk-lib';
import type { Alarm, Dashboard, Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { ManagedPolicy, PermissionsBoundary, type IRole } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { installationName } from '../lambda/adapters/deployment.js';
import { InputError } from '../lambda/core/util/errors.js';
import type { Metric as MetricName } from '../lambda/core/model/ports.js';
import { addAlarms } from './alarms.js';
import { addCollectorDocument } from './collector-document.js';
import { resolveConfig } from './configuration.js';
import { addDashboard } from './dashboard.js';
import { Intake } from './intake.js';
import { metricOf } from './metrics.js';
import { Notifier } from './notifier.js';
import { addOutputs, idInStack } from './outputs.js';
import type { JoinWatchProps } from './props.js';
import { Reconciler } from './reconciler.js';
import { addBucket, addTable } from './storage.js';
import { addEmailSubscriptions, addTopic } from './topic.js';

/** The parts that serve one cluster. */
export interface WatchedCluster {
  /** The role that signs in to the cluster: the one to map in aws-auth or aws-iam-authenticator. */
  readonly role: IRole;
  /** Runs a pass over the cluster every minute. */
  readonly reconciler: IFunction;
  /** Reads a private API from inside its VPC. */
  readonly reader?: IFunction;
}

/** Notices EC2 instances that never become Kubernetes Nodes, names the cause, and alerts or replaces them. */
export class JoinWatch extends Construct {
  /** Holds watches, incidents and decisions. It outlives the stack. */
  readonly table: ITable;
  /** Holds redacted logs and reports. It outlives the stack. */
  readonly evidenceBucket: IBucket;
  /** Gets alerts, and joinwatch's own alarms. */
  readonly topic: ITopic;
  /** Alarms about joinwatch itself. Each already notifies `topic`. */
  readonly alarms: readonly Alarm[];
  /** Launches, causes and time to join for each cluster, and joinwatch's own health. */
  readonly dashboard: Dashboard;

  private readonly clusters = new Map<string, WatchedCluster>();
  private readonly installationName: string;

  constructor(scope: Construct, id: string, props: JoinWatchProps) {
    super(scope, id);
    const { topic: givenTopic, encryptionKey, logRetention, ...configProps } = props;
    const config = resolveConfig(configProps, this.node.path);
    const { stackName, partition, account, region } = Stack.of(this);
    const ownId = idInStack(this);
    const stack = (this.installationName = installationName(stackName, ownId));

    addTags(this, config.tags);
    if (config.permissionsBoundary) addBoundary(this, config.permissionsBoundary);

    const table = (this.table = addTable(this, encryptionKey));
    const bucket = (this.evidenceBucket = addBucket(this, config.retention, encryptionKey));
    const topic = (this.topic = givenTopic ?? addTopic(this, encryptionKey));
    addEmailSubscriptions(this, config.destinations, topic);
    const document = addCollectorDocument(this).ref;

    const shared = { stack, config, table, bucket, topic, document, encryptionKey, logRetention };
    const intake = new Intake(this, 'Intake', shared);
    const notifier = new Notifier(this, 'Notifier', shared);
    const clusters = config.clusters.map((cluster) => {
      const { name, mode } = cluster;
      const alerts = notifier.queues.queue;
      const { role, handler, reader } = new Reconciler(this, `Cluster-${name}`, { ...shared, cluster, alerts });
      this.clusters.set(name, { role, reconciler: handler, reader });
      return { name, mode, reconciler: handler.functionName, reader: reader?.functionName, roleArn: role.roleArn };
    });

    const monitored = { stack, clusters: [...this.clusters.keys()], events: intake.queues, alerts: notifier.queues };
    const alarms = (this.alarms = addAlarms(this, topic, monitored));
    this.dashboard = addDashboard(this, alarms, monitored);

    addOutputs(this, {
      version: 1,
      id: ownId,
      installation: { partition, account, region },
      table: table.tableName,
      bucket: bucket.bucketName,
      document,
      topicArn: topic.topicArn,
      queues: { events: intake.queues.urls, alerts: notifier.queues.urls },
      intake: intake.handler.functionName,
      notifier: notifier.handler.functionName,
      clusters,
    });
  }

  /** The role and functions of a configured cluster. */
  cluster(name: string): WatchedCluster {
    const cluster = this.clusters.get(name);
    if (cluster) return cluster;
    const known = [...this.clusters.keys()].join(', ');
    throw new InputError(`${this.node.path} watches no cluster named ${name}. It watches: ${known}.`);
  }

  /** Instances that became Ready Nodes. Default: the sum over 5 minutes. */
  metricJoined(cluster: string, options?: MetricOptions): Metric {
    return this.metric('Joined', cluster, options);
  }

  /** Instances that failed to join. Default: the sum over 5 minutes. */
  metricFailed(cluster: string, options?: MetricOptions): Metric {
    return this.metric('Failed', cluster, options);
  }

  /** Instances that failed to join for one cause, as `joinwatch causes` lists it. Default: the sum over 5 minutes. */
  metricFailedByCause(cluster: string, cause: string, options?: MetricOptions): Metric {
    return this.metric('Failed', cluster, { ...options, dimensionsMap: { cause } });
  }

  /** Instances that joinwatch terminated. Default: the sum over 5 minutes. */
  metricReplaced(cluster: string, options?: MetricOptions): Metric {
    return this.metric('Replaced', cluster, options);
  }

  /** Passes that could not read the cluster. Default: the sum over 5 minutes. */
  metricBlind(cluster: string, options?: MetricOptions): Metric {
    return this.metric('Blind', cluster, options);
  }

  /** Seconds that instances took to become Ready Nodes. Default: the 90th percentile over 5 minutes. */
  metricTimeToJoin(cluster: string, options?: MetricOptions): Metric {
    return this.metric('TimeToJoin', cluster, options);
  }

  /** Finished passes, one a minute. Default: the sum over 5 minutes. */
  metricHeartbeat(cluster: string, options?: MetricOptions): Metric {
    return this.metric('Heartbeat', cluster, options);
  }

  private metric(name: MetricName, cluster: string, options?: MetricOptions): Metric {
    this.cluster(cluster);
    return metricOf(this.installationName, name, cluster, options);
  }
}

function addBoundary(scope: Construct, policy: string): void {
  const isArn = policy.startsWith('arn:') || Token.isUnresolved(policy);
  const arn = isArn ? policy : Stack.of(scope).formatArn({ service: 'iam', region: '', resource: `policy/${policy}` });
  PermissionsBoundary.of(scope).apply(ManagedPolicy.fromManagedPolicyArn(scope, 'Boundary', arn));
}

function addTags(scope: Construct, tags: Record<string, string> = {}): void {
  // cfn-lint refuses a dashboard with tags, though the latest CDK would write them.
  const excludeResourceTypes = ['AWS::CloudWatch::Dashboard'];
  for (const [key, value] of Object.entries(tags)) Tags.of(scope).add(key, value, { excludeResourceTypes });
}
