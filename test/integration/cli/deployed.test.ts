// The live commands against a whole installation, in the order of one bad night.
import { readFileSync, writeFileSync } from 'node:fs';
import { DescribeVpcsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { HOUR } from '../../../lambda/core/util/time.js';
import { ec2Reply } from '../../support/aws-wire.js';
import { startSlackWebhook, textsOf } from '../../support/receivers/slack.js';
import { groupMembers, useAws, useKubernetes } from '../rig/index.js';
import { launchWorkers, LEAKED_SECRET } from '../stack/fleet.js';
import { useStack } from '../stack/stack.js';
import { mutations, USER, useProgram } from './program.js';

const TERMINATE = 'autoscaling:TerminateInstanceInAutoScalingGroup';
const aws = useAws();
const kube = useKubernetes('demo');
const stack = useStack(aws);
const { run, runWith, json, path } = useProgram(aws, () => stack.now());
let slack: Awaited<ReturnType<typeof startSlackWebhook>>;
let launched: string[];
let blocked: string;

async function doctor(...args: string[]) {
  const { code, clusters, delivery } = await json('doctor', ...args);
  const tests = [...clusters[0].tests, ...delivery];
  return {
    code,
    ...Object.fromEntries(tests.map((test) => [test.id === 'destination' ? test.subject : test.id, test])),
  };
}

beforeAll(async () => {
  slack = await startSlackWebhook();
  for (const [Name, SecretString] of Object.entries({ 'joinwatch/slack': slack.url, 'joinwatch/pager': 'not a key' }))
    await aws.client(SecretsManagerClient).send(new CreateSecretCommand({ Name, SecretString }));
  aws.eksClusters.set('demo', kube.asEksCluster());
  const { Vpcs } = await aws.client(EC2Client).send(new DescribeVpcsCommand({}));
  await stack.deploy({
    clusters: [
      { name: 'demo', mode: 'replace', grace: '4m', privateApi: { vpcId: Vpcs[0].VpcId, subnetIds: ['subnet-0a1'] } },
    ],
    destinations: [
      { type: 'slack-webhook', secret: 'joinwatch/slack' },
      { type: 'pagerduty', secret: 'joinwatch/pager', minSeverity: 'critical' },
    ],
  });
}, 180_000);

beforeEach(() => {
  aws.restore();
  aws.calls.length = 0;
});
afterEach(async () => expect(await stack.deniedCalls()).toEqual([]));
afterAll(() => slack.close());

it('doctor tells a new installation how to let its role into the cluster', async () => {
  await kube.grantJoinwatch(USER);
  expect(await doctor()).toMatchObject({
    code: 1,
    heartbeat: { status: 'fail', detail: 'No pass has finished yet.' },
    kubernetes: { status: 'fail', fix: expect.stringContaining(stack.deployment.clusters[0].roleArn) },
  });
  expect(mutations(aws)).toEqual(['lambda:InvokeFunction']);
});

it('pause and mute refuse a cluster that the stack lacks', async () => {
  for (const args of [
    ['pause', '--reason', 'upgrade'],
    ['mute', '--for', '1h'],
  ])
    expect(await run(...args, '--cluster', 'deno')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean "demo"?'),
    });
  expect(mutations(aws)).toEqual([]);
});

it('pause and mute hold back the replacement and the alert', async () => {
  await kube.grantJoinwatch(stack.reconciler('demo').name);
  await stack.run(1);
  launched = Object.values(await launchWorkers(aws, kube)).flat();
  blocked = launched[1];
  expect((await run('pause', '--cluster', 'demo', '--reason', 'upgrade', '--for', '2h')).code).toBe(0);
  expect((await run('mute', '--cause', 'artifact-geo-blocked', '--for', '1h')).code).toBe(0);
  await stack.run(5);
  expect([aws.callsTo(TERMINATE), slack.messages]).toEqual([[], []]);
  expect(await json('incidents')).toMatchObject({
    incidents: [{ cause: 'artifact-geo-blocked', muted: true }],
    clusters: [{ pause: { reason: 'upgrade' } }],
  });
});

it('check and scan use the stack’s settings, document and reader, and write nothing', async () => {
  expect(await json('check', blocked)).toMatchObject({
    ...{ code: 1, state: 'failing', cause: 'artifact-geo-blocked', settings: 'stack JoinWatch', notes: [] },
    wouldDo: { configured: { mode: 'replace', reason: 'paused' } },
  });
  expect((await json('scan', '--cluster', 'demo')).instances).toMatchObject([{ cause: 'artifact-geo-blocked' }]);
  expect(mutations(aws)).toEqual(['lambda:InvokeFunction', 'ssm:SendCommand']);
  expect(aws.callsTo('ssm:SendCommand')[0].parameters.DocumentName).toBe(stack.deployment.document);
  expect(aws.callsTo('lambda:InvokeFunction').map(({ parameters }) => parameters.FunctionName)).toContain(
    stack.reader('demo').name,
  );
  expect(stack.callsBy(stack.reconciler('demo'))).toEqual([]);
});

it('unmute and resume let both through, and incidents show tells the story', async () => {
  expect([(await run('unmute')).code, (await run('resume')).code]).toEqual([0, 0]);
  await stack.run(1);
  expect(aws.callsTo(TERMINATE).map(({ parameters }) => parameters.InstanceId)).toEqual([blocked]);
  expect(slack.messages).toHaveLength(1);

  const [{ id }] = (await json('incidents')).incidents;
  const { stdout } = await run('incidents', 'show', id, '--html', 'incident.html');
  expect(stdout).toMatch(
    new RegExp(`${blocked} +workers +replaced\n.*\\(paused\\).*upgrade\n.*replace: Every guard passed`),
  );
  expect(readFileSync(path('incident.html'), 'utf8')).toMatch(new RegExp(`${id}[^]*S3_SECRET_ACCESS_KEY`));
});

