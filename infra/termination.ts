// IAM's backing for the guards: were the code wrong, the role still could not terminate where it must not.
import { Annotations, Stack } from 'aws-cdk-lib';
import { Effect, PolicyStatement, type Conditions } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import type { ClusterConfig, GroupConfig } from '../lambda/core/config/config.js';
import { matchesPattern } from '../lambda/core/model/machine.js';
import {
  CONTROL_PLANE_TAG_KEYS,
  CONTROL_PLANE_TAG_VALUES,
  KOPS_GROUP_TAG,
  KOPS_ROLE_PREFIX,
  POOL_TAGS,
  REPLACE_TAG,
} from '../lambda/core/model/tags.js';
import { hasTag, membershipConditions, tag } from './membership.js';
import { allow, deny, escapePattern } from './statements.js';

const TERMINATE = ['autoscaling:TerminateInstanceInAutoScalingGroup'];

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
  return [
    ...PROTECTED_BY_TAG.map((condition) => deny(TERMINATE, ['*'], condition)),
    ...protections(cluster.groups).flatMap((protection) => denyMatching(scope, protection)),
    ...membershipConditions(cluster).map((condition) => allow(TERMINATE, groupArns(scope, ['*']), condition)),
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

/** A pattern matches a group's own name, or the name that its installer gives it in a tag. */
function denyMatching(scope: Construct, { patterns, exceptions }: Protection): PolicyStatement[] {
  const tagsLike = (keys: string[], names: string[]) =>
    Object.fromEntries(keys.map((key) => [tag(key), names.map(escapePattern)]));
  const unlessExcepted = exceptions.length > 0 ? { StringNotLike: tagsLike(POOL_TAGS, exceptions) } : {};
  const denyAllButExceptions = (conditions: Conditions) =>
    new PolicyStatement({
      effect: Effect.DENY,
      actions: TERMINATE,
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
    deny(TERMINATE, groupArns(scope, patterns), unlessExcepted),
    ...POOL_TAGS.map((key) => denyAllButExceptions({ StringLike: tagsLike([key], patterns) })),
  ];
}
