// The live commands in an account where joinwatch was never deployed.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { CreateClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { loadConfig } from '../../../lambda/adapters/documents.js';
import { COLLECTOR_SCRIPT } from '../../../lambda/core/evidence/collector/script.js';
import { MINUTE } from '../../../lambda/core/util/time.js';
import { launchGroup, useAws, useKubernetes } from '../rig/index.js';
import { launchWorkers, LEAKED_SECRET, mapRole } from '../stack/fleet.js';
import { mutations, USER, useProgram } from './program.js';

const PANIC = '[    1.2] Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)\n';
const aws = useAws();
const kube = useKubernetes('demo');
let minutesAhead = 0;
const { run, runWith, json, path } = useProgram(aws, () => Date.now() + minutesAhead * MINUTE);
let good: string, blocked: string, panicked: string;

beforeAll(async () => {
  await kube.grantJoinwatch(USER);
  const workers = await launchWorkers(aws, kube);
  [good, blocked] = [...workers.joined, ...workers.blocked];
  [panicked] = await launchGroup(aws, { name: 'gpu', tags: { 'eks:cluster-name': 'demo' }, userData: '#!/bin/bash\n' });
  aws.consoles.set(panicked, PANIC);
  for (const id of [good, blocked, panicked]) aws.launchTimes.set(id, Date.now() - 10 * MINUTE);
  writeFileSync(path('kubeconfig'), kube.kubeconfig());
});

beforeEach(() => {
  minutesAhead = 0;
  aws.restore();
  aws.eksClusters.set('demo', kube.asEksCluster());
  mapRole(aws, 'workers');
  aws.calls.length = 0;
});

describe('check', () => {
  it('exits 0 for a Ready Node', async () => {
    expect(await run('check', good)).toMatchObject({ code: 0, stdout: expect.stringContaining(`Ready Node ${good}`) });
  });

  it('diagnoses an instance without a single mutating call', async () => {
    const result = await json('check', panicked, '--html', 'report.html');
    expect(result).toMatchObject({
      code: 1,
      cluster: 'demo',
      failure: 'never-registered',
      cause: 'boot-failure',
      notes: [],
    });
    expect(readFileSync(path('report.html'), 'utf8')).toContain('Unable to mount root fs');
    expect(aws.callsTo('ec2:GetConsoleOutput')).not.toEqual([]);
    expect(mutations(aws)).toEqual([]);
  });

  it('sends the collector’s script with --ssm, and nothing else', async () => {
    const { code, stdout } = await run('check', blocked, '--ssm');
    expect(code).toBe(1);
    expect(stdout).toMatch(/artifact-geo-blocked[^]*In notify mode.*Alert[^]*In replace mode: Replace it/);
    expect(stdout).not.toContain(LEAKED_SECRET);
    expect(mutations(aws)).toEqual(['ssm:SendCommand']);
    expect(aws.callsTo('ssm:SendCommand')).toMatchObject([
      {
        parameters: {
          DocumentName: 'AWS-RunShellScript',
          InstanceIds: [blocked],
          Parameters: { commands: [COLLECTOR_SCRIPT] },
        },
      },
    ]);
  });

  it('still diagnoses when the cluster refuses the user', async () => {
    const check = async (id) => JSON.parse((await runWith(aws.env('stranger'), 'check', id, '--json')).stdout);
    const unseen = { state: 'unseen', failure: null, clusterError: expect.stringContaining('401') };
    expect(await check(panicked)).toMatchObject({ ...unseen, cause: 'boot-failure' });
    expect(await check(good)).toMatchObject(unseen);
  });

  it('reads a cluster that is not EKS by --kubeconfig, or by the current context', async () => {
    aws.eksClusters.clear();
    expect(await json('check', good, '--kubeconfig', 'kubeconfig', '--context', 'rig')).toMatchObject({
      state: 'ready',
    });
    expect((await run('check', good, '--kubeconfig', 'kubeconfig', '--context', 'other')).stderr).toContain(
      'it has: rig',
    );
    mkdirSync(path('.kube'));
    writeFileSync(path('.kube/config'), kube.kubeconfig());
    const result = await json('check', good).finally(() => rmSync(path('.kube'), { recursive: true }));
    expect(result).toMatchObject({ state: 'ready', notes: [expect.stringContaining('current context')] });
  });

  it('goes on without what the user may not read', async () => {
    for (const action of ['cloudformation:DescribeStacks', 'autoscaling:DescribeAutoScalingGroups', 'ssm:SendCommand'])
      aws.fail(action);
    const result = await json('check', blocked, '--ssm');
    expect(result).toMatchObject({ code: 1, state: 'failing', notes: { length: 2 } });
    expect(result.gaps).toContainEqual(
      expect.objectContaining({ advice: expect.stringContaining('Allow ssm:SendCommand') }),
    );
  });
});

