// Which endpoint of the Kubernetes API the instance uses, as far as can be told from outside.
import { overlapCidr } from 'cidr-tools';
import type { DhcpOptions, EksCluster } from '../../model/inspector.js';
import { notChecked, pass, type Check, type LaunchContext } from './check.js';
import { findEgress } from './egress.js';
import { optional } from './lookups.js';
import { apiUnreachable, unlessProxied } from './platform.js';
import { ANYWHERE, onlyIpv4 } from './rules.js';

export type ApiEndpoint =
  /** `doubt` is a sentence on why the traffic might go another way, or empty. */
  | { kind: 'private' | 'public'; cluster: EksCluster; doubt: string }
  /** Outside EKS, the address is in the user data or behind a load balancer. */
  | { kind: 'not-eks' }
  | { kind: 'unknown'; why: string };

/** Stands for the public address that a machine gets only at its launch. */
export const POOL_ADDRESS = "an address from Amazon's pool";

export function usesAmazonDns(options: DhcpOptions | null): boolean {
  return options === null || options.servers.every((server) => server === 'AmazonProvidedDNS');
}

export async function findApiEndpoint(context: LaunchContext): Promise<ApiEndpoint> {
  const { eks, addresses, vpcId, lookups } = context;
  if (onlyIpv4(addresses).length === 0) return { kind: 'unknown', why: 'The instance has no IPv4 address.' };
  if (!eks) return { kind: 'not-eks' };
  const cluster = await lookups.eksCluster(context.cluster.name);
  const doubt = cluster.ipv6 ? ' The cluster uses IPv6, whose rules and routes are not examined.' : '';
  if (!cluster.privateAccess) return { kind: 'public', cluster, doubt };
  if (cluster.vpcId !== vpcId) {
    return { kind: 'unknown', why: `The private endpoint is in ${cluster.vpcId} and the instance in ${vpcId}.` };
  }
  if (!cluster.publicAccess) return { kind: 'private', cluster, doubt };

  // With both endpoints on, only the VPC's own resolver answers with the private one.
  const [dns, dhcp] = await Promise.all([optional(lookups.vpcDns(vpcId)), optional(lookups.dhcpOptions(vpcId))]);
  const certain = dns?.resolution && dns.hostnames && dhcp !== undefined && usesAmazonDns(dhcp);
  return { kind: 'private', cluster, doubt: certain ? doubt : ' Its DNS might answer with the public endpoint.' };
}

export const publicAccess: Check = {
  id: 'public-access',
  title: "The public endpoint's allow list",
  byHand: ({ aws, cluster }) => aws`eks describe-cluster --name ${cluster.name} --query cluster.resourcesVpcConfig`,
  async judge(context) {
    const { aws, lookups, cluster } = context;
    const api = await findApiEndpoint(context);
    if (api.kind !== 'public') return null;
    const allowed = api.cluster.publicAccessCidrs;
    if (allowed.includes(ANYWHERE)) return pass('The public endpoint admits every address.');
    const egress = await findEgress(lookups, context);
    if (egress.kind !== 'open') return notChecked(`The instance's public address is unknown: ${egress.why}.`);
    const refused = egress.sourceAddresses.filter(
      (address) => address === POOL_ADDRESS || !overlapCidr(address, allowed),
    );
    if (refused.length === 0) return pass(`The public endpoint admits ${egress.sourceAddresses.join(', ')}.`);
    const detail = `The API has only a public endpoint, whose publicAccessCidrs leave out ${refused.join(', ')} (through ${egress.via}).`;
    const advice = `Turn on the private endpoint: ${aws`eks update-cluster-config --name ${cluster.name} --resources-vpc-config endpointPrivateAccess=true`}`;
    const doubt = refused.length < egress.sourceAddresses.length ? ' Its other addresses are admitted.' : api.doubt;
    return unlessProxied(context, await apiUnreachable(context, { detail, advice, doubt }));
  },
};
