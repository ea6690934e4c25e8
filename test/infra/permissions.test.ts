import { Duration } from 'aws-cdk-lib';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { belongsTo } from '../../lambda/core/model/membership.js';
import { decide, groupResource } from '../support/iam.js';
import { readRepoFile, settingsOf, synth } from './support.js';

const TERMINATE = 'autoscaling:TerminateInstanceInAutoScalingGroup';
const member = (cluster) => ({ [`kubernetes.io/cluster/${cluster}`]: 'owned' });

const stack = synth((scope) => ({
  encryptionKey: new Key(scope, 'Key'),
  clusters: [
    {
      name: 'prod',
      mode: 'replace',
      groups: { 'masters-*': { role: 'control-plane' }, 'etcd?': { expectNode: false } },
    },
    { name: 'quiet', privateApi: { vpc: new Vpc(scope, 'Vpc') } },
    { name: 'trial', mode: 'dry-run', keep: Duration.hours(2) },
    {
      name: 'k0s',
      mode: 'replace',
      keep: Duration.hours(2),
      selector: { team: 'a*', stage: '*' },
      groups: { 'workers-*': { expectNode: true }, '*': { expectNode: false } },
      kubeconfig: { secret: Secret.fromSecretNameV2(scope, 'Kubeconfig', 'k0s/kubeconfig') },
    },
  ],
  destinations: [
    { type: 'slack-webhook', secret: Secret.fromSecretNameV2(scope, 'Slack', 'slack') },
    {
      type: 'webhook',
      secret: Secret.fromSecretNameV2(scope, 'Url', 'url'),
      signingSecret: Secret.fromSecretNameV2(scope, 'Signing', 'signing'),
    },
  ],
}));
const { arn } = stack;
const everyFunction = stack.all('Lambda::Function');
const reconciler = (cluster) => stack.handler('Reconciler', cluster);
const ask = (handler, action, resource, rest = {}) => decide(stack.policiesOf(handler), { action, resource, ...rest });
const terminate = (cluster, tags, group = 'workers-a') =>
  ask(reconciler(cluster), TERMINATE, arn('autoscaling', groupResource(group)), { tags });
const instance = arn('ec2', 'instance/i-0a0000000000000a1');

const allowances = (handlers) =>
  handlers.flatMap(stack.policiesOf).flatMap(({ Statement }) => Statement.filter(({ Effect }) => Effect === 'Allow'));
const allowing = (handlers, action) => allowances(handlers).filter(({ Action }) => [Action].flat().includes(action));

/** The functions that may, by the start of their logical ids. */
async function whoMay(action, resource, rest = {}) {
  const allowed: string[] = [];
  for (const handler of everyFunction) {
    if ((await ask(handler, action, resource, rest)) === 'Allowed')
      allowed.push(handler.logicalId.replace(/^JoinWatch(Cluster)?|Function\w+$/g, ''));
  }
  return allowed;
}

