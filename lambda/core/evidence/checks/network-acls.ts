// Network ACLs keep no state: the request and the reply must each leave one subnet and enter the other.
import { compact, minBy, uniq } from 'es-toolkit';
import type { NetworkAcl, PortRange } from '../../model/inspector.js';
import { findApiEndpoint } from './api-endpoint.js';
import { notChecked, pass, type Check, type LaunchContext, type Verdict } from './check.js';
import { findEgress } from './egress.js';
import { optional } from './lookups.js';
import { apiUnreachable, forVpcOwner, unlessProxied } from './platform.js';
import { aclCoverage, ANYWHERE, HTTPS, INTERNET, onlyIpv4 } from './rules.js';

/** What any system, or a NAT gateway, may pick as its source port. */
const EPHEMERAL = { from: 1024, to: 65535 };
const LINUX_EPHEMERAL = { from: 32768, to: 60999 };
const WINDOWS_EPHEMERAL = { from: 49152, to: 65535 };
const DEFAULT_RULE = 32767;

/** Packets in one direction at one subnet's edge. */
interface Flow {
  subnetId: string;
  side: 'inbound' | 'outbound';
  /** The other end; `ANYWHERE` stands for the internet. */
  cidr: string;
  ports: PortRange;
}

/** Worst first. `unknown` if it depends on addresses that we do not know. */
const EXTENTS = ['all', 'usual-ports', 'unknown'] as const;

interface Denial {
  extent: (typeof EXTENTS)[number];
  detail: string;
  advice?: string;
}

/** A request that crosses the subnet's edge on `side`, and its reply. */
function connection(subnetId: string, side: Flow['side'], cidr: string, port: number, replies: PortRange): Flow[] {
  return [
    { subnetId, side, cidr, ports: { from: port, to: port } },
    { subnetId, side: side === 'inbound' ? 'outbound' : 'inbound', cidr, ports: replies },
  ];
}

const sourcePorts = ({ windows }: LaunchContext): PortRange => (windows ? WINDOWS_EPHEMERAL : LINUX_EPHEMERAL);

/** Before a launch, its address is its subnet's CIDR. */
const ownCidr = ({ addresses }: LaunchContext): string => `${onlyIpv4(addresses)[0]}`.replace(/^[^/]*$/, '$&/32');

function allow({ aws }: LaunchContext, acl: NetworkAcl, { side, cidr, ports }: Flow, before: number): string {
  const taken = new Set(acl[side].map(({ number }) => number));
  // Other protocols' rules are hidden from us, and mostly have round numbers.
  let number = Math.min(before - 1, 99);
  while (taken.has(number)) number--;
  const [verb, at] = number < 1 ? ['replace', before] : ['create', number];
  return `Allow it: ${aws`ec2 ${verb}-network-acl-entry --network-acl-id ${acl.id} ${side === 'inbound' ? '--ingress' : '--egress'} --rule-number ${at} --protocol tcp --port-range From=${ports.from},To=${ports.to} --cidr-block ${cidr} --rule-action allow`}`;
}

async function aclOf({ lookups, vpcId }: LaunchContext, subnetId: string): Promise<NetworkAcl | undefined> {
  return (await lookups.networkAcls(vpcId)).find(({ subnetIds }) => subnetIds.includes(subnetId));
}

async function denialOf(context: LaunchContext, flow: Flow): Promise<Denial | undefined> {
  const { subnetId, side, cidr } = flow;
  const acl = await aclOf(context, subnetId);
  if (acl === undefined) return { extent: 'unknown', detail: `No network ACL is visible for ${subnetId}.` };
  const cidrs = cidr === ANYWHERE ? INTERNET.cidrs : [cidr];
  const [coverage, deniedBy = DEFAULT_RULE] = aclCoverage(acl[side], cidrs, flow.ports);
  if (coverage === 'all') return undefined;

  const isReply = flow.ports.from < flow.ports.to;
  const ports = isReply ? EPHEMERAL : flow.ports;
  const traffic = isReply ? `replies (TCP ${ports.from}-${ports.to})` : `TCP ${ports.from}`;
  const other = `${side === 'inbound' ? 'in from' : 'out to'} ${cidr === ANYWHERE ? 'the internet' : cidr}`;
  const rule = deniedBy === DEFAULT_RULE ? 'no rule allows it' : `rule ${deniedBy}`;
  const denies = (part: string) => `Network ACL ${acl.id} of ${subnetId} denies ${part}${traffic} ${other} (${rule}).`;
  if (coverage === 'some') return { extent: 'unknown', detail: denies('some ') };
  const advice = await forVpcOwner(context, allow(context, acl, { ...flow, ports }, deniedBy));
  if (aclCoverage(acl[side], cidrs, ports)[0] === 'none') return { extent: 'all', detail: denies(''), advice };
  return { extent: 'usual-ports', detail: denies('the usual ports for '), advice };
}

