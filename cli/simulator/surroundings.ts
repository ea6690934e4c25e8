// A scenario's `account`: the VPC, images, profiles and EKS cluster around its instances. Left out, it is a healthy one.
import * as z from 'zod';
import { systemOf } from '../../lambda/core/evidence/checks/platform.js';
import { AUTHENTICATION_MODES, AUTO_NODE_POLICY } from '../../lambda/core/model/inspector.js';

const NODE_CONFIG = `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: demo
    apiServerEndpoint: https://api.demo.example
    certificateAuthority: c2ltdWxhdGVk
    cidr: 172.20.0.0/16
`;

/** What a simulated instance has unless its scenario says otherwise. No check objects to any of it. */
export const SIMULATED_DEFAULTS = {
  partition: 'aws',
  account: '111122223333',
  region: 'us-east-1',
  vpcId: 'vpc-0sim',
  subnetId: 'subnet-0sim',
  subnetCidr: '10.0.0.0/16',
  securityGroupId: 'sg-0sim',
  imageId: 'ami-0sim',
  profileArn: 'arn:aws:iam::111122223333:instance-profile/node',
  roleArn: 'arn:aws:iam::111122223333:role/node',
  kubernetesVersion: '1.33',
  userData: NODE_CONFIG,
} as const;

/** For an instance whose scenario gives none, so that naming an image is no fault in itself. */
export function soundUserData(name = ''): string {
  const system = systemOf({ id: '', name, public: true });
  if (system === 'ubuntu' || system === 'flatcar') return '#!/bin/bash\nkubeadm join --config /etc/kubeadm.yaml\n';
  if (system === 'windows') return '<powershell>Start-EKSBootstrap.ps1 -EKSClusterName demo</powershell>';
  return system === 'talos' ? 'apiVersion: v1alpha1\nkind: SideroLinkConfig\n' : NODE_CONFIG;
}

const CLUSTER_GROUP = 'sg-0cluster';
const CLUSTER_SUBNET = 'subnet-0cluster';
const PUBLIC_SUBNET = 'subnet-0public';
const NAT = 'nat-0sim';
const ANYWHERE = '0.0.0.0/0';

const id = (prefix: string): z.ZodString =>
  z.string().startsWith(`${prefix}-`, `expected an id that starts ${prefix}-`);
const CIDR = z.union([z.cidrv4(), z.cidrv6()]);

function cidrOr(...prefixes: string[]): z.ZodString {
  const expected = ['a CIDR such as 10.0.0.0/16', ...prefixes.map((prefix) => `${prefix}-…`)].join(', or ');
  const fits = (text: string): boolean =>
    CIDR.safeParse(text).success || prefixes.some((prefix) => text.startsWith(`${prefix}-`));
  return z.string().refine(fits, `expected ${expected}`);
}
const cidr = cidrOr();

const PORTS = 'expected a port, a range such as "1024-65535", or "all"';
const ports = z
  .union([z.int(), z.string().regex(/^(?:all|\d+(?:-\d+)?)$/, PORTS)], PORTS)
  .default('all')
  .transform((written) => {
    const [from = 0, to = from] = written === 'all' ? [0, 65535] : String(written).split('-').map(Number);
    return { from, to };
  })
  .refine(({ from, to }) => from >= 0 && from <= to && to <= 65535, PORTS);

const groupRules = z.array(z.strictObject({ peer: cidrOr('sg', 'pl'), ports })).prefault([{ peer: ANYWHERE }]);

const aclRules = z
  .array(
    z.strictObject({
      number: z.int().min(1).max(32766),
      allow: z.boolean().default(true),
      cidr: cidr.default(ANYWHERE),
      ports,
    }),
  )
  .prefault([{ number: 100 }]);

const route = z.strictObject({
  destination: cidrOr('pl').default(ANYWHERE),
  target: z.string().regex(/^[a-z]+-\w+$/, 'expected an id such as nat-0sim, igw-0sim or tgw-0a'),
  blackhole: z.boolean().default(false),
});

const subnet = z.strictObject({
  cidr: z.cidrv4().optional(),
  freeAddresses: z.int().min(0).default(4000),
  routes: z.array(route).optional(),
  acl: z.strictObject({ inbound: aclRules, outbound: aclRules }).prefault({}),
});

const natGateway = z.strictObject({
  subnet: id('subnet').default(PUBLIC_SUBNET),
  state: z.enum(['pending', 'available', 'failed', 'deleting', 'deleted']).default('available'),
  publicIp: z.ipv4().nullable().default('198.51.100.7'),
});

