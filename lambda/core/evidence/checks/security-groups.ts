import { overlapCidr } from 'cidr-tools';
import { uniq } from 'es-toolkit';
import type { EksCluster, SecurityGroup } from '../../model/inspector.js';
import type { Instance } from '../../model/ec2.js';
import { findApiEndpoint } from './api-endpoint.js';
import { fail, notChecked, pass, type Check, type LaunchContext, type Verdict } from './check.js';
import { apiUnreachable, unlessProxied } from './platform.js';
import { ANYWHERE, groupCoverage, hasPort, HTTPS, INTERNET, onlyIpv4, type Peer } from './rules.js';

const KUBELET = 10250;
const API_PORTS = [6443, HTTPS];
const PARTLY = 'only through a prefix list or for some addresses';

/** Several groups as one. `id` is the first of them, which advice adds rules to. */
type Groups = SecurityGroup & { names: string };

/** Undefined unless every group is visible: one that is not might allow anything. */
export async function readGroups({ lookups }: LaunchContext, ids: string[]): Promise<Groups | undefined> {
  const [first] = ids;
  if (first === undefined) return undefined;
  const groups = await lookups.securityGroups(ids);
  if (!ids.every((id) => groups.some((group) => group.id === id))) return undefined;
  const rules = (side: 'inbound' | 'outbound') => groups.flatMap((group) => group[side]);
  return { id: first, names: ids.join(', '), inbound: rules('inbound'), outbound: rules('outbound') };
}

function peerOf({ addresses, securityGroupIds }: Pick<Instance, 'addresses' | 'securityGroupIds'>): Peer {
  return { cidrs: onlyIpv4(addresses), groupIds: securityGroupIds };
}

export function allowOut({ aws }: LaunchContext, from: Groups, to: string, port = HTTPS): string {
  const peer = [to.startsWith('sg-') ? '--source-group' : '--cidr', to];
  return `Allow it out: ${aws`ec2 authorize-security-group-egress --group-id ${from.id} --protocol tcp --port ${port} ${peer}`}`;
}

function allowIn({ aws }: LaunchContext, from: Groups, to: Groups, port: number): string {
  return `Allow it in: ${aws`ec2 authorize-security-group-ingress --group-id ${to.id} --protocol tcp --port ${port} --source-group ${from.id}`}`;
}

async function toPrivateApi(context: LaunchContext, own: Groups, eks: EksCluster, doubt: string): Promise<Verdict> {
  const { lookups, vpcId } = context;
  const [api, subnets] = await Promise.all([readGroups(context, eks.securityGroupIds), lookups.subnets(vpcId)]);
  const cidrs = subnets.filter(({ id }) => eks.subnetIds.includes(id)).flatMap(({ cidr }) => cidr ?? []);
  if (api === undefined || cidrs.length === 0) return notChecked("The cluster's groups or subnets are not visible.");
  const [node, endpoint] = [peerOf(context), { cidrs, groupIds: eks.securityGroupIds }];
  const [out, into] = [groupCoverage(own.outbound, endpoint, HTTPS), groupCoverage(api.inbound, node, HTTPS)];
  if (into === 'none') {
    const detail = `The cluster's security groups (${api.names}) do not admit TCP ${HTTPS} from the instance (${own.names}).`;
    return apiUnreachable(context, { detail, doubt, advice: allowIn(context, own, api, HTTPS) });
  }
  if (out === 'none') {
    const detail = `The instance's security groups (${own.names}) do not allow TCP ${HTTPS} out to the cluster (${api.names}).`;
    return apiUnreachable(context, { detail, doubt, advice: allowOut(context, own, api.id) });
  }
  if (out === 'some' || into === 'some') return notChecked(`TCP ${HTTPS} to the API is allowed ${PARTLY}.`);
  const back = [groupCoverage(api.outbound, node, KUBELET), groupCoverage(own.inbound, endpoint, KUBELET)];
  const note = ` TCP ${KUBELET} back to the kubelet is closed, which breaks logs and exec but not a join.`;
  return pass(`TCP ${HTTPS} is open from ${own.names} to ${api.names}.${back.includes('none') ? note : ''}`);
}

async function toPublicApi(context: LaunchContext, own: Groups, doubt: string): Promise<Verdict> {
  const out = groupCoverage(own.outbound, INTERNET, HTTPS);
  if (out === 'all') return pass(`TCP ${HTTPS} is open from ${own.names} to the public endpoint.`);
  if (out === 'some') return notChecked(`TCP ${HTTPS} to the internet is allowed ${PARTLY}.`);
  const detail = `The API has only a public endpoint, and the instance's security groups (${own.names}) do not allow TCP ${HTTPS} out to the internet.`;
  const advice = allowOut(context, own, ANYWHERE);
  return unlessProxied(context, await apiUnreachable(context, { detail, doubt, advice }));
}

/** The port and any load balancer are unknown, so a closed direct path is at most a suspect. */
async function toControlPlane(context: LaunchContext, own: Groups): Promise<Verdict> {
  const { apiServers, controlPlane, lookups, vpcId } = context;
  if (own.outbound.length === 0) {
    const detail = `The instance's security groups (${own.names}) allow no TCP out at all.`;
    return fail('api-unreachable', !controlPlane, detail, allowOut(context, own, ANYWHERE, 6443));
  }
  const groupIds = uniq(apiServers.flatMap(({ securityGroupIds }) => securityGroupIds));
  const api = await readGroups(context, groupIds);
  if (api === undefined) return notChecked('No control-plane instance is known in this VPC to compare the rules with.');
  const servers = { cidrs: apiServers.flatMap((server) => peerOf(server).cidrs), groupIds };
  const open = API_PORTS.find(
    (port) =>
      groupCoverage(own.outbound, servers, port) === 'all' &&
      groupCoverage(api.inbound, peerOf(context), port) === 'all',
  );
  if (open !== undefined) return pass(`TCP ${open} is open from ${own.names} to the control plane (${api.names}).`);

  const vpc = (await lookups.subnets(vpcId)).flatMap(({ cidr }) => cidr ?? []);
  const others = api.inbound
    .filter(({ peer, ports }) => !groupIds.includes(peer) && API_PORTS.some((port) => hasPort(ports, port)))
    .map(({ peer }) => peer);
  const detail = `Neither TCP 6443 nor ${HTTPS} is open from the instance (${own.names}) to the control plane (${api.names})`;
  if (others.some((peer) => /^(?:sg|pl)-/.test(peer)) || overlapCidr(onlyIpv4(others), vpc)) {
    return notChecked(`${detail}, but a load balancer may stand between them.`);
  }
  const advice = allowIn(context, own, api, 6443);
  return fail('api-unreachable', false, `${detail}. The API might use another port or a public address.`, advice);
}

export const securityGroups: Check = {
  id: 'security-groups',
  title: 'Security groups to the API',
  byHand: ({ aws, securityGroupIds }) => aws`ec2 describe-security-groups --group-ids ${securityGroupIds}`,
  async judge(context) {
    const [api, own] = await Promise.all([findApiEndpoint(context), readGroups(context, context.securityGroupIds)]);
    if (api.kind === 'unknown') return notChecked(api.why);
    if (own === undefined) return notChecked("The instance's security groups are not visible.");
    if (api.kind === 'not-eks') return toControlPlane(context, own);
    if (api.kind === 'public') return toPublicApi(context, own, api.doubt);
    return toPrivateApi(context, own, api.cluster, api.doubt);
  },
};
