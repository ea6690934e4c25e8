import { upperFirst } from 'es-toolkit';
import type { RouteTable } from '../../model/inspector.js';
import { findApiEndpoint, type ApiEndpoint } from './api-endpoint.js';
import { fail, notChecked, pass, type Check, type LaunchContext, type Verdict } from './check.js';
import { describeTarget, findEgress, otherRoutes, type NoEgress } from './egress.js';
import { optional } from './lookups.js';
import { denialToInternet } from './network-acls.js';
import * as platform from './platform.js';
import { ANYWHERE, groupCoverage, HTTPS, INTERNET } from './rules.js';
import { allowOut, readGroups } from './security-groups.js';

/** EC2 tells a node its name; ECR, with its layers in S3, has the system images. */
const EKS_SERVICES = ['ec2', 'ecr.api', 'ecr.dkr', 's3'];
const SERVED = `VPC endpoints serve ${EKS_SERVICES.join(', ')}`;
const UNSEEN = 'The VPC is shared by another account, whose endpoints cannot be seen from here.';

const sentence = (clause: string): string => `${/^[a-z]+-/.test(clause) ? clause : upperFirst(clause)}.`;

async function routeAdvice(context: LaunchContext, { kind, table, faultyTable }: NoEgress): Promise<string> {
  const { aws, lookups, vpcId, subnetId, publicIp } = context;
  if (kind === 'no-public-address') {
    return `Use a private subnet, or give new instances a public address: ${aws`ec2 modify-subnet-attribute --subnet-id ${subnetId} --map-public-ip-on-launch`}`;
  }
  const [tables, nats] = await Promise.all([lookups.routeTables(vpcId), optional(lookups.natGateways(vpcId))]);
  const live = tables.flatMap(({ routes }) => routes).filter(({ blackhole }) => !blackhole);
  const gateway = live.find(({ target }) => target.startsWith('igw-'))?.target;
  const nat = nats?.find(({ state, publicAddresses }) => state === 'available' && publicAddresses.length > 0);
  const routeTo = (...target: string[]) =>
    `Route it out: ${aws`ec2 ${kind === 'no-route' ? 'create' : 'replace'}-route --route-table-id ${faultyTable.id} --destination-cidr-block ${ANYWHERE} ${target}`}`;
  if (gateway && (faultyTable !== table || publicIp !== null)) return routeTo('--gateway-id', gateway);
  if (nat && faultyTable === table && !table.subnetIds.includes(nat.subnetId ?? '')) {
    return routeTo('--nat-gateway-id', nat.id);
  }
  const seesAll = nats !== undefined && !(await optional(platform.vpcOwner(context)));
  const step = seesAll ? 'Create a NAT gateway in a public subnet and route to it' : 'Route it to a NAT gateway';
  return `${step}. See what is there: ${routeOut.byHand(context)}`;
}

function endpointAdvice(context: LaunchContext, table: RouteTable, service = ''): string {
  const { aws, region, vpcId, subnetId, securityGroupIds } = context;
  const name = `${region.startsWith('cn-') && service !== 's3' ? 'cn.' : ''}com.amazonaws.${region}.${service}`;
  const placement =
    service === 's3'
      ? ['--route-table-ids', table.id]
      : ['--vpc-endpoint-type', 'Interface', '--subnet-ids', subnetId, '--security-group-ids', ...securityGroupIds];
  return `Add each endpoint, starting with: ${aws`ec2 create-vpc-endpoint --vpc-id ${vpcId} --service-name ${name} ${placement}`}`;
}

/** Null in a shared VPC, where an endpoint that is not listed may still exist. */
async function missingEndpoints(context: LaunchContext, table: RouteTable): Promise<string[] | null> {
  const endpoints = await context.lookups.endpoints(context.vpcId);
  const usable = endpoints.filter(({ routeTableIds }) => routeTableIds?.includes(table.id) ?? true);
  const missing = EKS_SERVICES.filter((needed) => !usable.some(({ service }) => service === needed));
  return missing.length > 0 && (await platform.vpcOwner(context)) ? null : missing;
}

async function unseenEndpoints(context: LaunchContext, why: string): Promise<Verdict> {
  const list = context.aws`ec2 describe-vpc-endpoints --filters Name=vpc-id,Values=${context.vpcId}`;
  const advice = `Without the internet, an EKS node needs endpoints for ${EKS_SERVICES.join(', ')}. List them: ${list}`;
  return notChecked(`${why} ${UNSEEN}`, await platform.forVpcOwner(context, advice));
}

/** With a private API and no internet, an EKS node needs VPC endpoints. */
async function lacksEndpoints(context: LaunchContext, missing: string[], path: platform.ClosedPath): Promise<Verdict> {
  const detail = `${path.detail} The VPC has no endpoint for ${missing.join(', ')}.`;
  if (!missing.includes('ec2')) {
    return fail('image-pull-failed', false, `${detail} System images from ECR cannot be pulled.`, path.advice);
  }
  const unsure = path.doubt || (await platform.mightWorkAround(context, 'proxy', 'ownNodeName'));
  return fail('aws-api-unreachable', unsure === '', detail + unsure, path.advice);
}

