import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration } from 'aws-cdk-lib';
import { SecurityGroup, SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { readDeployments } from '../../lambda/adapters/deployment.js';
import { COLLECTOR_SCRIPT } from '../../lambda/core/evidence/collector/script.js';
import { DeliveryError } from '../../lambda/core/notify/deliver.js';
import { retryDelay } from '../../lambda/handlers/retries.js';
import { readSettings } from '../../lambda/handlers/settings.js';
import { ACCOUNT } from '../support/template.js';
import { certificate, JoinWatch, newStack, scratch, settingsOf, synth, synthesized } from './support.js';

const clusters = [{ name: 'prod' }];
const plain = synth({ clusters: [{ name: 'prod', createAccessEntry: true }, { name: 'test' }] });
const construct = (props) => () => new JoinWatch(newStack(), 'JoinWatch', props);

describe('the stack', () => {
  it('keeps the table and the bucket, under logical ids that must never change', () => {
    expect(plain.resources.filter(({ deletionPolicy }) => deletionPolicy?.startsWith('Retain'))).toMatchObject([
      { logicalId: 'JoinWatchTableE9A8D3B9', type: 'AWS::DynamoDB::Table' },
      { logicalId: 'JoinWatchEvidenceF8D79D0D', type: 'AWS::S3::Bucket' },
    ]);
  });

  it('has the table that the adapter expects', () => {
    expect(plain.one('DynamoDB::Table').properties).toMatchObject({
      KeySchema: [{ AttributeName: 'pk' }, { AttributeName: 'sk' }],
      LocalSecondaryIndexes: [
        { IndexName: 'open', KeySchema: [{}, { AttributeName: 'open' }], Projection: { ProjectionType: 'ALL' } },
      ],
      TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true },
    });
  });

  it('keeps evidence private, encrypted and only for the retention', () => {
    const bucket = synth({ clusters, retention: Duration.days(7) }).one('S3::Bucket').properties;
    expect(Object.values(bucket.PublicAccessBlockConfiguration)).toEqual([true, true, true, true]);
    expect(JSON.stringify(bucket.BucketEncryption)).toContain('AES256');
    expect(bucket.LifecycleConfiguration.Rules).toEqual([{ ExpirationInDays: 7, Status: 'Enabled' }]);
  });

  it('runs intake, the notifier and one reconciler for each cluster on Node.js 24 and arm64', () => {
    const functions = plain.all('Lambda::Function').map(({ properties }) => properties);
    expect(functions).toMatchObject(Array(4).fill({ Runtime: 'nodejs24.x', Architectures: ['arm64'] }));
    expect(new Set(functions.map(({ Role }) => Role)).size).toBe(4);
  });

  it('runs each pass once a minute, without retries, and ends it before the next', () => {
    const reconciler = plain.handler('Reconciler', 'prod');
    expect(plain.one('Events::Rule', 'prod').properties).toMatchObject({
      ScheduleExpression: 'rate(1 minute)',
      Targets: [{ Arn: plain.attribute(reconciler.logicalId, 'Arn'), RetryPolicy: { MaximumRetryAttempts: 0 } }],
    });
    expect(plain.one('Lambda::EventInvokeConfig', 'prod').properties.MaximumRetryAttempts).toBe(0);
    expect(reconciler.properties.Timeout).toBeLessThanOrEqual(50);
  });

  it('feeds intake in batches, and keeps events that EventBridge cannot deliver', () => {
    expect(plain.one('Lambda::EventSourceMapping', 'Intake').properties).toMatchObject({
      BatchSize: 100,
      MaximumBatchingWindowInSeconds: 5,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
    });
    const Arn = plain.attribute(plain.one('SQS::Queue', 'IntakeDeadLetters').logicalId, 'Arn');
    const targets = plain.all('Events::Rule', 'Intake').flatMap(({ properties }) => properties.Targets);
    expect(targets).toMatchObject(Array(3).fill({ DeadLetterConfig: { Arn } }));
  });

  it('takes no events that other accounts forward to the bus', () => {
    const accounts = plain.all('Events::Rule', 'Intake').map(({ properties }) => properties.EventPattern.account);
    expect(accounts).toEqual(Array(3).fill([ACCOUNT]));
  });

  it('retries alerts in order for about a day', () => {
    const { FifoQueue, VisibilityTimeout, RedrivePolicy } = plain.one('SQS::Queue', 'NotifierQueue').properties;
    expect(FifoQueue).toBe(true);
    expect((VisibilityTimeout * RedrivePolicy.maxReceiveCount) / 3600).toBeCloseTo(24, 0);
    expect(VisibilityTimeout).toBeGreaterThanOrEqual(6 * plain.handler('Notifier').properties.Timeout);
  });

  it("lets the notifier's backoff run for its whole day before the queue gives up", () => {
    const delayAt = (attempt, now, error = new Error()) =>
      retryDelay({ attributes: { SentTimestamp: '0', ApproximateReceiveCount: String(attempt) } }, error, now);
    let attempt = 1;
    let now = 0;
    for (let delay; (delay = delayAt(attempt, now)) !== undefined; attempt++) now += delay;
    expect(now / 3_600_000).toBeCloseTo(24, 0);
    expect(attempt).toBeLessThan(plain.one('SQS::Queue', 'NotifierQueue').properties.RedrivePolicy.maxReceiveCount);
    expect([1, 2, 3].map((each) => delayAt(each, 0))).toEqual([5000, 10_000, 20_000]);
    expect(delayAt(1, 0, new DeliveryError('busy', { retryAfter: 900_000 }))).toBe(900_000);
  });

  it('ships the collector as one step with no parameters', () => {
    const { Content } = plain.one('SSM::Document').properties;
    expect(Content.parameters).toBeUndefined();
    expect(Content.mainSteps.map(({ inputs }) => inputs.runCommand.join('\n'))).toEqual([COLLECTOR_SCRIPT]);
    // SSM would take it for a parameter, and refuses a document over 64 KB.
    expect(COLLECTOR_SCRIPT).not.toContain('{{');
    expect(Buffer.byteLength(JSON.stringify(Content))).toBeLessThan(60_000);
  });

  it('sends every alarm and its recovery straight to a topic that lets CloudWatch publish', () => {
    const alarms = plain.all('CloudWatch::Alarm').map(({ properties }) => properties);
    const watched = ({ MetricName, Metrics }) => MetricName ?? Metrics[0].Expression;
    expect(alarms.map((alarm) => `${watched(alarm)} ${alarm.TreatMissingData}`)).toEqual([
      'ApproximateNumberOfMessagesVisible notBreaching',
      'ApproximateNumberOfMessagesVisible notBreaching',
      'waiting + postponed notBreaching',
      'UnreadableItems notBreaching',
      ...Array(2).fill(['FILL(heartbeat, 0) breaching', 'UnreadableItems notBreaching']).flat(),
    ]);
    const topic = [plain.one('SNS::Topic').id];
    for (const alarm of alarms) expect(alarm).toMatchObject({ AlarmActions: topic, OKActions: topic });
    expect(plain.one('SNS::TopicPolicy').properties.PolicyDocument.Statement).toContainEqual(
      expect.objectContaining({ Effect: 'Allow', Principal: { Service: 'cloudwatch.amazonaws.com' } }),
    );
  });

  it('raises NoHeartbeat after two periods of five minutes without a pass', () => {
    expect(plain.all('CloudWatch::Alarm', 'NoHeartbeat')[0].properties).toMatchObject({
      Metrics: [{}, { Id: 'heartbeat', MetricStat: { Metric: { MetricName: 'Heartbeat' }, Period: 300, Stat: 'Sum' } }],
      ComparisonOperator: 'LessThanThreshold',
      Threshold: 1,
      EvaluationPeriods: 2,
    });
  });

  it('raises LateAlerts by the backlog, in which an alert that waits for its next try counts', () => {
    const { Metrics, EvaluationPeriods } = plain.one('CloudWatch::Alarm', 'LateAlerts').properties;
    const parts = Metrics.flatMap(({ MetricStat }) => MetricStat ?? []);
    expect(parts.map(({ Metric, Period }) => `${Metric.MetricName} ${Period * EvaluationPeriods}`)).toEqual([
      'ApproximateNumberOfMessagesVisible 900',
      'ApproximateNumberOfMessagesNotVisible 900',
    ]);
  });

  it('tells each reconciler how many clusters share the EC2 quota', () => {
    const reconcilers = plain.all('Lambda::Function', 'Cluster').map(settingsOf);
    expect(reconcilers.map(({ clusters }) => clusters)).toEqual([2, 2]);
  });

  it('graphs every metric for each cluster', () => {
    const { widgets } = JSON.parse(plain.one('CloudWatch::Dashboard').properties.DashboardBody);
    const lines = widgets.flatMap(({ properties }) => properties.metrics ?? []);
    const names = lines.filter((line) => line.includes('test')).map(([, name]) => name);
    expect(new Set(names)).toEqual(new Set(['Joined', 'Failed', 'Replaced', 'TimeToJoin', 'Heartbeat', 'Blind']));
    expect(lines.filter(([{ expression }]) => /cause.*"Failed".*cluster="test"/.test(expression))).toHaveLength(1);
  });

  it('makes an access entry only when told to', () => {
    expect(plain.one('EKS::AccessEntry').properties).toEqual({
      ClusterName: 'prod',
      PrincipalArn: plain.handler('Reconciler', 'prod').properties.Role,
      KubernetesGroups: ['joinwatch'],
      Type: 'STANDARD',
    });
  });

  it('prints the doctor command, and tells the command line where everything is', () => {
    expect(plain.outputs[0]).toEqual({
      OutputKey: 'JoinWatchDoctor',
      OutputValue: 'joinwatch doctor --stack JoinWatch',
    });
    expect(readDeployments('JoinWatch', plain.outputs)[0]).toMatchObject({
      table: plain.one('DynamoDB::Table').id,
      bucket: plain.one('S3::Bucket').id,
      document: plain.one('SSM::Document').id,
      queues: { alerts: { deadLetterUrl: plain.one('SQS::Queue', 'NotifierDeadLetters').id } },
      clusters: [
        { name: 'prod', mode: 'notify', reconciler: plain.handler('Reconciler', 'prod').id },
        { name: 'test' },
      ],
    });
  });

  it('is told from other stacks and releases by its output', () => {
    expect(readDeployments('Web', [{ OutputKey: 'JoinWatchDeploymentBucket', OutputValue: 'b' }])).toEqual([]);
    const later = [{ OutputKey: 'JoinWatchDeployment', OutputValue: '{"version":2}' }];
    expect(() => readDeployments('Next', later)).toThrow('use the release of joinwatch that deployed it');
  });

  it('can be deployed twice in one account: what has a name has another in each', () => {
    const names = ({ resources }) =>
      resources.flatMap(({ type, properties }) =>
        Object.entries(properties).filter(([key]) => key === 'Name' || key === `${type.split('::')[2]}Name`),
      );
    const other = newStack('Second');
    new JoinWatch(other, 'JoinWatch', { clusters });
    const [first, second] = [plain, synthesized(other)].map((each) =>
      names({ resources: each.resources.filter(({ type }) => type !== 'AWS::IAM::Policy') }),
    );
    expect(first).toHaveLength(1);
    expect(second).toHaveLength(1);
    expect(second).not.toEqual(first);
  });

  it('works twice in one stack, each with its own outputs, metrics and doctor command', () => {
    const stack = newStack();
    for (const id of ['One', 'Team two']) new JoinWatch(stack, id, { clusters });
    const { all, outputs, warnings } = synthesized(stack);
    const names = ['JoinWatch', 'JoinWatch/Team-two'];
    expect(new Set(all('SSM::Document').map(({ id }) => id)).size).toBe(2);
    expect(readDeployments('JoinWatch', outputs).map(({ id, table }) => [id, table])).toEqual([
      [undefined, all('DynamoDB::Table')[0].id],
      ['Team-two', all('DynamoDB::Table')[1].id],
    ]);
    expect(all('Lambda::Function', 'Cluster').map((each) => settingsOf(each).stack)).toEqual(names);
    expect(
      all('CloudWatch::Alarm', 'UnreadableDeliveries').map(({ properties: { AlarmDescription, Dimensions } }) => [
        AlarmDescription.split('--stack ')[1],
        Dimensions[0].Value,
      ]),
    ).toEqual(names.map((name) => [name, name]));
    expect(warnings).toEqual([]);
  });
});

