// Where the instance finds the Kubernetes API, as far as can be told from outside.
import type { LiveContext } from './check.js';
import { ipv4Of } from './filters.js';
import type { DhcpOptions, EksCluster } from '../../model/inspector.js';
import { optional } from './lookups.js';

export const HTTPS = 443;

export type ApiPath =
  | { kind: 'private' | 'public'; cluster: EksCluster; doubt: string }
  /** Outside EKS, the address is in the user data or behind a load balancer. */
  | { kind: 'not-eks' }
  | { kind: 'unknown'; why: string };

export function usesAmazonDns(options: DhcpOptions | null): boolean {
  return options === null || options.servers.every((server) => server === 'AmazonProvidedDNS');
}

/** `doubt` is a sentence on why the traffic might go another way, or empty. */
export async function findApiPath({ eks, instance, vpcId, lookups, cluster: { name } }: LiveContext): Promise<ApiPath> {
  if (ipv4Of(instance) === undefined) return { kind: 'unknown', why: 'The instance has no IPv4 address.' };
  if (!eks) return { kind: 'not-eks' };
  const cluster = await lookups.eksCluster(name);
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
