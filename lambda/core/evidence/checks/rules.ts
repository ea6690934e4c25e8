// How much TCP traffic the rules of security groups and network ACLs let through. Only IPv4 is examined.
import { excludeCidr, overlapCidr } from 'cidr-tools';
import { sortBy, uniq } from 'es-toolkit';
import type { AclRule, GroupRule, PortRange } from '../../model/inspector.js';

export type Coverage = 'all' | 'some' | 'none';

/** The other end of a connection: somewhere in these CIDRs, with these security groups. */
export interface Peer {
  cidrs: string[];
  groupIds: string[];
}

export const HTTPS = 443;
export const ANYWHERE = '0.0.0.0/0';

const PRIVATE = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16'];
const RESERVED = ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '198.18.0.0/15', '224.0.0.0/3'];
export const INTERNET: Peer = { cidrs: excludeCidr(ANYWHERE, [...PRIVATE, ...RESERVED]), groupIds: [] };

/** Keeps the IPv4 addresses and CIDRs, and drops IPv6 and the ids of groups and prefix lists. */
export const onlyIpv4 = (values: string[]): string[] => values.filter((value) => /^[\d./]+$/.test(value));

export const hasPort = ({ from, to }: PortRange, port: number): boolean => from <= port && port <= to;

/** A rule that names a prefix list makes it at least `some`, since the list might hold anything. */
export function groupCoverage(rules: GroupRule[], { cidrs, groupIds }: Peer, port: number): Coverage {
  const peers = rules.filter(({ ports }) => hasPort(ports, port)).map(({ peer }) => peer);
  if (peers.some((id) => groupIds.includes(id))) return 'all';
  const open = onlyIpv4(peers);
  if (overlapCidr(cidrs, open)) return excludeCidr(cidrs, open).length === 0 ? 'all' : 'some';
  return peers.some((id) => id.startsWith('pl-')) ? 'some' : 'none';
}

/** The lowest-numbered rule that matches decides, and no match denies. `deniedBy` is the first rule to deny any of it. */
export function aclCoverage(rules: AclRule[], cidrs: string[], ports: PortRange): [Coverage, deniedBy?: number] {
  const ordered = sortBy(rules, ['number']);
  // The answer can change only at a port where a rule begins or ends.
  const edges = uniq([ports.from, ...rules.flatMap((rule) => [rule.ports.from, rule.ports.to + 1])]);
  const matched = new Set<AclRule>();
  let anyUnmatched = false;
  for (const port of edges.filter((edge) => hasPort(ports, edge))) {
    let rest = cidrs;
    for (const rule of ordered) {
      if (!hasPort(rule.ports, port) || !overlapCidr(rest, rule.cidr)) continue;
      matched.add(rule);
      rest = excludeCidr(rest, rule.cidr);
    }
    anyUnmatched ||= rest.length > 0;
  }
  const deniedBy = ordered.find((rule) => !rule.allow && matched.has(rule))?.number;
  if (![...matched].some(({ allow }) => allow)) return ['none', deniedBy];
  return [anyUnmatched || deniedBy !== undefined ? 'some' : 'all', deniedBy];
}
