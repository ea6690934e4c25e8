// What a group, a template version or a node pool would launch.
import { uniq } from 'es-toolkit';
import { quote, suggest } from '../../lambda/core/config/wording.js';
import type { CheckResult } from '../../lambda/core/diagnosis/types.js';
import { command, fail, notChecked, pass } from '../../lambda/core/evidence/checks/check.js';
import { OPERATING_SYSTEMS, type Consumer } from '../../lambda/core/evidence/checks/user-data/findings.js';
import type { Launch, Launches, LaunchGroup, TemplateRef } from '../../lambda/core/model/launch.js';
import type { Cluster } from '../../lambda/core/model/ports.js';
import { AUTO_MODE_TAG, AUTO_SCALING_GROUP_TAG, poolOf } from '../../lambda/core/model/tags.js';
import { InputError } from '../../lambda/core/util/errors.js';

const NODE_GROUP_TAG = 'eks:nodegroup-name';

export interface Source {
  /** The groups or the pool whose earlier launches it is compared with. */
  groups: string[];
  launches: (Launch & { consumer?: Partial<Consumer> })[];
  /** What was found on the way. */
  checks: CheckResult[];
}

/** By its own name, or by that of its node group or instance group. */
export async function findGroup(
  launches: Launches,
  name: string,
  isOurs: (group: LaunchGroup) => boolean,
): Promise<LaunchGroup> {
  const [exact] = await launches.groups(name);
  if (exact) return exact;
  const all = await launches.groups();
  const [group, ...others] = all.filter((each) => poolOf(each.tags) === name && isOurs(each));
  if (group && others.length === 0) return group;
  if (group)
    throw new InputError(
      `${quote(name)} may be ${[group, ...others].map((each) => each.name).join(' or ')}. Give one of those.`,
    );
  const hint = suggest(
    name,
    all.map((each) => each.name),
    'Check --profile and --region.',
  );
  throw new InputError(`there is no Auto Scaling group ${quote(name)}. ${hint}`);
}

function inGroup(launch: Source['launches'][0], { name, tags, subnetIds, types }: LaunchGroup): Source['launches'][0] {
  return {
    ...launch,
    tags: { ...launch.tags, ...tags, [AUTO_SCALING_GROUP_TAG]: name },
    allTagsKnown: true,
    subnetIds: subnetIds.length > 0 ? subnetIds : launch.subnetIds,
    types: types.length > 0 ? types : launch.types,
  };
}

export async function ofGroup(launches: Launches, group: LaunchGroup): Promise<Source> {
  const { name, templates, configuration } = group;
  const read = await Promise.all(
    configuration ? [launches.configuration(configuration)] : templates.map((ref) => launches.template(ref)),
  );
  const gone = read.includes(null) || read.length === 0;
  const detail = `${name} launches from a template, version or launch configuration that no longer exists.`;
  return {
    groups: [name],
    launches: read.flatMap((launch) => (launch ? inGroup(launch, group) : [])),
    checks: gone
      ? [
          {
            id: 'template',
            title: 'The launch template',
            ...fail('launch-rejected', true, detail, 'Give the group one that does.'),
          },
        ]
      : [],
  };
}

