// joinwatch deployed on the rig. The template is the ready app's, and the code is the bundles of the last build.
//
//   const aws = useAws();
//   const stack = useStack(aws);
//
//   await stack.deploy({ clusters: [{ name: 'demo' }] });
//   await kube.grantJoinwatch(stack.reconciler('demo').name);
//   await stack.run(); // The first pass dates the installation, and older instances are never replaced.
//   await launchWorkers(aws, kube); // See fleet.ts.
//   await stack.run(10);
//   expect(await stack.deniedCalls()).toEqual([]);
//
// Lambda's Invoke on the rig reaches the same functions, so a command line given `aws.env()` finds a whole stack.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { GetFunctionConfigurationCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { SubscribeCommand, SNSClient } from '@aws-sdk/client-sns';
import { CreateQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { Deployment } from '../../../lambda/adapters/deployment.js';
import { MINUTE, SECOND } from '../../../lambda/core/util/time.js';
import { decide, type Access } from '../../support/iam.js';
import type { ResolvedTemplate } from '../../support/template.js';
import type { AwsRig } from '../rig/index.js';
import { accessesOf } from './authorize.js';
import { createStack, synthesize } from './deploy.js';
import { LocalFunction } from './lambda.js';
import { poll, takeAll } from './queues.js';

export class DeployedStack {
  /** The stack's own account of itself, from its output. */
  deployment: Deployment;
  template: ResolvedTemplate;

  #folder = mkdtempSync(join(tmpdir(), 'joinwatch-stack-'));
  #templates = new Map<string, { folder: string; template: object }>();
  #functions = new Map<string, LocalFunction>();
  #clockOffset = 0;
  #lastAdvance = 0;
  #inbox = '';
  #judgedBeforehand = new WeakMap<object, Access[]>();

  constructor(
    private readonly aws: AwsRig,
    readonly name = 'JoinWatch',
  ) {}

  /** To start afresh, call `aws.reset()` and then this again. A configuration is synthesized only once. */
  async deploy(configuration: object) {
    this.#stopFunctions();
    this.#clockOffset = 0;
    const { folder, template } = await this.#synthesize(configuration);
    ({ deployment: this.deployment, resolved: this.template } = await createStack(this.aws, this.name, template));

    for (const { id: FunctionName, properties } of this.template.all('Lambda::Function')) {
      const command = new GetFunctionConfigurationCommand({ FunctionName });
      const { Environment, Handler, Timeout } = await this.aws.client(LambdaClient).send(command);
      const env = {
        ...Environment.Variables,
        ...this.aws.env(FunctionName),
        _HANDLER: Handler,
        LAMBDA_TASK_ROOT: join(folder, `asset.${properties.Code.S3Key.replace('.zip', '')}`),
      };
      const local = new LocalFunction(FunctionName, env, Timeout * SECOND, () => this.#clockOffset);
      this.#functions.set(FunctionName, local);
      this.aws.functions.set(FunctionName, (event) => local.invoke(event));
    }
    // Keeping a machine changes the very tags that IAM judges these by.
    for (const action of ['ec2:CreateTags', 'autoscaling:DetachInstances', 'ec2:TerminateInstances'])
      this.aws.intercept(action, async (call, proceed) => {
        this.#judgedBeforehand.set(call, await accessesOf(this.aws, call));
        return proceed();
      });
    await this.#listenToTopic();
    this.#lastAdvance = Date.now();
    return this;
  }

  stop() {
    this.#stopFunctions();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  get intake() {
    return this.#functions.get(this.deployment.intake);
  }

  get notifier() {
    return this.#functions.get(this.deployment.notifier);
  }

  reconciler(cluster: string) {
    return this.#functions.get(this.deployment.clusters.find(({ name }) => name === cluster).reconciler);
  }

  reader(cluster: string) {
    return this.#functions.get(this.deployment.clusters.find(({ name }) => name === cluster).reader);
  }

  /** The time that the functions see. moto and Kubernetes keep the real one. */
  now() {
    return Date.now() + this.#clockOffset;
  }

  /** Counts from the last advance, not from now, so that passes are a minute apart however slow this machine is. */
  advance(milliseconds: number) {
    this.#lastAdvance += milliseconds;
    this.#clockOffset = Math.max(this.#clockOffset, this.#lastAdvance - Date.now());
  }

  /** Each minute: new instances are announced, intake runs, then each cluster's pass, then the notifier. */
  async run(minutes = 1) {
    for (let minute = 0; minute < minutes; minute++) {
      await this.announceLaunches();
      await this.drain('events');
      this.advance(MINUTE);
      for (const { name } of this.deployment.clusters) await this.reconciler(name).invoke({});
      await this.drain('alerts');
    }
  }

  /** Puts an event on the default bus, for the stack's rules to pick up. */
  async emit(Source: string, DetailType: string, detail: object) {
    const Entries = [{ Source, DetailType, Detail: JSON.stringify(detail), Time: new Date(this.now()) }];
    await this.aws.client(EventBridgeClient).send(new PutEventsCommand({ Entries }));
  }

  /** moto sends no events. This sends EC2's and Auto Scaling's for each new instance, and dates its launch to now. */
  async announceLaunches() {
    const { Reservations } = await this.aws.client(EC2Client).send(new DescribeInstancesCommand({}));
    for (const { InstanceId, Tags = [] } of Reservations.flatMap(({ Instances }) => Instances)) {
      if (this.aws.launchTimes.has(InstanceId)) continue;
      this.aws.launchTimes.set(InstanceId, this.now());
      for (const state of ['pending', 'running'])
        await this.emit('aws.ec2', 'EC2 Instance State-change Notification', { 'instance-id': InstanceId, state });
      const AutoScalingGroupName = Tags.find(({ Key }) => Key === 'aws:autoscaling:groupName')?.Value;
      if (!AutoScalingGroupName) continue;
      const launch = { EC2InstanceId: InstanceId, AutoScalingGroupName, StatusCode: 'InProgress' };
      await this.emit('aws.autoscaling', 'EC2 Instance Launch Successful', launch);
    }
  }

  /** Does the work of the queue's event source mapping until nothing is visible. Returns the handler's replies. */
  drain(queue: 'events' | 'alerts') {
    const [part, consumer] = queue === 'events' ? ['Intake', this.intake] : ['Notifier', this.notifier];
    const { BatchSize } = this.template.one('Lambda::EventSourceMapping', part).properties;
    return poll(this.aws, this.deployment.queues[queue].url, BatchSize, (batch) => consumer.invoke(batch));
  }

  /** Takes the messages off a dead-letter queue. */
  deadLetters(queue: 'events' | 'alerts') {
    return takeAll(this.aws, this.deployment.queues[queue].deadLetterUrl);
  }

  /** What the stack's topic has published since this was last asked, as SNS's JSON notifications. */
  async published() {
    return (await takeAll(this.aws, this.#inbox)).map(({ Body }) => JSON.parse(Body));
  }

  callsBy({ name }: LocalFunction) {
    return this.aws.calls.filter(({ accessKey }) => accessKey === name);
  }

  /** The recorded calls of the stack's functions that their synthesized roles do not allow. */
  async deniedCalls(): Promise<string[]> {
    const denied = [];
    for (const handler of this.template.all('Lambda::Function')) {
      const calls = distinct(this.callsBy(this.#functions.get(handler.id)));
      const accesses = [];
      for (const call of calls)
        accesses.push(...(this.#judgedBeforehand.get(call) ?? (await accessesOf(this.aws, call))));
      for (const access of distinct(accesses)) {
        const verdict = await decide(this.template.policiesOf(handler), access);
        if (verdict !== 'Allowed') denied.push(`${handler.logicalId}: ${verdict}: ${JSON.stringify(access)}`);
      }
    }
    return denied;
  }

  async #synthesize(configuration: object) {
    const key = JSON.stringify(configuration);
    if (!this.#templates.has(key)) {
      const folder = mkdtempSync(join(this.#folder, 'assembly-'));
      this.#templates.set(key, { folder, template: await synthesize(folder, this.name, configuration) });
    }
    return this.#templates.get(key);
  }

  async #listenToTopic() {
    const QueueName = `${this.name}-inbox`;
    this.#inbox = (await this.aws.client(SQSClient).send(new CreateQueueCommand({ QueueName }))).QueueUrl;
    const subscription = { TopicArn: this.deployment.topicArn, Endpoint: this.template.arn('sqs', QueueName) };
    await this.aws.client(SNSClient).send(new SubscribeCommand({ ...subscription, Protocol: 'sqs' }));
  }

  #stopFunctions() {
    for (const local of this.#functions.values()) local.stop();
    this.#functions.clear();
  }
}

const distinct = <T>(values: T[]) => [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];

/** Stops the functions after the file's last test. */
export function useStack(aws: AwsRig, name?: string): DeployedStack {
  const stack = new DeployedStack(aws, name);
  afterAll(() => stack.stop());
  return stack;
}
