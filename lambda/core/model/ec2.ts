// What EC2 and Auto Scaling say of instances and groups. An instance has a schema because it is stored.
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
