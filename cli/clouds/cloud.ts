// What `check` and `scan` need of a cloud other than AWS, and its servers in the core's terms.
import { mapKeys } from 'es-toolkit';
import type { Instance } from '../../lambda/core/model/ec2.js';
import { KOPS_GROUP_TAG, KOPS_ROLE_PREFIX, type Tags } from '../../lambda/core/model/tags.js';

export interface CloudApi {
  /** Empty where one list holds the servers of all regions. */
  region: string;
  /** All of the project's, or an error. Only the whole list can show that a Node's server is gone. */
  servers(): Promise<Instance[]>;
  /** Absent where the console is only a screen. */
  consoleOutput?: (id: string) => Promise<string>;
}

/** The labels by which kOps marks a server. */
export type LabelKeys = Record<'cluster' | 'group' | 'role', string>;

interface Server extends Pick<Instance, 'id' | 'state' | 'type' | 'imageId' | 'zone' | 'addresses' | 'publicIp'> {
  name: string;
  created: string;
  labels: Tags;
  fault?: string;
}

/** Adds the tags that kOps would have set on AWS, so that the same rules of membership, group and role apply. */
function tagsOf(labels: Tags, keys: LabelKeys): Tags {
  const [cluster, group, role = 'Node'] = [labels[keys.cluster], labels[keys.group], labels[keys.role]];
  return {
    // Hetzner allows no colon in a key.
    ...mapKeys(labels, (_, key) => key.replace(/^joinwatch\//, 'joinwatch:')),
    ...(cluster && { KubernetesCluster: cluster }),
    ...(group && { [KOPS_GROUP_TAG]: group }),
    [KOPS_ROLE_PREFIX + role.toLowerCase().replace('controlplane', 'control-plane')]: '1',
  };
}

export function asInstance({ name, created, labels, fault, ...server }: Server, keys: LabelKeys): Instance {
  return {
    ...server,
    stateReason: fault ?? null,
    launchedAt: Date.parse(created),
    firstLaunchedAt: Date.parse(created),
    tags: tagsOf(labels, keys),
    // The host name, and so the Node's, comes from it.
    privateDnsName: name,
    windows: false,
    vpcId: null,
    subnetId: null,
    securityGroupIds: [],
    profileArn: null,
    publicIpAutoAssigned: false,
    imds: null,
  };
}
