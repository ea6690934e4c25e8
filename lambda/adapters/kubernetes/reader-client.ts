// The reconciler's side: a Cluster whose every call is one invocation of the reader.
import { gunzipSync } from 'node:zlib';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { attempt, ClusterError, ServiceError } from '../../core/util/errors.js';
import { claimEventSchema, nodeClaimSchema, nodePoolSchema } from '../../core/model/karpenter.js';
import * as kubernetes from '../../core/model/kubernetes.js';
import type { Cluster } from '../../core/model/ports.js';
import { SECOND } from '../../core/util/time.js';
import { clientConfig, send, withoutRetry, type ClientOptions } from '../aws/call.js';
import { READ_TIMEOUT } from './api.js';
import type { Connection } from './connection.js';
import { READER_PROTOCOL, readerReplySchema, type ReaderQuery, type ReaderRequest } from './reader-protocol.js';

/** The reader's own limit and a cold start, so that its account of a timeout arrives before ours. */
const INVOKE_TIMEOUT = READ_TIMEOUT + 5 * SECOND;
const INVOKE = 'lambda:InvokeFunction';

type Connect = () => Promise<Connection>;

function unpack<T>(payload: string, schema: z.ZodType<T>): T {
  try {
    const reply = readerReplySchema.parse(JSON.parse(payload));
    if (!reply.ok) throw new ClusterError(reply.fault, reply.message);
    return schema.parse(JSON.parse(gunzipSync(Buffer.from(reply.result, 'base64')).toString()));
  } catch (error) {
    if (error instanceof ClusterError) throw error;
    throw new ClusterError('incomplete', "the reader's reply is unreadable", { cause: error });
  }
}

export function createReaderCluster(FunctionName: string, connect: Connect, options?: ClientOptions): Cluster {
  const client = new LambdaClient(clientConfig(options, INVOKE_TIMEOUT));

  async function ask<T>(query: ReaderQuery, schema: z.ZodType<T>): Promise<T> {
    const request: ReaderRequest = { protocol: READER_PROTOCOL, connection: await connect(), query };
    const command = new InvokeCommand({ FunctionName, Payload: JSON.stringify(request) });
    const deletes = query.method === 'deleteNodeClaim';
    if (deletes) withoutRetry(INVOKE, command);
    const reply = await attempt(send(client, INVOKE, command, INVOKE_TIMEOUT));
    if (deletes && reply instanceof ServiceError && reply.fault === 'unavailable')
      throw new ClusterError('incomplete', `the reader may have deleted it, but did not answer: ${reply.message}`);
    // Not `unreachable`, which would tell people that their API server is down.
    if (reply instanceof Error) throw new ClusterError('misconfigured', `cannot invoke the reader: ${reply.message}`);
    const { Payload, FunctionError } = reply;
    if (FunctionError)
      throw new ClusterError('incomplete', `the reader crashed or timed out; see ${FunctionName}'s log`);
    return unpack(new TextDecoder().decode(Payload), schema);
  }

  return {
    nodes: () => ask({ method: 'nodes' }, z.array(kubernetes.clusterNodeSchema)),
    nodeEvents: async (names) =>
      names.length === 0 ? [] : ask({ method: 'nodeEvents', names }, z.array(kubernetes.nodeEventSchema)),
    signingRequests: () => ask({ method: 'signingRequests' }, z.array(kubernetes.signingRequestSchema)),
    systemPods: (nodeName, namespace) =>
      ask({ method: 'systemPods', nodeName, namespace }, z.array(kubernetes.systemPodSchema)),
    awsAuthRoles: () => ask({ method: 'awsAuthRoles' }, z.string().nullable()),
    nodeClaims: () => ask({ method: 'nodeClaims' }, z.array(nodeClaimSchema).nullable()),
    nodePools: () => ask({ method: 'nodePools' }, z.array(nodePoolSchema)),
    claimEvents: () => ask({ method: 'claimEvents' }, z.array(claimEventSchema)),
    deleteNodeClaim: ({ name, uid, resourceVersion }) =>
      ask({ method: 'deleteNodeClaim', name, uid, resourceVersion }, z.enum(['deleted', 'changed', 'missing'])),
    canDeleteNodeClaims: () => ask({ method: 'canDeleteNodeClaims' }, z.boolean()),
    pendingPods: () => ask({ method: 'pendingPods' }, z.number()),
    version: () => ask({ method: 'version' }, z.string()),
  };
}
