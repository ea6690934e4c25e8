// Follows a subnet's default route as far as this VPC shows it.
import { overlapCidr } from 'cidr-tools';
import type { Inspector, NatGateway, Route, RouteTable } from '../../model/inspector.js';
import type { Instance } from '../../model/ec2.js';
import { optional } from './lookups.js';
import { ANYWHERE, INTERNET, onlyIpv4 } from './rules.js';

type Routing = Pick<Inspector, 'routeTables' | 'natGateways'>;
type Placement = Pick<Instance, 'vpcId' | 'subnetId' | 'publicIp'>;

export interface NoEgress {
  kind: 'no-route' | 'dead-route' | 'no-public-address';
  why: string;
  table: RouteTable;
  /** Where the fault is: the subnet's own table, or that of its NAT gateway's subnet. */
  faultyTable: RouteTable;
}

export type Egress =
  | { kind: 'open'; table: RouteTable; via: string; nat?: NatGateway; sourceAddresses: string[] }
  | { kind: 'unknown'; why: string }
  | NoEgress;

const unknown = (why: string): Egress => ({ kind: 'unknown', why });

const TARGET_KINDS: Record<string, string> = {
  tgw: 'a transit gateway',
  pcx: 'a peering connection',
  vgw: 'a VPN gateway',
  vpce: 'a firewall endpoint',
  eni: 'a NAT instance or appliance',
  i: 'a NAT instance or appliance',
};

export function describeTarget({ target }: Route): string {
  const kind = TARGET_KINDS[target.split('-')[0] ?? ''];
  return kind === undefined ? target : `${kind} (${target})`;
}

function tableOf(tables: RouteTable[], subnetId: string): RouteTable | undefined {
  return tables.find(({ subnetIds }) => subnetIds.includes(subnetId)) ?? tables.find(({ main }) => main);
}

/** Live routes out of the VPC besides the default one and gateway endpoints: any might lead to a proxy or an endpoint. */
export function otherRoutes({ routes }: RouteTable): Route[] {
  return routes.filter(({ destination, target, blackhole }) => {
    const isGatewayEndpoint = destination.startsWith('pl-') && target.startsWith('vpce-');
    return !blackhole && target !== 'local' && destination !== ANYWHERE && !isGatewayEndpoint;
  });
}

function hasPublicAddresses({ destination }: Route): boolean {
  return destination.startsWith('pl-') || overlapCidr(onlyIpv4([destination]), INTERNET.cidrs);
}

/** The internet or NAT gateway that `hop` routes to, or else how the path from `table` ends there. */
function nextHop(table: RouteTable, hop: RouteTable, where: string): string | Egress {
  const route = hop.routes.find(({ destination }) => destination === ANYWHERE);
  const specific = otherRoutes(hop).find((other) => other.target !== route?.target && hasPublicAddresses(other));
  if (specific) return unknown(`${where} sends ${specific.destination} to ${describeTarget(specific)}`);
  const at = { table, faultyTable: hop };
  if (route === undefined) return { kind: 'no-route', ...at, why: `${where} has no route to ${ANYWHERE}` };
  const sends = `${where} sends ${ANYWHERE} to`;
  if (route.blackhole) return { kind: 'dead-route', ...at, why: `${sends} ${route.target}, a blackhole` };
  return /^(?:igw|nat)-/.test(route.target) ? route.target : unknown(`${sends} ${describeTarget(route)}`);
}

function throughNat(nat: NatGateway, table: RouteTable, tables: RouteTable[]): Egress {
  const { id, state, subnetId, publicAddresses } = nat;
  const dead = (faultyTable: RouteTable, why: string): Egress => ({ kind: 'dead-route', table, faultyTable, why });
  if (state === 'pending') return unknown(`NAT gateway ${id} is still being created`);
  if (state !== 'available') {
    return dead(table, `route table ${table.id} sends ${ANYWHERE} to ${id}, whose state is ${state}`);
  }
  if (publicAddresses.length === 0) return unknown(`${id} is a private NAT gateway`);
  const open: Egress = { kind: 'open', table, via: id, nat, sourceAddresses: publicAddresses };
  if (subnetId === null) return open;
  const hop = tableOf(tables, subnetId);
  if (hop === undefined) return unknown(`no route table is visible for ${subnetId}`);
  const next = nextHop(table, hop, `route table ${hop.id}, which serves NAT gateway ${id},`);
  if (typeof next !== 'string') return next;
  if (next === id) return dead(hop, `NAT gateway ${id} sits in ${subnetId}, which routes back to it`);
  return next.startsWith('igw-') ? open : unknown(`NAT gateway ${id} leaves through ${next}`);
}

export async function findEgress(routing: Routing, { vpcId, subnetId, publicIp }: Placement): Promise<Egress> {
  if (vpcId === null || subnetId === null) return unknown('the instance is in no subnet');
  const tables = await routing.routeTables(vpcId);
  const table = tableOf(tables, subnetId);
  if (table === undefined) return unknown(`no route table is visible for ${subnetId}`);
  const next = nextHop(table, table, `route table ${table.id} of ${subnetId}`);
  if (typeof next !== 'string') return next;
  if (next.startsWith('igw-')) {
    if (publicIp !== null) return { kind: 'open', table, via: next, sourceAddresses: [publicIp] };
    const why = `${subnetId} leaves through internet gateway ${next}, and the instance has no public address`;
    return { kind: 'no-public-address', table, faultyTable: table, why };
  }
  const nat = (await routing.natGateways(vpcId)).find(({ id }) => id === next);
  // The participants of a shared VPC cannot see its NAT gateways.
  return nat ? throughNat(nat, table, tables) : unknown(`NAT gateway ${next} is not visible to this account`);
}

/** The public address of the NAT gateway that the instance's subnet leaves through; null if none, or if AWS does not say. */
export async function egressAddress(inspector: Routing, instance: Placement): Promise<string | null> {
  const egress = await optional(findEgress(inspector, instance));
  return egress?.kind === 'open' ? (egress.nat?.publicAddresses[0] ?? null) : null;
}
