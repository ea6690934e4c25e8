// `preflight` and `check --wait`, against moto and a real API server.
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { groupMembers, until, useAws, useKubernetes } from '../rig/index.js';
import { addPool, condition, installKarpenter } from '../rig/karpenter.js';
import { giveProfile, mapRole, openWayOut } from '../stack/fleet.js';
import { mutations, USER, useProgram } from './program.js';

const NODE_CONFIG = `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: demo
    apiServerEndpoint: https://api.example
    certificateAuthority: Y2E=
    cidr: 172.20.0.0/16
`;
const BOOTSTRAP = '#!/bin/bash\nTOKEN=hunter2 /etc/eks/bootstrap.sh demo\n';
const CLASSES = '/apis/karpenter.k8s.aws/v1/ec2nodeclasses';
const aws = useAws();
const kube = useKubernetes('demo');
const { run, json } = useProgram(aws);
let template: string, image: string, tooNew: string, securityGroup: string, canary: string;
let open: string[], closed: string;

const addGroup = (name: string, LaunchTemplateId: string, subnets: string[], size = 0, tags = {}) =>
  aws.client(AutoScaling).createAutoScalingGroup({
    AutoScalingGroupName: name,
    LaunchTemplate: { LaunchTemplateId, Version: '1' },
    ...{ MinSize: size, MaxSize: 4, VPCZoneIdentifier: subnets.join(',') },
    Tags: Object.entries({ 'kubernetes.io/cluster/demo': 'owned', ...tags }).map(([Key, Value]) => ({
      Key,
      Value,
      PropagateAtLaunch: true,
    })),
  });
const addTemplate = async (LaunchTemplateName: string, LaunchTemplateData) =>
  (await aws.client(EC2).createLaunchTemplate({ LaunchTemplateName, LaunchTemplateData })).LaunchTemplate
    .LaunchTemplateId;
const sound = () => ({
  ...{ ImageId: image, InstanceType: 'm5.large' as const, UserData: btoa(NODE_CONFIG) },
  ...{ IamInstanceProfile: { Name: 'workers' }, SecurityGroupIds: [securityGroup] },
});
const failed = ({ checks }) => checks.filter(({ status }) => status === 'fail');

beforeAll(async () => {
  const ec2 = aws.client(EC2);
  aws.eksClusters.set('demo', kube.asEksCluster());
  await Promise.all([kube.grantJoinwatch(USER), installKarpenter(kube), openWayOut(aws)]);
  const { Subnets } = await ec2.describeSubnets({});
  const [{ VpcId }] = Subnets;
  [closed, ...open] = Subnets.slice(0, 3).map(({ SubnetId }) => SubnetId);
  const { RouteTable } = await ec2.createRouteTable({ VpcId });
  await ec2.associateRouteTable({ RouteTableId: RouteTable.RouteTableId, SubnetId: closed });
  securityGroup = (await ec2.createSecurityGroup({ VpcId, GroupName: 'nodes', Description: 'nodes' })).GroupId;
  const register = async (version) =>
    (await ec2.registerImage({ Name: `amazon-eks-node-al2023-x86_64-standard-${version}-v20260101` })).ImageId;
  [image, tooNew] = [await register('1.33'), await register('1.45')];

  template = await addTemplate('workers', sound());
  for (const change of [{ UserData: btoa(BOOTSTRAP) }, { ImageId: tooNew }, { IamInstanceProfile: undefined }])
    await ec2.createLaunchTemplateVersion({
      LaunchTemplateId: template,
      LaunchTemplateData: { ...sound(), ...change },
    });
  await addGroup('workers', template, open, 2);
  const [joined, other] = await groupMembers(aws, 'workers');
  canary = other;
  await giveProfile(aws, 'workers', [joined, canary]);
  await ec2.modifyInstanceAttribute({ InstanceId: joined, Groups: [securityGroup] });
  await kube.addNode({ name: joined, instanceId: joined });
});

beforeEach(() => {
  mapRole(aws, 'workers');
  aws.restore();
  aws.calls.length = 0;
});