describe('terminating', () => {
  it.each([
    ['prod', member('prod'), true],
    ['prod', { 'eks:cluster-name': 'prod' }, true],
    ['prod', { KubernetesCluster: 'prod', 'kops.k8s.io/instancegroup': 'nodes', 'k8s.io/role/node': '1' }, true],
    ['prod', { 'sigs.k8s.io/cluster-api-provider-aws/cluster/prod': 'owned' }, true],
    ['prod', { ...member('prod'), 'joinwatch:replace': 'True' }, true],
    ['prod', member('prod-2'), false],
    ['prod', { 'eks:cluster-name': 'quiet' }, false],
    ['prod', {}, false],
    ['k0s', { team: 'a*', stage: 'live' }, true],
    ['k0s', { team: 'ab', stage: 'live' }, false],
    ['k0s', { team: 'a*' }, false],
  ])('is allowed to %s in just the groups that the code takes for its own: %j', async (cluster, tags, own) => {
    expect(belongsTo(settingsOf(reconciler(cluster)).core.cluster, tags)).toBe(own);
    expect(await terminate(cluster, tags)).toBe(own ? 'Allowed' : 'ImplicitlyDenied');
  });

  it.each([
    { 'k8s.io/role/control-plane': '1' },
    { 'k8s.io/role/master': '1' },
    { 'k8s.io/role/apiserver': '1' },
    { 'kops.k8s.io/instancegroup': 'etcd-a' },
    { 'sigs.k8s.io/cluster-api-provider-aws/role': 'control-plane' },
    { 'joinwatch:role': 'Etcd' },
    { 'joinwatch:replace': 'false' },
    { 'joinwatch:replace': 'FALSE' },
    { 'joinwatch:replace': 'no' },
    { 'eks:nodegroup-name': 'masters-a' },
  ])('is explicitly denied in a group tagged %j', async (tags) => {
    expect(await terminate('prod', { ...member('prod'), ...tags })).toBe('ExplicitlyDenied');
  });

  it.each([
    ['prod', 'masters-a', 'ExplicitlyDenied'],
    ['prod', 'etcd?', 'ExplicitlyDenied'],
    ['prod', 'etcd1', 'Allowed'],
    ['k0s', 'controllers', 'ExplicitlyDenied'],
    ['k0s', 'workers-b', 'Allowed'],
  ])("follows %s's group patterns: %s is %s", async (cluster, group, verdict) => {
    expect(await terminate(cluster, member(cluster), group)).toBe(verdict);
  });

  it("spares from a catch-all denial a group that is excepted by its installer's name", async () => {
    expect(await terminate('k0s', { ...member('k0s'), 'eks:nodegroup-name': 'workers-c' }, 'eks-1')).toBe('Allowed');
  });

  it('warns of an exception that IAM cannot make', () => {
    const groups = { 'k0s-workers': { expectNode: true }, 'k0s-*': { expectNode: false } };
    const { warnings } = synth({ clusters: [{ name: 'k0s', mode: 'replace', groups }] });
    expect(warnings).toEqual([expect.stringMatching(/"k0s-workers" also match "k0s-\*"/)]);
  });

  it('is allowed to no role in notify or dry-run mode', async () => {
    const group = arn('autoscaling', groupResource('workers-a'));
    expect(await whoMay(TERMINATE, group, { tags: { ...member('quiet'), ...member('trial') } })).toEqual([]);
    expect(await whoMay(TERMINATE, group, { tags: member('prod') })).toEqual(['prod']);
  });

  it.each(['ec2:TerminateInstances', 'ec2:StopInstances', 'ec2:CreateTags', 'ec2:ModifyInstanceAttribute'])(
    'has no way round without `keep`: no role has %s',
    async (action) => expect(await whoMay(action, instance, { tags: member('prod') })).toEqual([]),
  );
});

describe('keeping a machine', () => {
  const [DETACH, TAG, END] = ['autoscaling:DetachInstances', 'ec2:CreateTags', 'ec2:TerminateInstances'];
  const KEPT = { 'joinwatch:kept-until': '2026-01-05T11:00:00Z' };
  const inGroup = (name = 'workers-a') => ({ 'aws:autoscaling:groupName': name });
  const group = (name = 'workers-a') => arn('autoscaling', groupResource(name));
  const context = { 'aws:TagKeys': Object.keys(KEPT) };
  const k0s = (action, resource, tags, more = { context }) =>
    ask(reconciler('k0s'), action, resource, { tags: { ...member('k0s'), ...tags }, ...more });
  const steps = [
    [TAG, instance, inGroup()],
    [DETACH, group(), {}],
    [END, instance, KEPT],
  ];

  it.each(steps)('has %s only with `keep` in replace mode, and only on members', async (action, resource, state) => {
    const who = (tags) => whoMay(action, resource, { tags: { ...state, ...tags }, context });
    expect(await who({ ...member('prod'), ...member('quiet'), ...member('trial'), ...member('k0s') })).toEqual(['k0s']);
    expect(await who({ team: 'a*', stage: 'live' })).toEqual(['k0s']);
    expect(await who({ 'eks:cluster-name': 'k0s' })).toEqual(['k0s']);
    expect(await who({})).toEqual([]);
  });

  it.each(steps)('is denied %s on the control plane and on what opts out', async (action, resource, state) => {
    for (const tags of [{ 'k8s.io/role/control-plane': '1' }, { 'joinwatch:replace': 'false' }])
      expect(await k0s(action, resource, { ...state, ...tags })).toBe('ExplicitlyDenied');
  });

  it('follows the group patterns', async () => {
    expect(await k0s(DETACH, group('controllers'), {})).toBe('ExplicitlyDenied');
    expect(await k0s(TAG, instance, inGroup('controllers'))).toBe('ExplicitlyDenied');
    expect(await k0s(TAG, instance, { ...inGroup('eks-1'), 'eks:nodegroup-name': 'workers-c' })).toBe('Allowed');
  });

  it('sets no other tag, and none on an instance that is in no group', async () => {
    const both = { context: { 'aws:TagKeys': [...Object.keys(KEPT), 'joinwatch:replace'] } };
    expect(await k0s(TAG, instance, inGroup(), both)).toBe('ImplicitlyDenied');
    expect(await k0s(TAG, instance, {})).toBe('ImplicitlyDenied');
  });

  it.each([{}, inGroup(), { ...KEPT, ...inGroup() }])('cannot terminate a member tagged %j', async (tags) => {
    expect(await k0s(END, instance, tags)).toBe('ImplicitlyDenied');
  });
});

