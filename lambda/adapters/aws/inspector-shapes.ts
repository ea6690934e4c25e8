// EC2's and EKS's descriptions, cut down to what the checks read.
import type * as ec2 from '@aws-sdk/client-ec2';
import type { Cluster } from '@aws-sdk/client-eks';
import {
  AUTHENTICATION_MODES,
  type AclRule,
  type DhcpOptions,
  type EksCluster,
  type Endpoint,
  type GroupRule,
  type Health,
  type InstanceStatus,
  type NatGateway,
  type NetworkAcl,
  type Range,
  type Route,
  type RouteTable,
  type SecurityGroup,
  type Subnet,
} from '../../core/model/inspector.js';

function present(values: (string | undefined)[]): string[] {
  return values.filter((value): value is string => Boolean(value));
}

function toHealth(summary: { Status?: string } | undefined): Health {
  const known: Health[] = ['ok', 'impaired', 'initializing'];
  return known.find((health) => health === summary?.Status) ?? 'unknown';
}

export function toStatus(status: ec2.InstanceStatus): InstanceStatus {
  return {
    id: status.InstanceId ?? '',
    system: toHealth(status.SystemStatus),
    instance: toHealth(status.InstanceStatus),
    storage: toHealth(status.AttachedEbsStatus),
  };
}

export function toDhcpOptions({ DhcpOptionsId = '', DhcpConfigurations = [] }: ec2.DhcpOptions): DhcpOptions {
  // One value may hold several, with spaces or commas between.
  const values = (key: string): string[] =>
    DhcpConfigurations.filter(({ Key }) => Key === key)
      .flatMap(({ Values = [] }) => Values)
      .flatMap(({ Value = '' }) => present(Value.split(/[\s,]+/)));
  return { id: DhcpOptionsId, domainNames: values('domain-name'), servers: values('domain-name-servers') };
}

export function toSubnet({ SubnetId = '', CidrBlock, AvailableIpAddressCount = 0 }: ec2.Subnet): Subnet {
  return { id: SubnetId, cidr: CidrBlock ?? null, freeAddresses: AvailableIpAddressCount };
}

function toRoute(route: ec2.Route): Route {
  const [destination = ''] = present([
    route.DestinationCidrBlock,
    route.DestinationIpv6CidrBlock,
    route.DestinationPrefixListId,
  ]);
  const [target = 'an unknown target'] = present([
    route.NatGatewayId,
    route.TransitGatewayId,
    route.VpcPeeringConnectionId,
    route.EgressOnlyInternetGatewayId,
    route.InstanceId,
    route.NetworkInterfaceId,
    route.LocalGatewayId,
    route.CarrierGatewayId,
    route.CoreNetworkArn,
    route.GatewayId,
  ]);
  return { destination, target, blackhole: route.State === 'blackhole' };
}

export function toRouteTable({ RouteTableId = '', Associations = [], Routes = [] }: ec2.RouteTable): RouteTable {
  const current = Associations.filter(({ AssociationState }) => !/^(?:dis|failed)/.test(AssociationState?.State ?? ''));
  return {
    id: RouteTableId,
    main: current.some(({ Main }) => Main),
    subnetIds: present(current.map(({ SubnetId }) => SubnetId)),
    routes: Routes.map(toRoute),
  };
}

/** Undefined for a protocol other than TCP. */
function tcpPorts(protocol: string | undefined, from = 0, to = 65535): Range | undefined {
  if (protocol === '-1') return { from: 0, to: 65535 };
  return protocol === 'tcp' || protocol === '6' ? { from, to } : undefined;
}

/** The rule that ends every ACL and denies the rest, which is what no match means anyway. */
const CATCH_ALL = 32767;

