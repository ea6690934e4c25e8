import { isForDoctor, readRequest } from '../../lambda/core/doctor/protocol.js';
import { ClusterError, ServiceError } from '../../lambda/core/util/errors.js';
import { DeliveryError } from '../../lambda/core/notify/deliver.js';
import { geoBlocked, healthy, TAGS } from '../support/replay.js';
import { denied, deployed, json, ROLE, run } from './account.js';

/** Each test by its id, or by its id and subject. */
async function doctor(...args: string[]) {
  const { code, clusters, delivery } = await json('doctor', ...args);
  const tests = [...clusters.flatMap((cluster) => cluster.tests), ...delivery];
  for (const { status, fix } of tests) expect(Boolean(fix)).toBe(status === 'warn' || status === 'fail');
  return { code, ...Object.fromEntries(tests.map((test) => [[test.id, test.subject ?? []].flat().join(' '), test])) };
}

describe('doctor', () => {
  it('passes a sound installation, and only reads', async () => {
    const { world, simulation } = await deployed({ instances: [healthy({ count: 3 })] });
    const { code, ...tests } = await doctor();
    expect(code).toBe(0);
    expect(Object.values(tests).filter(({ status }) => status !== 'pass')).toEqual([]);
    expect(tests.instances.detail).toBe('4 of 4 instances matched to a Ready Node.');
    expect(Object.keys(world.calls).filter((action) => !/:(Describe|Get|List|Query)/.test(action))).toEqual([]);
    expect(simulation.delivered.size).toBe(0);
    expect((await run('doctor')).stdout).toMatch(
      /demo-founders, workers: A failed instance may be replaced[^]*✓ No test failed/,
    );
  });

  it.each([
    ['unauthorized', `--principal-arn ${ROLE} --kubernetes-groups joinwatch`],
    ['unauthorized', `iamidentitymapping --cluster demo --arn ${ROLE} --group joinwatch`],
    ['forbidden', 'joinwatch rbac --mode replace | kubectl apply'],
    ['unreachable', 'privateApi'],
    ['misconfigured', 'active EKS cluster'],
  ])('gives the fix for a cluster that is %s, and tests the rest', async (fault, fix) => {
    await deployed({ instances: [healthy()], outages: [{ service: 'kubernetes', fault, from: '10m' }] });
    expect(await doctor()).toMatchObject({
      code: 1,
      kubernetes: { status: 'fail', fix: expect.stringContaining(fix) },
      'ssm workers': { status: 'pass' },
    });
  });

  it('notices roles that let it list only Nodes, and a list that is another cluster’s', async () => {
    const { simulation } = await deployed({
      instances: [healthy()],
      outages: [{ service: 'foreign-cluster', from: '10m' }],
    });
    simulation.reconcilers[0].ports.cluster.signingRequests = denied('kubernetes:ListCertificateSigningRequests');
    expect(await doctor()).toMatchObject({ code: 1, kubernetes: { status: 'fail' }, instances: { status: 'fail' } });
  });

  it('only warns of what the roles of an older release lack', async () => {
    const { simulation } = await deployed({ instances: [healthy()] });
    const { cluster } = simulation.reconcilers[0].ports;
    const forbid = () => Promise.reject(new ClusterError('forbidden', 'HTTP 403'));
    cluster.nodeClaims = forbid;
    cluster.systemPods = async (_, namespace) => (namespace === '*' ? forbid() : []);
    const warning = { status: 'warn', fix: expect.stringContaining('joinwatch rbac --mode replace |') };
    expect(await doctor()).toMatchObject({
      code: 0,
      kubernetes: { status: 'pass' },
      karpenter: warning,
      pods: warning,
    });
  });

  it.each([
    ['replace', true, 'pass'],
    ['replace', false, 'warn'],
    ['dry-run', true, 'warn'],
    ['notify', false, 'pass'],
  ])('in %s mode, where the right to delete NodeClaims is %s, says %s', async (mode, allowed, status) => {
    const { simulation } = await deployed({ config: { clusters: [{ name: 'demo', mode }] }, instances: [healthy()] });
    const karpenter = { nodeClaims: async () => [], canDeleteNodeClaims: async () => allowed };
    Object.assign(simulation.reconcilers[0].ports.cluster, karpenter);
    expect((await doctor()).karpenter.status).toBe(status);
  });

  it('warns of Nodes whose instances it does not watch', async () => {
    const { simulation, world } = await deployed({ instances: [{ id: 'i-untagged', readyAt: '90s' }] });
    const { cluster } = simulation.reconcilers[0].ports;
    const { nodes } = cluster;
    cluster.nodes = async () => [...(await nodes()), world.machine('i-untagged').node(world.time)];
    expect((await doctor()).coverage).toMatchObject({ status: 'warn', detail: expect.stringContaining('i-untagged') });
  });

  it('says of each group whether SSM reaches it and whether it may be replaced', async () => {
    const instances = [
      healthy({ group: 'masters', tags: { ...TAGS, 'k8s.io/role/control-plane': '1' } }),
      healthy({ group: 'opted-out', tags: { ...TAGS, 'joinwatch:replace': 'false' } }),
      healthy({ group: undefined, nodePool: 'spot' }),
      healthy({ group: undefined }),
      healthy({ group: undefined, tags: { ...TAGS, 'karpenter.sh/nodepool': 'unclaimed' } }),
      ...['untagged', 'suspended'].map((group) => healthy({ group })),
      healthy({ group: 'no-agent', ssm: false }),
    ];
    await deployed({ instances, groups: { untagged: { tags: {} }, suspended: { suspended: ['Launch'] } } });
    const tests = await doctor();
    expect(tests).toMatchObject({
      code: 0,
      'ssm no-agent': { status: 'warn' },
      'replace no-agent': { status: 'pass' },
      'replace masters': { status: 'note', detail: expect.stringContaining('control-plane') },
      'replace opted-out': { status: 'note', detail: expect.stringContaining('opted out') },
      'replace spot': { status: 'pass' },
      'replace (no group)': { status: 'note', detail: expect.stringContaining('no Auto Scaling group') },
      'replace unclaimed': { status: 'note', detail: expect.stringContaining('no NodeClaim') },
      'replace untagged': { status: 'warn', fix: expect.stringContaining('create-or-update-tags') },
      'replace suspended': { status: 'warn', fix: expect.stringContaining('resume-processes') },
    });
    expect(JSON.stringify(tests)).not.toContain('terminate-instance');
  });

  it('shows a tripped brake, and never calls a group replaceable in notify mode', async () => {
    await deployed({ instances: [healthy({ count: 9 }), geoBlocked()], replacements: 'fail', until: '45m' });
    expect((await doctor())['replace workers']).toMatchObject({
      status: 'warn',
      fix: expect.stringContaining('joinwatch resume'),
    });
    await deployed({ instances: [healthy()], cluster: { mode: 'notify' } });
    expect((await doctor())['replace workers']).toMatchObject({
      status: 'note',
      detail: expect.stringContaining('notify'),
    });
  });

  it.each([
    [180_000, 'pass'],
    [181_000, 'fail'],
  ])('judges a heartbeat of %d ms: %s', async (age, status) => {
    (await deployed({})).world.time += age;
    expect((await doctor()).heartbeat.status).toBe(status);
  });

  it('names the destination in the command that sends dead alerts again', async () => {
    const { deadLetters } = await deployed({});
    deadLetters.notifier = 1;
    expect(JSON.stringify(await json('doctor'))).toContain(
      'aws sqs start-message-move-task --source-arn arn:dead --destination-arn arn:queue',
    );
  });

  it('reports dead letters, a backlog, a topic that nobody hears, a pause and a mute', async () => {
    const { deadLetters, account } = await deployed({ instances: [geoBlocked()], outages: [{ service: 'slack' }] });
    deadLetters.intake = 2;
    account.subscriptions = async () => ({ confirmed: 0, pending: 0 });
    await run('pause', '--reason', 'upgrade');
    await run('mute', '--for', '1h');
    const warned = { status: 'warn' };
    expect(await doctor()).toMatchObject({
      code: 1,
      events: { status: 'fail', detail: 'The dead-letter queue holds 2 events.' },
      ...{ alerts: warned, topic: warned, pause: warned, mute: warned },
    });
  });

  it('sends a marked alert to every destination, and reports each one’s own result', async () => {
    const destinations = [
      { type: 'slack-bot', secret: 'slack', channel: 'alerts' },
      { type: 'pagerduty', secret: 'pager', minSeverity: 'critical', clusters: ['staging'] },
    ];
    const { simulation } = await deployed({
      settings: { clusters: [{ name: 'demo' }, { name: 'staging' }], destinations },
    });
    const sent = [];
    simulation.notifier.sender.send = async ({ name }, { test, cluster }) => {
      if (name === 'slack-bot') throw new DeliveryError('not_in_channel');
      sent.push(`${name} ${cluster} ${test}`);
    };
    expect(await doctor('--send-test')).toMatchObject({
      code: 1,
      'destination slack-bot': {
        status: 'fail',
        detail: 'not_in_channel',
        fix: expect.stringContaining('invite the bot'),
      },
      'destination pagerduty': { status: 'pass' },
    });
    expect(sent.sort()).toEqual(['eventbridge demo true', 'pagerduty staging true', 'sns demo true']);
  });

  it('fails a function that crashes, but stops at one that the user may not invoke', async () => {
    const { account } = await deployed({});
    const { invoke } = account;
    account.invoke = (name, request) =>
      name === 'demo'
        ? Promise.reject(new ServiceError('lambda:InvokeFunction', 'unavailable', 'crashed'))
        : invoke(name, request);
    expect(await doctor()).toMatchObject({ code: 1, 'function demo': { status: 'fail' }, events: { status: 'pass' } });
    account.invoke = denied('lambda:InvokeFunction');
    expect(await run('doctor')).toEqual({
      code: 2,
      stdout: '',
      stderr: 'joinwatch: lambda:InvokeFunction: access denied\n',
    });
  });

  it('never lets a function take a request that it does not know for its real work', () => {
    expect([{ doctor: 'later' }, { source: 'aws.events' }, null].map(isForDoctor)).toEqual([true, false, false]);
    expect(() => readRequest({ doctor: 'later' }, 'queue')).toThrow('does not know the request');
    expect(() => readRequest({ doctor: 'settings' }, 'queue')).toThrow('does not know the request');
  });
});
