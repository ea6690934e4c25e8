import { createHash } from 'node:crypto';

export interface NodeSpec {
  name: string;
  /** Gives it a providerID. */
  instanceId?: string;
  /** True by default. */
  ready?: boolean;
  /** When its conditions last changed; now by default. */
  changedAt?: number;
  /** The Ready condition's message. */
  message?: string;
  address?: string;
  /** Taint keys. */
  taints?: string[];
  /** Allocatable, beside CPU and memory. */
  extended?: Record<string, string>;
  /** How many images it lists. Thirty make it as large as a busy production Node. */
  images?: number;
}

const hex = (seed: string) => createHash('sha256').update(seed).digest('hex');

/** A Node as a kubelet on EC2 reports it. */
export function nodeObject({
  name,
  instanceId,
  ready = true,
  changedAt = Date.now(),
  message,
  address,
  taints = [],
  extended,
  images = 0,
}: NodeSpec) {
  const now = new Date(changedAt).toISOString().replace(/\.\d+/, '');
  const times = { lastHeartbeatTime: now, lastTransitionTime: now };
  const calm = (type: string, reason: string) => ({
    type,
    status: 'False',
    reason,
    message: `kubelet: ${reason}`,
    ...times,
  });
  const resources = { cpu: '2', memory: '7934440Ki', pods: '29', 'ephemeral-storage': '20893676Ki', ...extended };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      name,
      labels: {
        'kubernetes.io/arch': 'amd64',
        'kubernetes.io/os': 'linux',
        'kubernetes.io/hostname': name.slice(0, 63),
        'node.kubernetes.io/instance-type': 'm5.large',
        'topology.kubernetes.io/region': 'us-east-1',
        'topology.kubernetes.io/zone': 'us-east-1a',
      },
      annotations: { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' },
    },
    spec: {
      ...(instanceId && { providerID: `aws:///us-east-1a/${instanceId}` }),
      taints: [...taints, ...(ready ? [] : ['node.kubernetes.io/not-ready'])].map((key) => ({
        key,
        effect: 'NoSchedule',
      })),
    },
    status: {
      capacity: resources,
      allocatable: resources,
      addresses: address ? [{ type: 'InternalIP', address }] : [],
      conditions: [
        calm('MemoryPressure', 'KubeletHasSufficientMemory'),
        calm('DiskPressure', 'KubeletHasNoDiskPressure'),
        calm('PIDPressure', 'KubeletHasSufficientPID'),
        {
          type: 'Ready',
          status: ready ? 'True' : 'False',
          reason: ready ? 'KubeletReady' : 'KubeletNotReady',
          message: message ?? (ready ? 'kubelet is posting ready status' : 'cni plugin not initialized'),
          ...times,
        },
      ],
      nodeInfo: {
        machineID: hex(`machine ${name}`).slice(0, 32),
        bootID: hex(`boot ${name}`).slice(0, 32),
        kubeletVersion: 'v1.34.3',
        osImage: 'Amazon Linux 2023',
        containerRuntimeVersion: 'containerd://2.1.4',
      },
      images: Array.from({ length: images }, (_, index) => {
        const repository = `123456789012.dkr.ecr.us-east-1.amazonaws.com/platform/service-${index}`;
        return {
          names: [`${repository}@sha256:${hex(repository)}`, `${repository}:v1.${index}.0`],
          sizeBytes: 1e8 + index,
        };
      }),
    },
  };
}
