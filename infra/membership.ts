import type { Conditions } from 'aws-cdk-lib/aws-iam';
import type { ClusterConfig } from '../lambda/core/config/config.js';
import { CLUSTER_NAME_TAGS, clusterTagKeys } from '../lambda/core/model/tags.js';
import { escapePattern } from './statements.js';

export const tag = (key: string): string => `aws:ResourceTag/${key}`;

export const hasTag = (key: string): Conditions => ({ Null: { [tag(key)]: 'false' } });

/** Each way in which tags can mark a resource as the cluster's. IAM has no "or", so each needs its own statement. */
export function membershipConditions({ name, selector }: ClusterConfig): Conditions[] {
  const known = [
    ...clusterTagKeys(name).map(hasTag),
    ...CLUSTER_NAME_TAGS.map((key) => ({ StringEquals: { [tag(key)]: name } })),
  ];
  return selector ? [...known, selectorCondition(selector)] : known;
}

function selectorCondition(selector: Record<string, string>): Conditions {
  // Only a lone `*` is a wildcard.
  const pattern = (value: string) => (value === '*' ? value : escapePattern(value).replaceAll('*', '${*}'));
  return { StringLike: Object.fromEntries(Object.entries(selector).map(([key, value]) => [tag(key), pattern(value)])) };
}
