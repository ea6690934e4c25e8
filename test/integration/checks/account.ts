import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';

const ANYWHERE = '0.0.0.0/0';

async function buildNetwork(ec2) {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc;
  const { DhcpOptions } = await ec2.createDhcpOptions({
    DhcpConfigurations: [
      { Key: 'domain-name', Values: ['corp.example ec2.internal'] },
      { Key: 'domain-name-servers', Values: ['AmazonProvidedDNS'] },
    ],
  });
  await ec2.associateDhcpOptions({ VpcId, DhcpOptionsId: DhcpOptions.DhcpOptionsId });

  async function routedSubnet(CidrBlock, target) {
    const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock })).Subnet;
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
    await ec2.associateRouteTable({ RouteTableId, SubnetId });
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: ANYWHERE, ...target });
    return [SubnetId, RouteTableId];
  }
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId });
  const [publicSubnet] = await routedSubnet('10.0.1.0/24', { GatewayId: InternetGatewayId });
  const { AllocationId, PublicIp } = await ec2.allocateAddress({ Domain: 'vpc' });
  const { NatGatewayId } = (await ec2.createNatGateway({ SubnetId: publicSubnet, AllocationId })).NatGateway;
  const [subnet, table] = await routedSubnet('10.0.0.0/24', { NatGatewayId });

  const endpoint = (service, more) =>
    ec2.createVpcEndpoint({ VpcId, ServiceName: `com.amazonaws.us-east-1.${service}`, ...more });
  await endpoint('ecr.dkr', { VpcEndpointType: 'Interface', SubnetIds: [publicSubnet] });
  await endpoint('s3', { VpcEndpointType: 'Gateway', RouteTableIds: [table] });
  return { vpc: VpcId, subnet, publicSubnet, table, nat: NatGatewayId, natAddress: PublicIp };
}

async function buildFilters(ec2, { vpc: VpcId, subnet }) {
  const { NetworkAclId } = (await ec2.createNetworkAcl({ VpcId })).NetworkAcl;
  const entry = (rule) =>
    ec2.createNetworkAclEntry({ NetworkAclId, CidrBlock: ANYWHERE, RuleAction: 'allow', ...rule });
  await entry({ Egress: false, RuleNumber: 100, Protocol: '-1' });
  await entry({ Egress: true, RuleNumber: 40, Protocol: '17', PortRange: { From: 443, To: 443 } });
  await entry({ Egress: true, RuleNumber: 50, Protocol: '6', PortRange: { From: 443, To: 443 }, RuleAction: 'deny' });
  const { NetworkAcls } = await ec2.describeNetworkAcls({ Filters: [{ Name: 'vpc-id', Values: [VpcId] }] });
  const association = NetworkAcls.flatMap((acl) => acl.Associations).find(({ SubnetId }) => SubnetId === subnet);
  await ec2.replaceNetworkAclAssociation({ NetworkAclId, AssociationId: association.NetworkAclAssociationId });

  const group = async (name) => (await ec2.createSecurityGroup({ VpcId, GroupName: name, Description: name })).GroupId;
  const [nodeGroup, clusterGroup] = [await group('nodes'), await group('cluster')];
  await ec2.authorizeSecurityGroupIngress({
    GroupId: clusterGroup,
    IpPermissions: [
      { IpProtocol: 'tcp', FromPort: 443, ToPort: 443, UserIdGroupPairs: [{ GroupId: nodeGroup }] },
      { IpProtocol: 'udp', FromPort: 443, ToPort: 443, IpRanges: [{ CidrIp: ANYWHERE }] },
    ],
  });
  return { acl: NetworkAclId, nodeGroup, clusterGroup };
}

async function buildProfiles(iam) {
  const { Role } = await iam.createRole({ RoleName: 'node', Path: '/team/', AssumeRolePolicyDocument: '{}' });
  const create = async (name) => (await iam.createInstanceProfile({ InstanceProfileName: name })).InstanceProfile.Arn;
  const [profile, emptyProfile] = [await create('node'), await create('empty')];
  await iam.addRoleToInstanceProfile({ InstanceProfileName: 'node', RoleName: 'node' });
  return { role: Role.Arn, profile, emptyProfile };
}

/** The account that the Inspector's port tests describe. */
export async function buildAccount(aws) {
  const ec2 = aws.client(EC2);
  const network = await buildNetwork(ec2);
  const ids = { ...network, ...(await buildFilters(ec2, network)), ...(await buildProfiles(aws.client(IAM))) };
  const { Images } = await ec2.describeImages({ Owners: ['amazon'] });
  const { Instances } = await ec2.runInstances({
    ImageId: Images.find(({ Platform }) => !/windows/i.test(Platform ?? '')).ImageId,
    MinCount: 1,
    MaxCount: 1,
    SubnetId: ids.subnet,
    SecurityGroupIds: [ids.nodeGroup],
    IamInstanceProfile: { Name: 'node' },
    UserData: Buffer.from('#!/bin/sh\n/etc/eks/bootstrap.sh demo\n').toString('base64'),
  });
  const instance = Instances[0].InstanceId;
  const { ImageId } = await ec2.createImage({ InstanceId: instance, Name: 'golden-k8s-1.33' });
  aws.eksClusters.set('demo', {
    version: '1.33',
    accessConfig: { authenticationMode: 'API' },
    resourcesVpcConfig: {
      vpcId: ids.vpc,
      subnetIds: [ids.publicSubnet],
      clusterSecurityGroupId: ids.clusterGroup,
      endpointPublicAccess: false,
      endpointPrivateAccess: true,
    },
    accessEntries: {
      [ids.role]: { type: 'EC2_LINUX' },
      [ids.role.replace('team/node', 'auto')]: {
        type: 'EC2',
        policies: ['arn:aws:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy'],
      },
      [ids.role.replace('team/node', 'admin')]: {
        policies: ['arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy'],
      },
    },
  });
  return { ...ids, account: aws.installation.account, instance, image: ImageId };
}
