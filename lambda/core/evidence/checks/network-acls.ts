// Network ACLs keep no state: the request and the reply must each leave one subnet and enter the other.
import { findApiPath, HTTPS } from './api-path.js';
import { aws, fail, notChecked, pass, type Check, type LiveContext, type Verdict } from './check.js';
import { aclCoverage, INTERNET, ipv4Of, rangesOf } from './filters.js';
import type { NetworkAcl, Range } from '../../model/inspector.js';
import { optional } from './lookups.js';
import { mightWorkAround, unlessProxied } from './platform.js';
import { controlPlanePeers } from './security-groups.js';
import { ANYWHERE, findWayOut } from './way-out.js';

/** What any system, or a NAT gateway, may pick as its source port. */
const EPHEMERAL: Range = { from: 1024, to: 65535 };
const LINUX_EPHEMERAL: Range = { from: 32768, to: 60999 };
const WINDOWS_EPHEMERAL: Range = { from: 49152, to: 65535 };
const LAST_RULE = 32766;

interface Crossing {
  subnetId: string;
  side: 'inbound' | 'outbound';
  /** The other end; `ANYWHERE` stands for the internet. */
  cidr: string;
  ports: Range;
}

export interface Obstacle {
  /** `unknown` if it depends on addresses that we do not know. */
  blocks: 'all' | 'some' | 'unknown';
  detail: string;
  advice?: string;
}

function leaving(subnetId: string, cidr: string, port: number, replies: Range): Crossing[] {
  return [
    { subnetId, side: 'outbound', cidr, ports: { from: port, to: port } },
    { subnetId, side: 'inbound', cidr, ports: replies },
  ];
}

function entering(subnetId: string, cidr: string, port: number, replies: Range): Crossing[] {
  return [
    { subnetId, side: 'inbound', cidr, ports: { from: port, to: port } },
    { subnetId, side: 'outbound', cidr, ports: replies },
  ];
}

function repliesTo({ instance }: LiveContext): Range {
  return instance.windows ? WINDOWS_EPHEMERAL : LINUX_EPHEMERAL;
}

function allowCommand(context: LiveContext, acl: NetworkAcl, crossing: Crossing, ports: Range, before: number): string {
  const taken = new Set(acl[crossing.side].map(({ number }) => number));
  // Other protocols' rules are hidden from us, and mostly have round numbers.
  let number = Math.min(before - 1, 99);
  while (number > 1 && taken.has(number)) number--;
  const [verb, at] = number < 1 || taken.has(number) ? ['replace', before] : ['create', number];
  const side = crossing.side === 'inbound' ? '--ingress' : '--egress';
  return `Allow it: ${aws(context)`ec2 ${verb}-network-acl-entry --network-acl-id ${acl.id} ${side} --rule-number ${at} --protocol tcp --port-range From=${ports.from},To=${ports.to} --cidr-block ${crossing.cidr} --rule-action allow`}`;
}

function obstacleAt(context: LiveContext, acls: NetworkAcl[], crossing: Crossing): Obstacle | undefined {
  const { subnetId, side, cidr } = crossing;
  const acl = acls.find(({ subnetIds }) => subnetIds.includes(subnetId));
  if (acl === undefined) return { blocks: 'unknown', detail: `No network ACL is visible for ${subnetId}.` };
  const addresses = cidr === ANYWHERE ? INTERNET.addresses : rangesOf(cidr);
  const { coverage, deniedBy = LAST_RULE + 1 } = aclCoverage(acl[side], addresses, crossing.ports);
  if (coverage === 'all') return undefined;

  const reply = crossing.ports.from < crossing.ports.to;
  const ports = reply ? EPHEMERAL : crossing.ports;
  const traffic = reply ? `replies (TCP ${ports.from}-${ports.to})` : `TCP ${ports.from}`;
  const other = `${side === 'inbound' ? 'in from' : 'out to'} ${cidr === ANYWHERE ? 'the internet' : cidr}`;
  const rule = deniedBy > LAST_RULE ? 'no rule allows it' : `rule ${deniedBy}`;
  const says = (extent: string): string =>
    `Network ACL ${acl.id} of ${subnetId} denies ${extent}${traffic} ${other} (${rule}).`;
  if (coverage === 'some') return { blocks: 'unknown', detail: says('some ') };
  const advice = allowCommand(context, acl, crossing, ports, deniedBy);
  // The machine may have been told to use other source ports than its system's usual ones.
  const whole = aclCoverage(acl[side], addresses, ports).coverage === 'none';
  return { blocks: whole ? 'all' : 'some', detail: says(whole ? '' : 'the usual ports for '), advice };
}

async function worstOf(context: LiveContext, crossings: Crossing[]): Promise<Obstacle | undefined> {
  const acls = await context.lookups.networkAcls(context.vpcId);
  const obstacles = crossings.flatMap((crossing) => obstacleAt(context, acls, crossing) ?? []);
  const blocking = (blocks: Obstacle['blocks']): Obstacle | undefined => obstacles.find((o) => o.blocks === blocks);
  return blocking('all') ?? blocking('some') ?? blocking('unknown');
}

