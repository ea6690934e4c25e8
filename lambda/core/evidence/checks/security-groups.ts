import type { Instance } from '../../model/machines.js';
import { findApiPath, HTTPS } from './api-path.js';
import { aws, fail, notChecked, pass, type Check, type LiveContext, type Verdict } from './check.js';
import { groupCoverage, holds, INTERNET, overlaps, rangesOf, type Peer } from './filters.js';
import type { EksCluster, GroupRule, SecurityGroup } from '../../model/inspector.js';
import { mightWorkAround, unlessProxied } from './platform.js';
import { ANYWHERE } from './way-out.js';

const KUBELET = 10250;
const API_PORTS = [6443, HTTPS];
const PARTLY = 'only through a prefix list or for some addresses';

interface Groups extends Pick<SecurityGroup, 'inbound' | 'outbound'> {
  names: string;
  /** The one to add a rule to. */
  first: string;
}

/** Undefined unless every group is visible: one that is not might allow anything. */
export async function rulesOf({ lookups }: LiveContext, ids: string[]): Promise<Groups | undefined> {
  const [first] = ids;
  if (first === undefined) return undefined;
  const groups = await lookups.securityGroups(ids);
  if (!ids.every((id) => groups.some((group) => group.id === id))) return undefined;
  const rules = (side: 'inbound' | 'outbound'): GroupRule[] => groups.flatMap((group) => group[side]);
  return { names: ids.join(', '), first, inbound: rules('inbound'), outbound: rules('outbound') };
}

function peerOf({ addresses, securityGroupIds }: Instance): Peer {
  return { addresses: rangesOf(...addresses), groupIds: securityGroupIds };
}

export function allowOut(context: LiveContext, from: string, to: string, port = HTTPS): string {
  const peer = to.startsWith('sg-') ? ['--source-group', to] : ['--cidr', to];
  return `Allow it out: ${aws(context)`ec2 authorize-security-group-egress --group-id ${from} --protocol tcp --port ${port} ${peer}`}`;
}

function allowIn(context: LiveContext, from: string, to: string, port: number): string {
  return `Allow it in: ${aws(context)`ec2 authorize-security-group-ingress --group-id ${to} --protocol tcp --port ${port} --source-group ${from}`}`;
}

async function closed(context: LiveContext, doubt: string, detail: string, advice: string): Promise<Verdict> {
  const unsure = doubt || (await mightWorkAround(context, 'proxy'));
  return fail('api-unreachable', unsure === '', detail + unsure, advice);
}

async function toPrivateEndpoint(context: LiveContext, own: Groups, eks: EksCluster, doubt: string): Promise<Verdict> {
  const [api, subnets] = await Promise.all([
    rulesOf(context, eks.securityGroupIds),
    context.lookups.subnets(context.vpcId),
  ]);
  const cidrs = subnets.filter(({ id }) => eks.subnetIds.includes(id)).map(({ cidr }) => cidr);
  if (api === undefined || cidrs.length === 0) return notChecked("The cluster's groups or subnets are not visible.");
  const [node, endpoint] = [
    peerOf(context.instance),
    { addresses: rangesOf(...cidrs), groupIds: eks.securityGroupIds },
  ];
  const [out, into] = [groupCoverage(own.outbound, endpoint, HTTPS), groupCoverage(api.inbound, node, HTTPS)];
  if (into === 'none') {
    const detail = `The cluster's security groups (${api.names}) do not admit TCP ${HTTPS} from the instance (${own.names}).`;
    return closed(context, doubt, detail, allowIn(context, own.first, api.first, HTTPS));
  }
  if (out === 'none') {
    const detail = `The instance's security groups (${own.names}) do not allow TCP ${HTTPS} out to the cluster (${api.names}).`;
    return closed(context, doubt, detail, allowOut(context, own.first, api.first));
  }
  if (out === 'some' || into === 'some') return notChecked(`TCP ${HTTPS} to the API is allowed ${PARTLY}.`);
  const back = [groupCoverage(api.outbound, node, KUBELET), groupCoverage(own.inbound, endpoint, KUBELET)];
  const note = ` TCP ${KUBELET} back to the kubelet is closed, which breaks logs and exec but not a join.`;
  return pass(`TCP ${HTTPS} is open from ${own.names} to ${api.names}.${back.includes('none') ? note : ''}`);
}