describe('native props', () => {
  const props = (stack) => {
    const vpc = new Vpc(stack, 'Vpc', {
      subnetConfiguration: [{ name: 'a', subnetType: SubnetType.PRIVATE_ISOLATED }],
    });
    const securityGroup = new SecurityGroup(stack, 'Api', { vpc });
    return {
      encryptionKey: new Key(stack, 'Key'),
      clusters: [
        {
          name: 'k0s',
          mode: 'replace' as const,
          grace: Duration.seconds(450),
          groups: { 'gpu-*': { grace: Duration.hours(1) }, controllers: { expectNode: false } },
          kubeconfig: { secret: new Secret(stack, 'Kubeconfig') },
          privateApi: { vpc, securityGroup, port: 6443 },
        },
      ],
      destinations: [
        { type: 'slack-webhook' as const, secret: Secret.fromSecretNameV2(stack, 'Slack', 'joinwatch/slack') },
        { type: 'sns' as const, name: 'team', topic: new Topic(stack, 'Team'), emails: ['team@example.com'] },
        { type: 'eventbridge' as const, bus: new EventBus(stack, 'Bus') },
      ],
    };
  };
  const native = synth(props);

  it('reach the functions as the values that deployment gives them', () => {
    expect(settingsOf(native.handler('Reconciler', 'k0s'))).toMatchObject({
      reader: native.handler('Reader', 'k0s').id,
      core: {
        cluster: {
          grace: 450_000,
          groups: [{ pattern: 'gpu-*', grace: 3_600_000 }, { pattern: 'controllers' }],
          access: { kind: 'kubeconfig', secret: native.one('SecretsManager::Secret').id },
        },
      },
    });
    expect(settingsOf(native.handler('Notifier')).destinations).toMatchObject([
      { secret: native.arn('secretsmanager', 'secret:joinwatch/slack') },
      { topicArn: native.one('SNS::Topic', 'Team').id },
      { busName: native.one('Events::EventBus').id },
      { name: 'sns' },
    ]);
  });

  it('put only the reader in the VPC, and admit it to the API', () => {
    const group = native.one('EC2::SecurityGroup', 'Reader').id;
    expect(native.all('Lambda::Function').flatMap(({ properties }) => properties.VpcConfig ?? [])).toEqual([
      { SecurityGroupIds: [group], SubnetIds: native.all('EC2::Subnet').map(({ id }) => id) },
    ]);
    expect(native.one('EC2::SecurityGroupIngress').properties).toMatchObject({
      GroupId: native.one('EC2::SecurityGroup', 'Api').id,
      SourceSecurityGroupId: group,
      FromPort: 6443,
      ToPort: 6443,
    });
  });

  it('subscribe e-mail addresses to their own topic', () => {
    const TopicArn = native.one('SNS::Topic', 'Team').id;
    expect(native.one('SNS::Subscription').properties).toMatchObject({
      Protocol: 'email',
      Endpoint: 'team@example.com',
      TopicArn,
    });
  });

  it('encrypt with the key whatever holds log lines, and let alarms use it', () => {
    const key = native.one('KMS::Key');
    const encrypted = native.resources.filter(
      ({ type, properties }) => !type.includes('IAM') && JSON.stringify(properties).includes(`key/${key.id}`),
    );
    expect(encrypted.map(({ type }) => type.split('::')[2])).toEqual(['Table', 'Bucket', 'Topic', 'Queue', 'Queue']);
    expect(JSON.stringify(key.properties.KeyPolicy)).toContain('cloudwatch.amazonaws.com');
  });

  it('name no partition of their own', () => {
    const { resources } = synth(props, { partition: 'aws-cn', region: 'cn-north-1' });
    expect(new Set(JSON.stringify(resources).match(/arn:aws[\w-]*:/g))).toEqual(new Set(['arn:aws-cn:']));
  });

  it('use a topic that is given for alerts and alarms', () => {
    const arn = 'arn:aws:sns:us-east-1:123456789012:ops';
    const given = synth((stack) => ({ clusters, topic: Topic.fromTopicArn(stack, 'Ops', arn) }));
    expect(given.all('SNS::Topic')).toEqual([]);
    expect(settingsOf(given.handler('Notifier')).topicArn).toBe(arn);
    expect(given.one('CloudWatch::Alarm', 'NoHeartbeat').properties.AlarmActions).toEqual([arn]);
  });

  it('accept a VPC whose look-up has not been answered yet', () => {
    const stack = newStack('JoinWatch', { env: { account: '123456789012', region: 'us-east-1' } });
    const vpc = Vpc.fromLookup(stack, 'Vpc', { vpcName: 'prod' });
    const privateApi = { vpc, subnets: { subnetGroupName: 'nodes' } };
    expect(
      new JoinWatch(stack, 'JoinWatch', { clusters: [{ name: 'prod', privateApi }] }).cluster('prod').reader,
    ).toBeDefined();
  });

  it('come with metrics of the clusters that are watched', () => {
    expect(plain.watch.metricFailedByCause('prod', 'unknown', { period: Duration.hours(1) })).toMatchObject({
      namespace: 'joinwatch',
      metricName: 'Failed',
      statistic: 'Sum',
      period: Duration.hours(1),
      dimensions: { stack: 'JoinWatch', cluster: 'prod', cause: 'unknown' },
    });
    for (const name of ['Joined', 'Failed', 'Replaced', 'Blind', 'TimeToJoin', 'Heartbeat'])
      expect(plain.watch[`metric${name}`]('test')).toMatchObject({ metricName: name, dimensions: { cluster: 'test' } });
    expect(() => plain.watch.metricJoined('stage')).toThrow('watches no cluster named stage. It watches: prod, test.');
  });
});