export async function obstacleToInternet(context: LiveContext): Promise<Obstacle | undefined> {
  const way = await optional(findWayOut(context.lookups, context.instance));
  const natSubnet = way?.kind === 'open' ? way.nat?.subnetId : undefined;
  const crossings = leaving(context.subnetId, ANYWHERE, HTTPS, repliesTo(context));
  if (natSubnet) {
    crossings.push(
      ...entering(natSubnet, `${ipv4Of(context.instance)}/32`, HTTPS, repliesTo(context)),
      ...leaving(natSubnet, ANYWHERE, HTTPS, EPHEMERAL),
    );
  }
  return worstOf(context, crossings);
}

/** One obstacle, or none, for each subnet that the API is in. */
async function obstaclesTo(context: LiveContext, subnetIds: string[], port: number): Promise<(Obstacle | undefined)[]> {
  const subnets = await context.lookups.subnets(context.vpcId);
  const cidrOf = (subnetId: string): string | null | undefined => subnets.find(({ id }) => id === subnetId)?.cidr;
  const own = cidrOf(context.subnetId);
  return Promise.all(
    [...new Set(subnetIds)].map(async (subnetId): Promise<Obstacle | undefined> => {
      if (subnetId === context.subnetId) return undefined;
      const cidr = cidrOf(subnetId);
      if (!cidr || !own) return { blocks: 'unknown', detail: `The addresses of ${subnetId} are not visible.` };
      const exact = entering(subnetId, `${ipv4Of(context.instance)}/32`, port, repliesTo(context));
      const whole = entering(subnetId, own, port, repliesTo(context));
      const out = leaving(context.subnetId, cidr, port, repliesTo(context));
      // Judged for this address, but put in terms of its subnet where that is as true, so that the fix suits siblings.
      const [mine, ours] = [await worstOf(context, [...out, ...exact]), await worstOf(context, [...out, ...whole])];
      return mine?.blocks === ours?.blocks ? ours : mine;
    }),
  );
}

async function verdictOn(context: LiveContext, paths: (Obstacle | undefined)[], doubt: string): Promise<Verdict> {
  const obstacles = paths.filter((obstacle) => obstacle !== undefined);
  const worst = obstacles.find(({ advice }) => advice !== undefined) ?? obstacles[0];
  if (worst === undefined) return pass('No network ACL stops requests to the API or their replies.');
  if (worst.advice === undefined) return notChecked(`${worst.detail} That may or may not be the API's traffic.`);
  if (obstacles.length < paths.length) {
    return notChecked(`${worst.detail} Another of the API's subnets is open, and may be the one in use.`, worst.advice);
  }
  const unsure = doubt || (await mightWorkAround(context, 'proxy'));
  const proves = unsure === '' && obstacles.every(({ blocks }) => blocks === 'all');
  return fail('api-unreachable', proves, worst.detail + unsure, worst.advice);
}

async function toControlPlane(context: LiveContext): Promise<Verdict> {
  const subnetIds = controlPlanePeers(context).flatMap(({ subnetId }) => subnetId ?? []);
  const acl = (await context.lookups.networkAcls(context.vpcId)).find((one) =>
    one.subnetIds.includes(context.subnetId),
  );
  if (subnetIds.length === 0) {
    const everything = [rangesOf(ANYWHERE), { from: 1, to: EPHEMERAL.to }] as const;
    const open =
      acl && [acl.inbound, acl.outbound].every((rules) => aclCoverage(rules, ...everything).coverage === 'all');
    if (open) return pass(`Network ACL ${acl.id} of ${context.subnetId} allows all TCP both ways.`);
    return notChecked('No control-plane instance is known in this VPC to compare the rules with.');
  }
  const [usual, https] = [await obstaclesTo(context, subnetIds, 6443), await obstaclesTo(context, subnetIds, HTTPS)];
  const paths = usual.map((obstacle, index) => https[index] && obstacle);
  return verdictOn(context, paths, ' A load balancer in another subnet might get around that.');
}

export const networkAcls: Check = {
  id: 'network-acls',
  title: 'Network ACLs to the API',
  byHand: (context) => aws(context)`ec2 describe-network-acls --filters Name=vpc-id,Values=${context.vpcId}`,
  async judge(context) {
    const path = await findApiPath(context);
    if (path.kind === 'unknown') return notChecked(path.why);
    if (path.kind === 'not-eks') return toControlPlane(context);
    if (path.kind === 'public') {
      return unlessProxied(context, await verdictOn(context, [await obstacleToInternet(context)], path.doubt));
    }
    return verdictOn(context, await obstaclesTo(context, path.cluster.subnetIds, HTTPS), path.doubt);
  },
};
