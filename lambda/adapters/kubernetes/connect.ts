import { DescribeClusterCommand } from '@aws-sdk/client-eks';
import type { ClusterConfig } from '../../core/config/config.js';
import { ClusterError, ServiceError } from '../../core/util/errors.js';
import type { Cluster } from '../../core/model/ports.js';
import { SECOND } from '../../core/util/time.js';
import { call, type ClientOptions } from '../aws/call.js';
import type { AwsClients } from '../aws/clients.js';
import { readSecret } from '../aws/secrets.js';
import { createCluster, kubeConfigFor } from './cluster.js';
import type { Connection, ConnectionSource } from './connection.js';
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
  const command = new DescribeClusterCommand({ name });
  const { cluster } = await call('eks:DescribeCluster', (options) => eks.send(command, options));
  if (!cluster?.endpoint) {
    throw new ClusterError(
      'misconfigured',
      `EKS cluster ${name} has no endpoint (it is ${cluster?.status ?? 'unknown'})`,
    );
  }
  // A local cluster on Outposts knows itself by its id.
  const clusterId = (cluster.outpostConfig && cluster.id) ?? name;
  return {
    server: cluster.endpoint,
    caData: cluster.certificateAuthority?.data,
    token: await iamToken(eks, clusterId),
  };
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

function remembered(source: ConnectionSource): ConnectionSource {
  let held: { connection: Promise<Connection>; until: number } | undefined;
  return () => {
    if (!held || Date.now() >= held.until) {
      const connection = source().catch((error: unknown) => {
        held = undefined;
        if (!(error instanceof ServiceError)) throw error;
        throw new ClusterError('misconfigured', `cannot find the way to the cluster: ${error.message}`, {
          cause: error,
        });
      });
      held = { connection, until: Date.now() + CONNECTION_LIFETIME };
    }
    return held.connection;
  };
}

/** Nothing is called until the first read, so a cluster that cannot be reached makes a blind pass, not a crash. */
export function connectCluster(
  target: Target,
  { eks }: Pick<AwsClients, 'eks'>,
  options: ConnectOptions = {},
): Cluster {
  const connection = remembered(() => lookUp(target, eks, options));
  if (options.reader !== undefined) return createReaderCluster(options.reader, connection, options);
  return createCluster(async () => kubeConfigFor(await connection()));
}
