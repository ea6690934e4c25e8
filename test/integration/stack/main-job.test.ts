// The whole path, from EventBridge to Slack: the synthesized stack in moto, its bundles, and a real kube-apiserver.
import { DescribeInstancesCommand, DescribeVpcsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { testAlert } from '../../../lambda/core/notify/test-alert.js';
import { DAY, HOUR, MINUTE } from '../../../lambda/core/util/time.js';
import { createAlertQueue } from '../../../lambda/adapters/aws/alert-queue.js';
import { startSlackWebhook, textsOf } from '../../support/receivers/slack.js';
import { groupMembers, until, useAws, useKubernetes } from '../rig/index.js';
import { launchWorkers, LEAKED_SECRET } from './fleet.js';
import { useStack } from './stack.js';

const TERMINATE = 'autoscaling:TerminateInstanceInAutoScalingGroup';
const aws = useAws();
const kube = useKubernetes('demo');
const stack = useStack(aws);
let slack: Awaited<ReturnType<typeof startSlackWebhook>>;

const terminated = () => aws.callsTo(TERMINATE).map(({ parameters }) => parameters.InstanceId);
const saveSecret = (Name: string, SecretString: string) =>
  aws.client(SecretsManagerClient).send(new CreateSecretCommand({ Name, SecretString }));
const attributeOf = (name: string) => (notification) => notification.MessageAttributes[name]?.Value;

async function deploy(cluster: object, rest = {}) {
  await saveSecret('joinwatch/slack', slack.url);
  await stack.deploy({
    clusters: [{ name: 'demo', ...cluster }],
    destinations: [{ type: 'slack-webhook', secret: 'joinwatch/slack' }],
    ...rest,
  });
  await kube.grantJoinwatch(stack.reconciler('demo').name);
  await stack.run();
}

beforeEach(async () => {
  await aws.reset();
  await kube.deleteNodes();
  aws.eksClusters.set('demo', kube.asEksCluster());
  slack = await startSlackWebhook();
});

afterEach(async () => {
  await slack.close();
  expect(await stack.deniedCalls()).toEqual([]);
});

describe('an EKS cluster in replace mode', () => {
  beforeEach(() => deploy({ mode: 'replace', createAccessEntry: true }));

  it('stays quiet about instances that join', async () => {
    await launchWorkers(aws, kube, { joining: 2, blocked: 0 });
    await stack.run(10);

    expect(metricTotal('Joined')).toBe(2);
    expect(await stack.published()).toEqual([]);
    expect(slack.requests).toEqual([]);
    expect(
      ['ec2:GetConsoleOutput', 'ssm:SendCommand', 's3:PutObject', TERMINATE].flatMap((each) => aws.callsTo(each)),
    ).toEqual([]);
    expect(await stack.deadLetters('events')).toEqual([]);
  });

  it('keeps the evidence of a geo-blocked instance, replaces it, and tells SNS and Slack once each', async () => {
    const { joined, blocked } = await launchWorkers(aws, kube);
    await stack.run(8);
    expect(terminated()).toEqual([]);
    await stack.run(1);

    expect(terminated()).toEqual(blocked);
    const { Reservations } = await aws.client(EC2Client).send(new DescribeInstancesCommand({ InstanceIds: blocked }));
    expect(Reservations[0].Instances[0].State.Name).toBe('terminated');
    const successors = (await groupMembers(aws, 'workers')).filter((id) => id !== joined[0]);
    expect(successors).toHaveLength(1);
    expect(successors).not.toEqual(blocked);

    const Key = `demo/${blocked[0]}/evidence.json`;
    const stored = await aws.client(S3Client).send(new GetObjectCommand({ Bucket: stack.deployment.bucket, Key }));
    const evidence = await stored.Body.transformToString();
    expect(JSON.parse(evidence).diagnosis.cause).toBe('artifact-geo-blocked');
    expect(evidence).toContain('S3_SECRET_ACCESS_KEY');
    expect(evidence).not.toContain(LEAKED_SECRET);
    const order = aws.calls.map(({ iamAction }) => iamAction);
    expect(order.indexOf('s3:PutObject')).toBeLessThan(order.indexOf(TERMINATE));

    await kube.addNode({ name: successors[0], instanceId: successors[0] });
    await stack.run(5);
    expect(terminated()).toEqual(blocked);
    expect((await stack.published()).map(attributeOf('cause'))).toEqual(['artifact-geo-blocked']);
    expect(slack.messages).toHaveLength(1);
    expect(textsOf(slack.messages[0]).join('\n')).toContain(blocked[0]);
    expect(aws.callsTo('events:PutEvents')).toHaveLength(1);
    expect([metricTotal('Failed', { cause: 'artifact-geo-blocked' }), metricTotal('Replaced')]).toEqual([1, 1]);
  });

  it('terminates nothing while Kubernetes answers 403, and says that it is blind', async () => {
    await launchWorkers(aws, kube);
    kube.iamIdentities.set(stack.reconciler('demo').name, { username: 'in-no-group' });
    await stack.run(20);

    expect(terminated()).toEqual([]);
    const published = await stack.published();
    expect(published.map(attributeOf('kind'))).toContain('blind');
    expect(published.map(({ Message }) => Message).join()).toContain('403');
  });

  it('keeps to the budget when two reconcilers race for it', async () => {
    await launchWorkers(aws, kube, { joining: 6, blocked: 4 });
    const reconciler = stack.reconciler('demo');
    const twoAtOnce = () => Promise.all([reconciler.invoke({}), reconciler.invoke({})]);
    await stack.run(8);
    await twoAtOnce();

    // One pass's claim is held on the wire until its lease has run out and a second pass has sent a claim too.
    const claims = new Map<string, Promise<{ status: number }>>();
    let release;
    const released = new Promise((resolve) => (release = resolve));
    aws.intercept('dynamodb:PutItem', ({ parameters: { Item } }, proceed) => {
      const claiming = claims.size < 2 && JSON.stringify(Item).includes('"intent"');
      if (claiming && !claims.has(Item.writeId.S)) claims.set(Item.writeId.S, released.then(proceed));
      return claims.get(Item.writeId.S) ?? proceed();
    });
    const passes = [];
    for (const count of [1, 2]) {
      stack.advance(MINUTE);
      passes.push(reconciler.invoke({}));
      await until(`pass ${count} claims`, () => claims.size === count);
    }
    release();
    await Promise.allSettled(passes);
    expect(await Promise.all(claims.values())).toMatchObject([{ status: 400 }, { status: 200 }]);

    for (let minute = 0; minute < 3; minute++) {
      stack.advance(MINUTE);
      await twoAtOnce();
    }
    expect(terminated()).toHaveLength(3);
    expect(new Set(terminated()).size).toBe(3);
  });

  it('publishes the heartbeat under the very dimensions that its alarm watches', async () => {
    await stack.run(2);
    const { Metrics } = stack.template.one('CloudWatch::Alarm', 'NoHeartbeat').properties;
    const { Namespace, MetricName, Dimensions } = Metrics[1].MetricStat.Metric;
    expect(Namespace).toBe('joinwatch');
    expect(Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value]))).toEqual({
      stack: 'JoinWatch',
      cluster: 'demo',
    });
    expect(metricTotal(MetricName)).toBe(3);
  });

  it('would be refused a call outside its role', async () => {
    const [id] = (await launchWorkers(aws, kube)).joined;
    const call = { service: 'ec2', action: 'GetConsoleOutput', iamAction: 'ec2:GetConsoleOutput', region: 'us-east-1' };
    aws.calls.push({ ...call, parameters: { InstanceId: id }, accessKey: stack.notifier.name });
    expect(await stack.deniedCalls()).toEqual([expect.stringMatching(/Notifier.*ImplicitlyDenied/)]);
    aws.calls.length = 0;
  });

  describe('intake', () => {
    const sendRaw = (MessageBody: string) =>
      aws.client(SQSClient).send(new SendMessageCommand({ QueueUrl: stack.deployment.queues.events.url, MessageBody }));

    it('sets malformed events aside at once, and records the rest of their batch in one write', async () => {
      await sendRaw('not JSON');
      await stack.emit('aws.ec2', 'EC2 Instance State-change Notification', { 'instance-id': 7, state: 'running' });
      await launchWorkers(aws, kube);
      await stack.announceLaunches();

      const [batch, ...more] = await stack.drain('events');
      expect([batch.records.length, batch.batchItemFailures, more]).toEqual([8, [], []]);
      expect(
        stack
          .callsBy(stack.intake)
          .filter(({ action }) => action === 'PutItem')
          .map(({ parameters }) => parameters.Item.body.M.events.L.length),
      ).toEqual([6]);
      // A standard queue keeps no order.
      const setAside = (await stack.deadLetters('events')).sort((a, b) => a.Body.length - b.Body.length);
      expect(setAside).toMatchObject([
        { Body: 'not JSON' },
        { MessageAttributes: { reason: { StringValue: expect.stringContaining('instance-id') } } },
      ]);
    });

    it('gives sound events back when the table fails, and a malformed one when its queue does', async () => {
      await sendRaw('{}');
      await launchWorkers(aws, kube, { blocked: 0 });
      await stack.announceLaunches();
      aws.fail('dynamodb:PutItem');
      const [first] = await stack.drain('events');
      expect(first.batchItemFailures).toHaveLength(3);
      expect(await stack.deadLetters('events')).toHaveLength(1);

      aws.fail('sqs:SendMessage');
      await sendRaw('{}');
      expect((await stack.drain('events'))[0].batchItemFailures).toHaveLength(1);
    });
  });

  describe('the notifier', () => {
    async function queueAlert(...destinations: string[]) {
      const alert = testAlert({ name: 'demo', mode: 'replace' }, aws.installation, stack.now());
      for (const destination of destinations)
        await createAlertQueue(stack.deployment.queues.alerts.url).send({ destination, alert });
    }
    const waits = () =>
      aws.callsTo('sqs:ChangeMessageVisibility').map(({ parameters }) => parameters.VisibilityTimeout);

    it('waits as long as Slack asks, holds up no other destination, and then delivers', async () => {
      slack.answerNext({ status: 429, headers: { 'retry-after': '7' } });
      await queueAlert('slack-webhook', 'sns');
      await stack.drain('alerts');
      expect(waits()).toEqual([7]);
      expect(await stack.published()).toHaveLength(1);

      await until('Slack has the alert', async () => (await stack.drain('alerts'), slack.messages.length > 0));
      expect(slack.requests).toHaveLength(2);
      expect(stack.notifier.log).not.toContain(new URL(slack.url).pathname);
    });

    it('sets aside an alert that is malformed, or still undelivered after a day', async () => {
      const message = { MessageBody: '{"destination":"sns"}', MessageGroupId: 'a', MessageDeduplicationId: 'a' };
      await aws
        .client(SQSClient)
        .send(new SendMessageCommand({ QueueUrl: stack.deployment.queues.alerts.url, ...message }));
      await queueAlert('slack-webhook');
      slack.answerNext({ status: 503 });
      stack.advance(DAY + HOUR);
      await stack.drain('alerts');

      const reasons = (await stack.deadLetters('alerts')).map(
        ({ MessageAttributes }) => MessageAttributes.reason.StringValue,
      );
      expect(reasons).toEqual([
        expect.stringMatching(/^malformed alert/),
        expect.stringMatching(/^undelivered for a day.*503/),
      ]);
      expect(waits()).toEqual([]);
    });
  });
});