describe('a wrong configuration', () => {
  it.each([
    [{}, /clusters/],
    [{ clusters: [{ name: 'prod', grace: Duration.seconds(5) }] }, /JoinWatch\/JoinWatch.*clusters\[0\]\.grace/s],
    [{ clusters: [{ name: 'prod', replaceOn: ['unknwn'] }] }, /unknwn.*unknown/s],
    [{ clusters: [{ name: 'prod', mdoe: 'replace' }] }, /mdoe.*mode/s],
    [{ clusters, destinations: [{ type: 'slack-webhook' }] }, /destinations\[0\]\.secret/],
    [{ clusters, configFile: 'joinwatch.yaml' }, /either configFile or clusters/],
    [{ configFile: 'absent.yaml' }, /absent\.yaml/],
  ])('stops synth: %j', (props, message) => expect(construct(props)).toThrow(message));

  it('is refused where a literal is needed', () => {
    const name = new Topic(newStack(), 'Topic').topicName;
    expect(construct({ clusters: [{ name }] })).toThrow('clusters.0.name: expected a literal');
  });

  it('is named by file and key', () => {
    const configFile = join(scratch, 'wrong.yaml');
    writeFileSync(configFile, 'clusters:\n  - name: prod\n    mode: replce\n');
    expect(construct({ configFile })).toThrow(/wrong\.yaml.*clusters\[0\]\.mode.*replace/s);
  });
});