describe('preflight', () => {
  it('passes a sound group in each of its subnets, with nothing but reads', async () => {
    const result = await json('preflight', '--group', 'workers');
    expect(failed(result)).toEqual([]);
    expect(result).toMatchObject({ code: 0, cause: 'none', changes: [] });
    const routes = result.checks.filter(({ id }) => id === 'route-out');
    expect(routes).toMatchObject(open.map((id) => ({ status: 'pass', subnets: [id] })));
    expect(mutations(aws)).toEqual([]);
  });

  it('gives the line of a fault in a new version, and what changed', async () => {
    const { code, stdout } = await run('preflight', '--template', `${template}:2`, '--cluster', 'demo');
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /userdata-invalid[^]*user-data:2\n[^]*What changed.*\n +user data: .*\n +template version: 1 → 2\n\n/,
    );
    expect(stdout).not.toContain('hunter2');
  });

  it.each([
    ['workers:3', 'version-skew'],
    ['workers:latest', 'instance-credentials-missing'],
  ])('finds in %s %s', async (version, cause) => {
    expect(await json('preflight', '--template', version, '--cluster', 'demo')).toMatchObject({ code: 1, cause });
  });

  it('names the one subnet that has no way out', async () => {
    await addGroup('split', await addTemplate('split', sound()), [...open, closed]);
    const result = await json('preflight', '--group', 'split');
    expect(failed(result)).toMatchObject([{ id: 'route-out', subnets: [closed] }]);
    expect(result.checks).toContainEqual(expect.objectContaining({ id: 'changes', status: 'not-checked' }));
  });

  it('lets a join outweigh a suspicion, but only of the same image and user data', async () => {
    const ec2 = aws.client(EC2);
    const UserData = btoa('#!/bin/sh\n/opt/start\n');
    const id = await addTemplate('baked', { ...sound(), UserData });
    await ec2.createLaunchTemplateVersion({
      LaunchTemplateId: id,
      LaunchTemplateData: { ...sound(), UserData: btoa('#!/bin/sh\n') },
    });
    await addGroup('baked', id, open, 1);
    const [joined] = await groupMembers(aws, 'baked');
    await kube.addNode({ name: joined, instanceId: joined });
    expect(await json('preflight', '--group', 'baked')).toMatchObject({ cause: 'none' });
    expect(await json('preflight', '--group', 'baked', '--template', 'baked:2')).toMatchObject({
      cause: 'bootstrap-never-ran',
    });
  });

  it('lists what it may not read, and passes none of it', async () => {
    aws.fail('ec2:DescribeRouteTables');
    const { code, stdout } = await run('preflight', '--group', 'workers');
    expect(code).toBe(0);
    expect(stdout).toMatch(/Not checked[^]*A route out.*Allow ec2:DescribeRouteTables/);
  });

  it("takes from a managed node group what the user's template leaves out", async () => {
    const part = `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n--B--\n`;
    const own = await addTemplate('own', { UserData: btoa(part) });
    Object.assign(aws.eksClusters.get('demo'), { nodegroups: { web: 'ACTIVE' }, nodegroupTemplates: { web: own } });
    await addGroup('eks-web-1', await addTemplate('copy', sound()), open, 0, {
      'eks:cluster-name': 'demo',
      'eks:nodegroup-name': 'web',
    });
    const result = await json('preflight', '--template', own, '--cluster', 'demo');
    expect(result).toMatchObject({ code: 0, cause: 'none' });
    for (const id of ['user-data', 'role-mapping', 'image-version', 'route-out'])
      expect(result.checks).toContainEqual(expect.objectContaining({ id, status: 'pass' }));
    expect(await json('preflight', '--group', 'web')).toMatchObject({ subject: expect.stringContaining('eks-web-1') });
  });

  it.each([
    [['--group', 'wokers'], 'Did you mean "workers"'],
    [['--template', 'workers:9', '--cluster', 'demo'], 'no version 9'],
    [['--node-pool', 'none', '--cluster', 'demo'], 'no NodePool'],
  ])('refuses %j', async (args, words) => {
    expect(await run('preflight', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  });

  it('checks a node pool by its NodeClass', async () => {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const names = { kind: 'EC2NodeClass', plural: 'ec2nodeclasses' };
    await kube.apply({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'ec2nodeclasses.karpenter.k8s.aws' },
      spec: {
        group: 'karpenter.k8s.aws',
        scope: 'Cluster',
        names,
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    await until('classes are served', () => kube.send('GET', CLASSES).then(Boolean, () => false));
    await addPool(kube, 'apps');
    const spec = { amiSelectorTerms: [{ alias: 'al2023@latest' }], userData: NODE_CONFIG.replace(/.*cidr.*/, '') };
    const status = {
      ...{ amis: [{ id: image }], subnets: open.map((id) => ({ id })), securityGroups: [{ id: securityGroup }] },
      ...{ instanceProfile: 'workers', conditions: [condition('Ready')] },
    };
    await kube.send('POST', CLASSES, {
      apiVersion: 'karpenter.k8s.aws/v1',
      kind: names.kind,
      metadata: { name: 'default' },
      spec,
      status,
    });
    const args = ['preflight', '--node-pool', 'apps', '--cluster', 'demo'];
    expect(await run(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('ec2nodeclasses') });

    const rules = [{ apiGroups: ['karpenter.k8s.aws'], resources: ['ec2nodeclasses'], verbs: ['get'] }];
    const role = '/apis/rbac.authorization.k8s.io/v1/clusterroles/joinwatch';
    await kube.send('PATCH', role, { rules: [...(await kube.send('GET', role)).rules, ...rules] });
    const after = (change) => kube.send('PATCH', `${CLASSES}/default`, change).then(() => json(...args));
    expect(await after({})).toMatchObject({ code: 0, cause: 'none' });
    expect(await after({ spec: { userData: `${spec.userData}\tid: a` } })).toMatchObject({
      evidence: [{ source: 'user-data', line: 9 }],
    });
    expect(await after({ spec: { userData: null, amiFamily: 'AL2' } })).toMatchObject({ cause: 'userdata-invalid' });
    const conditions = [condition('SubnetsReady', 'False', 'SubnetsNotFound')];
    expect(await after({ spec: { amiFamily: null }, status: { subnets: null, conditions } })).toMatchObject({
      cause: 'launch-rejected',
      summary: expect.stringContaining('SubnetsNotFound'),
    });
  });
});

it('check --wait returns once the Node has come', async () => {
  const waiting = json('check', canary, '--wait');
  const looks = () =>
    aws.callsTo('ec2:DescribeInstances').filter((call) => JSON.stringify(call.parameters).includes(canary));
  await until('it looks a second time', () => looks().length >= 2);
  await kube.addNode({ name: canary, instanceId: canary });
  const { code, phases } = await waiting;
  expect([code, ...phases.map(({ phase }) => phase)]).toEqual([
    0,
    'launched',
    'running',
    'registered',
    'ready',
    'usable',
  ]);
});
