import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { jest } from '@jest/globals';
import pMap from 'p-map';
import { createClients } from '../../../lambda/adapters/aws/clients.js';
import { connectCluster } from '../../../lambda/adapters/kubernetes/connect.js';
import { iamToken } from '../../../lambda/adapters/kubernetes/iam-token.js';
import { RBAC_GROUP, rbacManifest } from '../../../lambda/adapters/kubernetes/rbac.js';
import { serveReaderRequest } from '../../../lambda/adapters/kubernetes/reader-server.js';
import { useAws, useKubernetes } from '../rig/index.js';
import {
  addClaim,
  addClaimEvent,
  addPool,
  CLAIMS,
  condition,
  installKarpenter,
  setClaimStatus,
} from '../rig/karpenter.js';

const aws = useAws();
const kube = useKubernetes('demo');
const KUBELET_CLIENT = 'kubernetes.io/kube-apiserver-client-kubelet';
const extended = { 'nvidia.com/gpu': '1', 'vpc.amazonaws.com/efa': '0', 'hugepages-2Mi': '1Gi' };

const connect = (access: object = { kind: 'eks' }, { name = 'demo', reader = undefined } = {}) =>
  connectCluster({ name, access } as never, createClients(), { reader });

let secrets = 0;
async function stored(SecretString: string) {
  const Name = `kubeconfig-${secrets++}`;
  await aws.client(SecretsManagerClient).send(new CreateSecretCommand({ Name, SecretString }));
  return { kind: 'kubeconfig', secret: Name };
}

beforeAll(async () => {
  aws.eksClusters.set('demo', kube.asEksCluster());
  aws.functions.set('reader', serveReaderRequest);
  await kube.grantJoinwatch('testing');
  await kube.addNode({ name: 'first', instanceId: 'i-1', address: '10.0.0.1', extended });
});

describe.each([
  ['directly', undefined],
  ['through the reader', 'reader'],
])('%s', (_, reader) => {
  const authenticator = (certificateAuthority: string, clusterId = 'demo') => ({
    kind: 'iam-authenticator',
    endpoint: kube.url,
    certificateAuthority,
    clusterId,
  });

  test.each([
    ['EKS by name', () => ({ kind: 'eks' })],
    ['a stored token', () => stored(kube.kubeconfig())],
    ['a stored client certificate', () => stored(kube.kubeconfig(kube.certificateFor(`/CN=me/O=${RBAC_GROUP}`)))],
    ['aws-iam-authenticator and a CA in base64', () => authenticator(kube.caData)],
    ['aws-iam-authenticator and a CA in PEM', () => authenticator(atob(kube.caData))],
  ])('Nodes are read with %s', async (_, access) => {
    const nodes = await connect(await access(), { reader }).nodes();
    expect(nodes).toMatchObject([{ name: 'first', providerId: 'aws:///us-east-1a/i-1', addresses: ['10.0.0.1'] }]);
  });

  test.each([
    ['an unknown token', 'unauthorized', () => stored(kube.kubeconfig({ token: 'revoked' }))],
    ['a token for another cluster', 'unauthorized', () => authenticator(kube.caData, 'other')],
    ['no role binding', 'forbidden', () => stored(kube.kubeconfig({ token: kube.tokenFor({ username: 'nobody' }) }))],
    ['the wrong CA', 'misconfigured', () => authenticator(kube.certificateFor('/CN=x')['client-certificate-data'])],
    [
      'a damaged key',
      'misconfigured',
      () => stored(kube.kubeconfig({ ...kube.certificateFor('/CN=x'), 'client-key-data': btoa('junk') })),
    ],
    ['a missing secret', 'misconfigured', () => ({ kind: 'kubeconfig', secret: 'absent' })],
    ['a closed port', 'unreachable', () => ({ ...authenticator(kube.caData), endpoint: 'https://127.0.0.1:1' })],
  ])('%s is %s', async (_, fault, access) => {
    await expect(connect(await access(), { reader }).nodes()).rejects.toMatchObject({ name: 'ClusterError', fault });
  });
});