it('reads a private API through the reader, which calls no AWS service', async () => {
  await deploy({
    mode: 'dry-run',
    privateApi: { vpcId: await defaultVpc(), subnetIds: ['subnet-0a1b2c3d'], port: Number(new URL(kube.url).port) },
  });
  const { blocked } = await launchWorkers(aws, kube);
  await stack.run(9);

  expect(metricTotal('Joined')).toBe(1);
  expect(aws.callsTo('lambda:InvokeFunction').length).toBeGreaterThan(0);
  expect(stack.callsBy(stack.reader('demo'))).toEqual([]);
  expect(terminated()).toEqual([]);
  expect(emitted()).toMatchObject([{ instances: [{ id: blocked[0], action: 'would-replace' }] }]);
});

it('reads a cluster by a kubeconfig with a client certificate, and only tells in notify mode', async () => {
  await saveSecret('joinwatch/demo', kube.kubeconfig(kube.certificateFor('/CN=joinwatch/O=joinwatch')));
  await deploy({ kubeconfig: { secret: 'joinwatch/demo' } });
  const { blocked } = await launchWorkers(aws, kube);
  await stack.run(9);

  expect(metricTotal('Joined')).toBe(1);
  expect(aws.callsTo('eks:DescribeCluster')).toEqual([]);
  expect(terminated()).toEqual([]);
  expect(emitted()).toMatchObject([{ instances: [{ id: blocked[0], action: 'notified', reason: 'mode' }] }]);
});