it('scan gives each failing instance and each stale Node its cause', async () => {
  await kube.addNode({ name: 'left-behind', instanceId: 'i-0dead00000000dead', ready: false });
  expect((await json('scan', '--cluster', 'demo')).nodes).toMatchObject([{ name: 'left-behind', cause: null }]);
  minutesAhead = 11;
  const scan = await json('scan', '--cluster', 'demo', '--ssm');
  expect(scan).toMatchObject({
    code: 1,
    counts: { ready: 1, failing: 2 },
    nodes: [{ name: 'left-behind', cause: 'stale-node' }],
  });
  expect(Object.fromEntries(scan.instances.map(({ instanceId, cause }) => [instanceId, cause]))).toEqual({
    [blocked]: 'artifact-geo-blocked',
    [panicked]: 'boot-failure',
  });
  expect(mutations(aws)).toEqual(['ssm:SendCommand']);
});

it('init writes a file that loads, once', async () => {
  const cluster = { name: 'demo', roleArn: 'arn:aws:iam::123456789012:role/eks', resourcesVpcConfig: {} };
  await aws.client(EKSClient).send(new CreateClusterCommand(cluster));
  const resourcesVpcConfig = {
    vpcId: 'vpc-0a1',
    subnetIds: ['subnet-0a1'],
    clusterSecurityGroupId: 'sg-0a1',
    endpointPublicAccess: false,
    endpointPrivateAccess: true,
  };
  aws.eksClusters.set('demo', { resourcesVpcConfig });
  await launchGroup(aws, { name: 'nodes.lab.example.com', tags: { KubernetesCluster: 'lab.example.com' } });

  expect(await run('init')).toMatchObject({ code: 0, stdout: expect.stringContaining('Found 2 clusters') });
  expect(loadConfig(path('joinwatch.yaml')).clusters).toMatchObject([
    { name: 'demo', access: { createAccessEntry: true }, privateApi: { vpcId: 'vpc-0a1', securityGroupId: 'sg-0a1' } },
    { name: 'lab.example.com', access: { kind: 'kubeconfig' } },
  ]);
  expect(await run('init')).toMatchObject({ code: 2, stderr: expect.stringContaining('joinwatch.yaml exists') });
});

describe('a command that cannot run', () => {
  const oneLine = (words: string) => ({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(new RegExp(`^joinwatch: .*${words}.*\n$`)),
  });
  const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
  const ID = 'i-0123456789abcdef0';

  it.each([
    [['check', ID]],
    [['scan', '--cluster', 'demo']],
    [['incidents']],
    [['evidence', ID]],
    [['mute', '--for', '1h']],
    [['unmute']],
    [['pause', '--reason', 'upgrade']],
    [['resume']],
    [['init', '--output', '-']],
    [['doctor']],
  ])('says in one line that credentials are missing or expired: %j', async (args) => {
    aws.fail('sts:GetCallerIdentity', 'ExpiredToken');
    const [missing, expired] = await Promise.all([runWith(NO_KEYS, ...args), run(...args)]);
    expect(missing).toEqual(oneLine('no usable AWS credentials'));
    expect(expired).toEqual(oneLine('credentials have expired'));
  });

  it('names a denied call', async () => {
    aws.fail('ec2:DescribeInstances', 'UnauthorizedOperation');
    aws.fail('cloudformation:DescribeStacks');
    expect(await run('check', good)).toEqual(oneLine('ec2:DescribeInstances: access denied'));
    expect(await run('incidents')).toEqual(oneLine('cloudformation:DescribeStacks: access denied'));
  });

  it('says what is not there', async () => {
    expect(await run('check', ID)).toEqual(oneLine(`EC2 knows no instance ${ID}`));
    expect(await run('doctor')).toEqual(oneLine('not deployed in account 123456789012, us-east-1'));
    expect(await run('doctor', '--stack', 'Nothing')).toEqual(oneLine('there is no stack "Nothing"'));
    expect(await runWith({ AWS_REGION: undefined }, 'doctor')).toEqual(oneLine('no AWS region is set'));
    expect(await runWith(NO_KEYS, 'doctor', '--profile', 'nobody')).toEqual(oneLine('nobody'));
  });
});

it('signs every request as --profile says, in its region or that of --region', async () => {
  writeFileSync(
    path('config'),
    '[profile staging]\nregion = eu-west-1\naws_access_key_id = staging\naws_secret_access_key = testing\n',
  );
  const signers = async (...args: string[]) => {
    aws.calls.length = 0;
    const { stderr } = await runWith(
      { AWS_CONFIG_FILE: path('config'), AWS_REGION: undefined },
      ...args,
      '--profile',
      'staging',
    );
    expect(stderr).not.toMatch(/warning/i);
    return [...new Set(aws.calls.map(({ accessKey, region }) => `${accessKey} ${region}`))];
  };
  expect(await signers('doctor')).toEqual(['staging eu-west-1']);
  expect(await signers('check', blocked, '--ssm', '--region', 'us-east-1')).toEqual(['staging us-east-1']);
});
