import { aclCoverage } from '../../lambda/core/evidence/checks/rules.js';
import { fc } from '../support/fuzz.js';
import { anInstance, BEHIND_PROXY, judges, NOT_EKS, PRIVATE_IMAGE } from './support.js';

const PROVEN = 'proves api-unreachable';
const SUSPECT = 'suspects api-unreachable';
const PUBLIC = { eks: { endpoint: 'public' } };
const admits = (inbound, more = {}) => ({ securityGroups: { 'sg-0cluster': { inbound } }, ...more });
const sends = (outbound, more = {}) => ({ securityGroups: { 'sg-0sim': { outbound } }, ...more });
const server = { id: 'i-0cp', subnetId: 'subnet-0cluster', addresses: ['10.1.0.9'], securityGroupIds: ['sg-0cluster'] };
const selfManaged = { cluster: NOT_EKS, subject: { controlPlaneInstances: [anInstance(server)] } };
const ownDns = { dhcp: { servers: ['10.9.0.2'] } };

// prettier-ignore
judges('security-groups', [
  ['a cluster group that admits only itself', PROVEN, { account: admits([{ peer: 'sg-0cluster' }]) },
    '`aws ec2 authorize-security-group-ingress --group-id sg-0cluster --protocol tcp --port 443 --source-group sg-0sim --region us-east-1`'],
  ['a rule for another port', PROVEN, { account: admits([{ peer: 'sg-0sim', ports: 6443 }]) }],
  ['a rule for other addresses', PROVEN, { account: admits([{ peer: '10.0.0.6/31' }]) }],
  ['a rule for its group', 'pass', { account: admits([{ peer: 'sg-0sim', ports: '400-443' }]) }],
  ['a rule for its address', 'pass', { account: admits([{ peer: '10.0.0.4/31', ports: 443 }]) }],
  ['a rule in a second group of the cluster', 'pass', { account: admits([], { eks: { securityGroups: ['sg-0cluster', 'sg-0sim'] } }) }],
  ['a prefix list', 'not-checked', { account: admits([{ peer: 'pl-0a', ports: 443 }]) }, 'prefix list'],
  ['no way out of its own group', PROVEN, { account: sends([{ peer: '0.0.0.0/0', ports: 80 }]) }, 'authorize-security-group-egress --group-id sg-0sim'],
  ["a way out to half of the endpoint's subnet", 'not-checked', { account: sends([{ peer: '10.1.0.0/25' }]) }],
  ['a way out in two halves', 'pass', { account: sends([{ peer: '10.1.0.0/25' }, { peer: '10.1.0.128/25' }]) }],
  ['a closed kubelet port', 'pass', { account: { securityGroups: { 'sg-0sim': { inbound: [] } } } }, '10250'],
  ['a closed cluster group that a public endpoint does not use', 'pass', { account: admits([], PUBLIC) }],
  ['a public endpoint and only private ways out', PROVEN, { account: sends([{ peer: '10.0.0.0/8' }], PUBLIC) }],
  ['a public endpoint and a proxy', 'not-checked', { account: sends([{ peer: '10.0.0.0/8' }], PUBLIC), userData: BEHIND_PROXY }, 'proxy'],
  ['both endpoints and DNS servers of its own', SUSPECT, { account: admits([], ownDns) }, 'public endpoint'],
  ['only a private endpoint and DNS servers of its own', PROVEN, { account: admits([], { ...ownDns, eks: { endpoint: 'private' } }) }],
  ['a closed group and a proxy', SUSPECT, { account: admits([]), userData: BEHIND_PROXY }],
  ['a closed group and an image that may hold a proxy', SUSPECT, { account: admits([], PRIVATE_IMAGE) }],
  ['a closed group in an IPv6 cluster', SUSPECT, { account: admits([], { eks: { ipv6: true } }) }],
  ['an IPv6-only instance', 'not-checked', { account: admits([]), instance: { addresses: ['2001:db8::5'] } }],
  ['a cluster in a peered VPC', 'not-checked', { account: admits([], { eks: { vpc: 'vpc-0other' } }) }],
  ['a group that is not visible', 'not-checked', { account: sends([]), instance: { securityGroupIds: ['sg-0sim', 'sg-0hidden'] } }],
  ['an open self-managed control plane', 'pass', { ...selfManaged, account: admits([{ peer: 'sg-0sim', ports: 6443 }]) }],
  ['a control plane that admits a load balancer', 'not-checked', { ...selfManaged, account: admits([{ peer: 'sg-0lb', ports: 6443 }]) }, 'load balancer'],
  ['a control plane that admits only an office', SUSPECT, { ...selfManaged, account: admits([{ peer: '198.51.100.0/24' }]) }, '--port 6443'],
  ['an unknown control plane', 'not-checked', { cluster: NOT_EKS }],
  ['an unknown control plane and no way out at all', PROVEN, { cluster: NOT_EKS, account: sends([]) }],
]);

