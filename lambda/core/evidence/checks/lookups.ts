// What the checks of one pass share. A failure is cached too: asking a throttled API again only makes it worse.
import DataLoader from 'dataloader';
import { mapValues, uniq } from 'es-toolkit';
import { memoize } from 'es-toolkit/compat';
import type { Inspector, InstanceStatus } from '../../model/inspector.js';
import type { Instance } from '../../model/ec2.js';
import type { Cluster, Compute } from '../../model/ports.js';
import { attempt, ClusterError, ServiceError } from '../../util/errors.js';
import { SECOND } from '../../util/time.js';
import { summariseUserData, type UserDataSummary } from './user-data/summary.js';

/** The launch and the interface's attachment are stamped a moment apart. */
const SAME_LAUNCH = 10 * SECOND;

export interface Lookups extends Inspector, Omit<Cluster, 'nodes' | 'nodeEvents'> {
  /** Instances that are checked side by side share one request. */
  status(instanceId: string): Promise<InstanceStatus | undefined>;
  userData(instance: Instance): Promise<UserDataSummary>;
}

/** For a look-up that a check can do without. */
export async function optional<T>(lookup: Promise<T>): Promise<T | undefined> {
  const result = await attempt(lookup);
  return result instanceof Error ? undefined : result;
}

function cached<Port extends object>(port: Port): Port {
  return mapValues(port, (method) => memoize(method as () => unknown, (...args) => JSON.stringify(args))) as Port;
}

/** Auto Scaling and EC2 Fleet cannot override a template's user data; a person can, while the instance is stopped. */
function userDataOrigin({ id, tags, state, launchedAt, firstLaunchedAt }: Instance): string {
  const [template, version] = [tags['aws:ec2launchtemplate:id'], tags['aws:ec2launchtemplate:version']];
  const managed = 'aws:autoscaling:groupName' in tags || 'aws:ec2:fleet-id' in tags;
  const neverStopped = state === 'running' && launchedAt - firstLaunchedAt < SAME_LAUNCH;
  return managed && neverStopped && template && version ? `${template}/${version}` : id;
}

function sharedUserData(compute: Compute): Lookups['userData'] {
  const read = memoize(async (id: string) => summariseUserData(await compute.userData(id)));
  const idByOrigin = new Map<string, string>();
  return (instance) => {
    const origin = userDataOrigin(instance);
    const sibling = idByOrigin.get(origin) ?? instance.id;
    idByOrigin.set(origin, sibling);
    return read(sibling).catch((error: unknown) => {
      // IAM goes by each instance's tags, and the sibling may have gone since.
      if (!(error instanceof ServiceError && ['denied', 'not-found'].includes(error.fault))) throw error;
      if (idByOrigin.get(origin) === sibling) idByOrigin.set(origin, instance.id);
      return read(instance.id);
    });
  };
}

export function createLookups(inspector: Inspector, cluster: Cluster, compute: Compute): Lookups {
  const shared = cached({ ...inspector, ...cluster });
  const statuses = new DataLoader(async (ids: readonly string[]) => {
    const found = await inspector.statuses([...ids]);
    return ids.map((id) => found.find((status) => status.id === id));
  });
  return {
    ...shared,
    securityGroups: (ids) => shared.securityGroups(uniq(ids).sort()),
    status: (id) => statuses.load(id),
    userData: sharedUserData(compute),
  };
}

/** The same look-ups, for a pass in which the cluster has already failed to answer. */
export function withoutCluster(lookups: Lookups): Lookups {
  const skip = () => Promise.reject(new ClusterError('incomplete', 'it did not answer earlier in this pass'));
  return { ...lookups, signingRequests: skip, systemPods: skip, awsAuthRoles: skip, version: skip };
}