/** A subnet may have no default route by design. A dead route, or a public subnet without an address, never is. */
const isIsolated = ({ kind, table, faultyTable }: NoEgress): boolean => kind === 'no-route' && faultyTable === table;

async function judgeNoEgress(context: LaunchContext, egress: NoEgress, api: ApiEndpoint): Promise<Verdict> {
  const [why, isolated] = [sentence(egress.why), isIsolated(egress)];
  const hasIpv6 = context.addresses.some((address) => address.includes(':'));
  const other = [egress.table, egress.faultyTable]
    .flatMap(otherRoutes)
    .find(({ destination }) => hasIpv6 || !destination.includes(':'));
  const mayLeadOut = other
    ? ` ${other.destination} goes to ${describeTarget(other)}, which may lead to a proxy or to endpoints.`
    : '';
  const lookup = api.kind === 'public' ? Promise.resolve(EKS_SERVICES) : missingEndpoints(context, egress.table);
  const missing = await (isolated ? lookup : optional(lookup));
  if (api.kind === 'private' && missing?.length === 0) {
    return pass(`${why} ${SERVED}, and the API has a private endpoint.`);
  }
  if (isolated && other) return notChecked(why + mayLeadOut);
  if (isolated && !missing) return unseenEndpoints(context, why);

  const advice = await platform.forVpcOwner(context, await routeAdvice(context, egress));
  if (!missing) return fail('aws-api-unreachable', false, `${why} The VPC's endpoints are unread.`, advice);
  const usesEndpoints = isolated && missing.length < EKS_SERVICES.length - 1;
  if (api.kind === 'public') {
    const detail = `${why} The API has only a public endpoint.`;
    return platform.apiUnreachable(context, { detail, advice, doubt: mayLeadOut || api.doubt });
  }
  if (api.kind === 'private') {
    const fix = usesEndpoints ? endpointAdvice(context, egress.table, missing[0]) : advice;
    return lacksEndpoints(context, missing, { detail: why, advice: fix, doubt: mayLeadOut || api.doubt });
  }
  if (usesEndpoints) return notChecked(`${why} The VPC has endpoints, and what this installer needs is unknown.`);
  const detail = `${why} A join that uses a proxy, or needs nothing from outside the VPC, would still work.`;
  return fail(
    platform.needsAwsIdentity(context) ? 'aws-api-unreachable' : 'artifact-unreachable',
    false,
    detail,
    advice,
  );
}

/** The other checks follow the path to the API, which for a private endpoint says nothing of the path to AWS. */
async function blockedByRules(context: LaunchContext, doubt: string): Promise<platform.ClosedPath | undefined> {
  const own = await optional(readGroups(context, context.securityGroupIds));
  if (own && groupCoverage(own.outbound, INTERNET, HTTPS) === 'none') {
    const detail = `The instance's security groups (${own.names}) do not allow TCP ${HTTPS} out to the internet.`;
    return { detail, advice: allowOut(context, own, ANYWHERE), doubt };
  }
  const denial = await optional(denialToInternet(context));
  if (denial?.advice === undefined) return undefined;
  const { extent, detail, advice } = denial;
  return { detail, advice, doubt: extent === 'all' ? doubt : ' The machine might use other ports.' };
}

export const routeOut: Check = {
  id: 'route-out',
  title: 'A route out, or VPC endpoints',
  byHand: ({ aws, vpcId }) => aws`ec2 describe-route-tables --filters Name=vpc-id,Values=${vpcId}`,
  async judge(context) {
    const [egress, found] = await Promise.all([
      findEgress(context.lookups, context),
      optional(findApiEndpoint(context)),
    ]);
    const api = found ?? { kind: 'not-eks' };
    if (api.kind === 'unknown' && egress.kind !== 'open') return notChecked(api.why);
    if (egress.kind === 'unknown')
      return notChecked(`${sentence(egress.why)} What lies beyond cannot be seen from here.`);
    if (egress.kind !== 'open') {
      const verdict = await judgeNoEgress(context, egress, api);
      return isIsolated(egress) ? platform.unlessProxied(context, verdict) : verdict;
    }

    const blocked = api.kind === 'private' && (await blockedByRules(context, api.doubt));
    if (!blocked) return pass(`${context.subnetId} reaches the internet through ${egress.via}.`);
    const missing = await missingEndpoints(context, egress.table);
    if (missing === null) return unseenEndpoints(context, blocked.detail);
    if (missing.length === 0) return pass(`${blocked.detail} ${SERVED}.`);
    if (otherRoutes(egress.table).length > 0)
      return notChecked(`${blocked.detail} Endpoints in another VPC may serve.`);
    return platform.unlessProxied(context, await lacksEndpoints(context, missing, blocked));
  },
};
