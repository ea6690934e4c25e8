import {
  DescribeDhcpOptionsCommand,
  DescribeImagesCommand,
  DescribeInstanceStatusCommand,
  DescribeNatGatewaysCommand,
  DescribeNetworkAclsCommand,
  DescribeRouteTablesCommand,
  DescribeSecurityGroupsCommand,
  DescribeSubnetsCommand,
  DescribeVpcAttributeCommand,
  DescribeVpcEndpointsCommand,
  DescribeVpcsCommand,
  type Filter,
} from '@aws-sdk/client-ec2';
import {
  DescribeAccessEntryCommand,
  DescribeClusterCommand,
  ListAssociatedAccessPoliciesCommand,
} from '@aws-sdk/client-eks';
import { GetInstanceProfileCommand, IAMClient } from '@aws-sdk/client-iam';
import { ServiceError } from '../../core/util/errors.js';
import type { Inspector, InstanceStatus } from '../../core/model/inspector.js';
import { call, clientConfig, errorCode, required, type SendOptions } from './call.js';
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

function ask<T>(action: Action, send: (options: SendOptions) => Promise<T>): Promise<T> {
  return call(action, send, action.startsWith('ec2:') ? EC2_CALL_TIMEOUT : undefined);
}

/** Only the service's own word counts as absence: a proxy's 404 must not become "this role is not mapped". */
async function unlessAbsent<T>(codes: RegExp, reply: Promise<T>): Promise<T | null> {
  try {
    return await reply;
  } catch (error) {
    if (codes.test(errorCode(error) ?? '')) return null;
    throw error;
  }
}

interface PageRequest {
  Filters: Filter[];
  MaxResults: number;
  NextToken: string | undefined;
}

function list<Page extends { NextToken?: string }, Item>(
  action: Action,
  filter: Filter,
  send: (request: PageRequest, options: SendOptions) => Promise<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  return allPages(action, async (NextToken) => {
    const page = await ask(action, (options) => send({ Filters: [filter], MaxResults: PAGE_SIZE, NextToken }, options));
    return { items: required(action, 'list', itemsOf(page)), next: page.NextToken };
  });
}

function inVpc(vpcId: string): Filter {
  return { Name: 'vpc-id', Values: [vpcId] };
}

