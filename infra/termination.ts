// IAM's backing for the guards: were the code wrong, the role still could not terminate where it must not.
import { Annotations, Stack } from 'aws-cdk-lib';
import { Effect, PolicyStatement, type Conditions } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { toMerged } from 'es-toolkit';
import type { ClusterConfig, GroupConfig } from '../lambda/core/config/config.js';
import { matchesPattern } from '../lambda/core/model/machine.js';
import {
  AUTO_SCALING_GROUP_TAG,
  CONTROL_PLANE_TAG_KEYS,
  CONTROL_PLANE_TAG_VALUES,
  KEPT_UNTIL_TAG,
  KOPS_GROUP_TAG,
  KOPS_ROLE_PREFIX,
  POOL_TAGS,
  REPLACE_TAG,
} from '../lambda/core/model/tags.js';
import { hasTag, membershipConditions, tag } from './membership.js';
import { allow, deny, escapePattern } from './statements.js';

const TERMINATE = 'autoscaling:TerminateInstanceInAutoScalingGroup';
const DETACH = 'autoscaling:DetachInstances';
const TAG = 'ec2:CreateTags';
const TERMINATE_KEPT = 'ec2:TerminateInstances';

const PROTECTED_BY_TAG: Conditions[] = [
  ...CONTROL_PLANE_TAG_KEYS.map(hasTag),
  ...Object.entries(CONTROL_PLANE_TAG_VALUES).map(([key, roles]) => ({
    StringEqualsIgnoreCase: { [tag(key)]: roles },
  })),
  // kOps gives its etcd groups no role tag, so whatever it has not marked as a node is protected.
  { Null: { [tag(KOPS_GROUP_TAG)]: 'false', [tag(`${KOPS_ROLE_PREFIX}node`)]: 'true' } },
  { ...hasTag(REPLACE_TAG), StringNotEqualsIgnoreCase: { [tag(REPLACE_TAG)]: 'true' } },
];

/** Patterns of groups to protect, but for those that an earlier entry of the configuration claims. */
interface Protection {
  patterns: string[];
  exceptions: string[];
}

export function terminationPermissions(scope: Construct, cluster: ClusterConfig): PolicyStatement[] {
  if (cluster.mode !== 'replace') return [];
  const keeps = cluster.keep !== undefined;
  const onGroups = keeps ? [TERMINATE, DETACH] : [TERMINATE];
  const onInstances = keeps ? [TAG, TERMINATE_KEPT] : [];
  return [
    ...PROTECTED_BY_TAG.map((condition) => deny([...onGroups, ...onInstances], ['*'], condition)),
    ...protections(cluster.groups).flatMap((protection) => denyMatching(scope, onGroups, protection)),
    ...membershipConditions(cluster).map((condition) => allow(onGroups, groupArns(scope, ['*']), condition)),
    ...(keeps ? keepPermissions(scope, cluster) : []),
  ];
}

/** Only an instance in a group can be tagged, and only a tagged one in no group terminated, so the way leads through DETACH. */
function keepPermissions(scope: Construct, cluster: ClusterConfig): PolicyStatement[] {
  const instances = [Stack.of(scope).formatArn({ service: 'ec2', resource: 'instance/*' })];
  const inGroup = {
    ...hasTag(AUTO_SCALING_GROUP_TAG),
    'ForAllValues:StringEquals': { 'aws:TagKeys': [KEPT_UNTIL_TAG] },
  };
  const kept = { Null: { [tag(KEPT_UNTIL_TAG)]: 'false', [tag(AUTO_SCALING_GROUP_TAG)]: 'true' } };
  const names = [AUTO_SCALING_GROUP_TAG, ...POOL_TAGS];
  return [
    ...protections(cluster.groups).flatMap(({ patterns, exceptions }) =>
      names.map((key) =>
        deny([TAG], ['*'], { StringLike: tagsLike([key], patterns), ...unlessLike(names, exceptions) }),
      ),
    ),
    ...membershipConditions(cluster).flatMap((member) => [
      allow([TAG], instances, toMerged(member, inGroup)),
      allow([TERMINATE_KEPT], instances, toMerged(member, kept)),
    ]),
  ];
}

function protections(groups: GroupConfig[]): Protection[] {
  const byExceptions = new Map<string, Protection>();
  for (const [key, protecting] of [['role', 'control-plane'] as const, ['expectNode', false] as const]) {
    const exceptions: string[] = [];
    for (const group of groups.filter((each) => each[key] !== undefined)) {
      if (group[key] !== protecting) {
        exceptions.push(group.pattern);
        continue;
      }
      const protection = byExceptions.get(exceptions.join('\n')) ?? { patterns: [], exceptions: [...exceptions] };
      protection.patterns.push(group.pattern);
      byExceptions.set(exceptions.join('\n'), protection);
    }
  }
  return [...byExceptions.values()];
}

function groupArns(scope: Construct, patterns: string[]): string[] {
  const { partition, region, account } = Stack.of(scope);
  const prefix = `arn:${partition}:autoscaling:${region}:${account}:autoScalingGroup:*:autoScalingGroupName/`;
  return patterns.map((pattern) => prefix + escapePattern(pattern));
}

const tagsLike = (keys: string[], patterns: string[]) =>
  Object.fromEntries(keys.map((key) => [tag(key), patterns.map(escapePattern)]));

const unlessLike = (keys: string[], patterns: string[]): Conditions =>
  patterns.length > 0 ? { StringNotLike: tagsLike(keys, patterns) } : {};

/** A pattern matches a group's own name, or the name that its installer gives it in a tag. */
function denyMatching(scope: Construct, actions: string[], { patterns, exceptions }: Protection): PolicyStatement[] {
  const unlessExcepted = unlessLike(POOL_TAGS, exceptions);
  const denyAllButExceptions = (conditions: Conditions) =>
    new PolicyStatement({
      effect: Effect.DENY,
      actions,
      ...(exceptions.length > 0 ? { notResources: groupArns(scope, exceptions) } : { resources: ['*'] }),
      conditions: { ...conditions, ...unlessExcepted },
    });
  if (patterns.includes('*')) return [denyAllButExceptions({})];

  // A statement takes Resource or NotResource, never both, and no condition key holds a group's name.
  for (const exception of exceptions) {
    const pattern = patterns.find((each) => matchesPattern(each, exception));
    if (pattern === undefined) continue;
    Annotations.of(scope).addWarningV2(
      `joinwatch:deniedGroup:${exception}`,
      `Auto Scaling groups named "${exception}" also match "${pattern}", where IAM denies terminating, so they ` +
        `will never be replaced. Narrow "${pattern}" if they should be.`,
    );
  }
  return [
    deny(actions, groupArns(scope, patterns), unlessExcepted),
    ...POOL_TAGS.map((key) => denyAllButExceptions({ StringLike: tagsLike([key], patterns) })),
  ];
}
