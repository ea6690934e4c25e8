// What the machines of these tests say.
import { AssociateIamInstanceProfileCommand, EC2, EC2Client } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { writeCollectorReply } from '../../../cli/simulator/collector-reply.js';
import { addClaim, addPool } from '../rig/karpenter.js';
import { launchGroup, type AwsRig, type KubernetesRig } from '../rig/index.js';

const ARTIFACT = 'https://artifacts.example.org/binaries/kops/1.34.1/linux/amd64/nodeup';
const USER_DATA = '#!/bin/bash\n/opt/kops/bin/nodeup\n';
export const LEAKED_SECRET = 'wJ4lrXUtnF3MI7K7MD3NGbPxRf1CYz9q8w7e6r5t';

/** nodeup's log says only 403. That it is a geo-block is in the body, which the collector fetched. */
const GEO_BLOCKED = writeCollectorReply([
  {
    name: 'kops-configuration',
    text: [
      `+ export S3_SECRET_ACCESS_KEY=${LEAKED_SECRET}`,
      `I0301 10:00:41.120044    1412 http.go:82] Downloading "${ARTIFACT}"`,
      `W0301 10:00:41.480215    1412 assetstore.go:251] error downloading url "${ARTIFACT}": error response from "${ARTIFACT}": HTTP 403`,
      `W0301 10:00:41.480377    1412 main.go:133] got error running nodeup (will retry in 30s): error adding asset "${ARTIFACT}": error response from "${ARTIFACT}": HTTP 403`,
    ].join('\n'),
  },
  {
    name: 'probe',
    text: [
      `download ${ARTIFACT}: HTTP 403`,
      "download body: <Error><Code>AccessDenied</Code><Message>Access denied.</Message><Details>We're sorry, but this service is not available in your location</Details></Error>",
    ].join('\n'),
  },
]);

/** moto leaves out a launch template's profile, and joinwatch would rightly blame that. */
export async function giveProfile(aws: AwsRig, name: string, ids: string[]) {
  const iam = aws.client(IAM);
  await iam.createRole({ RoleName: name, AssumeRolePolicyDocument: '{}' });
  await iam.createInstanceProfile({ InstanceProfileName: name });
  await iam.addRoleToInstanceProfile({ InstanceProfileName: name, RoleName: name });
  for (const InstanceId of ids) {
    const command = new AssociateIamInstanceProfileCommand({ InstanceId, IamInstanceProfile: { Name: name } });
    await aws.client(EC2Client).send(command);
  }
  mapRole(aws, name);
}

/** Gives the group's role an access entry. */
export function mapRole(aws: AwsRig, name: string) {
  const cluster = aws.eksClusters.get('demo');
  const role = `arn:aws:iam::${aws.installation.account}:role/${name}`;
  if (cluster) cluster.accessEntries = { ...cluster.accessEntries, [role]: { type: 'EC2_LINUX' } };
}

/** moto's default VPC has no way out, and joinwatch would rightly see that no successor could join. */
export async function openWayOut(aws: AwsRig) {
  const ec2 = aws.client(EC2);
  const [{ VpcId }] = (await ec2.describeSubnets({})).Subnets;
  const [{ RouteTableId, Routes }] = (await ec2.describeRouteTables({ Filters: [{ Name: 'vpc-id', Values: [VpcId] }] }))
    .RouteTables;
  if (Routes.some(({ DestinationCidrBlock }) => DestinationCidrBlock === '0.0.0.0/0')) return;
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId });
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', GatewayId: InternetGatewayId });
}

/** A group of `demo` whose first instances join, and whose others are geo-blocked. */
export async function launchWorkers(
  aws: AwsRig,
  kube: KubernetesRig,
  { joining = 1, blocked = 1, name = 'workers' } = {},
) {
  const tags = { 'kubernetes.io/cluster/demo': 'owned' };
  const ids = await launchGroup(aws, {
    name,
    size: joining + blocked,
    tags,
    userData: USER_DATA,
  });
  await openWayOut(aws);
  await giveProfile(aws, name, ids);
  for (const id of ids.slice(0, joining)) await kube.addNode({ name: id, instanceId: id });
  for (const id of ids.slice(joining)) aws.agents.set(id, { output: GEO_BLOCKED });
  return { joined: ids.slice(0, joining), blocked: ids.slice(joining) };
}

/** The pool `apps`, with one machine that joins and one that is geo-blocked. Returns their claims. */
export async function launchPool(aws: AwsRig, kube: KubernetesRig) {
  const ec2 = aws.client(EC2);
  const { Images } = await ec2.describeImages({ Owners: ['amazon'] });
  const tags = { 'kubernetes.io/cluster/demo': 'owned', 'karpenter.sh/nodepool': 'apps' };
  const { Instances } = await ec2.runInstances({
    ImageId: Images.find(({ Platform }) => Platform?.toLowerCase() !== 'windows').ImageId,
    InstanceType: 'm5.large',
    UserData: btoa(USER_DATA),
    MinCount: 2,
    MaxCount: 2,
    SubnetId: (await ec2.describeSubnets({})).Subnets[0].SubnetId,
    TagSpecifications: [
      { ResourceType: 'instance', Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) },
    ],
  });
  const [good, bad] = Instances.map(({ InstanceId }) => InstanceId);
  await openWayOut(aws);
  await giveProfile(aws, 'apps', [good, bad]);
  aws.agents.set(bad, { output: GEO_BLOCKED });
  const joined = { name: 'apps-joined', instanceId: good, nodeName: good };
  const blocked = { name: 'apps-blocked', instanceId: bad };
  await addPool(kube, 'apps');
  for (const claim of [joined, blocked]) await addClaim(kube, claim);
  await kube.addNode({ name: good, instanceId: good });
  return { joined, blocked };
}
