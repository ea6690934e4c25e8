import { findApiPath, HTTPS, type ApiPath } from './api-path.js';
import { aws, fail, notChecked, pass, type Check, type LiveContext, type Verdict } from './check.js';
import { groupCoverage, INTERNET } from './filters.js';
import type { RouteTable } from '../../model/inspector.js';
import { optional } from './lookups.js';
import { obstacleToInternet } from './network-acls.js';
import { mightWorkAround, needsAwsIdentity, unlessProxied } from './platform.js';
import { allowOut, rulesOf } from './security-groups.js';
import { ANYWHERE, describeTarget, findWayOut, sideRoutes, type WayOut } from './way-out.js';

/** EC2 tells a node its name; ECR, with its layers in S3, has the system images. */
const EKS_SERVICES = ['ec2', 'ecr.api', 'ecr.dkr', 's3'];

type Closed = Extract<WayOut, { kind: 'closed' }>;

function sentence(clause: string): string {
  const name = /^[a-z]+-/.test(clause);
  return `${name ? clause : clause.charAt(0).toUpperCase() + clause.slice(1)}.`;
}

async function mendRoute(context: LiveContext, { fault, table, faultyTable }: Closed): Promise<string> {
  const { lookups, vpcId, subnetId } = context;
  if (fault === 'no-public-address') {
    return `Use a private subnet, or give new instances a public address: ${aws(context)`ec2 modify-subnet-attribute --subnet-id ${subnetId} --map-public-ip-on-launch`}`;
  }
  const [tables, nats] = await Promise.all([lookups.routeTables(vpcId), optional(lookups.natGateways(vpcId))]);
  const live = tables.flatMap(({ routes }) => routes).filter(({ blackhole }) => !blackhole);
  const gateway = live.find(({ target }) => target.startsWith('igw-'))?.target;
  const nat = nats?.find(({ state, publicAddresses }) => state === 'available' && publicAddresses.length > 0);
  const natIsElsewhere = faultyTable === table && !table.subnetIds.includes(nat?.subnetId ?? '');
  const wantsGateway = faultyTable !== table || context.instance.publicIp !== null;
  const target =
    (wantsGateway && gateway && ['--gateway-id', gateway]) || (natIsElsewhere && nat && ['--nat-gateway-id', nat.id]);
  if (!target) {
    return `Create a NAT gateway in a public subnet and route to it. See what is there: ${routeOut.byHand(context)}`;
  }
  const verb = fault === 'no-route' ? 'create' : 'replace';
  return `Route it out: ${aws(context)`ec2 ${verb}-route --route-table-id ${faultyTable.id} --destination-cidr-block ${ANYWHERE} ${target}`}`;
}

async function missingEndpoints({ lookups, vpcId }: LiveContext, table: RouteTable): Promise<string[]> {
  const usable = (await lookups.endpoints(vpcId)).filter(
    ({ routeTableIds }) => routeTableIds?.includes(table.id) ?? true,
  );
  return EKS_SERVICES.filter((needed) => !usable.some(({ service }) => service === needed));
}

function addEndpoint(context: LiveContext, table: RouteTable, service: string): string {
  const { region, vpcId, subnetId, instance } = context;
  const name = `${region.startsWith('cn-') && service !== 's3' ? 'cn.' : ''}com.amazonaws.${region}.${service}`;
  const placement =
    service === 's3'
      ? ['--route-table-ids', table.id]
      : [
          '--vpc-endpoint-type',
          'Interface',
          '--subnet-ids',
          subnetId,
          '--security-group-ids',
          ...instance.securityGroupIds,
        ];
  return `Add each endpoint, starting with: ${aws(context)`ec2 create-vpc-endpoint --vpc-id ${vpcId} --service-name ${name} ${placement}`}`;
}

/** With a private API and no internet, an EKS node needs VPC endpoints. */
async function withoutInternet(
  context: LiveContext,
  missing: string[],
  why: string,
  advice: string,
  doubt: string,
): Promise<Verdict> {
  const detail = `${why} The VPC has no endpoint for ${missing.join(', ')}.`;
  if (!missing.includes('ec2')) {
    return fail('image-pull-failed', false, `${detail} System images from ECR cannot be pulled.`, advice);
  }
  const unsure = doubt || (await mightWorkAround(context, 'proxy', 'instanceIdName'));
  return fail('aws-api-unreachable', unsure === '', detail + unsure, advice);
}

/** A dead route, or a public subnet without a public address, never is. */
function mayBeByDesign({ fault, table, faultyTable }: Closed): boolean {
  return fault === 'no-route' && faultyTable === table;
}

