// What groups and templates would launch. Only the CLI asks, so the stack's roles are granted none of this.
import * as Scaling from '@aws-sdk/client-auto-scaling';
import * as EC2 from '@aws-sdk/client-ec2';
import { DescribeNodegroupCommand } from '@aws-sdk/client-eks';
import { compact, uniq, uniqBy } from 'es-toolkit';
import type { Launch, Launches, LaunchGroup } from '../../core/model/launch.js';
import { required, send, unlessAbsent } from './call.js';
import type { AwsClients } from './clients.js';
import { allPages } from './paging.js';
import { tagsOf } from './tags.js';

function toGroup(raw: Scaling.AutoScalingGroup): LaunchGroup {
  const { LaunchTemplateSpecification: mixed, Overrides = [] } = raw.MixedInstancesPolicy?.LaunchTemplate ?? {};
  const overriding = Overrides.map(({ LaunchTemplateSpecification: template }) => template);
  // Its own template is unused if every override has another.
  const own = overriding.length > 0 && overriding.every(Boolean) ? undefined : (mixed ?? raw.LaunchTemplate);
  const templates = compact([own, ...overriding]).map(({ LaunchTemplateId, LaunchTemplateName = '', Version }) => ({
    template: LaunchTemplateId || LaunchTemplateName,
    version: Version || '$Default',
  }));
  return {
    name: raw.AutoScalingGroupName ?? '',
    tags: tagsOf(raw.Tags),
    subnetIds: raw.VPCZoneIdentifier?.match(/[\w-]+/g) ?? [],
    templates: uniqBy(templates, (template) => JSON.stringify(template)),
    configuration: raw.LaunchConfigurationName || undefined,
    types: compact(Overrides.map(({ InstanceType }) => InstanceType)),
  };
}

type Metadata = { HttpEndpoint?: string; HttpTokens?: string; HttpPutResponseHopLimit?: number };

function common(data: { ImageId?: string; InstanceType?: string; UserData?: string; MetadataOptions?: Metadata }) {
  const { HttpEndpoint, HttpTokens, HttpPutResponseHopLimit: hopLimit = 2 } = data.MetadataOptions ?? {};
  return {
    imageId: data.ImageId?.startsWith('ami-') ? data.ImageId : undefined,
    types: compact([data.InstanceType]),
    userData: data.UserData ? Buffer.from(data.UserData, 'base64') : null,
    imds: { enabled: HttpEndpoint !== 'disabled', tokensRequired: HttpTokens === 'required', hopLimit },
    allTagsKnown: false,
  } satisfies Partial<Launch>;
}

export function createLaunches({ ec2, autoScaling, eks }: Pick<AwsClients, 'ec2' | 'autoScaling' | 'eks'>): Launches {
  return {
    groups(name) {
      const action = 'autoscaling:DescribeAutoScalingGroups';
      return allPages(action, async (NextToken) => {
        const input = { AutoScalingGroupNames: name === undefined ? undefined : [name], NextToken };
        const page = await send(autoScaling, action, new Scaling.DescribeAutoScalingGroupsCommand(input));
        return { items: required(action, 'groups', page.AutoScalingGroups).map(toGroup), next: page.NextToken };
      });
    },

    async template({ template, version }) {
      const action = 'ec2:DescribeLaunchTemplateVersions';
      const which = /^lt-[0-9a-f]+$/.test(template) ? { LaunchTemplateId: template } : { LaunchTemplateName: template };
      const command = new EC2.DescribeLaunchTemplateVersionsCommand({
        ...which,
        Versions: [version],
        ResolveAlias: true,
      });
      const reply = await unlessAbsent(/^InvalidLaunchTemplate/, send(ec2, action, command));
      const [found] = reply ? required(action, 'versions', reply.LaunchTemplateVersions) : [];
      if (!found) return null;
      const data = found.LaunchTemplateData ?? {};
      const primary = data.NetworkInterfaces?.find(
        ({ DeviceIndex, NetworkCardIndex }) => !DeviceIndex && !NetworkCardIndex,
      );
      return {
        ...common(data),
        name: found.LaunchTemplateName ?? '',
        template: { id: found.LaunchTemplateId ?? '', version: String(found.VersionNumber) },
        tags: tagsOf(data.TagSpecifications?.find(({ ResourceType }) => ResourceType === 'instance')?.Tags),
        profileArn: data.IamInstanceProfile?.Arn || data.IamInstanceProfile?.Name || null,
        // Groups that it gives by name are settled only at the launch, and some of the groups prove nothing.
        securityGroupIds: data.SecurityGroups?.length
          ? []
          : uniq([...(data.SecurityGroupIds ?? []), ...(primary?.Groups ?? [])]),
        subnetIds: compact([primary?.SubnetId]),
        publicAddress: primary?.AssociatePublicIpAddress,
      };
    },

    async configuration(name) {
      const action = 'autoscaling:DescribeLaunchConfigurations';
      const command = new Scaling.DescribeLaunchConfigurationsCommand({ LaunchConfigurationNames: [name] });
      const [data] = required(
        action,
        'configurations',
        (await send(autoScaling, action, command)).LaunchConfigurations,
      );
      if (!data) return null;
      return {
        ...common(data),
        tags: {},
        profileArn: data.IamInstanceProfile || null,
        securityGroupIds: data.SecurityGroups ?? [],
        subnetIds: [],
        publicAddress: data.AssociatePublicIpAddress,
      };
    },

    async templateOfNodeGroup(clusterName, nodegroupName) {
      const reply = send(eks, 'eks:DescribeNodegroup', new DescribeNodegroupCommand({ clusterName, nodegroupName }));
      return (await unlessAbsent(/^ResourceNotFound/, reply))?.nodegroup?.launchTemplate?.id;
    },

    async subnets(Values) {
      const action = 'ec2:DescribeSubnets';
      const reply = await send(
        ec2,
        action,
        new EC2.DescribeSubnetsCommand({ Filters: [{ Name: 'subnet-id', Values }] }),
      );
      return required(action, 'subnets', reply.Subnets).map((subnet) => ({
        id: subnet.SubnetId ?? '',
        vpcId: subnet.VpcId ?? '',
        cidrs: compact([
          subnet.CidrBlock,
          subnet.AssignIpv6AddressOnCreation && subnet.Ipv6CidrBlockAssociationSet?.[0]?.Ipv6CidrBlock,
        ]),
        publicAddress: subnet.MapPublicIpOnLaunch ?? false,
      }));
    },
  };
}