/** The entries written are added to the default ones, and replace those of the same id. */
function withDefaults<Entry extends z.ZodType>(
  key: z.ZodString,
  entry: Entry,
  defaults: Record<string, z.input<Entry>>,
) {
  const parsed = z.record(key, entry).parse(defaults);
  return z
    .record(key, entry)
    .default({})
    .transform((written) => ({ ...parsed, ...written }));
}

const DEFAULT_CIDRS: Record<string, string> = {
  [SIMULATED_DEFAULTS.subnetId]: SIMULATED_DEFAULTS.subnetCidr,
  [CLUSTER_SUBNET]: '10.1.0.0/24',
  [PUBLIC_SUBNET]: '10.1.1.0/24',
};

const subnets = withDefaults(
  id('subnet'),
  subnet,
  Object.fromEntries(Object.keys(DEFAULT_CIDRS).map((key) => [key, {}])),
).transform((all) =>
  Object.entries(all).map(([subnetId, { cidr: written, routes, ...rest }]) => ({
    ...rest,
    id: subnetId,
    // Simulated instances take their addresses from one range, whichever subnet they are in.
    cidr: written ?? DEFAULT_CIDRS[subnetId] ?? SIMULATED_DEFAULTS.subnetCidr,
    routes: routes ?? [route.parse({ target: subnetId === PUBLIC_SUBNET ? 'igw-0sim' : NAT })],
  })),
);

const eks = z.strictObject({
  version: z
    .string()
    .regex(/^1\.\d+$/, 'expected a version such as "1.33"')
    .default(SIMULATED_DEFAULTS.kubernetesVersion),
  vpc: id('vpc').default(SIMULATED_DEFAULTS.vpcId),
  subnets: z.array(id('subnet')).min(1).default([CLUSTER_SUBNET]),
  securityGroups: z.array(id('sg')).min(1).default([CLUSTER_GROUP]),
  endpoint: z.enum(['public', 'private', 'both']).default('both'),
  publicAccessCidrs: z.array(cidr).default([ANYWHERE]),
  ipv6: z.boolean().default(false),
  authenticationMode: z.enum(AUTHENTICATION_MODES).default('API'),
  accessEntries: z
    .array(
      z.strictObject({
        role: z.string().startsWith('arn:'),
        type: z.string().default('EC2_LINUX'),
        hasGrants: z.boolean().default(false),
        /** Of an entry of type `EC2`. */
        policies: z.array(z.string()).default([AUTO_NODE_POLICY]),
      }),
    )
    .prefault([{ role: SIMULATED_DEFAULTS.roleArn }]),
});

export const surroundingsSchema = z
  .strictObject({
    dns: z.strictObject({ resolution: z.boolean().default(true), hostnames: z.boolean().default(true) }).prefault({}),
    dhcp: z
      .strictObject({
        domain: z.string().default('ec2.internal'),
        servers: z.array(z.string()).default(['AmazonProvidedDNS']),
      })
      .prefault({}),
    /** Another account's id makes the VPC a shared one. */
    vpcOwner: z
      .string()
      .regex(/^\d{12}$/, 'expected an account id of 12 digits')
      .default(SIMULATED_DEFAULTS.account),
    subnets,
    natGateways: withDefaults(id('nat'), natGateway, { [NAT]: {} }),
    endpoints: z.array(z.string()).default([]),
    securityGroups: withDefaults(id('sg'), z.strictObject({ inbound: groupRules, outbound: groupRules }), {
      [SIMULATED_DEFAULTS.securityGroupId]: {},
      [CLUSTER_GROUP]: {},
    }),
    images: withDefaults(id('ami'), z.strictObject({ name: z.string(), public: z.boolean().default(true) }), {
      [SIMULATED_DEFAULTS.imageId]: {
        name: `amazon-eks-node-al2023-x86_64-standard-${SIMULATED_DEFAULTS.kubernetesVersion}-v20250920`,
      },
    }),
    /** By profile name. A profile that is not listed holds the role of its own name. */
    profiles: z.record(z.string(), z.string().startsWith('arn:').nullable()).default({}),
    eks: eks.prefault({}),
  })
  .superRefine((account, context) => {
    const described = [...account.subnets.map((one) => one.id), ...Object.keys(account.securityGroups)];
    const natSubnets = Object.values(account.natGateways).map((nat) => nat.subnet);
    for (const named of [...account.eks.subnets, ...account.eks.securityGroups, ...natSubnets]) {
      if (described.includes(named)) continue;
      context.addIssue({ code: 'custom', message: `${named} is used, but is not under subnets or securityGroups` });
    }
  })
  .prefault({});

export type Surroundings = z.output<typeof surroundingsSchema>;
