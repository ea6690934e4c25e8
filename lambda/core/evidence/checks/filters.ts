// What security groups and network ACLs do to TCP between ranges of IPv4 addresses.
import type { Instance } from '../../model/machines.js';
import type { AclRule, GroupRule, Range } from '../../model/inspector.js';

export type Coverage = 'all' | 'some' | 'none';

/** The other end of a connection: somewhere in these addresses, with these security groups. */
export interface Peer {
  addresses: Range[];
  groupIds: string[];
}

/** Empty for anything but an IPv4 address or CIDR. */
export function rangesOf(...cidrs: (string | null)[]): Range[] {
  return cidrs.flatMap((cidr) => {
    const match = /^(\d+)\.(\d+)\.(\d+)\.(\d+)(?:\/(\d+))?$/.exec(cidr ?? '');
    if (match === null) return [];
    const address = match.slice(1, 5).reduce((sum, byte) => sum * 256 + Number(byte), 0);
    const size = 2 ** (32 - Number(match[5] ?? 32));
    const from = address - (address % size);
    return [{ from, to: from + size - 1 }];
  });
}

export function ipv4Of({ addresses }: Instance): string | undefined {
  return addresses.find((address) => rangesOf(address).length > 0);
}

export function overlaps(one: Range[], other: Range[]): boolean {
  return one.some((a) => other.some((b) => a.from <= b.to && b.from <= a.to));
}

export function holds({ from, to }: Range, point: number): boolean {
  return from <= point && point <= to;
}

/** The first point of each stretch of `whole` that no edge of `cuts` divides. */
function stretches(whole: Range[], cuts: Range[]): number[] {
  const edges = cuts.flatMap(({ from, to }) => [from, to + 1]);
  return [...new Set(whole.flatMap((range) => [range.from, ...edges.filter((edge) => holds(range, edge))]))];
}

const NOT_PUBLIC = rangesOf(
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12'],
  ...['192.168.0.0/16', '198.18.0.0/15', '224.0.0.0/3'],
);

export const INTERNET: Peer = {
  addresses: NOT_PUBLIC.slice(1).map(({ from }, index) => ({ from: (NOT_PUBLIC[index]?.to ?? 0) + 1, to: from - 1 })),
  groupIds: [],
};

function coverageOf(allowed: boolean[]): Coverage {
  if (!allowed.includes(true)) return 'none';
  return allowed.includes(false) ? 'some' : 'all';
}

/** A rule that names a prefix list makes it at least `some`, since the list might hold anything. */
export function groupCoverage(rules: GroupRule[], peer: Peer, port: number): Coverage {
  const peers = rules.filter(({ ports }) => holds(ports, port)).map((rule) => rule.peer);
  if (peers.some((id) => peer.groupIds.includes(id))) return 'all';
  const open = rangesOf(...peers);
  const coverage = coverageOf(stretches(peer.addresses, open).map((at) => open.some((range) => holds(range, at))));
  return coverage === 'none' && peers.some((id) => id.startsWith('pl-')) ? 'some' : coverage;
}

/** The lowest-numbered rule that matches decides, and no match denies. `deniedBy` is the first rule that denies any of it. */
export function aclCoverage(
  rules: AclRule[],
  addresses: Range[],
  ports: Range,
): { coverage: Coverage; deniedBy: number | undefined } {
  const ordered = rules
    .flatMap((rule) => rangesOf(rule.cidr).map((range) => ({ ...rule, range })))
    .sort((a, b) => a.number - b.number);
  const [addressCuts, portCuts] = [ordered.map((rule) => rule.range), ordered.map((rule) => rule.ports)];
  const deciders = stretches(addresses, addressCuts).flatMap((address) =>
    stretches([ports], portCuts).map((port) =>
      ordered.find((rule) => holds(rule.range, address) && holds(rule.ports, port)),
    ),
  );
  return {
    coverage: coverageOf(deciders.map((rule) => rule?.allow ?? false)),
    deniedBy: ordered.find((rule) => !rule.allow && deciders.includes(rule))?.number,
  };
}
