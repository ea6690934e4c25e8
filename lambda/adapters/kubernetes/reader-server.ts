// The reader's side: it runs in the cluster's VPC and imports no AWS client.
import { gzipSync } from 'node:zlib';
import { ClusterError } from '../../core/util/errors.js';
import type { Cluster } from '../../core/model/ports.js';
import { createCluster } from './cluster.js';
import { apiServerOf } from './connection.js';
import { readerRequestSchema, type ReaderQuery, type ReaderReply } from './reader-protocol.js';

/** Lambda's limit is 6 MiB; the rest is room for the envelope. */
const MAX_RESULT_LENGTH = 5_900_000;

function ask(cluster: Cluster, query: ReaderQuery): Promise<unknown> {
  if (query.method === 'nodeEvents') return cluster.nodeEvents(query.names);
  if (query.method === 'systemPods') return cluster.systemPods(query.nodeName, query.namespace);
  if (query.method === 'deleteNodeClaim') return cluster.deleteNodeClaim(query);
  return cluster[query.method]();
}

const withoutMessages = (key: string, value: unknown): unknown => (key === 'message' ? '' : value);

/** When space runs out, messages go. Entries never do: a Node left out would look like one that never joined. */
export function packResult(result: unknown): string {
  for (const replacer of [undefined, withoutMessages]) {
    const packed = gzipSync(JSON.stringify(result, replacer)).toString('base64');
    if (packed.length <= MAX_RESULT_LENGTH) return packed;
  }
  throw new ClusterError('incomplete', "the answer is too large for the reader's 6 MB reply, even without messages");
}

/** Serves one invocation. A cluster that cannot be read is an answer, not a failure of the function. */
export async function serveReaderRequest(event: unknown): Promise<ReaderReply> {
  const request = readerRequestSchema.safeParse(event);
  if (!request.success) {
    const where = request.error.issues[0]?.path.join('.');
    return { ok: false, fault: 'misconfigured', message: `the reader got a request with a bad ${where || 'shape'}` };
  }
  const { connection, query } = request.data;
  const cluster = createCluster(() => apiServerOf(connection));
  try {
    return { ok: true, result: packResult(await ask(cluster, query)) };
  } catch (error) {
    if (error instanceof ClusterError) return { ok: false, fault: error.fault, message: error.message };
    throw error;
  }
}
