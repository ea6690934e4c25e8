import { readFileSync, writeFileSync } from 'node:fs';
import { writeCollectorReply } from '../../cli/simulator/collector-reply.js';
import { COLLECTOR_SCRIPT } from '../../lambda/core/evidence/collector/script.js';
import { joinwatch } from '../support/cli.js';
import { useFakeSsh } from '../support/clouds.js';
import { geoBlocked, healthy, PANIC_LOGS, replay, TAGS, worker } from '../support/replay.js';
import { A, B, denied, deployed, json, run, stackOf, undeployed, useFolder } from './account.js';

const path = useFolder();
const ssh = useFakeSsh();
const READS = /^\w+:(Describe|Get|List|Query|BatchGet)/;
const writes = ({ calls }) => Object.keys(calls).filter((action) => !READS.test(action));

describe('check, with nothing deployed', () => {
  it.each(['ip-10-0-1-4.ec2.internal', 'node/web-1', 'nodeclaim.karpenter.sh/apps-00000'])(
    'finds the instance of %s',
    async (name) => {
      const registered = name === 'node/web-1' && { registerAt: '1m', node: { name: 'web-1' } };
      undeployed({
        instances: [{ id: A, nodePool: 'apps', tags: { 'kubernetes.io/cluster/demo': 'owned' }, ...registered }],
      });
      expect(await json('check', name)).toMatchObject({ instanceId: A, state: 'failing' });
    },
  );

  it('exits 0 for a Ready Node, and reads nothing of the machine', async () => {
    const { world } = undeployed({ instances: [healthy({ id: A })] });
    expect(await json('check', A, '--ssm')).toMatchObject({ code: 0, state: 'ready', cause: 'none', cluster: 'demo' });
    expect(Object.keys(world.calls).filter((action) => /ssm|Console/.test(action))).toEqual([]);
    expect((await run('check', A)).stdout).toContain('✓ It is the Ready Node ip-10-0-1-4');
  });

  it('names a cause from the console without sending or writing anything', async () => {
    const { world } = undeployed({ instances: [worker({ id: A, logs: PANIC_LOGS })] });
    const result = await json('check', A);
    expect(result).toMatchObject({ code: 1, state: 'failing', failure: 'never-registered', cause: 'boot-failure' });
    expect(result.gaps).toEqual([expect.objectContaining({ advice: expect.stringContaining('--ssm') })]);
    expect(writes(world)).toEqual([]);
  });

  it('runs the collector over ssh with --ssh, and sends nothing through SSM', async () => {
    const { world, account } = undeployed({ instances: [worker({ id: A })] });
    const [{ addresses }] = await account.compute.instances([A]);
    ssh.replies({
      [addresses[0]]: {
        stdout: writeCollectorReply([{ name: 'kubelet', text: 'write /var/lib/kubelet: no space left on device' }]),
      },
    });
    process.env.PATH = ssh.PATH;
    expect(await json('check', A, '--ssh', 'ec2-user')).toMatchObject({
      code: 1,
      cause: 'disk-full',
      gaps: expect.not.arrayContaining([expect.objectContaining({ source: 'host logs' })]),
    });
    expect(writes(world)).toEqual([]);
  });

  it('sends the collector’s own script with --ssm, and says what each mode would do', async () => {
    const { world, documents } = undeployed({ instances: [geoBlocked({ id: A })] });
    expect(await json('check', A, '--ssm')).toMatchObject({
      cause: 'artifact-geo-blocked',
      settings: 'defaults',
      wouldDo: {
        configured: { mode: 'notify', action: 'alert', reason: 'mode' },
        inReplaceMode: { action: 'replace' },
      },
    });
    expect(documents).toEqual([expect.objectContaining({ script: COLLECTOR_SCRIPT })]);
    expect(writes(world)).toEqual(['ssm:SendCommand']);
    expect((await run('check', A, '--ssm')).stdout).toMatch(
      /In notify mode \(the default\): Alert.*\n.*In replace mode: Replace it/,
    );
  });

  it.each([
    [null, [geoBlocked({ id: A })], {}],
    ['protected', [geoBlocked({ id: A, terminationProtection: true })], {}],
    ['protected', [geoBlocked({ id: A, scaleInProtection: true })], {}],
    ['registered', [geoBlocked({ id: A, registerAt: '30s', nodeDeletedAt: '40s' })], {}],
    ['not-ours-to-replace', [geoBlocked({ id: A, group: undefined })], {}],
    ['not-ours-to-replace', [geoBlocked({ id: A })], { groups: { workers: { updating: true } } }],
    ['cause', [worker({ id: A })], {}],
    ['shared-egress', [geoBlocked({ id: A, publicIp: false })], {}],
    ['no-healthy-sibling', [worker({ id: A, logs: PANIC_LOGS })], {}],
    [null, [worker({ id: A, logs: PANIC_LOGS }), healthy()], {}],
    ['mass-failure', [geoBlocked({ id: A }), geoBlocked({ count: 6 })], {}],
  ])('foretells the reconciler’s decision: %s', async (reason, instances, more) => {
    const real = (await replay({ instances, until: '9m', ...more })).instance('a1');
    undeployed({ instances, until: '9m', ...more });
    const { cause, wouldDo } = await json('check', A, '--ssm');
    expect(real).toMatchObject({ reason, cause, action: reason ? 'notified' : 'replaced' });
    expect(wouldDo.inReplaceMode).toMatchObject({ reason, action: reason ? 'alert' : 'replace' });
  });

  it('diagnoses when the cluster cannot be read, and never calls the Node absent', async () => {
    undeployed({ instances: [geoBlocked({ id: A }), healthy({ id: B })], outages: [{ service: 'kubernetes' }] });
    expect(await json('check', A, '--ssm')).toMatchObject({
      ...{ code: 1, state: 'unseen', failure: null, cause: 'artifact-geo-blocked' },
      clusterError: expect.stringContaining('refused'),
      wouldDo: { inReplaceMode: { action: 'alert', reason: 'cluster-unverified' } },
    });
    const { code, stdout } = await run('check', B);
    expect(code).toBe(2);
    expect(stdout).toContain('whether it is a Node is unknown');
    expect(stdout).not.toMatch(/never registered|no Node|terminate-instance/);
  });

  it('does not believe a kubeconfig that shows another cluster', async () => {
    undeployed({ instances: [healthy({ id: A })], outages: [{ service: 'foreign-cluster' }] });
    const result = await json('check', A, '--context', 'other');
    expect(result).toMatchObject({ state: 'unseen', clusterError: expect.stringContaining("another cluster's") });
  });

  it.each([
    ['ready', []],
    ['unseen', [{ service: 'foreign-cluster' }]],
  ])('falls back on the current context only if it knows the cluster: %s', async (state, outages) => {
    const { account } = undeployed({ instances: [healthy({ id: A })], outages });
    const api = account.localCluster({ context: 'current' });
    account.localCluster = () => api;
    account.cluster = () => ({ ...api, nodes: denied('eks:DescribeCluster') });
    expect(await json('check', A)).toMatchObject({ state });
  });

  it.each([
    ['starting', worker({ id: A, launchAt: '5m' }), /still starting, with 3m of its grace left/],
    ['starting', worker({ id: A, inServiceAt: '20m' }), /lifecycle hook holds it/],
    ['ignored', worker({ id: A, warmPool: true }), /it is in a warm pool/],
    ['ignored', worker({ id: A, tags: { ...TAGS, 'joinwatch:ignore': '' } }), /tagged joinwatch:ignore/],
    ['gone', healthy({ id: A, terminateAt: '5m' }), /terminated/],
  ])('finds no fault in an instance that is %s', async (state, instance, words) => {
    undeployed({ instances: [instance] });
    expect(await json('check', A)).toMatchObject({ code: 0, state });
    expect((await run('check', A)).stdout).toMatch(words);
  });

  it.each([
    ['a public image', true, '5m', 1, '✗', /api-unreachable/],
    ['a private image', false, '5m', 0, '?', /No fault is proven, but the checks below name a suspect/],
    ['a private image, past its grace', false, '0s', 1, '?', /It has no Node/],
  ])('agrees in verdict, mark and exit code on a closed security group and %s', async (...row) => {
    const [, isPublic, launchAt, exitCode, mark, verdict] = row;
    const images = { 'ami-0sim': { name: 'golden', public: isPublic } };
    const account = { images, securityGroups: { 'sg-0cluster': { inbound: [] } } };
    undeployed({ account, instances: [worker({ id: A, launchAt })] });
    const { code, stdout } = await run('check', A);
    expect([code, /(\S) Security groups to the API/.exec(stdout)[1]]).toEqual([exitCode, mark]);
    expect(stdout).toMatch(verdict);
    expect(stdout).not.toContain('shows no fault');
  });

  it('shows what differs from the newest Ready instance of the group', async () => {
    undeployed({ instances: [healthy(), worker({ id: A, launchAt: '1m', type: 'c7g.large' })] });
    expect((await run('check', A)).stdout).toContain('m7g.large → c7g.large');
  });

  it('finds the cluster by the group’s tags, by a selector, or by --cluster', async () => {
    const instances = [worker({ id: A, tags: {} }), { id: B, tags: { team: 'lab' } }];
    undeployed({ instances, groups: { workers: { tags: TAGS } } });
    expect(await json('check', A)).toMatchObject({ cluster: 'demo' });
    expect(await run('check', B)).toMatchObject({ code: 2, stderr: expect.stringContaining('with --cluster') });
    expect((await json('check', B, '--cluster', 'demo')).wouldDo.inReplaceMode.action).toBe('none');

    writeFileSync(path('lab.yaml'), 'clusters: [{ name: demo, mode: dry-run, grace: 1h, selector: { team: lab } }]');
    expect(await json('check', B, '--config', path('lab.yaml'))).toMatchObject({
      ...{ cluster: 'demo', state: 'starting', settings: path('lab.yaml') },
      wouldDo: { configured: { mode: 'dry-run' } },
    });
  });

  it('gives up on a collector that never finishes, and goes on without stacks that it may not list', async () => {
    const { account, simulation } = undeployed({ instances: [worker({ id: A, logs: PANIC_LOGS })] });
    simulation.reconcilers[0].ports.commands.collectorResult = async () => ({ status: 'running' });
    account.stacks = denied('cloudformation:DescribeStacks');
    expect(await json('check', A, '--ssm')).toMatchObject({
      cause: 'boot-failure',
      gaps: [{ why: 'The collector did not finish in time.' }],
      notes: [expect.stringContaining('cloudformation:DescribeStacks')],
    });
  });

  it('needs no permission but ec2:DescribeInstances', async () => {
    const { account, simulation } = undeployed({ instances: [worker({ id: A })] });
    const { commands, cluster, compute, scaling, inspector } = simulation.reconcilers[0].ports;
    for (const port of [commands, cluster, compute, scaling, inspector])
      for (const name in port) if (!/^(live)?instances$/i.test(name)) port[name] = denied(name);
    account.stacks = denied('stacks');
    expect(await json('check', A, '--ssm')).toMatchObject({ state: 'unseen', gaps: { length: 2 } });
    expect(await json('scan', '--cluster', 'demo')).toMatchObject({ counts: { unseen: 2 } });
  });

  it('writes a report, but never over a log', async () => {
    undeployed({ instances: [worker({ id: A, logs: PANIC_LOGS }), healthy({ id: B })] });
    await run('check', A, '--html', path('report.html'));
    expect(readFileSync(path('report.html'), 'utf8')).toMatch(new RegExp(`${A}[^]*Cannot open root device`));
    await run('check', B, '--html', path('report.html'));
    expect(readFileSync(path('report.html'), 'utf8')).toContain(`${B} is the Ready Node`);
    writeFileSync(path('kubelet.log'), 'precious');
    expect((await run('check', A, '--html', path('kubelet.log'))).code).toBe(2);
    expect(readFileSync(path('kubelet.log'), 'utf8')).toBe('precious');
  });

  it('keeps control characters and secrets from the terminal, and colours only a terminal', async () => {
    const console = 'Kernel panic - not syncing: \x1b]0;owned\x07 password=hunter2hunter2';
    undeployed({ instances: [worker({ id: A, group: 'a\x1b[2Jb', logs: { console } })] });
    const { stdout } = await run('check', A);
    expect(stdout).toContain('Kernel panic');
    expect(['\x1b', '\x07', 'hunter2'].filter((text) => stdout.includes(text))).toEqual([]);
    expect((await joinwatch(['check', A], { tty: true })).stdout).toContain('\x1b[31m');
  });

  it.each([
    ['ip-10-0-0-1', /is no instance id, and no Node or NodeClaim/],
    [B, /EC2 knows no instance .* in account 111122223333, us-east-1/],
  ])('refuses %s', async (id, message) => {
    undeployed({ instances: [healthy({ id: A })] });
    expect(await run('check', id)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect((await run('check', `aws:///us-east-1a/${A}`)).code).toBe(0);
  });
});

describe('check, with an installation', () => {
  const scenario = { cluster: { mode: 'dry-run', grace: '5m' }, instances: [geoBlocked({ id: A })], until: '6m' };

  it('uses its document, its settings and its pause, and writes nothing', async () => {
    const { world, documents } = await deployed(scenario);
    const before = await json('check', A);
    expect(before).toMatchObject({ state: 'failing', settings: 'stack JoinWatch', cause: 'artifact-geo-blocked' });
    expect(before.wouldDo.configured.action).toBe('would-replace');
    expect([documents, writes(world)]).toEqual([['collector'], ['ssm:SendCommand']]);

    await run('pause', '--reason', 'upgrade');
    world.calls = {};
    expect((await json('check', A, '--no-ssm')).wouldDo.inReplaceMode.reason).toBe('paused');
    expect(writes(world)).toEqual([]);
  });

  it('says so when it may not ask for the settings', async () => {
    const { account } = await deployed(scenario);
    account.invoke = denied('lambda:InvokeFunction');
    expect(await json('check', A)).toMatchObject({
      wouldDo: { configured: { mode: 'dry-run' } },
      notes: [expect.stringContaining('default settings')],
    });
  });

  it('shows the saved evidence of an instance that was replaced', async () => {
    await deployed({ instances: [geoBlocked({ id: A })] });
    expect(await json('check', A)).toMatchObject({ code: 1, state: 'gone', cause: 'artifact-geo-blocked' });
  });

  it('remembers that an instance had joined', async () => {
    await deployed({ instances: [healthy({ id: A, nodeDeletedAt: '10m' })], until: '80m' });
    const result = await json('check', A);
    expect(result).toMatchObject({ code: 1, failure: 'vanished', wouldDo: { inReplaceMode: { action: 'none' } } });
  });

  it('asks which of two installations is meant', async () => {
    const { stacks, simulation } = await deployed(scenario);
    stacks.push(stackOf(simulation, 'Second'));
    expect(await run('check', A)).toMatchObject({ code: 2, stderr: expect.stringContaining('JoinWatch, Second') });
    expect(await json('check', A, '--stack', 'Second')).toMatchObject({ stack: 'Second' });
  });
});
