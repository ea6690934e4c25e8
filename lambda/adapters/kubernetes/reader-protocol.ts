// What the reconciler and the reader say to each other. The reader can call nothing but the API server, so each
// request brings its own connection and credential. Never log one.
import * as z from 'zod';
import { CLUSTER_FAULTS } from '../../core/util/errors.js';
import { connectionSchema } from './connection.js';

export const READER_PROTOCOL = 1;

const given = z.string().min(1);
const querySchema = z.discriminatedUnion('method', [
  z.strictObject({ method: z.enum(['nodes', 'signingRequests', 'awsAuthRoles', 'version', 'pendingPods']) }),
  z.strictObject({ method: z.enum(['nodeClaims', 'nodePools', 'claimEvents', 'canDeleteNodeClaims']) }),
  z.strictObject({ method: z.literal('deleteNodeClaim'), name: given, uid: given, resourceVersion: given }),
  z.strictObject({ method: z.literal('nodeEvents'), names: z.array(z.string()) }),
  z.strictObject({ method: z.literal('systemPods'), nodeName: z.string(), namespace: z.string().optional() }),
]);
export type ReaderQuery = z.infer<typeof querySchema>;

export const readerRequestSchema = z.strictObject({
  protocol: z.literal(READER_PROTOCOL),
  connection: connectionSchema,
  query: querySchema,
});
export type ReaderRequest = z.infer<typeof readerRequestSchema>;

export const readerReplySchema = z.discriminatedUnion('ok', [
  /** `result` is JSON, gzipped, in base64. */
  z.object({ ok: z.literal(true), result: z.string() }),
  z.object({ ok: z.literal(false), fault: z.enum(CLUSTER_FAULTS), message: z.string() }),
]);
export type ReaderReply = z.infer<typeof readerReplySchema>;