const acl = (subnet, rules, more = {}) => ({ subnets: { [subnet]: { acl: rules } }, ...more });
const deny = (number, more) => ({ number, allow: false, ...more });
const twoSubnets = { eks: { subnets: ['subnet-0cluster', 'subnet-0public'] } };

// prettier-ignore
judges('network-acls', [
  ['a deny before the allow', PROVEN, { account: acl('subnet-0sim', { outbound: [{ number: 100 }, deny(50, { ports: 443 })] }) },
    'rule 50', 'create-network-acl-entry --network-acl-id acl-0sim --egress --rule-number 49 --protocol tcp --port-range From=443,To=443 --cidr-block 10.1.0.0/24'],
  ['a deny after the allow', 'pass', { account: acl('subnet-0sim', { outbound: [deny(200), { number: 100 }] }) }],
  ['a deny in the very first place', PROVEN, { account: acl('subnet-0sim', { outbound: [deny(1)] }) }, 'replace-network-acl-entry', '--rule-number 1 '],
  ['replies that cannot come in', PROVEN, { account: acl('subnet-0sim', { inbound: [{ number: 100, ports: 443 }] }) }, '--ingress', 'From=1024,To=65535'],
  ["replies that cannot leave the API's subnet", PROVEN, { account: acl('subnet-0cluster', { outbound: [] }) }, '--cidr-block 10.0.0.0/16'],
  ['a deny for this one address', PROVEN, { account: acl('subnet-0cluster', { inbound: [deny(9, { cidr: '10.0.0.5/32' }), { number: 100 }] }) }, '10.0.0.5/32'],
  ['a deny for a neighbour', 'pass', { account: acl('subnet-0cluster', { inbound: [deny(9, { cidr: '10.0.0.6/32' }), { number: 100 }] }) }],
  ["only Linux's source ports", 'pass', { account: acl('subnet-0sim', { inbound: [{ number: 100, ports: '32768-61000' }] }) }],
  ['only unusual source ports', SUSPECT, { account: acl('subnet-0sim', { inbound: [{ number: 100, ports: '1024-5000' }] }) }],
  ['some of the source ports', 'not-checked', { account: acl('subnet-0sim', { inbound: [{ number: 100, ports: '49152-65535' }] }) }],
  ["Windows' source ports on Windows", 'pass', { account: acl('subnet-0sim', { inbound: [{ number: 100, ports: '49152-65535' }] }), instance: { windows: true } }],
  ['an IPv6 deny', 'pass', { account: acl('subnet-0sim', { outbound: [deny(1, { cidr: '::/0' }), { number: 100 }] }) }],
  ["a closed ACL around the API's own subnet", 'pass', { account: acl('subnet-0sim', { outbound: [] }, { eks: { subnets: ['subnet-0sim'] } }) }],
  ["one of the API's two subnets closed", 'not-checked', { account: acl('subnet-0cluster', { inbound: [] }, twoSubnets) }],
  ["a closed NAT gateway's subnet before a public endpoint", PROVEN, { account: acl('subnet-0public', { outbound: [] }, PUBLIC) }, 'acl-0public'],
  ['a block list before a public endpoint', 'not-checked', { account: acl('subnet-0sim', { outbound: [deny(1, { cidr: '203.0.113.0/24' }), { number: 100 }] }, PUBLIC) }],
  ['a closed way to a self-managed control plane', SUSPECT, { ...selfManaged, account: acl('subnet-0cluster', { inbound: [] }) }],
  ['a self-managed control plane on port 443', 'pass', { ...selfManaged, account: acl('subnet-0cluster', { inbound: [{ number: 1, ports: 443 }] }) }],
  ['an open ACL and an unknown control plane', 'pass', { cluster: NOT_EKS }],
  ['a narrow ACL and an unknown control plane', 'not-checked', { cluster: NOT_EKS, account: acl('subnet-0sim', { inbound: [{ number: 1, ports: 22 }] }) }],
]);

it('judges an ACL as trying every address and port would', () => {
  const ports = fc.tuple(fc.nat(7), fc.nat(7)).map(([a, b]) => ({ from: Math.min(a, b), to: Math.max(a, b) }));
  const rule = fc.record({ number: fc.nat(99), allow: fc.boolean(), host: fc.nat(15), bits: fc.nat(4), ports });
  fc.assert(
    fc.property(fc.uniqueArray(rule, { selector: ({ number }) => number }), ports, (rules, asked) => {
      const ordered = rules.toSorted((a, b) => a.number - b.number);
      const answers = new Set();
      for (let host = 0; host < 16; host++) {
        for (let port = asked.from; port <= asked.to; port++) {
          const matches = (r) => r.host >> r.bits === host >> r.bits && r.ports.from <= port && port <= r.ports.to;
          answers.add(ordered.find(matches)?.allow ? 'all' : 'none');
        }
      }
      const written = rules.map((r) => ({ ...r, cidr: `10.0.0.${r.host}/${32 - r.bits}` }));
      const [coverage] = aclCoverage(written, ['10.0.0.0/28'], asked);
      expect(coverage).toBe(answers.size === 2 ? 'some' : [...answers][0]);
    }),
  );
});