async function worstDenial(context: LaunchContext, ...flows: Flow[][]): Promise<Denial | undefined> {
  const denials = await Promise.all(flows.flat().map((flow) => denialOf(context, flow)));
  return minBy(compact(denials), ({ extent }) => EXTENTS.indexOf(extent));
}

export async function denialToInternet(context: LaunchContext): Promise<Denial | undefined> {
  const egress = await optional(findEgress(context.lookups, context));
  const natSubnet = egress?.kind === 'open' && egress.nat?.subnetId;
  const out = connection(context.subnetId, 'outbound', ANYWHERE, HTTPS, sourcePorts(context));
  if (!natSubnet) return worstDenial(context, out);
  const intoNat = connection(natSubnet, 'inbound', ownCidr(context), HTTPS, sourcePorts(context));
  return worstDenial(context, out, intoNat, connection(natSubnet, 'outbound', ANYWHERE, HTTPS, EPHEMERAL));
}

async function denialToSubnet(context: LaunchContext, subnetId: string, port: number): Promise<Denial | undefined> {
  if (subnetId === context.subnetId) return undefined;
  const subnets = await context.lookups.subnets(context.vpcId);
  const [from, to] = [context.subnetId, subnetId].map((wanted) => subnets.find(({ id }) => id === wanted)?.cidr);
  if (!from || !to) return { extent: 'unknown', detail: `The addresses of ${subnetId} are not visible.` };
  const out = connection(context.subnetId, 'outbound', to, port, sourcePorts(context));
  const denialFrom = (cidr: string) =>
    worstDenial(context, out, connection(subnetId, 'inbound', cidr, port, sourcePorts(context)));
  // Judged for this address, but put in terms of its subnet where that is as true, so that the fix suits siblings.
  const [forAddress, forSubnet] = [await denialFrom(ownCidr(context)), await denialFrom(from)];
  return forAddress?.extent === forSubnet?.extent ? forSubnet : forAddress;
}

/** `paths` has a denial, or none, for each subnet that the API is in. */
async function judgePaths(
  context: LaunchContext,
  paths: Promise<Denial | undefined>[],
  doubt: string,
): Promise<Verdict> {
  const denials = compact(await Promise.all(paths));
  const worst = denials.find(({ advice }) => advice !== undefined) ?? denials[0];
  if (worst === undefined) return pass('No network ACL stops requests to the API or their replies.');
  const { detail, advice } = worst;
  if (advice === undefined) return notChecked(`${detail} That may or may not be the API's traffic.`);
  if (denials.length < paths.length) {
    return notChecked(`${detail} Another of the API's subnets is open, and may be the one in use.`, advice);
  }
  const verdict = await apiUnreachable(context, { detail, advice, doubt });
  // The machine may have been told to use other source ports than its system's usual ones.
  return { ...verdict, proves: verdict.proves && denials.every(({ extent }) => extent === 'all') };
}

async function toControlPlane(context: LaunchContext): Promise<Verdict> {
  const paths = uniq(context.apiServers.flatMap(({ subnetId }) => subnetId ?? [])).map(
    async (id) => (await denialToSubnet(context, id, HTTPS)) && denialToSubnet(context, id, 6443),
  );
  if (paths.length > 0) return judgePaths(context, paths, ' A load balancer in another subnet might get around that.');
  const acl = await aclOf(context, context.subnetId);
  const allowsAll = (rules: NetworkAcl['inbound']) =>
    aclCoverage(rules, [ANYWHERE], { from: 1, to: 65535 })[0] === 'all';
  return acl && allowsAll(acl.inbound) && allowsAll(acl.outbound)
    ? pass(`Network ACL ${acl.id} of ${context.subnetId} allows all TCP both ways.`)
    : notChecked('No control-plane instance is known in this VPC to compare the rules with.');
}

export const networkAcls: Check = {
  id: 'network-acls',
  title: 'Network ACLs to the API',
  byHand: ({ aws, vpcId }) => aws`ec2 describe-network-acls --filters Name=vpc-id,Values=${vpcId}`,
  async judge(context) {
    const api = await findApiEndpoint(context);
    if (api.kind === 'unknown') return notChecked(api.why);
    if (api.kind === 'not-eks') return toControlPlane(context);
    if (api.kind === 'public') {
      return unlessProxied(context, await judgePaths(context, [denialToInternet(context)], api.doubt));
    }
    const paths = uniq(api.cluster.subnetIds).map((id) => denialToSubnet(context, id, HTTPS));
    return judgePaths(context, paths, api.doubt);
  },
};