describe('an IAM token', () => {
  const listWith = async (token: string) => connect(await stored(kube.kubeconfig({ token }))).nodes();
  const tokenOf = (credentials: object) => {
    const { eks } = createClients();
    eks.config.credentials = async () => ({ accessKeyId: 'testing', secretAccessKey: 'testing', ...credentials });
    return iamToken(eks, 'demo');
  };

  test("made from a role's session is accepted", async () => {
    expect(await listWith(await tokenOf({ sessionToken: 'IQoJ+b3/JpZ2lu==' }))).toHaveLength(1);
  });

  test('signed with the wrong secret is refused', async () => {
    await expect(listWith(await tokenOf({ secretAccessKey: 'wrong' }))).rejects.toMatchObject({
      fault: 'unauthorized',
    });
  });

  test('is made afresh for the next pass of a warm function', async () => {
    const cluster = connect(undefined, { reader: 'reader' });
    await cluster.version();
    const later = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
    aws.calls.length = 0;
    await cluster.version().finally(() => later.mockRestore());
    expect(aws.calls.map(({ action }) => action)).toEqual(['DescribeCluster', 'Invoke']);
  });
});

describe('with objects of every kind', () => {
  const LONG_NAME = `system:node:${'n'.repeat(50)}`;

  async function addRequest(name: string, signerName: string, verdict?: string, certificate?: string) {
    const request = kube.signingRequestFor(`/O=system:nodes/CN=${LONG_NAME}`);
    const created = await kube.apply({
      apiVersion: 'certificates.k8s.io/v1',
      kind: 'CertificateSigningRequest',
      metadata: { name },
      spec: { request, signerName, usages: ['digital signature', 'client auth'] },
    });
    if (!verdict) return;
    const path = `/apis/certificates.k8s.io/v1/certificatesigningrequests/${name}/approval`;
    await kube.send('PUT', path, { ...created, status: { conditions: [{ type: verdict, status: 'True' }] } });
    if (certificate) await kube.send('PATCH', path.replace(/approval$/, 'status'), { status: { certificate } });
  }

  async function addPod(name: string, nodeName: string, namespace = 'kube-system') {
    const spec = { nodeName, containers: [{ name: 'main', image: 'cni' }] };
    await kube.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace }, spec });
    const state = { waiting: { reason: 'ImagePullBackOff', message: 'no such host' } };
    const status = { containerStatuses: [{ name: 'main', image: 'cni', ready: false, state }] };
    await kube.send('PATCH', `/api/v1/namespaces/${namespace}/pods/${name}/status`, { status });
  }

  beforeAll(async () => {
    await addRequest('waiting', KUBELET_CLIENT);
    await addRequest('refused', 'kubernetes.io/kubelet-serving', 'Denied');
    await addRequest('granted', KUBELET_CLIENT, 'Approved', kube.certificateFor('/CN=x')['client-certificate-data']);
    await addRequest('unsigned', KUBELET_CLIENT, 'Approved');
    await addRequest('unrelated', 'example.com/signer');
    await addPod('aws-node-1', 'first');
    await addPod('aws-node-2', 'second');
    await addPod('app', 'first', 'default');
    const unscheduled = (name: string, metadata = {}, spec = {}) =>
      kube.apply({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name, namespace: 'default', ...metadata },
        spec: { containers: [{ name: 'main', image: 'app' }], ...spec },
      });
    await unscheduled('waiting');
    await unscheduled('waiting', { namespace: 'kube-system' });
    await unscheduled('gated', {}, { schedulingGates: [{ name: 'quota' }] });
    await unscheduled('agent', {
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'a', uid: '1' }],
    });
    await kube.addNodeEvent({ nodeName: 'gone', reason: 'DeletingNode', reporter: 'cloud-controller', at: 2000 });
    await kube.addNodeEvent({ nodeName: 'gone', reason: 'RegisteredNode', at: 1000 });
    await kube.addNodeEvent({ nodeName: 'first', reason: 'NodeReady' });
    const involvedObject = { kind: 'Pod', name: 'gone', namespace: 'default' };
    await kube.apply({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: 'pod', namespace: 'default' },
      involvedObject,
    });
  });

  describe.each([undefined, 'reader'])('and reader %s', (reader) => {
    const cluster = () => connect(undefined, { reader });

    test("signing requests are the kubelets' that have no certificate", async () => {
      expect(await cluster().signingRequests()).toMatchObject([
        { name: 'refused', status: 'denied' },
        { name: 'unsigned', status: 'approved' },
        { name: 'waiting', status: 'pending', signer: KUBELET_CLIENT, username: 'admin', commonName: LONG_NAME },
      ]);
    });

    test("system pods are kube-system's on that Node", async () => {
      expect(await cluster().systemPods('first')).toEqual([
        {
          name: 'aws-node-1',
          namespace: 'kube-system',
          phase: 'Pending',
          ready: false,
          reason: 'ImagePullBackOff',
          message: 'no such host',
        },
      ]);
    });

    test("with * they are every namespace's on that Node", async () => {
      expect((await cluster().systemPods('first', '*')).map(({ name }) => name)).toEqual(['app', 'aws-node-1']);
    });

    test('pending pods are those that a new Node could take', async () => {
      expect(await cluster().pendingPods()).toBe(2);
    });

    test("a Node's resources are the extended ones above zero", async () => {
      expect(await cluster().nodes()).toMatchObject([{ resources: ['nvidia.com/gpu'] }]);
    });

    test('there is no Karpenter', async () => {
      expect([await cluster().nodeClaims(), await cluster().nodePools()]).toEqual([null, []]);
    });

    test.each([[['gone', 'odd,name=\\']], [['gone', ...'abcdef']]])(
      'Events about %j outlive the Node',
      async (names) => {
        expect(await cluster().nodeEvents(names)).toEqual([
          { nodeName: 'gone', reason: 'RegisteredNode', message: 'RegisteredNode', reporter: 'kubelet', at: 1000 },
          { nodeName: 'gone', reason: 'DeletingNode', message: 'DeletingNode', reporter: 'cloud-controller', at: 2000 },
        ]);
      },
    );

    test('aws-auth is told apart when missing, without roles, and with them', async () => {
      const awsAuth = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'aws-auth', namespace: 'kube-system' } };
      expect(await cluster().awsAuthRoles()).toBeNull();
      await kube.apply(awsAuth);
      expect(await cluster().awsAuthRoles()).toBe('');
      await kube.apply({ ...awsAuth, data: { mapRoles: '- rolearn: a' } });
      expect(await cluster().awsAuthRoles()).toBe('- rolearn: a');
      await kube.send('DELETE', '/api/v1/namespaces/kube-system/configmaps/aws-auth');
    });
  });
});