/** As `groups` would launch it, or else as those of them that use the template. */
export async function ofTemplate(
  launches: Launches,
  ref: TemplateRef,
  groups: LaunchGroup[],
  onlyUsers: boolean,
): Promise<Source> {
  const given = await launches.template(ref);
  if (!given)
    throw new InputError(
      `there is no version ${ref.version} of launch template ${quote(ref.template)}. Check --profile and --region.`,
    );
  const isGiven = (template?: string) => template === given.template?.id || template === given.name;
  // Given an image, EKS adds nothing to the user data.
  const consumer = { mergedBy: given.imageId ? 'none' : 'eks' } as const;

  async function launchesIn(group: LaunchGroup, launch: NonNullable<typeof given>): Promise<Source['launches']> {
    const { 'eks:cluster-name': cluster, [NODE_GROUP_TAG]: nodeGroup } = group.tags;
    if (group.templates.some(({ template }) => isGiven(template))) return [inGroup(launch, group)];
    if (!cluster || !nodeGroup) return onlyUsers ? [] : [inGroup(launch, group)];
    if (onlyUsers && !isGiven(await launches.templateOfNodeGroup(cluster, nodeGroup))) return [];
    // A managed node group launches from EKS's own copy, which has what the template leaves out.
    return (await ofGroup(launches, group)).launches.map((copy) => ({
      ...copy,
      ...launch,
      consumer,
      tags: { ...copy.tags, ...launch.tags },
      allTagsKnown: true,
      imageId: launch.imageId ?? copy.imageId,
      profileArn: copy.profileArn,
      subnetIds: copy.subnetIds,
      securityGroupIds: launch.securityGroupIds.length > 0 ? launch.securityGroupIds : copy.securityGroupIds,
    }));
  }

  const used = (await Promise.all(groups.map((group) => launchesIn(group, given)))).flat();
  // Without an image it can only be meant for a managed node group or a fleet, which bring a role too.
  const unused = { ...given, consumer, profileArn: given.profileArn ?? (given.imageId ? null : undefined) };
  return {
    groups: uniq(used.flatMap(({ tags }) => tags[AUTO_SCALING_GROUP_TAG] ?? [])),
    launches: used.length > 0 ? used : [unused],
    checks: [],
  };
}

export async function ofNodePool(api: Cluster, name: string): Promise<Source> {
  const pools = await api.nodePools();
  const pool = pools.find((each) => each.name === name);
  if (!pool)
    throw new InputError(
      `the cluster has no NodePool ${quote(name)}. ${suggest(
        name,
        pools.map((each) => each.name),
      )}`.trim(),
    );
  if (!api.nodeClass)
    throw new InputError("the installation's reader does not read NodeClasses. Give --kubeconfig or --context.");
  const { nodeClass: ref } = pool;
  const nodeClass = await api.nodeClass(ref);
  const called = `${ref.kind} ${ref.name}`;
  const advice = `Read it: ${command`kubectl describe ${ref.kind.toLowerCase()} ${ref.name}`}`;
  const check = { id: 'node-class', title: "The NodeClass's conditions" };
  if (!nodeClass)
    return {
      groups: [name],
      launches: [],
      checks: [
        {
          ...check,
          ...fail(
            'launch-rejected',
            true,
            `${called} does not exist.`,
            'Create it, or correct the nodeClassRef of the NodePool.',
          ),
        },
      ],
    };

  const { family, imageIds, profile, current, problems, ...settings } = nodeClass;
  const said = problems
    .map(({ type, status, reason, message }) => `${type}=${status} (${reason}): ${message}`)
    .join('; ');
  const verdict = !current
    ? notChecked(
        `${called} is not resolved since its last edit, so its images, subnets and groups may be old ones.`,
        advice,
      )
    : problems.some(({ status }) => status === 'False')
      ? fail('launch-rejected', true, `Nothing is launched while ${called} has ${said}`, advice)
      : problems.length > 0
        ? notChecked(`${called} has ${said}`, advice)
        : pass(`${called} is ready.`);
  const failing = pool.problems.filter(({ type, status }) => type === 'NodeRegistrationHealthy' && status === 'False');
  const recent = notChecked(`Recent launches of NodePool ${name} did not register.`, 'Find out why: `joinwatch scan`');
  const os = OPERATING_SYSTEMS.find((each) => each === family.replace(/^windows\d+$/, 'windows'));
  const tags = { ...settings.tags, [ref.kind === 'NodeClass' ? AUTO_MODE_TAG : 'karpenter.sh/nodepool']: name };
  const launch = { ...settings, tags, nodeClass: ref, types: [], allTagsKnown: false, profileArn: profile };
  return {
    groups: [name],
    launches: (imageIds.length > 0 ? imageIds : [undefined]).map((imageId) => ({
      ...launch,
      imageId,
      consumer: os && { os, mergedBy: 'karpenter' },
    })),
    checks: [
      { ...check, ...verdict },
      ...failing.map(() => ({ id: 'node-pool', title: "The NodePool's conditions", ...recent })),
    ],
  };
}