describe('a large configuration', () => {
  const rules = Array.from({ length: 100 }, (_, n) => ({
    id: `rule-${n}`,
    pattern: `"é${n}\\b`,
    summary: 'x'.repeat(500),
  }));
  const cluster = { name: 'kops', endpoint: 'https://api.invalid', certificateAuthority: certificate(100) };

  it("stays out of Lambda's environment, and reaches the handler whole", () => {
    const large = synth({ clusters: [cluster], rules });
    const reconciler = large.handler('Reconciler', 'kops');
    const { Variables } = reconciler.properties.Environment;
    expect(Buffer.byteLength(JSON.stringify(Variables))).toBeLessThan(4096);

    Object.assign(process.env, Variables, { LAMBDA_TASK_ROOT: large.codeFolder(reconciler) });
    expect(readSettings('reconciler')).toMatchObject({
      table: large.one('DynamoDB::Table').id,
      core: {
        rules,
        cluster: { access: { certificateAuthority: certificate(100) } },
        installation: { region: 'us-east-1' },
      },
    });
  });

  it('is refused when even what only deployment knows cannot fit', () => {
    const stack = newStack();
    const destinations = Array.from({ length: 40 }, (_, n) => ({
      type: 'pagerduty' as const,
      name: `team-${n}`,
      secret: new Secret(stack, `Key${n}`),
    }));
    expect(() => new JoinWatch(stack, 'JoinWatch', { clusters, destinations })).toThrow("Lambda's 4 KB environment");
  });
});
