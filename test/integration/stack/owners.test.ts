// Replacing through Karpenter, and keeping a machine: the deployed bundles, the printed RBAC and a real kube-apiserver.
import { EC2 } from '@aws-sdk/client-ec2';
import { parseAllDocuments } from 'yaml';
import { RBAC_GROUP } from '../../../lambda/adapters/kubernetes/rbac.js';
import { joinwatch } from '../../support/cli.js';
import { groupMembers, useAws, useKubernetes } from '../rig/index.js';
import { CLAIMS, clearKarpenter, installKarpenter, setClaimStatus } from '../rig/karpenter.js';
import { launchPool, launchWorkers } from './fleet.js';
import { useStack } from './stack.js';

const aws = useAws();
const kube = useKubernetes('demo');
const stack = useStack(aws);
const MEMBER = { username: 'reconciler', groups: [RBAC_GROUP] };

// The reader is the place between joinwatch's last look and the API server at which a test can step in.
let asked: string[];
let beforeDeleting: () => Promise<unknown>;

const timesAsked = (method: string) => asked.filter((each) => each === method).length;
const claimNames = async () => (await kube.send('GET', CLAIMS)).items.map(({ metadata }) => metadata.name);
const alerts = () => aws.callsTo('events:PutEvents').map(({ parameters }) => JSON.parse(parameters.Entries[0].Detail));
const actionsOn = (id: string) =>
  alerts().flatMap(({ instances }) => instances.filter((each) => each.id === id).map(({ action }) => action));
const doctorOn = async (wanted: string) =>
  (await stack.reconciler('demo').invoke({ doctor: 'cluster', roleArn: 'role' })).find(({ id }) => id === wanted);

async function applyRbac(mode: string, keepRule: (rule) => boolean = Boolean) {
  const { stdout } = await joinwatch(['rbac', '--mode', mode]);
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  for (const object of objects) await kube.apply({ ...object, rules: object.rules?.filter(keepRule) });
  const granted = objects.flatMap(({ rules = [] }) => rules.filter(keepRule));
  await kube.untilAllowed(MEMBER, { verb: 'list', resource: 'nodes' });
  for (const verb of ['list', 'delete']) {
    const allowed = granted.some(({ resources, verbs }) => resources.includes('nodeclaims') && verbs.includes(verb));
    await kube.untilAllowed(MEMBER, { verb, group: 'karpenter.sh', resource: 'nodeclaims' }, allowed);
  }
}

beforeEach(async () => {
  await aws.reset();
  await kube.deleteNodes();
  aws.eksClusters.set('demo', kube.asEksCluster());
  const privateApi = { vpcId: 'vpc-0a1b2c3d', subnetIds: ['subnet-0a1b2c3d'] };
  await stack.deploy({ clusters: [{ name: 'demo', mode: 'replace', grace: '3m', keep: '5m', privateApi }] });
  kube.iamIdentities.set(stack.reconciler('demo').name, MEMBER);
  asked = [];
  beforeDeleting = async () => {};
  const reader = stack.reader('demo');
  aws.functions.set(reader.name, async (event: { query: { method: string } }) => {
    asked.push(event.query.method);
    if (event.query.method === 'deleteNodeClaim') await beforeDeleting();
    return reader.invoke(event);
  });
});

afterEach(async () => {
  expect(aws.callsTo('autoscaling:TerminateInstanceInAutoScalingGroup')).toEqual([]);
  expect(await stack.deniedCalls()).toEqual([]);
});

