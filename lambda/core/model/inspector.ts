// Read-only look-ups of what surrounds an instance. One method a source, so that a denied call spoils only the
// checks that need it. Networks are read a VPC at a time, which lets all of a cluster's instances share the answers.

export type Health = 'ok' | 'impaired' | 'initializing' | 'unknown';

export interface InstanceStatus {
  id: string;
  /** The host and its network. */
  system: Health;
  /** The guest answers on its interface. */
  instance: Health;
  /** The attached EBS volumes. */
  storage: Health;
}

export interface VpcDns {
  /** `enableDnsSupport` */
  resolution: boolean;
  /** `enableDnsHostnames` */
  hostnames: boolean;
}

export interface DhcpOptions {
  id: string;
  domainNames: string[];
  /** Addresses, or `AmazonProvidedDNS`. */
  servers: string[];
}

export interface Subnet {
  id: string;
  /** Null for an IPv6-only subnet. */
  cidr: string | null;
  freeAddresses: number;
  /** The account that owns the VPC. */
  ownerId: string;
}

export interface Route {
  /** An IPv4 or IPv6 CIDR, or a prefix list's id. */
  destination: string;
  /** `local`, or an id such as `igw-…`, `nat-…`, `tgw-…` or `eni-…`. */
  target: string;
  blackhole: boolean;
}

export interface RouteTable {
  id: string;
  /** Serves every subnet that no table names. */
  main: boolean;
  subnetIds: string[];
  routes: Route[];
}

/** Both ends included. */
export interface PortRange {
  from: number;
  to: number;
}

export interface AclRule {
  number: number;
  allow: boolean;
  cidr: string;
  ports: PortRange;
}

/** Only the rules that apply to TCP, in any order. */
export interface NetworkAcl {
  id: string;
  subnetIds: string[];
  inbound: AclRule[];
  outbound: AclRule[];
}

export interface GroupRule {
  /** A CIDR, a security group's id or a prefix list's id. */
  peer: string;
  ports: PortRange;
}

/** Only the rules that apply to TCP. */
export interface SecurityGroup {
  id: string;
  inbound: GroupRule[];
  outbound: GroupRule[];
}

export interface NatGateway {
  id: string;
  state: string;
  /** Null for a regional gateway. */
  subnetId: string | null;
  /** The primary one first; none for a private gateway. */
  publicAddresses: string[];
}

/** An available VPC endpoint. */
export interface Endpoint {
  /** Without the prefix and region: `ec2`, `ecr.dkr`, `s3`. */
  service: string;
  /** The tables that use a gateway endpoint; null for an interface endpoint. */
  routeTableIds: string[] | null;
}

export interface Image {
  id: string;
  name: string;
  /** Published for everyone, so that none of this account's settings are baked in. */
  public: boolean;
}

export const AUTHENTICATION_MODES = ['API', 'API_AND_CONFIG_MAP', 'CONFIG_MAP'] as const;

export interface EksCluster {
  version: string;
  vpcId: string;
  /** Where the private endpoint's interfaces may be. */
  subnetIds: string[];
  /** On those interfaces: the cluster security group first. */
  securityGroupIds: string[];
  publicAccess: boolean;
  privateAccess: boolean;
  publicAccessCidrs: string[];
  ipv6: boolean;
  authenticationMode: (typeof AUTHENTICATION_MODES)[number];
}

export interface AccessEntry {
  /** `EC2_LINUX`, `EC2_WINDOWS`, `EC2`, `STANDARD` and so on. */
  type: string;
  /** It has groups or access policies, which might allow anything. Known only for `STANDARD` and `EC2`. */
  hasGrants: boolean;
  /** Its access policies, by name. */
  policies: string[];
}

export const AUTO_NODE_POLICY = 'AmazonEKSAutoNodePolicy';

/** Every method rejects with ServiceError. */
export interface Inspector {
  /** Ids that EC2 has no status for are left out. */
  statuses(instanceIds: string[]): Promise<InstanceStatus[]>;
  vpcDns(vpcId: string): Promise<VpcDns>;
  /** Null if the VPC has no option set. */
  dhcpOptions(vpcId: string): Promise<DhcpOptions | null>;
  subnets(vpcId: string): Promise<Subnet[]>;
  routeTables(vpcId: string): Promise<RouteTable[]>;
  networkAcls(vpcId: string): Promise<NetworkAcl[]>;
  natGateways(vpcId: string): Promise<NatGateway[]>;
  endpoints(vpcId: string): Promise<Endpoint[]>;
  /** Unknown ids are left out. */
  securityGroups(ids: string[]): Promise<SecurityGroup[]>;
  /** Null if it is deregistered or no longer shared. */
  image(id: string): Promise<Image | null>;
  /** The role's ARN, with its path; null if the profile is empty or deleted. */
  profileRole(profileArn: string): Promise<string | null>;
  eksCluster(name: string): Promise<EksCluster>;
  accessEntry(clusterName: string, roleArn: string): Promise<AccessEntry | null>;
}