async function judgeClosed(context: LiveContext, way: Closed, path: ApiPath): Promise<Verdict> {
  const why = sentence(way.why);
  const hasIpv6 = context.instance.addresses.some((address) => address.includes(':'));
  const side = [...sideRoutes(way.table), ...sideRoutes(way.faultyTable)].find(
    ({ destination }) => hasIpv6 || !destination.includes(':'),
  );
  const aside = side
    ? ` ${side.destination} goes to ${describeTarget(side.target)}, which may lead to a proxy or to endpoints.`
    : '';
  const lookup = path.kind === 'public' ? Promise.resolve(EKS_SERVICES) : missingEndpoints(context, way.table);
  const missing = await (mayBeByDesign(way) ? lookup : optional(lookup));
  if (missing === undefined) {
    return fail('aws-api-unreachable', false, `${why} The VPC's endpoints are unread.`, await mendRoute(context, way));
  }
  if (path.kind === 'private' && missing.length === 0) {
    return pass(`${why} VPC endpoints serve ${EKS_SERVICES.join(', ')}, and the API has a private endpoint.`);
  }
  const byDesign = mayBeByDesign(way);
  if (byDesign && side) return notChecked(why + aside);

  const advice = await mendRoute(context, way);
  if (path.kind === 'public') {
    const unsure = aside || path.doubt || (await mightWorkAround(context, 'proxy'));
    return fail('api-unreachable', unsure === '', `${why} The API has only a public endpoint.${unsure}`, advice);
  }
  const usesEndpoints = byDesign && missing.length < EKS_SERVICES.length - 1;
  if (path.kind === 'private') {
    const fix = usesEndpoints ? addEndpoint(context, way.table, missing[0] ?? '') : advice;
    return withoutInternet(context, missing, why, fix, aside || path.doubt);
  }
  if (usesEndpoints) return notChecked(`${why} The VPC has endpoints, and what this installer needs is unknown.`);
  const cause = needsAwsIdentity(context) ? 'aws-api-unreachable' : 'artifact-unreachable';
  return fail(
    cause,
    false,
    `${why} A join that uses a proxy, or needs nothing from outside the VPC, would still work.`,
    advice,
  );
}

/** The other checks follow the path to the API, which for a private endpoint says nothing of the path to AWS. */
async function filteredOut(
  context: LiveContext,
): Promise<{ detail: string; advice: string; certain: boolean } | undefined> {
  const own = await optional(rulesOf(context, context.instance.securityGroupIds));
  if (own && groupCoverage(own.outbound, INTERNET, HTTPS) === 'none') {
    const detail = `The instance's security groups (${own.names}) do not allow TCP ${HTTPS} out to the internet.`;
    return { detail, advice: allowOut(context, own.first, ANYWHERE), certain: true };
  }
  const obstacle = await optional(obstacleToInternet(context));
  if (obstacle?.advice === undefined) return undefined;
  return { detail: obstacle.detail, advice: obstacle.advice, certain: obstacle.blocks === 'all' };
}

export const routeOut: Check = {
  id: 'route-out',
  title: 'A route out, or VPC endpoints',
  byHand: (context) => aws(context)`ec2 describe-route-tables --filters Name=vpc-id,Values=${context.vpcId}`,
  async judge(context) {
    const unread: ApiPath = { kind: 'not-eks' };
    const [way, path = unread] = await Promise.all([
      findWayOut(context.lookups, context.instance),
      optional(findApiPath(context)),
    ]);
    if (path.kind === 'unknown' && way.kind !== 'open') return notChecked(path.why);
    if (way.kind === 'unknown') return notChecked(`${sentence(way.why)} What lies beyond cannot be seen from here.`);
    if (way.kind === 'closed') {
      const verdict = await judgeClosed(context, way, path);
      return mayBeByDesign(way) ? unlessProxied(context, verdict) : verdict;
    }

    const open = `${context.subnetId} reaches the internet through ${way.via}.`;
    const filter = path.kind === 'private' ? await filteredOut(context) : undefined;
    if (path.kind !== 'private' || filter === undefined) return pass(open);
    const missing = await missingEndpoints(context, way.table);
    if (missing.length === 0) return pass(`${filter.detail} VPC endpoints serve ${EKS_SERVICES.join(', ')}.`);
    if (sideRoutes(way.table).length > 0) return notChecked(`${filter.detail} Endpoints in another VPC may serve.`);
    const doubt = filter.certain ? path.doubt : ' The machine might use other ports.';
    return unlessProxied(context, await withoutInternet(context, missing, filter.detail, filter.advice, doubt));
  },
};
