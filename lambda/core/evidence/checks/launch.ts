// The checks from outside, for a machine that has not been launched yet.
import { groupBy, memoize, uniq, uniqBy } from 'es-toolkit';
import type { ClusterConfig, Installation } from '../../config/config.js';
import type { CheckResult } from '../../diagnosis/types.js';
import type { Launch, LaunchSubnet } from '../../model/launch.js';
import { groupSetting, isControlPlane } from '../../model/machine.js';
import type { Instance } from '../../model/ec2.js';
import { belongsTo } from '../../model/membership.js';
import type { ObserverPorts } from '../../model/ports.js';
import { attempt } from '../../util/errors.js';
import { POOL_ADDRESS, publicAccess } from './api-endpoint.js';
import { awsCommand, command, fail, notChecked, pass, type Check, type LaunchContext } from './check.js';
import { instanceProfile, roleMapping } from './identity.js';
import { clusterTag, imageVersion, imdsOptions } from './instance.js';
import { createLookups, optional, withoutCluster } from './lookups.js';
import { networkAcls } from './network-acls.js';
import { routeOut } from './routes.js';
import { resultOf } from './run.js';
import { securityGroups } from './security-groups.js';
import { reviewUserData, userData } from './user-data.js';
import type { Consumer, Finding } from './user-data/findings.js';
import { summariseUserData } from './user-data/summary.js';
import { dhcpDomain, subnetAddresses, vpcDns } from './vpc.js';

export interface LaunchResult extends CheckResult {
  /** Of a check of the network: those for which this is the answer. */
  subnets?: string[];
}

export interface Plan {
  launch: Launch;
  subnets: LaunchSubnet[];
  /** What is known of who reads the user data, besides the image's name. */
  consumer: Partial<Consumer>;
}

const imageExists: Check = {
  id: 'image',
  title: 'The image',
  byHand: ({ aws, imageId }) => aws`ec2 describe-images --image-ids ${imageId}`,
  async judge({ lookups, imageId }) {
    const image = await lookups.image(imageId);
    if (image) return pass(`${imageId} is ${image.name}.`);
    const detail = `${imageId} is deregistered, in another region, or not shared with this account.`;
    return fail('launch-rejected', true, detail, 'Name an image that this account can launch in this region.');
  },
};

const groupsExist: Check = {
  id: 'security-groups-exist',
  title: 'The security groups',
  byHand: securityGroups.byHand,
  async judge({ lookups, securityGroupIds }) {
    const found = await lookups.securityGroups(securityGroupIds);
    const missing = securityGroupIds.filter((id) => !found.some((group) => group.id === id));
    if (missing.length === 0) return pass(`EC2 knows ${securityGroupIds.join(', ')}.`);
    return fail('launch-rejected', true, `EC2 knows no ${missing.join(', ')}.`, 'Name only groups that exist.');
  },
};

const OF_THE_NETWORK = [vpcDns, routeOut, securityGroups, networkAcls, publicAccess, dhcpDomain, subnetAddresses];
const CHECKS = [
  imageExists,
  groupsExist,
  userData,
  imdsOptions,
  instanceProfile,
  roleMapping,
  clusterTag,
  imageVersion,
];

/** Why this check cannot be made, if something that it needs is settled only at the launch. */
function whyNot(check: Check, { imageId, profileArn, securityGroupIds }: Launch, subnet?: LaunchSubnet) {
  if (!imageId && [imageExists, imageVersion].includes(check)) return 'The image is chosen at the launch.';
  if (profileArn === undefined && [instanceProfile, roleMapping].includes(check))
    return 'The role is chosen at the launch.';
  if (securityGroupIds.length === 0 && [groupsExist, securityGroups].includes(check))
    return 'The security groups are chosen at the launch.';
  return !subnet && OF_THE_NETWORK.includes(check) ? 'No subnet is known.' : undefined;
}