export function toNetworkAcl({ NetworkAclId = '', Associations = [], Entries = [] }: ec2.NetworkAcl): NetworkAcl {
  const rules = (egress: boolean): AclRule[] =>
    Entries.flatMap(({ Egress = false, RuleNumber = CATCH_ALL, RuleAction, Protocol, PortRange, ...entry }) => {
      const [ports, cidr] = [
        tcpPorts(Protocol, PortRange?.From, PortRange?.To),
        entry.CidrBlock ?? entry.Ipv6CidrBlock,
      ];
      if (Egress !== egress || RuleNumber >= CATCH_ALL || ports === undefined || cidr === undefined) return [];
      return [{ number: RuleNumber, allow: RuleAction === 'allow', cidr, ports }];
    });
  const subnetIds = present(Associations.map(({ SubnetId }) => SubnetId));
  return { id: NetworkAclId, subnetIds, inbound: rules(false), outbound: rules(true) };
}

function toGroupRules(permission: ec2.IpPermission): GroupRule[] {
  const { IpRanges = [], Ipv6Ranges = [], UserIdGroupPairs = [], PrefixListIds = [] } = permission;
  const ports = tcpPorts(permission.IpProtocol, permission.FromPort, permission.ToPort);
  if (ports === undefined) return [];
  return present([
    ...IpRanges.map(({ CidrIp }) => CidrIp),
    ...Ipv6Ranges.map(({ CidrIpv6 }) => CidrIpv6),
    ...UserIdGroupPairs.map(({ GroupId }) => GroupId),
    ...PrefixListIds.map(({ PrefixListId }) => PrefixListId),
  ]).map((peer) => ({ peer, ports }));
}

export function toSecurityGroup({
  GroupId = '',
  IpPermissions = [],
  IpPermissionsEgress = [],
}: ec2.SecurityGroup): SecurityGroup {
  return {
    id: GroupId,
    inbound: IpPermissions.flatMap(toGroupRules),
    outbound: IpPermissionsEgress.flatMap(toGroupRules),
  };
}

export function toNatGateway({
  NatGatewayId = '',
  State,
  SubnetId,
  NatGatewayAddresses = [],
}: ec2.NatGateway): NatGateway {
  const primaryFirst = NatGatewayAddresses.toSorted((a, b) => Number(b.IsPrimary ?? 0) - Number(a.IsPrimary ?? 0));
  return {
    id: NatGatewayId,
    state: State ?? 'pending',
    subnetId: SubnetId ?? null,
    publicAddresses: present(primaryFirst.map(({ PublicIp }) => PublicIp)),
  };
}

/** Empty unless it is available. */
export function toEndpoints({
  VpcEndpointId = '',
  ServiceName = '',
  State,
  VpcEndpointType,
  RouteTableIds = [],
}: ec2.VpcEndpoint): Endpoint[] {
  if (State?.toLowerCase() !== 'available') return [];
  const service = ServiceName.replace(/^.*?\.[a-z]+(?:-[a-z]+)+-\d+\./, '');
  return [{ id: VpcEndpointId, service, routeTableIds: VpcEndpointType === 'Gateway' ? RouteTableIds : null }];
}

export function toEksCluster({
  version = '',
  resourcesVpcConfig: vpc = {},
  kubernetesNetworkConfig,
  accessConfig,
}: Cluster): EksCluster {
  return {
    version,
    vpcId: vpc.vpcId ?? '',
    subnetIds: vpc.subnetIds ?? [],
    securityGroupIds: present([vpc.clusterSecurityGroupId, ...(vpc.securityGroupIds ?? [])]),
    publicAccess: vpc.endpointPublicAccess ?? true,
    privateAccess: vpc.endpointPrivateAccess ?? false,
    publicAccessCidrs: vpc.publicAccessCidrs ?? ['0.0.0.0/0'],
    ipv6: kubernetesNetworkConfig?.ipFamily === 'ipv6',
    // Clusters older than access entries have no access configuration.
    authenticationMode: AUTHENTICATION_MODES.find((mode) => mode === accessConfig?.authenticationMode) ?? 'CONFIG_MAP',
  };
}
