import { ClusterError } from '../../lambda/core/util/errors.js';
import { aNode, inspect, judges, LAUNCH, NAME, NOT_EKS } from './support.js';

const TAINT = 'node.cloudprovider.kubernetes.io/uninitialized';
const NO_CNI = 'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady';
const withNode = (node) => ({ subject: { node: aNode(node) } });
const notReady = (message, status = 'False') => ({
  problems: [{ type: 'Ready', status, reason: 'KubeletNotReady', message }],
});
const event = (reason, seconds, more = {}) => ({
  nodeName: NAME,
  reason,
  message: reason,
  reporter: 'controller',
  at: LAUNCH + seconds * 1000,
  ...more,
});
const happened = (...events) => ({ subject: { events } });
const request = (more = {}) => ({
  name: 'csr-x1',
  signer: 'kubernetes.io/kube-apiserver-client-kubelet',
  username: 'system:bootstrap:abcdef',
  commonName: `system:node:${NAME}`,
  status: 'pending',
  createdAt: LAUNCH + 50_000,
  ...more,
});
const pod = (name, reason = null, message = null) => ({
  name,
  namespace: 'kube-system',
  phase: 'Pending',
  ready: false,
  reason,
  message,
});
const forbidden = new ClusterError('forbidden', '403');
const ONLY_KUBE_SYSTEM = {
  broken: { 'kubernetes:pods/kube-flannel': forbidden, 'kubernetes:pods/calico-system': forbidden },
};

judges('node-conditions', [
  ['a Ready Node', 'pass', withNode({ ready: true })],
  ['no network plugin', 'suspects cni-not-ready', withNode(notReady(NO_CNI)), `spec.nodeName=${NAME}`],
  ['a dead runtime too', 'suspects runtime-unavailable', withNode(notReady(`container runtime is down, ${NO_CNI}`))],
  ['a silent kubelet', 'not-checked', withNode(notReady('Kubelet stopped posting node status.', 'Unknown'))],
  ['no Node', 'absent', {}],
  ['an unreadable cluster', 'not-checked', { subject: { clusterReadable: false } }],
]);

judges('node-taints', [
  ['the taint on a Ready Node', 'proves node-uninitialized', withNode({ ready: true, taints: [TAINT] })],
  ['the taint on a Node that is not Ready', 'suspects node-uninitialized', withNode({ taints: [TAINT] })],
  ['other taints', 'pass', withNode({ taints: ['dedicated'] })],
]);

const deleted = happened(event('RegisteredNode', 60), event('DeletingNode', 65));

// prettier-ignore
judges('node-events', [
  ['a Node deleted while the instance runs', 'proves node-deleted-by-ccm', deleted],
  ['a Node of its id deleted', 'proves node-deleted-by-ccm', happened(event('DeletingNode', 65, { nodeName: 'i-0a1' }))],
  ["a deletion that may be a predecessor's", 'suspects node-deleted-by-ccm', happened(event('DeletingNode', 5))],
  ['a deletion before the launch', 'pass', happened(event('RegisteredNode', -60), event('DeletingNode', -5))],
  ['a deletion after termination', 'pass', { ...deleted, instance: { state: 'terminated' } }],
  ['a deletion before a restart', 'pass', { ...deleted, instance: { launchedAt: LAUNCH + 600_000 } }],
  ['a Node that came back', 'pass', { subject: { ...deleted.subject, node: aNode() } }],
]);

// prettier-ignore
judges('signing-requests', [
  ['a pending client request', 'proves csr-not-approved', { requests: [request()] }, '`kubectl certificate approve csr-x1`'],
  ['a denied one', 'proves csr-not-approved', { requests: [request({ status: 'denied' })] }, 'describe csr'],
  ['an approved one that is not signed', 'proves csr-not-approved', { requests: [request({ status: 'approved' })], cluster: NOT_EKS }, 'approved but not signed', '--cluster-signing-cert-file'],
  ['such a one on EKS', 'proves csr-not-approved', { requests: [request({ status: 'approved' })] }, 'EKS runs the signer'],
  ['a serving request', 'pass', { requests: [request({ signer: 'kubernetes.io/kubelet-serving' })] }],
  ["another machine's", 'pass', { requests: [request({ commonName: 'system:node:other' })] }],
  ["a predecessor's", 'pass', { requests: [request({ createdAt: LAUNCH - 1 })] }],
  ['one that a Node outlived', 'pass', { requests: [request()], ...withNode() }],
]);

