// Follows a subnet's default route as far as this VPC shows it.
import type { Instance } from '../../model/machines.js';
import { INTERNET, overlaps, rangesOf } from './filters.js';
import type { Inspector, NatGateway, Route, RouteTable } from '../../model/inspector.js';
import { optional } from './lookups.js';

type Routing = Pick<Inspector, 'routeTables' | 'natGateways'>;

export type WayOut =
  | { kind: 'open'; table: RouteTable; via: string; nat?: NatGateway; sourceAddresses: string[] }
  | { kind: 'unknown'; table?: RouteTable; why: string }
  | {
      kind: 'closed';
      table: RouteTable;
      why: string;
      /** Where the fault is: the subnet's own table, or that of its NAT gateway's subnet. */
      faultyTable: RouteTable;
      fault: 'no-route' | 'dead-route' | 'no-public-address';
    };

export const ANYWHERE = '0.0.0.0/0';

const MIDDLEBOXES: Record<string, string> = {
  tgw: 'a transit gateway',
  pcx: 'a peering connection',
  vgw: 'a VPN gateway',
  vpce: 'a firewall endpoint',
  eni: 'a NAT instance or appliance',
  i: 'a NAT instance or appliance',
};

export function describeTarget(target: string): string {
  const kind = MIDDLEBOXES[target.split('-')[0] ?? ''];
  return kind === undefined ? target : `${kind} (${target})`;
}

function tableOf(tables: RouteTable[], subnetId: string): RouteTable | undefined {
  return tables.find(({ subnetIds }) => subnetIds.includes(subnetId)) ?? tables.find(({ main }) => main);
}

function defaultRouteOf({ routes }: RouteTable): Route | undefined {
  return routes.find(({ destination }) => destination === ANYWHERE);
}

/** Live routes out of the VPC besides the default one and gateway endpoints: any might lead to a proxy or an endpoint. */
export function sideRoutes({ routes }: RouteTable): Route[] {
  return routes.filter(
    ({ destination, target, blackhole }) =>
      !blackhole &&
      target !== 'local' &&
      destination !== ANYWHERE &&
      !(destination.startsWith('pl-') && target.startsWith('vpce-')),
  );
}

/** A route that wins over the default one for some public addresses. */
function detourOf(table: RouteTable): Route | undefined {
  return sideRoutes(table).find(
    ({ destination, target }) =>
      target !== defaultRouteOf(table)?.target &&
      (destination.startsWith('pl-') || overlaps(rangesOf(destination), INTERNET.addresses)),
  );
}

/** The default route's target, or how the way out of `table` ends at `hop`. */
function nextHop(table: RouteTable, hop: RouteTable, where: string): string | WayOut {
  const [route, detour] = [defaultRouteOf(hop), detourOf(hop)];
  if (detour !== undefined) {
    return { kind: 'unknown', table, why: `${where} sends ${detour.destination} to ${describeTarget(detour.target)}` };
  }
  const closed = { kind: 'closed', table, faultyTable: hop } as const;
  if (route === undefined) return { ...closed, fault: 'no-route', why: `${where} has no route to ${ANYWHERE}` };
  if (route.blackhole) {
    return { ...closed, fault: 'dead-route', why: `${where} sends ${ANYWHERE} to ${route.target}, a blackhole` };
  }
  if (/^(?:igw|nat)-/.test(route.target)) return route.target;
  return { kind: 'unknown', table, why: `${where} sends ${ANYWHERE} to ${describeTarget(route.target)}` };
}

function throughNat(nat: NatGateway, table: RouteTable, tables: RouteTable[]): WayOut {
  const closed = { kind: 'closed', table, faultyTable: table, fault: 'dead-route' } as const;
  if (nat.state === 'pending') return { kind: 'unknown', table, why: `NAT gateway ${nat.id} is still being created` };
  if (nat.state !== 'available') {
    return { ...closed, why: `route table ${table.id} sends ${ANYWHERE} to ${nat.id}, whose state is ${nat.state}` };
  }
  if (nat.publicAddresses.length === 0) return { kind: 'unknown', table, why: `${nat.id} is a private NAT gateway` };
  const open = { kind: 'open', table, via: nat.id, nat, sourceAddresses: nat.publicAddresses } as const;
  if (nat.subnetId === null) return open;
  const hop = tableOf(tables, nat.subnetId);
  if (hop === undefined) return { kind: 'unknown', table, why: `no route table is visible for ${nat.subnetId}` };
  const next = nextHop(table, hop, `route table ${hop.id}, which serves NAT gateway ${nat.id},`);
  if (typeof next !== 'string') return next;
  if (next.startsWith('igw-')) return open;
  if (next !== nat.id) return { kind: 'unknown', table, why: `NAT gateway ${nat.id} leaves through ${next}` };
  return { ...closed, faultyTable: hop, why: `NAT gateway ${nat.id} sits in ${nat.subnetId}, which routes back to it` };
}

export async function findWayOut(routing: Routing, { vpcId, subnetId, publicIp }: Instance): Promise<WayOut> {
  if (vpcId === null || subnetId === null) return { kind: 'unknown', why: 'the instance is in no subnet' };
  const tables = await routing.routeTables(vpcId);
  const table = tableOf(tables, subnetId);
  if (table === undefined) return { kind: 'unknown', why: `no route table is visible for ${subnetId}` };
  const next = nextHop(table, table, `route table ${table.id} of ${subnetId}`);
  if (typeof next !== 'string') return next;
  if (next.startsWith('igw-')) {
    if (publicIp !== null) return { kind: 'open', table, via: next, sourceAddresses: [publicIp] };
    const why = `${subnetId} leaves through internet gateway ${next}, and the instance has no public address`;
    return { kind: 'closed', table, faultyTable: table, fault: 'no-public-address', why };
  }
  const nat = (await routing.natGateways(vpcId)).find(({ id }) => id === next);
  // The participants of a shared VPC cannot see its NAT gateways.
  if (nat === undefined) return { kind: 'unknown', table, why: `NAT gateway ${next} is not visible to this account` };
  return throughNat(nat, table, tables);
}

/** The public address of the NAT gateway that the instance's subnet leaves through; null if none, or if AWS does not say. */
export async function egressAddress(inspector: Routing, instance: Instance): Promise<string | null> {
  const way = await optional(findWayOut(inspector, instance));
  return way?.kind === 'open' ? (way.nat?.publicAddresses[0] ?? null) : null;
}
