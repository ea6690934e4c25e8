import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { ClusterError } from '../../lambda/core/util/errors.js';
import { aNode, inspect, judges } from './support.js';

const [EBS, GPU] = ['ebs.csi.aws.com/agent-not-ready', 'nvidia.com/gpu'];
const waiting = ({ taints = [], resources = [] }, ...pods) => ({
  subject: { node: aNode({ ready: true, taints }), unusable: { taints, resources } },
  pods,
});
const pod = (name, reason, namespace = 'kube-system') => ({
  name,
  namespace,
  phase: 'Running',
  ready: reason === null,
  reason,
  message: null,
});
const forbidding = (...namespaces) => ({
  broken: Object.fromEntries(
    namespaces.map((name) => [`kubernetes:pods/${name}`, new ClusterError('forbidden', '403')]),
  ),
});
const plugin = (reason) => pod('nvidia-device-plugin-daemonset-1', reason, 'gpu-operator');

// prettier-ignore
judges('startup-taints', [
  ['a crashing driver', 'proves startup-taint-stuck', waiting({ taints: [EBS] }, pod('ebs-csi-node-1', 'CrashLoopBackOff')), EBS, 'kube-system/ebs-csi-node-1 is CrashLoopBackOff', 'logs -n kube-system ebs-csi-node-1'],
  ['a driver without a pod', 'proves startup-taint-stuck', waiting({ taints: [EBS] }, pod('efs-csi-node-1', null)), 'has no pod on the Node'],
  ["a team's own taint", 'proves startup-taint-stuck', waiting({ taints: ['example.com/cache'] }, pod('logs-1', 'Error'), pod('cache-warmer-1', null, 'infra')), 'these: infra/cache-warmer-1 is Running and ready.'],
  ["a controller's taint", 'proves startup-taint-stuck', waiting({ taints: ['karpenter.sh/unregistered'] }), 'Karpenter’s controller to remove karpenter.sh/unregistered.'],
  ["the cloud controller's taint", 'pass', waiting({ taints: ['node.cloudprovider.kubernetes.io/uninitialized'] })],
  ['an ordinary taint', 'absent', { subject: { node: aNode({ ready: true, taints: [GPU] }) } }],
]);

// prettier-ignore
judges('expected-resources', [
  ['a crashing plugin', 'proves accelerator-not-ready', waiting({ resources: [GPU] }, plugin('CrashLoopBackOff')), GPU, 'gpu-operator/nvidia-device-plugin-daemonset-1 is CrashLoopBackOff'],
  ['a granted namespace', 'proves accelerator-not-ready', { ...waiting({ resources: [GPU] }, plugin('Error')), ...forbidding('*', 'nvidia-device-plugin') }, 'daemonset-1 is Error', 'Pods outside kube-system and gpu-operator are unread'],
  ['kube-system alone', 'proves accelerator-not-ready', { ...waiting({ resources: [GPU] }, plugin('Error')), ...forbidding('*', 'gpu-operator', 'nvidia-device-plugin') }, `advertise ${GPU}. Pods outside kube-system are unread`],
  ['only a taint', 'pass', waiting({ taints: [EBS] })],
]);

const pullError = (name) =>
  `E0301 10:01:00.000000 9 pod_workers.go:1298] "Error syncing pod, skipping" err="failed to \\"StartContainer\\" for \\"main\\" with ErrImagePull: \\"failed to pull and unpack image \\"registry.example.com/${name}:1\\": not found\\"" pod="kube-system/${name}-1"`;

// prettier-ignore
it.each([
  ['a taint', waiting({ taints: [EBS] }, pod('ebs-csi-node-1', 'CrashLoopBackOff')), '', 'startup-taint-stuck', /agent-not-ready.*ebs-csi-node-1 is CrashLoopBackOff/],
  ['a taint, beside a plugin that finds no GPU', waiting({ taints: ['example.com/a'] }), 'No devices found. Waiting indefinitely.', 'startup-taint-stuck', /example\.com\/a/],
  ['a resource', waiting({ resources: [GPU] }, plugin('Error')), 'Failed to initialize NVML: Unknown Error', 'accelerator-not-ready', /nvidia\.com\/gpu.*daemonset-1 is Error/],
  ["a resource, beside another pod's image", waiting({ resources: [GPU] }, pod('logs-1', 'ErrImagePull')), pullError('logs'), 'accelerator-not-ready', /no pod on the Node/],
  ['a resource, after a slow start', waiting({ resources: [GPU] }), 'curl: (6) Could not resolve host: a.example.com', 'accelerator-not-ready', /nvidia/],
  ["the plugin's image", waiting({ resources: [GPU] }, plugin('ImagePullBackOff')), '', 'image-pull-failed', /nvidia-device-plugin/],
  ['a full disk', waiting({ resources: [GPU] }), 'write /var/lib/containerd/a: no space left on device', 'disk-full', /no space/],
])('a Node that is not usable for %s gets that one cause', async (_, setUp, text, cause, summary) => {
  const { checks, sources } = await inspect(setUp);
  const diagnosis = diagnose({ sources: [...sources, { name: 'kubelet', text }], facts: { failure: 'not-usable', checks } });
  expect(diagnosis).toMatchObject({ cause, confidence: 'high', summary: expect.stringMatching(summary), alternatives: [] });
});

it.each(['never-registered', 'not-ready'])('a GPU driver is not why a machine is %s', (failure) => {
  const sources = [{ name: 'console', text: 'Failed to initialize NVML: Driver/library version mismatch' }];
  expect(diagnose({ sources, facts: { failure } }).cause).toBe('unknown');
});