// prettier-ignore
judges('system-pods', [
  ["the network pod's image", 'proves image-pull-failed', { ...withNode(), pods: [pod('fluent-bit-1', 'ErrImagePull'), pod('aws-node-1', 'ImagePullBackOff')] }, 'aws-node-1'],
  ["another pod's image", 'suspects image-pull-failed', { ...withNode(), pods: [pod('kube-proxy-1', 'ErrImagePull')] }],
  ['an image on a Node that joined', 'pass', { ...withNode({ ready: true }), pods: [pod('kube-proxy-1', 'ErrImagePull')] }],
  ['a crashing network pod', 'suspects cni-not-ready', { ...withNode(), pods: [pod('cilium-1', 'CrashLoopBackOff')] }],
  ['pods that wait for the network', 'not-checked', { ...withNode(), pods: [pod('ebs-csi-node-1', 'ContainerCreating')] }],
  ["Flannel's image", 'proves image-pull-failed', { ...withNode(), pods: [{ ...pod('kube-flannel-ds-1', 'ErrImagePull'), namespace: 'kube-flannel' }] }, '-n kube-flannel kube-flannel-ds-1'],
  ["a crashing pod of Calico's operator", 'suspects cni-not-ready', { ...withNode(), pods: [{ ...pod('calico-node-1', 'CrashLoopBackOff'), namespace: 'calico-system' }] }, '-n calico-system'],
  ['namespaces that are not granted', 'not-checked', { ...withNode(), ...ONLY_KUBE_SYSTEM }, 'kube-flannel and calico-system are unread', '`joinwatch rbac | kubectl'],
  ['the same in replace mode', 'not-checked', { ...withNode(), ...ONLY_KUBE_SYSTEM, cluster: { mode: 'replace' } }, 'rbac --mode replace |'],
]);

it.each([
  ['a Ready Node', withNode({ ready: true })],
  ['a network pod in kube-system', { ...withNode(), pods: [pod('aws-node-1', 'ErrImagePull')] }],
  ['another pod in kube-system', { ...withNode(), pods: [pod('kube-proxy-1', 'ErrImagePull')] }],
])('finds the same for %s when only kube-system is granted', async (_, setUp) => {
  const [narrow, wide] = [await inspect({ ...setUp, ...ONLY_KUBE_SYSTEM }), await inspect(setUp)];
  expect([narrow.checks, narrow.sources, narrow.interruptions.size]).toEqual([wide.checks, wide.sources, 0]);
});

describe('sources', () => {
  it('are left out when there is nothing to show', async () => {
    expect((await inspect(happened(event('DeletingNode', -5)))).sources).toEqual([]);
  });

  it('show the Node, events, requests and pods, each message on one line', async () => {
    const { sources } = await inspect({
      subject: { node: aNode({ ...notReady(NO_CNI), taints: [TAINT] }), ...deleted.subject },
      requests: [request()],
      pods: [pod('aws-node-1', 'ErrImagePull', 'first\nsecond')],
    });
    expect(Object.fromEntries(sources.map(({ name, text }) => [name, text.replace(/ +/g, ' ')]))).toEqual({
      'kubernetes/node': expect.stringContaining(`Ready False KubeletNotReady ${NO_CNI}\n`),
      'kubernetes/events': expect.stringContaining(`2026-01-01T00:01:05Z DeletingNode node/${NAME}`),
      'kubernetes/csr': expect.stringMatching(/\ncsr-x1 .* system:bootstrap:abcdef Pending\n$/),
      'kubernetes/pods': expect.stringContaining('ErrImagePull first second\n'),
    });
  });
});

describe('a machine that reached the cluster', () => {
  const account = { securityGroups: { 'sg-0cluster': { inbound: [] } }, eks: { accessEntries: [] } };

  it.each([
    ['its Node', withNode()],
    ['an Event of its kubelet', happened(event('Starting', 50, { reporter: 'kubelet' }))],
  ])('is cleared of network and identity faults by %s', async (_, setUp) => {
    const { failures, check } = await inspect({ account, ...setUp });
    expect(failures).toEqual([]);
    expect(check('security-groups').detail).toContain('did not stop it');
  });

  it("is not cleared by a predecessor's Events", async () => {
    const { failures } = await inspect({ account, ...happened(event('RegisteredNode', -50)) });
    expect(failures.map(({ proves }) => proves)).toEqual([true, true]);
  });

  it('keeps them as suspects if it then fell silent', async () => {
    const { failures } = await inspect({ account, ...withNode(notReady('stopped posting', 'Unknown')) });
    expect(failures.map(({ proves }) => proves)).toEqual([false, false]);
  });
});