describe('each role', () => {
  it.each(['ec2:GetConsoleOutput', 'ec2:DescribeInstanceAttribute', 'ssm:SendCommand'])(
    "has %s only on its cluster's instances",
    async (action) => {
      expect(await whoMay(action, instance, { tags: member('quiet') })).toEqual(['quiet']);
      expect(await whoMay(action, instance, { tags: { Name: 'database' } })).toEqual([]);
    },
  );

  it('can run no document but the collector', async () => {
    const tags = member('prod');
    const collector = arn('ssm', `document/${stack.one('SSM::Document').id}`);
    expect(await whoMay('ssm:SendCommand', collector)).toEqual(['prod', 'quiet', 'trial', 'k0s']);
    expect(await whoMay('ssm:SendCommand', arn('ssm', 'document/other'), { tags })).toEqual([]);
    // The simulator refuses the ARN of AWS's own documents, which has no account.
    const targets = allowing(everyFunction, 'ssm:SendCommand').flatMap(({ Resource }) => Resource);
    expect(new Set(targets)).toEqual(new Set([collector, arn('ec2', 'instance/*')]));
    expect(await whoMay('ssm:UpdateDocument', collector)).toEqual([]);
  });

  it.each([
    ['PutItem', 'events', ['Intake']],
    ['Query', 'events', ['prod', 'quiet', 'trial', 'k0s']],
    ['PutItem', 'cluster#prod', ['prod']],
    ['Query', 'history#trial', ['trial']],
    ['PutItem', 'cluster#prod-2', []],
    ['PutItem', 'delivery#prod-1', ['Notifier']],
    ['Scan', 'events', []],
  ])('keeps to its partitions: %s on %s', async (action, partition, who) => {
    const table = arn('dynamodb', `table/${stack.one('DynamoDB::Table').id}`);
    expect(await whoMay(`dynamodb:${action}`, table, { context: { 'dynamodb:LeadingKeys': [partition] } })).toEqual(
      who,
    );
  });

  it("keeps to its cluster's evidence, and deletes none", async () => {
    const object = (key) => `arn:aws:s3:::${stack.one('S3::Bucket').id}/${key}/i-1/evidence.json`;
    expect(await whoMay('s3:PutObject', object('prod'))).toEqual(['prod']);
    expect(await whoMay('s3:PutObject', object('prod-2'))).toEqual([]);
    expect(await whoMay('s3:DeleteObject', object('prod'))).toEqual([]);
  });

  it.each([
    ['slack-a1B2c3', ['Notifier']],
    ['url-a1B2c3', ['Notifier']],
    ['signing-a1B2c3', ['Notifier']],
    ['k0s/kubeconfig-a1B2c3', ['k0s']],
    ['slack-admin-a1B2c3', []],
  ])('reads only its own secrets: %s', async (name, who) => {
    const secret = arn('secretsmanager', `secret:${name}`);
    expect(await whoMay('secretsmanager:GetSecretValue', secret)).toEqual(who);
  });

  it('uses an unknown key only for its own secrets and topics', () => {
    // By reading, since the simulator drops encryption contexts.
    const unbound = allowing([stack.handler('Notifier')], 'kms:Decrypt').filter(({ Resource }) => Resource === '*');
    expect(unbound.map(({ Condition }) => ({ ...Condition.StringLike, ...Condition.StringEquals }))).toEqual([
      {
        'kms:ViaService': ['sns.*.amazonaws.com'],
        'kms:EncryptionContext:aws:sns:topicArn': [stack.one('SNS::Topic').id],
      },
      {
        'kms:ViaService': ['secretsmanager.*.amazonaws.com'],
        'kms:EncryptionContext:SecretARN': ['slack', 'url', 'signing']
          .flatMap((name) => [name, `${name}-??????`])
          .map((name) => arn('secretsmanager', `secret:${name}`)),
      },
    ]);
  });

  it("uses the installation's key only through the services that it works with", async () => {
    const key = arn('kms', `key/${stack.one('KMS::Key').id}`);
    const context = { 'kms:ViaService': 's3.us-east-1.amazonaws.com' };
    expect(await whoMay('kms:Decrypt', key, { context })).toEqual(['prod', 'quiet', 'trial', 'k0s']);
    expect(await whoMay('kms:Decrypt', key)).toEqual([]);
  });

  it("invokes only its own cluster's reader", async () => {
    const reader = arn('lambda', `function:${stack.handler('Reader', 'quiet').id}`);
    expect(await whoMay('lambda:InvokeFunction', reader)).toEqual(['quiet']);
  });

  it("lets Lambda, but not the reader's code, manage network interfaces", async () => {
    const reader = stack.handler('Reader', 'quiet');
    const remove = (context) =>
      ask(reader, 'ec2:DeleteNetworkInterface', arn('ec2', 'network-interface/eni-1'), { context });
    expect(await remove({})).toBe('Allowed');
    expect(await remove({ 'lambda:SourceFunctionArn': arn('lambda', `function:${reader.id}`) })).toBe(
      'ExplicitlyDenied',
    );
  });

  it("fits IAM's size limits, even with the longest name and many protected groups", () => {
    const groups = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`pool-${n}-*`, { expectNode: false }]));
    const long = synth({
      clusters: [{ name: 'c'.repeat(100), mode: 'replace', keep: Duration.hours(2), groups, selector: { team: 'a' } }],
    });
    const sizes = (type) => long.all(type).map(({ properties }) => JSON.stringify(properties.PolicyDocument).length);
    expect(Math.max(...sizes('IAM::Policy'))).toBeLessThan(10_240);
    expect(Math.max(...sizes('IAM::ManagedPolicy'))).toBeLessThan(6144);
    expect(sizes('IAM::ManagedPolicy').length).toBeLessThanOrEqual(10);
  });
});

describe('docs/security.md', () => {
  const sections = readRepoFile('docs/security.md').split(/^#+ /m);
  const granted = (handlers) => allowances(handlers).flatMap(({ Action }) => Action);
  const listed = (heading) =>
    sections
      .find((section) => section.startsWith(`${heading}\n`))!
      .split('\n')
      .flatMap((line) => line.split('|')[1]?.match(/[a-z0-9]+:[A-Z]\w+/g) ?? []);

  it.each([
    ['Intake', [stack.handler('Intake')]],
    ['Reconciler', ['prod', 'quiet', 'k0s'].map(reconciler)],
    ['Notifier', [stack.handler('Notifier')]],
    ['Reader', [stack.handler('Reader', 'quiet')]],
  ])('lists exactly what %s may do', (heading, handlers) => {
    expect(new Set([...listed('Every function'), ...listed(heading)])).toEqual(new Set(granted(handlers)));
  });
});
