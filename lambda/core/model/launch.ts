// What a launch template, a launch configuration or a NodeClass settles about machines that do not exist yet.
import type { Instance } from './ec2.js';
import type { NodeCondition } from './kubernetes.js';
import type { Tags } from './tags.js';

export interface Launch extends Pick<Instance, 'imds' | 'securityGroupIds'> {
  template?: { id: string; version: string };
  nodeClass?: { kind: string; name: string };
  imageId?: string;
  /** Empty if any might be chosen. */
  types: string[];
  tags: Tags;
  /** False if whoever launches it may add a cluster's tag. */
  allTagsKnown: boolean;
  /** Null if it has none, undefined if that is not known. */
  profileArn?: string | null;
  subnetIds: string[];
  /** Undefined leaves it to the subnet. */
  publicAddress?: boolean;
  /** The raw bytes, which hold secrets. */
  userData: Uint8Array | null;
}

export interface LaunchSubnet {
  id: string;
  vpcId: string;
  /** IPv4 first. */
  cidrs: string[];
  publicAddress: boolean;
}

export interface TemplateRef {
  /** An id, or else a name. */
  template: string;
  version: string;
}

export interface LaunchGroup {
  name: string;
  tags: Tags;
  subnetIds: string[];
  /** Its own first, then those of its overrides. */
  templates: TemplateRef[];
  configuration?: string;
  types: string[];
}

/** Only the CLI has this port. Every method rejects with ServiceError. */
export interface Launches {
  /** All of the region's, without a name. */
  groups(name?: string): Promise<LaunchGroup[]>;
  /** Null if there is no such template or version. */
  template(ref: TemplateRef): Promise<(Launch & { name: string }) | null>;
  configuration(name: string): Promise<Launch | null>;
  /** The id of the template that a managed node group was given, if any. */
  templateOfNodeGroup(cluster: string, nodeGroup: string): Promise<string | undefined>;
  /** Unknown ids are left out. */
  subnets(ids: string[]): Promise<LaunchSubnet[]>;
}

/** An EC2NodeClass, or Auto Mode's NodeClass, as its controller has resolved it. */
export interface NodeClass extends Pick<
  Launch,
  'imds' | 'securityGroupIds' | 'subnetIds' | 'publicAddress' | 'userData' | 'tags'
> {
  /** In lower case, such as `al2023`, `windows2022` or `custom`. */
  family: string;
  imageIds: string[];
  profile: string | undefined;
  /** Its conditions are all about its current spec. */
  current: boolean;
  /** Those that are not `True`. */
  problems: NodeCondition[];
}
