import * as EC2 from '@aws-sdk/client-ec2';
import * as EKS from '@aws-sdk/client-eks';
import { GetInstanceProfileCommand, IAMClient } from '@aws-sdk/client-iam';
import type { Inspector, InstanceStatus } from '../../core/model/inspector.js';
import { clientConfig, required, send, unlessAbsent, type Command } from './call.js';
import type { AwsClients } from './clients.js';
import { EC2_CALL_TIMEOUT } from './ec2-client.js';
import type { INSPECTOR_ACTIONS } from './inspector-actions.js';
import * as shapes from './inspector-shapes.js';
import { allPages, inChunks } from './paging.js';

/** So that a call which the role is not granted does not compile. */
type Action = (typeof INSPECTOR_ACTIONS)[keyof typeof INSPECTOR_ACTIONS][number];

const MAX_STATUS_IDS = 100;
const MAX_FILTER_VALUES = 200;
/** The most that DescribeRouteTables allows. Paged requests draw on a larger quota than unpaged ones. */
const PAGE_SIZE = 100;

const inVpc = (vpcId: string): EC2.Filter[] => [{ Name: 'vpc-id', Values: [vpcId] }];

export function createInspector({ ec2, eks }: Pick<AwsClients, 'ec2' | 'eks'>): Inspector {
  const iam = new IAMClient({ ...clientConfig(), region: ec2.config.region, credentials: ec2.config.credentials });

  /** One field of the reply, which must have it. */
  async function read<Reply, Key extends keyof Reply & string>(action: Action, command: Command<Reply>, key: Key) {
    const reply = action.startsWith('ec2:')
      ? await send(ec2, action, command, EC2_CALL_TIMEOUT)
      : await send(action.startsWith('eks:') ? eks : iam, action, command);
    return required(action, key, reply[key] ?? undefined);
  }

  /** Every page of `ec2:DescribeKEY`, whose replies list their items under that same key. */
  function list<Key extends string, Item>(
    key: Key & (`ec2:Describe${Key}` extends Action ? unknown : never),
    Describe: new (input: object) => Command<{ [_ in Key]?: Item[] } & { NextToken?: string }>,
    filters: { Filters: EC2.Filter[] } | { Filter: EC2.Filter[] },
  ): Promise<Item[]> {
    const action = `ec2:Describe${key}`;
    return allPages(action, async (NextToken) => {
      const page = await send(
        ec2,
        action,
        new Describe({ ...filters, MaxResults: PAGE_SIZE, NextToken }),
        EC2_CALL_TIMEOUT,
      );
      return { items: required<Item[]>(action, key, page[key]), next: page.NextToken };
    });
  }

  async function statuses(InstanceIds: string[]): Promise<InstanceStatus[]> {
    const command = new EC2.DescribeInstanceStatusCommand({ InstanceIds });
    const found = await unlessAbsent(
      /^InvalidInstanceID\./,
      read('ec2:DescribeInstanceStatus', command, 'InstanceStatuses'),
    );
    if (found !== null) return found.map(shapes.toStatus);
    // One unknown id fails the whole request, and there is no filter by id.
    return InstanceIds.length === 1 ? [] : inChunks(InstanceIds, Math.ceil(InstanceIds.length / 2), statuses);
  }

  async function dnsFlag(VpcId: string, flag: 'Support' | 'Hostnames'): Promise<boolean> {
    const command = new EC2.DescribeVpcAttributeCommand({ VpcId, Attribute: `enableDns${flag}` });
    const { Value } = await read('ec2:DescribeVpcAttribute', command, `EnableDns${flag}`);
    return required('ec2:DescribeVpcAttribute', 'value', Value);
  }

  return {
    statuses: (ids) => inChunks(ids, MAX_STATUS_IDS, statuses),

    async vpcDns(vpcId) {
      const [resolution, hostnames] = await Promise.all([dnsFlag(vpcId, 'Support'), dnsFlag(vpcId, 'Hostnames')]);
      return { resolution, hostnames };
    },

    async dhcpOptions(vpcId) {
      const [vpc] = await read('ec2:DescribeVpcs', new EC2.DescribeVpcsCommand({ VpcIds: [vpcId] }), 'Vpcs');
      const id = required('ec2:DescribeVpcs', 'VPC', vpc).DhcpOptionsId;
      if (!id?.startsWith('dopt-')) return null;
      const command = new EC2.DescribeDhcpOptionsCommand({ DhcpOptionsIds: [id] });
      const [options] = await read('ec2:DescribeDhcpOptions', command, 'DhcpOptions');
      return shapes.toDhcpOptions(required('ec2:DescribeDhcpOptions', 'option set', options));
    },

    subnets: async (id) =>
      (await list('Subnets', EC2.DescribeSubnetsCommand, { Filters: inVpc(id) })).map(shapes.toSubnet),
    routeTables: async (id) =>
      (await list('RouteTables', EC2.DescribeRouteTablesCommand, { Filters: inVpc(id) })).map(shapes.toRouteTable),
    networkAcls: async (id) =>
      (await list('NetworkAcls', EC2.DescribeNetworkAclsCommand, { Filters: inVpc(id) })).map(shapes.toNetworkAcl),
    natGateways: async (id) =>
      (await list('NatGateways', EC2.DescribeNatGatewaysCommand, { Filter: inVpc(id) })).map(shapes.toNatGateway),
    endpoints: async (id) =>
      (await list('VpcEndpoints', EC2.DescribeVpcEndpointsCommand, { Filters: inVpc(id) })).flatMap(shapes.toEndpoints),

    securityGroups: (ids) =>
      inChunks(ids, MAX_FILTER_VALUES, async (Values) => {
        const Filters = [{ Name: 'group-id', Values }];
        return (await list('SecurityGroups', EC2.DescribeSecurityGroupsCommand, { Filters })).map(
          shapes.toSecurityGroup,
        );
      }),

    async image(id) {
      const command = new EC2.DescribeImagesCommand({ ImageIds: [id], IncludeDeprecated: true, IncludeDisabled: true });
      const image = (await unlessAbsent(/^InvalidAMIID\./, read('ec2:DescribeImages', command, 'Images')))?.[0];
      return image ? { id, name: image.Name ?? id, public: image.Public ?? false } : null;
    },

    async profileRole(profileArn) {
      const command = new GetInstanceProfileCommand({ InstanceProfileName: profileArn.split('/').at(-1) });
      const profile = await unlessAbsent(/^NoSuchEntity/, read('iam:GetInstanceProfile', command, 'InstanceProfile'));
      return profile?.Roles?.[0]?.Arn ?? null;
    },

    async eksCluster(name) {
      const cluster = await read('eks:DescribeCluster', new EKS.DescribeClusterCommand({ name }), 'cluster');
      return shapes.toEksCluster(cluster, required('eks:DescribeCluster', 'VPC', cluster.resourcesVpcConfig));
    },

    async accessEntry(clusterName, principalArn) {
      const describe = new EKS.DescribeAccessEntryCommand({ clusterName, principalArn });
      const entry = await unlessAbsent(/^ResourceNotFound/, read('eks:DescribeAccessEntry', describe, 'accessEntry'));
      if (entry === null) return null;
      const { type = 'STANDARD', kubernetesGroups = [] } = entry;
      // The other types take no access policies.
      if (type !== 'STANDARD' && type !== 'EC2') return { type, hasGrants: false, policies: [] };
      const command = new EKS.ListAssociatedAccessPoliciesCommand({ clusterName, principalArn });
      const associated = await read('eks:ListAssociatedAccessPolicies', command, 'associatedAccessPolicies');
      const policies = associated.map(({ policyArn = '' }) => policyArn.replace(/^.*\//, ''));
      const ownGroups = kubernetesGroups.filter((group) => type === 'STANDARD' || group !== 'system:nodes');
      return { type, hasGrants: policies.length + ownGroups.length > 0, policies };
    },
  };
}
