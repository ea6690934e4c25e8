// What the ports tell us about machines. Schemas for what is stored or comes from the reader, plain types for the rest.
import * as z from 'zod';

export const instanceSchema = z.object({
  id: z.string(),
  /** `failed` is OpenStack's ERROR. EC2 terminates such an instance. */
  state: z.enum(['pending', 'running', 'stopping', 'stopped', 'shutting-down', 'terminated', 'failed']),
  /** EC2's `StateReason.Message`, such as `Server.SpotInstanceTermination: …`. */
  stateReason: z.string().nullable(),
  /** The latest start. */
  launchedAt: z.number(),
  /** When the primary interface was attached, which a restart does not change. */
  firstLaunchedAt: z.number(),
  tags: z.record(z.string(), z.string()),
  type: z.string(),
  imageId: z.string(),
  windows: z.boolean(),
  zone: z.string(),
  vpcId: z.string().nullable(),
  subnetId: z.string().nullable(),
  securityGroupIds: z.array(z.string()),
  profileArn: z.string().nullable(),
  privateDnsName: z.string().nullable(),
  /** Primary addresses only, IPv4 first: a secondary one may belong to a pod. */
  addresses: z.array(z.string()),
  publicIp: z.string().nullable(),
  /** The public address came from Amazon's pool rather than being an Elastic IP. */
  publicIpAutoAssigned: z.boolean(),
  imds: z.object({ enabled: z.boolean(), tokensRequired: z.boolean(), hopLimit: z.number() }).nullable(),
});
export type Instance = z.infer<typeof instanceSchema>;

/** Terminated, or past the point of no return. */
export const hasEnded = ({ state }: Pick<Instance, 'state'>): boolean =>
  state === 'shutting-down' || state === 'terminated';

export const isStopped = ({ state }: Pick<Instance, 'state'>): boolean => state === 'stopping' || state === 'stopped';

export interface GroupMember {
  id: string;
  /** `InService`, `Pending:Wait`, `Warmed:Stopped`, `Terminating` and so on. */
  lifecycle: string;
  protectedFromScaleIn: boolean;
}

export interface Group {
  name: string;
  tags: Record<string, string>;
  suspendedProcesses: string[];
  deleting: boolean;
  desiredCapacity: number;
  subnetIds: string[];
  /** Without the warm pool. */
  members: GroupMember[];
}

/** A scaling activity that set out to launch an instance. */
export interface FailedActivity {
  activityId: string;
  at: number;
  /** Null if it made none. */
  instanceId: string | null;
  message: string;
}

export const nodeConditionSchema = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string(),
  message: z.string(),
});
export type NodeCondition = z.infer<typeof nodeConditionSchema>;

export const clusterNodeSchema = z.object({
  name: z.string(),
  providerId: z.string().nullable(),
  createdAt: z.number(),
  ready: z.boolean(),
  /** When the Ready condition last changed. */
  readyChangedAt: z.number().nullable(),
  /** Taint keys. */
  taints: z.array(z.string()),
  /** The extended resources, such as `nvidia.com/gpu`, of which it has more than none to allocate. */
  resources: z.array(z.string()),
  addresses: z.array(z.string()),
  /** Only the unhealthy ones, with messages cut short, so that 5,000 Nodes stay small. */
  problems: z.array(nodeConditionSchema),
});
export type ClusterNode = z.infer<typeof clusterNodeSchema>;

export const nodeEventSchema = z.object({
  nodeName: z.string(),
  reason: z.string(),
  message: z.string(),
  /** The component that reported it, such as `kubelet` or `cloud-node-lifecycle-controller`. */
  reporter: z.string(),
  /** The last time it happened. */
  at: z.number(),
});
export type NodeEvent = z.infer<typeof nodeEventSchema>;

export const signingRequestSchema = z.object({
  name: z.string(),
  signer: z.string(),
  username: z.string(),
  /** The common name asked for, such as `system:node:ip-10-0-0-1`. Null where a Node asks as itself. */
  commonName: z.string().nullable(),
  /** An `approved` request still waits for its signer, who makes it `issued`. */
  status: z.enum(['pending', 'approved', 'issued', 'denied', 'failed']),
  createdAt: z.number(),
});
export type SigningRequest = z.infer<typeof signingRequestSchema>;

export const systemPodSchema = z.object({
  name: z.string(),
  namespace: z.string(),
  phase: z.string(),
  ready: z.boolean(),
  /** Why a container waits or last exited, such as `ImagePullBackOff`. */
  reason: z.string().nullable(),
  message: z.string().nullable(),
});
export type SystemPod = z.infer<typeof systemPodSchema>;

/** Where Flannel and Calico's operator run their pods. Other network plugins use kube-system. */
export const NETWORK_NAMESPACES = ['kube-flannel', 'calico-system'];