it("applies users' rules that are too many for Lambda's environment", async () => {
  const rules = Array.from({ length: 100 }, (_, n) => ({
    id: `step-${n}`,
    pattern: `step ${n} failed`,
    summary: 'A step of our own user data failed.',
  }));
  await deploy({}, { rules });
  const [id] = (await launchWorkers(aws, kube)).blocked;
  aws.agents.delete(id);
  aws.consoles.set(id, '[   31.20] cloud-init[1412]: step 99 failed\n');
  await stack.run(9);

  expect(emitted()).toMatchObject([{ cause: 'step-99' }]);
});

async function defaultVpc() {
  return (await aws.client(EC2Client).send(new DescribeVpcsCommand({}))).Vpcs[0].VpcId;
}

function emitted() {
  return aws.callsTo('events:PutEvents').map(({ parameters }) => JSON.parse(parameters.Entries[0].Detail));
}

/** What CloudWatch would make of the reconciler's log: the sum under exactly these dimensions. */
function metricTotal(name: string, more = {}) {
  const wanted = Object.entries({ stack: 'JoinWatch', cluster: 'demo', ...more });
  const counts = (entry) =>
    entry._aws?.CloudWatchMetrics.some(
      ({ Namespace, Dimensions }) =>
        Namespace === 'joinwatch' &&
        Dimensions.some(
          (keys) =>
            keys.length === wanted.length && wanted.every(([key, value]) => keys.includes(key) && entry[key] === value),
        ),
    );
  return stack
    .reconciler('demo')
    .entries.filter(counts)
    .reduce((sum, entry) => sum + (entry[name] ?? 0), 0);
}