export function createInspector({ ec2, eks }: Pick<AwsClients, 'ec2' | 'eks'>): Inspector {
  const iam = new IAMClient({ ...clientConfig(), region: ec2.config.region, credentials: ec2.config.credentials });

  async function statuses(InstanceIds: string[]): Promise<InstanceStatus[]> {
    const action = 'ec2:DescribeInstanceStatus';
    const command = new DescribeInstanceStatusCommand({ InstanceIds });
    const reply = await unlessAbsent(
      /^InvalidInstanceID\./,
      ask(action, (options) => ec2.send(command, options)),
    );
    if (reply !== null) return required(action, 'statuses', reply.InstanceStatuses).map(shapes.toStatus);
    // One unknown id fails the whole request, and there is no filter by id.
    return InstanceIds.length === 1 ? [] : inChunks(InstanceIds, Math.ceil(InstanceIds.length / 2), statuses);
  }

  async function vpcFlag(VpcId: string, Attribute: 'enableDnsSupport' | 'enableDnsHostnames'): Promise<boolean> {
    const action = 'ec2:DescribeVpcAttribute';
    const reply = await ask(action, (options) =>
      ec2.send(new DescribeVpcAttributeCommand({ VpcId, Attribute }), options),
    );
    const flag = Attribute === 'enableDnsSupport' ? reply.EnableDnsSupport : reply.EnableDnsHostnames;
    return required(action, Attribute, flag?.Value);
  }

  async function hasPolicies(entry: { clusterName: string; principalArn: string }): Promise<boolean> {
    const action = 'eks:ListAssociatedAccessPolicies';
    const reply = await ask(action, (options) => eks.send(new ListAssociatedAccessPoliciesCommand(entry), options));
    return required(action, 'policies', reply.associatedAccessPolicies).length > 0;
  }

  return {
    statuses: (ids) => inChunks(ids, MAX_STATUS_IDS, statuses),

    async vpcDns(vpcId) {
      const [resolution, hostnames] = await Promise.all([
        vpcFlag(vpcId, 'enableDnsSupport'),
        vpcFlag(vpcId, 'enableDnsHostnames'),
      ]);
      return { resolution, hostnames };
    },

    async dhcpOptions(vpcId) {
      const { Vpcs } = await ask('ec2:DescribeVpcs', (options) =>
        ec2.send(new DescribeVpcsCommand({ VpcIds: [vpcId] }), options),
      );
      const id = required('ec2:DescribeVpcs', 'VPC', Vpcs?.[0]).DhcpOptionsId;
      if (!id?.startsWith('dopt-')) return null;
      const command = new DescribeDhcpOptionsCommand({ DhcpOptionsIds: [id] });
      const { DhcpOptions } = await ask('ec2:DescribeDhcpOptions', (options) => ec2.send(command, options));
      return shapes.toDhcpOptions(required('ec2:DescribeDhcpOptions', 'option set', DhcpOptions?.[0]));
    },

    subnets: (vpcId) =>
      list(
        'ec2:DescribeSubnets',
        inVpc(vpcId),
        (request, options) => ec2.send(new DescribeSubnetsCommand(request), options),
        (page) => page.Subnets?.map(shapes.toSubnet),
      ),

    routeTables: (vpcId) =>
      list(
        'ec2:DescribeRouteTables',
        inVpc(vpcId),
        (request, options) => ec2.send(new DescribeRouteTablesCommand(request), options),
        (page) => page.RouteTables?.map(shapes.toRouteTable),
      ),

    networkAcls: (vpcId) =>
      list(
        'ec2:DescribeNetworkAcls',
        inVpc(vpcId),
        (request, options) => ec2.send(new DescribeNetworkAclsCommand(request), options),
        (page) => page.NetworkAcls?.map(shapes.toNetworkAcl),
      ),

    natGateways: (vpcId) =>
      list(
        'ec2:DescribeNatGateways',
        inVpc(vpcId),
        ({ Filters, ...paging }, options) =>
          ec2.send(new DescribeNatGatewaysCommand({ Filter: Filters, ...paging }), options),
        (page) => page.NatGateways?.map(shapes.toNatGateway),
      ),

    endpoints: (vpcId) =>
      list(
        'ec2:DescribeVpcEndpoints',
        inVpc(vpcId),
        (request, options) => ec2.send(new DescribeVpcEndpointsCommand(request), options),
        (page) => page.VpcEndpoints?.flatMap(shapes.toEndpoints),
      ),

    securityGroups: (ids) =>
      inChunks(ids, MAX_FILTER_VALUES, (Values) =>
        list(
          'ec2:DescribeSecurityGroups',
          { Name: 'group-id', Values },
          (request, options) => ec2.send(new DescribeSecurityGroupsCommand(request), options),
          (page) => page.SecurityGroups?.map(shapes.toSecurityGroup),
        ),
      ),

    async image(id) {
      const command = new DescribeImagesCommand({ ImageIds: [id], IncludeDeprecated: true, IncludeDisabled: true });
      const reply = await unlessAbsent(
        /^InvalidAMIID\./,
        ask('ec2:DescribeImages', (options) => ec2.send(command, options)),
      );
      const [image] = reply === null ? [] : required('ec2:DescribeImages', 'images', reply.Images);
      return image === undefined ? null : { id, name: image.Name ?? id, public: image.Public ?? false };
    },

    async profileRole(profileArn) {
      const action = 'iam:GetInstanceProfile';
      const command = new GetInstanceProfileCommand({ InstanceProfileName: profileArn.split('/').at(-1) });
      const reply = await unlessAbsent(
        /^NoSuchEntity/,
        ask(action, (options) => iam.send(command, options)),
      );
      if (reply === null) return null;
      return required(action, 'profile', reply.InstanceProfile).Roles?.[0]?.Arn ?? null;
    },

    async eksCluster(name) {
      const action = 'eks:DescribeCluster';
      const { cluster } = await ask(action, (options) => eks.send(new DescribeClusterCommand({ name }), options));
      if (cluster?.resourcesVpcConfig === undefined)
        throw new ServiceError(action, 'unavailable', 'the reply has no VPC');
      return shapes.toEksCluster(cluster);
    },

    async accessEntry(clusterName, principalArn) {
      const action = 'eks:DescribeAccessEntry';
      const command = new DescribeAccessEntryCommand({ clusterName, principalArn });
      const reply = await unlessAbsent(
        /^ResourceNotFoundException$/,
        ask(action, (options) => eks.send(command, options)),
      );
      if (reply === null) return null;
      const { type = 'STANDARD', kubernetesGroups = [] } = required(action, 'access entry', reply.accessEntry);
      const granted = type === 'STANDARD' && (await hasPolicies({ clusterName, principalArn }));
      return { type, hasGrants: granted || (type === 'STANDARD' && kubernetesGroups.length > 0) };
    },
  };
}
