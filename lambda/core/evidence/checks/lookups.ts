// What the checks of one pass share. A failure is remembered too: asking a throttled API again only makes it worse.
import { ClusterError, ServiceError } from '../../util/errors.js';
import type { Instance } from '../../model/machines.js';
import type { Cluster, Compute } from '../../model/ports.js';
import { SECOND } from '../../util/time.js';
import type { Inspector, InstanceStatus } from '../../model/inspector.js';
import { summariseUserData, type UserDataSummary } from './user-data-summary.js';

/** The launch and the interface's attachment are stamped a moment apart. */
const SAME_LAUNCH = 10 * SECOND;

export interface Lookups
  extends Omit<Inspector, 'statuses'>, Pick<Cluster, 'signingRequests' | 'systemPods' | 'awsAuthRoles' | 'version'> {
  status(instanceId: string): Promise<InstanceStatus | undefined>;
  userData(instance: Instance): Promise<UserDataSummary>;
}

export type Outage = ServiceError | ClusterError;

export function isOutage(error: unknown): error is Outage {
  return error instanceof ServiceError || error instanceof ClusterError;
}

/** For a look-up that a check can do without. */
export async function optional<T>(lookup: Promise<T>): Promise<T | undefined> {
  try {
    return await lookup;
  } catch (error) {
    if (isOutage(error)) return undefined;
    throw error;
  }
}

function remembered<Args extends unknown[], T>(ask: (...args: Args) => Promise<T>): (...args: Args) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (...args) => {
    const key = JSON.stringify(args);
    const answer = answers.get(key) ?? ask(...args);
    answers.set(key, answer);
    return answer;
  };
}

/** Instances that are checked side by side share one request. */
function batchedStatus(inspector: Inspector): Lookups['status'] {
  let batch: { ids: string[]; statuses: Promise<InstanceStatus[]> } | undefined;
  return async (id) => {
    if (batch === undefined) {
      const ids: string[] = [];
      const statuses = Promise.resolve().then(() => {
        batch = undefined;
        return inspector.statuses(ids);
      });
      batch = { ids, statuses };
    }
    batch.ids.push(id);
    return (await batch.statuses).find((status) => status.id === id);
  };
}

/** Auto Scaling and EC2 Fleet cannot override a template's user data; a person can, while the instance is stopped. */
function userDataOrigin({ id, tags, state, launchedAt, firstLaunchedAt }: Instance): string {
  const [template, version] = [tags['aws:ec2launchtemplate:id'], tags['aws:ec2launchtemplate:version']];
  const managed = 'aws:autoscaling:groupName' in tags || 'aws:ec2:fleet-id' in tags;
  const neverStopped = state === 'running' && launchedAt - firstLaunchedAt < SAME_LAUNCH;
  return managed && neverStopped && template && version ? `${template}/${version}` : id;
}

function sharedUserData(compute: Compute): Lookups['userData'] {
  const own = remembered(async (id: string) => summariseUserData(await compute.userData(id)));
  const readers = new Map<string, string>();
  return async (instance) => {
    const origin = userDataOrigin(instance);
    const reader = readers.get(origin) ?? instance.id;
    readers.set(origin, reader);
    try {
      return await own(reader);
    } catch (error) {
      // IAM goes by each instance's tags, and the sibling may have gone since.
      const siblingsOwn = error instanceof ServiceError && ['denied', 'not-found'].includes(error.fault);
      if (!siblingsOwn) throw error;
      if (readers.get(origin) === reader) readers.set(origin, instance.id);
      return own(instance.id);
    }
  };
}

export function createLookups(inspector: Inspector, cluster: Cluster, compute: Compute): Lookups {
  const securityGroups = remembered((ids: string[]) => inspector.securityGroups(ids));
  return {
    status: batchedStatus(inspector),
    userData: sharedUserData(compute),
    securityGroups: (ids) => securityGroups([...new Set(ids)].sort()),
    vpcDns: remembered((id) => inspector.vpcDns(id)),
    dhcpOptions: remembered((id) => inspector.dhcpOptions(id)),
    subnets: remembered((id) => inspector.subnets(id)),
    routeTables: remembered((id) => inspector.routeTables(id)),
    networkAcls: remembered((id) => inspector.networkAcls(id)),
    natGateways: remembered((id) => inspector.natGateways(id)),
    endpoints: remembered((id) => inspector.endpoints(id)),
    image: remembered((id) => inspector.image(id)),
    profileRole: remembered((arn) => inspector.profileRole(arn)),
    eksCluster: remembered((name) => inspector.eksCluster(name)),
    accessEntry: remembered((name, arn) => inspector.accessEntry(name, arn)),
    signingRequests: remembered(() => cluster.signingRequests()),
    systemPods: remembered((name) => cluster.systemPods(name)),
    awsAuthRoles: remembered(() => cluster.awsAuthRoles()),
    version: remembered(() => cluster.version()),
  };
}

/** The same look-ups, for a pass in which the cluster has already failed to answer. */
export function withoutCluster(lookups: Lookups): Lookups {
  const skip = (): Promise<never> =>
    Promise.reject(new ClusterError('incomplete', 'it did not answer earlier in this pass'));
  return { ...lookups, signingRequests: skip, systemPods: skip, awsAuthRoles: skip, version: skip };
}