it('evidence gives diagnose the same cause once EC2 has forgotten the instance', async () => {
  aws.intercept('ec2:DescribeInstances', () => ec2Reply('DescribeInstances', '<reservationSet/>'));
  expect((await run('check', blocked)).stderr).toContain(`joinwatch evidence ${blocked}`);
  expect((await run('evidence', blocked, '--output', 'bundle.json')).code).toBe(0);
  expect(await json('diagnose', 'bundle.json')).toMatchObject({
    code: 1,
    cause: 'artifact-geo-blocked',
    confidence: 'high',
  });
  expect(readFileSync(path('bundle.json'), 'utf8')).not.toContain(LEAKED_SECRET);
  expect((await run('evidence', 'i-0123456789abcdef0')).stderr).toContain('has no evidence');
});

it('doctor passes, by the functions’ own reads', async () => {
  await stack.announceLaunches();
  const passed = { status: 'pass' };
  expect(await doctor('--stack', 'JoinWatch')).toMatchObject({
    code: 0,
    ...{
      heartbeat: passed,
      instances: passed,
      console: passed,
      replace: passed,
      events: passed,
      alerts: passed,
      topic: passed,
    },
    kubernetes: { detail: expect.stringContaining('Listed 1 Node through the reader') },
    ssm: { status: 'warn', subject: 'workers' },
  });
  expect(mutations(aws)).toEqual(['lambda:InvokeFunction']);
  const own = aws.calls.filter(({ accessKey }) => accessKey === USER).map(({ service }) => service);
  expect(new Set(own)).toEqual(new Set(['sts', 'cloudformation', 'lambda', 'sns']));
});

it('doctor --send-test reports what each destination really answered', async () => {
  await stack.published();
  expect(await doctor('--send-test')).toMatchObject({
    code: 1,
    ...{ 'slack-webhook': { status: 'pass' }, sns: { status: 'pass' }, eventbridge: { status: 'pass' } },
    pagerduty: {
      status: 'fail',
      detail: expect.stringContaining('joinwatch/pager holds no PagerDuty integration key'),
    },
  });
  expect(textsOf(slack.messages.at(-1)).join('\n')).toContain('[TEST]');
  expect((await stack.published()).map(({ Subject }) => Subject)).toEqual([expect.stringContaining('[TEST]')]);
});

it('report gives the same figures before and after the watch of the failed instance is deleted', async () => {
  const before = await json('report');
  expect(before).toMatchObject({
    ...{ code: 0, launches: 2, joined: 1, failed: 1, wastedHours: expect.closeTo(0.1, 1) },
    causes: [{ cause: 'artifact-geo-blocked', count: 1 }],
    notRecorded: [{ cluster: 'demo', from: before.from }],
  });
  expect(mutations(aws)).toEqual([]);

  const [successor] = (await groupMembers(aws, 'workers')).filter((id) => !launched.includes(id));
  await kube.addNode({ name: successor, instanceId: successor, changedAt: aws.launchTimes.get(successor) + 100_000 });
  stack.advance(4 * HOUR);
  await stack.run(1);
  const deleted = aws.callsTo('dynamodb:DeleteItem').map(({ parameters }) => parameters.Key.sk.S);
  expect(deleted).toContain(`watch#${blocked}`);
  const { wastedHours, causes } = before;
  const keys = `aws_access_key_id = ${USER}\naws_secret_access_key = testing\n`;
  writeFileSync(path('credentials'), `[prod]\n${keys}[same]\n${keys}`);
  const twice = ['--profile', 'prod', '--profile', 'same', '--region', aws.installation.region];
  const report = (...more) =>
    runWith({ AWS_SHARED_CREDENTIALS_FILE: path('credentials') }, 'report', ...twice, ...more);
  const after = JSON.parse((await report('--json', '--html', 'week.html')).stdout);
  expect(after).toMatchObject({ launches: 3, joined: 2, failed: 1, wastedHours, causes });
  // The first Node is older than its instance, whose launch is dated by the stack's clock, so it gives no time.
  const about100 = expect.closeTo(100, -1);
  expect(after.groups).toMatchObject([{ name: 'workers', joinSeconds: { p50: about100, p95: about100 } }]);
  expect(readFileSync(path('week.html'), 'utf8')).toContain('1 of 3 launches failed');

  expect(await report('--region', 'eu-west-1')).toMatchObject({
    ...{ code: 2, stdout: '' },
    stderr: expect.stringMatching(/--region eu-west-1: joinwatch is not deployed/),
  });
  expect(await report('--profile', 'prdo')).toMatchObject({
    ...{ code: 2, stdout: '' },
    stderr: expect.stringContaining('--profile prdo'),
  });
});

it('doctor finds dead letters, a denied role and a function that crashes', async () => {
  const QueueUrl = stack.deployment.queues.events.deadLetterUrl;
  await aws.client(SQSClient).send(new SendMessageCommand({ QueueUrl, MessageBody: '{}' }));
  aws.fail('ssm:DescribeInstanceInformation');
  aws.functions.set(stack.notifier.name, () => Promise.reject(new Error('out of memory')));
  expect(await doctor()).toMatchObject({
    code: 1,
    events: { status: 'fail', fix: expect.stringContaining(QueueUrl) },
    ssm: { status: 'fail', fix: expect.stringContaining('service control policy') },
    function: { status: 'fail', detail: expect.stringContaining('out of memory') },
  });
});
