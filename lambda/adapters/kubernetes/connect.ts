import { DescribeClusterCommand } from '@aws-sdk/client-eks';
import type { ClusterConfig } from '../../core/config/config.js';
import { ClusterError, ServiceError } from '../../core/util/errors.js';
import type { Cluster } from '../../core/model/ports.js';
import { SECOND } from '../../core/util/time.js';
import { send, type ClientOptions } from '../aws/call.js';
import type { AwsClients } from '../aws/clients.js';
import { readSecret } from '../aws/secrets.js';
import { createCluster } from './cluster.js';
import { apiServerOf, type Connection } from './connection.js';
import { iamToken } from './iam-token.js';
import { createReaderCluster } from './reader-client.js';
import { readStoredKubeconfig } from './stored-kubeconfig.js';

/** One look-up serves a pass, and the next pass sees a rotated secret or a rebuilt cluster. */
const CONNECTION_LIFETIME = 30 * SECOND;

type Target = Pick<ClusterConfig, 'name' | 'access'>;

export interface ConnectOptions extends ClientOptions {
  /** The name or ARN of the reader function, for a private API. */
  reader?: string;
}

async function eksConnection(name: string, eks: AwsClients['eks']): Promise<Connection> {
  const { cluster = {} } = await send(eks, 'eks:DescribeCluster', new DescribeClusterCommand({ name }));
  const { endpoint, status = 'unknown', certificateAuthority } = cluster;
  if (!endpoint) throw new ClusterError('misconfigured', `EKS cluster ${name} has no endpoint (it is ${status})`);
  // A local cluster on Outposts knows itself by its id.
  const clusterId = (cluster.outpostConfig && cluster.id) ?? name;
  return { server: endpoint, caData: certificateAuthority?.data, token: await iamToken(eks, clusterId) };
}

async function lookUp({ name, access }: Target, eks: AwsClients['eks'], options: ClientOptions): Promise<Connection> {
  switch (access.kind) {
    case 'eks':
      return eksConnection(name, eks);
    case 'kubeconfig':
      return readStoredKubeconfig(await readSecret(access.secret, options), access.secret, access.context);
    case 'iam-authenticator': {
      const authority = access.certificateAuthority;
      const caData = authority.includes('-----BEGIN') ? Buffer.from(authority).toString('base64') : authority;
      return { server: access.endpoint, caData, token: await iamToken(eks, access.clusterId) };
    }
  }
}

/** Nothing is called until the first read, so a cluster that cannot be reached makes a blind pass, not a crash. */
export function connectCluster(
  target: Target,
  { eks }: Pick<AwsClients, 'eks'>,
  options: ConnectOptions = {},
): Cluster {
  let cached: { connection: Promise<Connection>; until: number } | undefined;
  function connect(): Promise<Connection> {
    if (cached && Date.now() < cached.until) return cached.connection;
    const connection = lookUp(target, eks, options).catch((cause: unknown) => {
      cached = undefined;
      if (!(cause instanceof ServiceError)) throw cause;
      throw new ClusterError('misconfigured', `cannot find the way to the cluster: ${cause.message}`, { cause });
    });
    cached = { connection, until: Date.now() + CONNECTION_LIFETIME };
    return connection;
  }
  if (options.reader !== undefined) return createReaderCluster(options.reader, connect, options);
  return createCluster(async () => apiServerOf(await connect()));
}
