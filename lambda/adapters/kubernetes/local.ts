import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import pTimeout from 'p-timeout';
import { ClusterError, InputError, messageOf } from '../../core/util/errors.js';
import type { Cluster } from '../../core/model/ports.js';
import { brief, READ_TIMEOUT } from './api.js';
import { createCluster } from './cluster.js';

export interface LocalOptions {
  /** By default the files in KUBECONFIG, or else ~/.kube/config. */
  kubeconfig?: string;
  context?: string;
}

function load(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const text = legacyHookDecode(readFileSync(path));
    config.loadFromString(text.trim() === '' ? '{}' : text);
  } catch (error) {
    // The first line only: the rest quotes the file, which holds credentials.
    throw new InputError(`cannot read the kubeconfig ${path}: ${(error as Error).message.split('\n')[0]}`);
  }
  config.makePathsAbsolute(dirname(resolve(path)));
  return config;
}

/** The cluster that kubectl would use, credential plugins included. Throws InputError if there is none. */
export function connectLocalCluster({ kubeconfig, context }: LocalOptions = {}): Cluster {
  const defaults = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter);
  const paths = kubeconfig === undefined ? defaults.filter((path) => existsSync(path)) : [kubeconfig];
  if (paths.length === 0) throw new InputError(`there is no kubeconfig at ${defaults.join(' or ')}`);

  // As in kubectl, the first file to define a name wins; client-node's own merge throws instead.
  const files = paths.map(load);
  const contexts = files.flatMap((file) => file.contexts);
  const currentContext = context ?? files.map((file) => file.currentContext).find(Boolean);
  const [clusters, users] = [files.flatMap((file) => file.clusters), files.flatMap((file) => file.users)];
  const config = new KubeConfig();
  config.loadFromOptions({ clusters, users, contexts, currentContext });
  const cluster = config.getCurrentCluster();
  if (!cluster) {
    const missing = currentContext === undefined ? 'current context' : `usable context named ${currentContext}`;
    const known = contexts.map(({ name }) => name).join(', ') || 'none';
    throw new InputError(`the kubeconfig ${paths.join(', ')} has no ${missing} (it has: ${known})`);
  }
  return createCluster(async () => {
    const options = { headers: {} };
    await pTimeout(config.applyToHTTPSOptions(options), { milliseconds: READ_TIMEOUT }).catch((error: unknown) => {
      throw new ClusterError(
        'misconfigured',
        `the kubeconfig's credentials cannot be used: ${brief(messageOf(error))}`,
      );
    });
    return { url: cluster.server, options };
  });
}