it('keeps a failed machine out of its group until its time is up, and hardly asks for NodeClaims where there are none', async () => {
  await applyRbac('replace');
  await stack.run();
  const { joined, blocked } = await launchWorkers(aws, kube);
  const [id] = blocked;
  const describe = async () =>
    (await aws.client(EC2).describeInstances({ InstanceIds: [id] })).Reservations[0].Instances[0];
  await stack.run(4);

  expect(actionsOn(id)).toEqual(['kept']);
  const members = await groupMembers(aws, 'workers');
  expect(members).toHaveLength(2);
  expect(members).not.toContain(id);
  const successor = members.find((member) => !joined.includes(member));
  await kube.addNode({ name: successor, instanceId: successor });
  await stack.run(3);
  expect(await describe()).toMatchObject({
    State: { Name: 'running' },
    Tags: expect.arrayContaining([{ Key: 'joinwatch:kept-until', Value: expect.any(String) }]),
  });

  await stack.run(3);
  expect((await describe()).State.Name).toBe('terminated');
  expect(aws.callsTo('ec2:TerminateInstances')).toHaveLength(1);
  // Once at each sweep.
  expect(timesAsked('nodeClaims')).toBeLessThanOrEqual(3);
  expect(timesAsked('nodePools') + timesAsked('claimEvents')).toBe(0);
});

describe('with Karpenter', () => {
  beforeAll(() => installKarpenter(kube));
  beforeEach(() => clearKarpenter(kube));
  afterEach(() =>
    expect(['ec2:CreateTags', 'ec2:TerminateInstances'].flatMap((each) => aws.callsTo(each))).toEqual([]),
  );

  async function launch(...rbac: Parameters<typeof applyRbac>) {
    await applyRbac(...rbac);
    await stack.run();
    return launchPool(aws, kube);
  }

  it('stores the evidence of a geo-blocked machine, and then deletes its claim', async () => {
    const { joined, blocked } = await launch('replace');
    let stored: string[];
    beforeDeleting = async () => (stored = aws.callsTo('s3:PutObject').map(({ parameters }) => parameters.Key));
    expect(await doctorOn('karpenter')).toMatchObject({ status: 'pass' });
    await stack.run(5);

    expect(await claimNames()).toEqual([joined.name]);
    expect(timesAsked('deleteNodeClaim')).toBe(1);
    expect(stored).toContain(`demo/${blocked.instanceId}/evidence.json`);
    expect(alerts()).toMatchObject([{ cause: 'artifact-geo-blocked', instances: [{ action: 'replaced' }] }]);
  });

  it('leaves a claim that registers just before its deletion', async () => {
    const { blocked } = await launch('replace');
    beforeDeleting = async () => {
      await kube.addNode({ name: 'late', instanceId: blocked.instanceId });
      await setClaimStatus(kube, { ...blocked, nodeName: 'late' });
    };
    await stack.run(6);

    expect(timesAsked('deleteNodeClaim')).toBe(1);
    expect(await claimNames()).toContain(blocked.name);
    expect(actionsOn(blocked.instanceId)).not.toContain('replaced');
  });

  it('takes no credit for a claim that Karpenter deleted a moment earlier', async () => {
    const { blocked } = await launch('replace');
    beforeDeleting = () => kube.send('DELETE', `${CLAIMS}/${blocked.name}`);
    await stack.run(6);

    expect(timesAsked('deleteNodeClaim')).toBe(1);
    expect(alerts()[0].cause).toBe('artifact-geo-blocked');
    expect(actionsOn(blocked.instanceId)).not.toContain('replaced');
  });

  it.each([
    ['may not delete claims', ['notify'], 1, 'cannot delete claims'],
    ['are too old to list claims', ['notify', ({ apiGroups }) => apiGroups[0] !== 'karpenter.sh'], 0, 'HTTP 403'],
  ])('still names the cause with roles that %s, and doctor warns', async (_, rbac, deletions, lack) => {
    const { blocked } = await launch(...rbac);
    await stack.run(6);

    expect(await claimNames()).toContain(blocked.name);
    expect(timesAsked('deleteNodeClaim')).toBe(deletions);
    expect(alerts()).toMatchObject([{ cause: 'artifact-geo-blocked', instances: [{ action: 'notified' }] }]);
    expect(await doctorOn('kubernetes')).toMatchObject({ status: 'pass' });
    expect(await doctorOn('karpenter')).toMatchObject({
      status: 'warn',
      detail: expect.stringContaining(lack),
      fix: expect.stringContaining('joinwatch rbac --mode replace'),
    });
  });
});
