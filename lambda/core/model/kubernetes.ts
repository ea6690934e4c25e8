// Kubernetes objects, cut down to what joinwatch uses. They have schemas because the reader sends them.
import * as z from 'zod';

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
