// EC2's and EKS's descriptions, cut down to what the checks read.
import type * as ec2 from '@aws-sdk/client-ec2';
import type { Cluster, VpcConfigResponse } from '@aws-sdk/client-eks';
import { compact, sortBy } from 'es-toolkit';
import type * as model from '../../core/model/inspector.js';

function toHealth(summary: { Status?: string } | undefined): model.Health {
  return (['ok', 'impaired', 'initializing'] as const).find((health) => health === summary?.Status) ?? 'unknown';
}

export function toStatus(status: ec2.InstanceStatus): model.InstanceStatus {
  const { InstanceId: id = '', SystemStatus, InstanceStatus, AttachedEbsStatus } = status;
  return {
    id,
    system: toHealth(SystemStatus),
    instance: toHealth(InstanceStatus),
    storage: toHealth(AttachedEbsStatus),
  };
}

export function toDhcpOptions({ DhcpOptionsId = '', DhcpConfigurations = [] }: ec2.DhcpOptions): model.DhcpOptions {
  // One value may hold several, with spaces or commas between.
  const values = (key: string): string[] =>
    DhcpConfigurations.filter(({ Key }) => Key === key)
      .flatMap(({ Values = [] }) => Values)
      .flatMap(({ Value = '' }) => compact(Value.split(/[\s,]+/)));
  return { id: DhcpOptionsId, domainNames: values('domain-name'), servers: values('domain-name-servers') };
}

export function toSubnet({
  SubnetId = '',
  CidrBlock,
  AvailableIpAddressCount = 0,
  OwnerId = '',
}: ec2.Subnet): model.Subnet {
  return { id: SubnetId, cidr: CidrBlock ?? null, freeAddresses: AvailableIpAddressCount, ownerId: OwnerId };
}

function toRoute(route: ec2.Route): model.Route {
  const gateway = route.NatGatewayId || route.TransitGatewayId || route.EgressOnlyInternetGatewayId || route.GatewayId;
  const appliance = route.InstanceId || route.NetworkInterfaceId;
  const network =
    route.VpcPeeringConnectionId || route.LocalGatewayId || route.CarrierGatewayId || route.CoreNetworkArn;
  return {
    destination: route.DestinationCidrBlock || route.DestinationIpv6CidrBlock || route.DestinationPrefixListId || '',
    target: appliance || network || gateway || 'an unknown target',
    blackhole: route.State === 'blackhole',
  };
}

export function toRouteTable({ RouteTableId = '', Associations = [], Routes = [] }: ec2.RouteTable): model.RouteTable {
  const current = Associations.filter(({ AssociationState }) => !/^(?:dis|failed)/.test(AssociationState?.State ?? ''));
  const subnetIds = compact(current.map(({ SubnetId }) => SubnetId));
  return { id: RouteTableId, main: current.some(({ Main }) => Main), subnetIds, routes: Routes.map(toRoute) };
}

/** Undefined for a protocol other than TCP. */
function tcpPorts(protocol: string | undefined, from = 0, to = 65535): model.PortRange | undefined {
  if (protocol === '-1') return { from: 0, to: 65535 };
  return protocol === 'tcp' || protocol === '6' ? { from, to } : undefined;
}

/** The rule that ends every ACL and denies the rest, which is what no match means anyway. */
const DEFAULT_RULE = 32767;

function toAclRules({ RuleNumber: number = DEFAULT_RULE, PortRange, ...entry }: ec2.NetworkAclEntry): model.AclRule[] {
  const ports = tcpPorts(entry.Protocol, PortRange?.From, PortRange?.To);
  const cidr = entry.CidrBlock ?? entry.Ipv6CidrBlock;
  return number < DEFAULT_RULE && ports && cidr ? [{ number, allow: entry.RuleAction === 'allow', cidr, ports }] : [];
}

export function toNetworkAcl({ NetworkAclId = '', Associations = [], Entries = [] }: ec2.NetworkAcl): model.NetworkAcl {
  const rules = (egress: boolean) => Entries.filter(({ Egress = false }) => Egress === egress).flatMap(toAclRules);
  const subnetIds = compact(Associations.map(({ SubnetId }) => SubnetId));
  return { id: NetworkAclId, subnetIds, inbound: rules(false), outbound: rules(true) };
}

function toGroupRules(permission: ec2.IpPermission): model.GroupRule[] {
  const { IpRanges = [], Ipv6Ranges = [], UserIdGroupPairs = [], PrefixListIds = [] } = permission;
  const ports = tcpPorts(permission.IpProtocol, permission.FromPort, permission.ToPort);
  if (ports === undefined) return [];
  return compact([
    ...IpRanges.map(({ CidrIp }) => CidrIp),
    ...Ipv6Ranges.map(({ CidrIpv6 }) => CidrIpv6),
    ...UserIdGroupPairs.map(({ GroupId }) => GroupId),
    ...PrefixListIds.map(({ PrefixListId }) => PrefixListId),
  ]).map((peer) => ({ peer, ports }));
}

export function toSecurityGroup(group: ec2.SecurityGroup): model.SecurityGroup {
  const { GroupId: id = '', IpPermissions = [], IpPermissionsEgress = [] } = group;
  return { id, inbound: IpPermissions.flatMap(toGroupRules), outbound: IpPermissionsEgress.flatMap(toGroupRules) };
}

export function toNatGateway(gateway: ec2.NatGateway): model.NatGateway {
  const {
    NatGatewayId: id = '',
    State: state = 'pending',
    SubnetId: subnetId = null,
    NatGatewayAddresses = [],
  } = gateway;
  const primaryFirst = sortBy(NatGatewayAddresses, [({ IsPrimary }) => !IsPrimary]);
  return { id, state, subnetId, publicAddresses: compact(primaryFirst.map(({ PublicIp }) => PublicIp)) };
}

/** Empty unless it is available. */
export function toEndpoints({
  ServiceName = '',
  State,
  VpcEndpointType,
  RouteTableIds = [],
}: ec2.VpcEndpoint): model.Endpoint[] {
  if (State?.toLowerCase() !== 'available') return [];
  const service = ServiceName.replace(/^.*?\.[a-z]+(?:-[a-z]+)+-\d+\./, '');
  return [{ service, routeTableIds: VpcEndpointType === 'Gateway' ? RouteTableIds : null }];
}

export function toEksCluster(cluster: Cluster, vpc: VpcConfigResponse): model.EksCluster {
  return {
    version: cluster.version ?? '',
    vpcId: vpc.vpcId ?? '',
    subnetIds: vpc.subnetIds ?? [],
    securityGroupIds: compact([vpc.clusterSecurityGroupId, ...(vpc.securityGroupIds ?? [])]),
    publicAccess: vpc.endpointPublicAccess ?? true,
    privateAccess: vpc.endpointPrivateAccess ?? false,
    publicAccessCidrs: vpc.publicAccessCidrs ?? ['0.0.0.0/0'],
    ipv6: cluster.kubernetesNetworkConfig?.ipFamily === 'ipv6',
    // Clusters older than access entries have no access configuration.
    authenticationMode: cluster.accessConfig?.authenticationMode ?? 'CONFIG_MAP',
  };
}