export async function checkLaunches(
  ports: Pick<ObserverPorts, 'inspector' | 'cluster' | 'compute'>,
  { cluster, installation: { account, region } }: { cluster: ClusterConfig; installation: Installation },
  plans: Plan[],
  { clusterReadable, controlPlaneInstances }: { clusterReadable: boolean; controlPlaneInstances: Instance[] },
): Promise<{ checks: LaunchResult[]; findings: Finding[] }> {
  const all = createLookups(ports.inspector, ports.cluster, ports.compute);
  const image = (id: string) => (id === '' ? Promise.resolve(null) : all.image(id));
  const lookups = { ...(clusterReadable ? all : withoutCluster(all)), image };
  const scope = {
    cluster,
    cloud: 'aws' as const,
    eks: cluster.access.kind === 'eks',
    account,
    region,
    aws: awsCommand(region),
    lookups,
  };

  const summarise = memoize(summariseUserData);

  function contextOf({ launch, consumer }: Plan, subnet: LaunchSubnet | undefined): LaunchContext {
    const { tags, template, nodeClass } = launch;
    const data = summarise(launch.userData);
    const decoded = awsCommand(region, ' | base64 -d | gzip -dcf');
    const query = 'LaunchTemplateVersions[0].LaunchTemplateData.UserData';
    return {
      ...scope,
      ...launch,
      consumer: { ...consumer, planned: true },
      imageId: launch.imageId ?? '',
      profileArn: launch.profileArn ?? null,
      windows: (consumer.os ?? data.intendedFor) === 'windows',
      tagged: belongsTo(cluster, tags),
      controlPlane: isControlPlane(tags) || groupSetting(cluster, tags, 'role') === 'control-plane',
      vpcId: subnet?.vpcId ?? '',
      subnetId: subnet?.id ?? '',
      // It may get any of its subnet's addresses.
      addresses: subnet?.cidrs ?? [],
      publicIp: (launch.publicAddress ?? subnet?.publicAddress) ? POOL_ADDRESS : null,
      apiServers: controlPlaneInstances.filter(({ vpcId, state }) => vpcId === subnet?.vpcId && state === 'running'),
      readUserData: () => Promise.resolve(data),
      showUserData: template
        ? decoded`ec2 describe-launch-template-versions --launch-template-id ${template.id} --versions ${template.version} --query ${query} --output text`
        : nodeClass
          ? command`kubectl get ${nodeClass.kind.toLowerCase()} ${nodeClass.name} -o yaml`
          : scope.aws`autoscaling describe-launch-configurations`,
    };
  }

  async function run(check: Check, plan: Plan, subnet: LaunchSubnet | undefined): Promise<LaunchResult[]> {
    if (check === clusterTag && !plan.launch.allTagsKnown) return [];
    const [context, why] = [contextOf(plan, subnet), whyNot(check, plan.launch, subnet)];
    const answer = why
      ? notChecked(
          why,
          'Check a first instance with `joinwatch check --wait`. For a template, --group supplies what it leaves out.',
        )
      : await attempt((async () => check.judge(context))());
    return answer ? [{ ...resultOf(check, answer, context), ...(subnet && { subnets: [subnet.id] }) }] : [];
  }

  const results = plans.flatMap((plan) => [
    ...CHECKS.map((check) => run(check, plan, undefined)),
    ...OF_THE_NETWORK.flatMap((check) =>
      (plan.subnets.length > 0 ? plan.subnets : [undefined]).map((subnet) => run(check, plan, subnet)),
    ),
  ]);
  const alike = groupBy((await Promise.all(results)).flat(), ({ id, detail }) => `${id} ${detail}`);
  const checks = Object.values(alike).flatMap(([first, ...same]) =>
    first?.subnets
      ? { ...first, subnets: uniq([first, ...same].flatMap(({ subnets = [] }) => subnets)) }
      : (first ?? []),
  );
  const reviews = await Promise.all(plans.map((plan) => optional(reviewUserData(contextOf(plan, undefined)))));
  return {
    checks,
    findings: uniqBy(
      reviews.flatMap((review) => review?.findings ?? []),
      ({ line, detail }) => `${line} ${detail}`,
    ),
  };
}
