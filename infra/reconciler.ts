import { Duration, Stack } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { RBAC_GROUP } from '../lambda/adapters/kubernetes/rbac.js';
import { settingsFor, type ClusterConfig } from '../lambda/core/config/config.js';
import { addHandler } from './handler.js';
import { Reader } from './reader.js';
import { reconcilerPermissions } from './reconciler-permissions.js';
import type { Shared } from './shared.js';
import { allow } from './statements.js';

const INTERVAL = Duration.minutes(1);
// A pass's lease ends when its function times out, which leaves the next pass ten seconds to come early.
const TIMEOUT = Duration.seconds(50);

interface ReconcilerProps extends Shared {
  cluster: ClusterConfig;
  alerts: IQueue;
}

/** One cluster's function, role and schedule, and its way into the cluster. */
export class Reconciler extends Construct {
  readonly cluster: ClusterConfig;
  readonly handler: IFunction;
  readonly role: IRole;
  readonly reader?: IFunction;

  constructor(scope: Construct, id: string, { cluster, alerts, ...shared }: ReconcilerProps) {
    super(scope, id);
    this.cluster = cluster;
    const { name, mode, access, privateApi } = cluster;
    const { stack, config, table, bucket, document, logRetention } = shared;
    const { partition, account, region } = Stack.of(this);
    const description = `joinwatch: watches ${name}`;
    this.reader = privateApi && new Reader(this, 'Reader', { cluster: name, privateApi, logRetention }).handler;

    const { handler, role } = addHandler(this, {
      name: 'reconciler',
      description: `${description}, in ${mode} mode`,
      settings: {
        stack,
        table: table.tableName,
        bucket: bucket.bucketName,
        document,
        alertQueueUrl: alerts.queueUrl,
        reader: this.reader?.functionName,
        clusters: config.clusters.length,
        core: settingsFor(config, cluster, { partition, account, region }),
      },
      permissions: [
        ...reconcilerPermissions(this, cluster, shared),
        allow(['sqs:SendMessage'], [alerts.queueArn]),
        ...(this.reader ? [allow(['lambda:InvokeFunction'], [this.reader.functionArn])] : []),
      ],
      timeout: TIMEOUT,
      memorySize: 1024,
      logRetention,
    });
    this.handler = handler;
    this.role = role;

    // The next minute's pass is the retry. Late ones would only queue up behind its lease.
    const noRetries = { retryAttempts: 0, maxEventAge: INTERVAL };
    handler.configureAsyncInvoke(noRetries);
    new Rule(this, 'Schedule', {
      description,
      schedule: Schedule.rate(INTERVAL),
      targets: [new LambdaFunction(handler, noRetries)],
    });

    if (access.kind === 'eks' && access.createAccessEntry) {
      new CfnAccessEntry(this, 'AccessEntry', {
        clusterName: name,
        principalArn: role.roleArn,
        kubernetesGroups: [RBAC_GROUP],
        type: 'STANDARD',
      });
    }
  }
}
