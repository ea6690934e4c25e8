// Karpenter's and Auto Mode's resources, cut down so that 5,000 claims stay small.
import * as z from 'zod';
import { nodeConditionSchema } from './kubernetes.js';

/** Only the conditions that are not `True`. Karpenter leaves a failing one `Unknown`. */
const problems = z.array(nodeConditionSchema.extend({ changedAt: z.number() }));
const nodeClass = z.object({ kind: z.string(), name: z.string() });

export const nodeClaimSchema = z.object({
  name: z.string(),
  uid: z.string(),
  resourceVersion: z.string(),
  createdAt: z.number(),
  nodePool: z.string().nullable(),
  nodeClass,
  /** Null until its instance is launched. */
  providerId: z.string().nullable(),
  nodeName: z.string().nullable(),
  /** It has a deletion timestamp. */
  deleting: z.boolean(),
  /** Its `Registered` condition is `True`. */
  registered: z.boolean(),
  /** When its `Initialized` condition became `True`. */
  initializedAt: z.number().nullable(),
  /** Taint keys. */
  startupTaints: z.array(z.string()),
  /** The extended resources, such as `nvidia.com/gpu`, of which it requests more than none. */
  requests: z.array(z.string()),
  problems,
});
export type NodeClaim = z.infer<typeof nodeClaimSchema>;

export const nodePoolSchema = z.object({ name: z.string(), nodeClass, problems });
export type NodePool = z.infer<typeof nodePoolSchema>;

/** A `Warning` Event about a NodeClaim, which may be gone by now. */
export const claimEventSchema = z.object({
  claimName: z.string(),
  reason: z.string(),
  message: z.string(),
  /** The last time that it happened. */
  at: z.number(),
});
export type ClaimEvent = z.infer<typeof claimEventSchema>;