function toPublicEndpoint(context: LiveContext, own: Groups, doubt: string): Verdict | Promise<Verdict> {
  const out = groupCoverage(own.outbound, INTERNET, HTTPS);
  if (out === 'all') return pass(`TCP ${HTTPS} is open from ${own.names} to the public endpoint.`);
  if (out === 'some') return notChecked(`TCP ${HTTPS} to the internet is allowed ${PARTLY}.`);
  const detail = `The API has only a public endpoint, and the instance's security groups (${own.names}) do not allow TCP ${HTTPS} out to the internet.`;
  return closed(context, doubt, detail, allowOut(context, own.first, ANYWHERE));
}

export function controlPlanePeers({ controlPlaneInstances, instance, vpcId }: LiveContext): Instance[] {
  return controlPlaneInstances.filter(
    (other) => other.id !== instance.id && other.vpcId === vpcId && other.state === 'running',
  );
}

/** The port and any load balancer are unknown, so a closed direct path is at most a suspect. */
async function toControlPlane(context: LiveContext, own: Groups): Promise<Verdict> {
  if (own.outbound.length === 0) {
    const detail = `The instance's security groups (${own.names}) allow no TCP out at all.`;
    return fail('api-unreachable', !context.controlPlane, detail, allowOut(context, own.first, ANYWHERE, 6443));
  }
  const peers = controlPlanePeers(context);
  const groupIds = [...new Set(peers.flatMap(({ securityGroupIds }) => securityGroupIds))];
  const api = await rulesOf(context, groupIds);
  if (api === undefined) return notChecked('No control-plane instance is known in this VPC to compare the rules with.');
  const servers = { addresses: peers.flatMap((peer) => peerOf(peer).addresses), groupIds };
  const open = API_PORTS.find(
    (port) =>
      groupCoverage(own.outbound, servers, port) === 'all' &&
      groupCoverage(api.inbound, peerOf(context.instance), port) === 'all',
  );
  if (open !== undefined) return pass(`TCP ${open} is open from ${own.names} to the control plane (${api.names}).`);

  const vpc = rangesOf(...(await context.lookups.subnets(context.vpcId)).map(({ cidr }) => cidr));
  const admitsOthers = api.inbound.some(
    ({ peer, ports }) =>
      API_PORTS.some((port) => holds(ports, port)) &&
      !groupIds.includes(peer) &&
      (/^(?:sg|pl)-/.test(peer) || overlaps(rangesOf(peer), vpc)),
  );
  const detail = `Neither TCP 6443 nor ${HTTPS} is open from the instance (${own.names}) to the control plane (${api.names})`;
  if (admitsOthers) return notChecked(`${detail}, but a load balancer may stand between them.`);
  const advice = allowIn(context, own.first, api.first, 6443);
  return fail('api-unreachable', false, `${detail}. The API might use another port or a public address.`, advice);
}

export const securityGroups: Check = {
  id: 'security-groups',
  title: 'Security groups to the API',
  byHand: (context) => aws(context)`ec2 describe-security-groups --group-ids ${context.instance.securityGroupIds}`,
  async judge(context) {
    const [path, own] = await Promise.all([findApiPath(context), rulesOf(context, context.instance.securityGroupIds)]);
    if (path.kind === 'unknown') return notChecked(path.why);
    if (own === undefined) return notChecked("The instance's security groups are not visible.");
    if (path.kind === 'not-eks') return toControlPlane(context, own);
    if (path.kind === 'public') return unlessProxied(context, await toPublicEndpoint(context, own, path.doubt));
    return toPrivateEndpoint(context, own, path.cluster, path.doubt);
  },
};
