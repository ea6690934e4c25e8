// What the ports tell us about machines. Schemas where we store them, plain types where we do not.
import * as z from 'zod';

export const instanceSchema = z.object({
  id: z.string(),
  state: z.enum(['pending', 'running', 'stopping', 'stopped', 'shutting-down', 'terminated']),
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
  /** Without the warm pool. */
  members: GroupMember[];
}

export interface NodeCondition {
  type: string;
  status: string;
  reason: string;
  message: string;
}

export interface ClusterNode {
  name: string;
  providerId: string | null;
  createdAt: number;
  ready: boolean;
  /** When the Ready condition last changed. */
  readyChangedAt: number | null;
  /** Taint keys. */
  taints: string[];
  addresses: string[];
  /** Only the unhealthy ones, with messages cut short, so that 5,000 Nodes stay small. */
  problems: NodeCondition[];
}

export interface NodeEvent {
  nodeName: string;
  reason: string;
  message: string;
  /** The component that reported it, such as `kubelet` or `cloud-node-lifecycle-controller`. */
  reporter: string;
  /** The last time it happened. */
  at: number;
}

export interface SigningRequest {
  name: string;
  signer: string;
  username: string;
  /** The common name asked for, such as `system:node:ip-10-0-0-1`. */
  commonName: string | null;
  status: 'pending' | 'approved' | 'denied' | 'failed';
  createdAt: number;
}

export interface SystemPod {
  name: string;
  phase: string;
  ready: boolean;
  /** Why a container waits or last exited, such as `ImagePullBackOff`. */
  reason: string | null;
  message: string | null;
}