describe('with Karpenter', () => {
  const nodeClass = { kind: 'EC2NodeClass', name: 'default' };
  beforeAll(async () => {
    await installKarpenter(kube);
    for (const object of rbacManifest({ mode: 'replace', subject: { kind: 'User', name: 'testing' } }))
      await kube.apply({ ...object, ...renamed(object) });
    await kube.untilAllowed({ username: 'testing' }, { verb: 'delete', group: 'karpenter.sh', resource: 'nodeclaims' });
    await addPool(kube, 'apps', [
      condition('ValidationSucceeded'),
      condition('NodeClassReady', 'False', 'Why', 'so', 1000),
    ]);
    await addClaimEvent(kube, { name: 'gone', reason: 'InsufficientCapacityError', message: 'none left', at: 2000 });
    await addClaimEvent(kube, { name: 'gone', reason: 'Launched', type: 'Normal' });
  });

  /** Beside the group's roles, which allow no deleting. */
  function renamed({ metadata, roleRef }) {
    return { metadata: { ...metadata, name: 'replace' }, roleRef: roleRef && { ...roleRef, name: 'replace' } };
  }

  describe.each([undefined, 'reader'])('and reader %s', (reader) => {
    const cluster = () => connect(undefined, { reader });
    let made = 0;
    async function newClaim(more = {}) {
      const spec = { name: `apps-${reader}-${made++}`, instanceId: 'i-2', ...more };
      await addClaim(kube, spec);
      const read = async () => (await cluster().nodeClaims()).find(({ name }) => name === spec.name);
      return { spec, read, claim: await read() };
    }

    test('a claim says what it waits for, and then when it got it', async () => {
      const requests = { 'nvidia.com/gpu': 1, 'amd.com/gpu': '0' };
      const { spec, read, claim } = await newClaim({ requests, startupTaints: ['example.com/warming'] });
      expect(claim).toMatchObject({
        nodePool: 'apps',
        nodeClass,
        providerId: 'aws:///us-east-1a/i-2',
        nodeName: null,
        deleting: false,
        registered: false,
        initializedAt: null,
        startupTaints: ['example.com/warming'],
        requests: ['nvidia.com/gpu'],
        problems: ['Registered', 'Initialized', 'Ready'].map((type) => ({ type, reason: 'NodeNotFound' })),
      });
      await setClaimStatus(kube, { ...spec, nodeName: 'n' });
      expect(await read()).toMatchObject({
        nodeName: 'n',
        registered: true,
        initializedAt: expect.any(Number),
        problems: [],
      });
    });

    test('pools and Events say only what is wrong', async () => {
      const problem = { type: 'NodeClassReady', status: 'False', reason: 'Why', message: 'so', changedAt: 1000 };
      expect(await cluster().nodePools()).toEqual([{ name: 'apps', nodeClass, problems: [problem] }]);
      expect(await cluster().claimEvents()).toEqual([
        { claimName: 'gone', reason: 'InsufficientCapacityError', message: 'none left', at: 2000 },
      ]);
    });

    test('a claim is deleted once, and stays while a finalizer holds it', async () => {
      const [plain, held] = [await newClaim(), await newClaim({ finalizer: true })];
      for (const { claim } of [plain, held]) expect(await cluster().deleteNodeClaim(claim)).toBe('deleted');
      expect([await plain.read(), (await held.read()).deleting]).toEqual([undefined, true]);
      expect(await cluster().deleteNodeClaim(plain.claim)).toBe('missing');
      expect(await cluster().deleteNodeClaim(held.claim)).toBe('changed');
    });

    test('a claim that has registered since it was read is left, as is another of the same name', async () => {
      const { spec, read, claim } = await newClaim();
      await setClaimStatus(kube, { ...spec, nodeName: 'n' });
      expect(await cluster().deleteNodeClaim(claim)).toBe('changed');
      await kube.send('DELETE', `${CLAIMS}/${spec.name}`);
      await addClaim(kube, spec);
      expect(await cluster().deleteNodeClaim({ ...(await read()), uid: claim.uid })).toBe('changed');
      expect(await read()).toMatchObject({ deleting: false });
    });

    test("only replace mode's roles allow deleting", async () => {
      const { claim } = await newClaim();
      const notifying = connect(await stored(kube.kubeconfig()), { reader });
      expect([await cluster().canDeleteNodeClaims(), await notifying.canDeleteNodeClaims()]).toEqual([true, false]);
      await expect(notifying.deleteNodeClaim(claim)).rejects.toMatchObject({ fault: 'forbidden' });
    });
  });
});

test('a list of several pages is whole, and holds a Node that registered a moment ago', async () => {
  const cluster = connect();
  const names = Array.from({ length: 1001 }, (_, n) => `many-${n}`);
  await pMap(names, (name) => kube.addNode({ name }), { concurrency: 16 });
  await cluster.nodes();
  await kube.addNode({ name: 'latest' });
  expect((await cluster.nodes()).map(({ name }) => name).sort()).toEqual(['first', 'latest', ...names].sort());
});
