// Finds the account's clusters, and drafts a configuration for them.
import pMap from 'p-map';
import { parse, stringify } from 'yaml';
import { group as groupBy } from 'd3-array';
import { clusterSchema } from '../../lambda/core/config/cluster-schema.js';
import { parseConfig } from '../../lambda/core/config/parse.js';
import { quote } from '../../lambda/core/config/wording.js';
import { attempt, InputError } from '../../lambda/core/util/errors.js';
import type { EksCluster } from '../../lambda/core/model/inspector.js';
import { clip, oneLine, plural } from '../../lambda/core/util/strings.js';
import { clustersNamedBy } from '../../lambda/core/model/membership.js';
import { AUTO_SCALING_GROUP_TAG, KOPS_GROUP_TAG, POOL_TAGS, type Tags } from '../../lambda/core/model/tags.js';
import { shippedPath } from '../package-root.js';
import type { Account } from './account.js';
import { whereIs } from './stacks.js';
import type { Note } from './target.js';

const CONCURRENT_LOOKUPS = 4;
const MAX_READER_SUBNETS = 16;
const NAMED_GROUPS = 6;

export interface FoundCluster {
  name: string;
  kind: 'EKS' | 'kOps' | 'self-managed';
  instances: number;
  groups: string[];
  eks: EksCluster | null;
}

export async function findClusters(account: Account, note: Note): Promise<FoundCluster[]> {
  const [live, listed] = await Promise.all([account.compute.liveInstances(), attempt(account.eksClusterNames())]);
  if (listed instanceof Error) note(`EKS clusters without instances will be missed: ${listed.message}`);
  const members = groupBy(
    live.flatMap(({ tags }) => clustersNamedBy(tags).map((name) => ({ name, tags }))),
    ({ name }) => name,
  );
  const names = [...new Set([...(listed instanceof Error ? [] : listed), ...members.keys()])].sort().filter((name) => {
    const usable = clusterSchema.shape.name.safeParse(name).success;
    if (!usable) note(`Left out ${quote(name)}, which cannot be a cluster's name here. Watch it with a \`selector\`.`);
    return usable;
  });
  if (names.length === 0) {
    const rest =
      'Check --profile and --region. A cluster whose instances have no cluster tag needs a `selector`, written by hand.';
    throw new InputError(`found no EKS cluster, and no instance tagged for a cluster, in ${whereIs(account)}. ${rest}`);
  }

  const describe = async (name: string): Promise<FoundCluster> => {
    const tagSets: Tags[] = members.get(name)?.map(({ tags }) => tags) ?? [];
    const mayBeEks = listed instanceof Error ? !name.includes('.') : listed.includes(name);
    const eks = mayBeEks ? await describeEks(account, name) : null;
    const groupOf = (tags: Tags) =>
      [...POOL_TAGS, AUTO_SCALING_GROUP_TAG].flatMap((key) => tags[key] ?? []).slice(0, 1);
    return {
      name,
      kind: eks ? 'EKS' : tagSets.some((tags) => KOPS_GROUP_TAG in tags) ? 'kOps' : 'self-managed',
      instances: tagSets.length,
      groups: [...new Set(tagSets.flatMap(groupOf))].sort(),
      eks,
    };
  };
  return pMap(names, describe, { concurrency: CONCURRENT_LOOKUPS });
}

async function describeEks({ inspector }: Account, name: string): Promise<EksCluster | null> {
  const eks = await attempt(inspector.eksCluster(name));
  if (eks instanceof Error && eks.fault !== 'not-found') throw eks;
  return eks instanceof Error ? null : eks;
}

/** Quoted where YAML would read it as something other than text. */
const scalar = (value: string) => stringify(oneLine(value), { version: '1.1', lineWidth: 0 }).trim();

function eksLines(eks: EksCluster): string[] {
  const access =
    eks.authenticationMode === 'CONFIG_MAP'
      ? ['# It has no access entries. After deploying, `joinwatch doctor` prints the command that maps its role.']
      : ['createAccessEntry: true # lets joinwatch sign in; `joinwatch rbac` says what it may read'];
  if (eks.publicAccess && eks.publicAccessCidrs.includes('0.0.0.0/0')) return access;
  return [
    ...access,
    `# Its API is ${eks.publicAccess ? 'open to listed addresses only' : 'private'}, so a reader function in its VPC asks for joinwatch.`,
    ...(eks.privateAccess ? [] : ["# Turn on the cluster's private endpoint access first."]),
    'privateApi:',
    `  vpcId: ${scalar(eks.vpcId)}`,
    `  subnetIds: [${eks.subnetIds.slice(0, MAX_READER_SUBNETS).map(scalar).join(', ')}]`,
    ...eks.securityGroupIds.slice(0, 1).map((id) => `  securityGroupId: ${scalar(id)}`),
  ];
}

function otherLines({ name, kind }: FoundCluster): string[] {
  return [
    '# Store a kubeconfig for a member of the group "joinwatch", with its token or certificate embedded:',
    `#   aws secretsmanager create-secret --name joinwatch/${name} --secret-string file://joinwatch.kubeconfig`,
    ...(kind === 'kOps' ? ['# With aws-iam-authenticator, give `endpoint` and `certificateAuthority` instead.'] : []),
    '# If the API is private, add `privateApi`.',
    `kubeconfig: { secret: joinwatch/${name} }`,
  ];
}

function clusterLines(cluster: FoundCluster): string[] {
  const { name, kind, instances, groups, eks } = cluster;
  const more = groups.length > NAMED_GROUPS ? ` and ${groups.length - NAMED_GROUPS} more` : '';
  const where = groups.length > 0 ? ` in ${groups.slice(0, NAMED_GROUPS).join(', ')}${more}` : '';
  const settings = [
    'mode: notify # only alerts. Then dry-run, then replace.',
    ...(eks ? eksLines(eks) : otherLines(cluster)),
    '# grace: 8m # how long an instance has to become a Ready Node',
    '# groups:',
    `#   ${scalar(groups[0] ?? 'gpu-*')}: { grace: 20m }`,
  ];
  return [
    `  # ${clip(oneLine(`${kind}${eks ? ` ${eks.version}` : ''}, ${plural(instances, 'instance')}${where}`), 300)}`,
    `  - name: ${scalar(name)}`,
    ...settings.map((line) => `    ${line}`),
    '',
  ];
}

/** Throws rather than return a file that would not load. */
export function draftConfiguration(account: Account, clusters: FoundCluster[]): string {
  const text = [
    `# joinwatch, for ${whereIs(account)}. ${oneLine(shippedPath('docs/configuration.md'))} has every key.`,
    '',
    'clusters:',
    ...clusters.flatMap(clusterLines),
    "# The stack's own SNS topic and EventBridge always get the alerts. To hear of them yourself:",
    '#',
    '# destinations:',
    '#   - type: sns',
    '#     emails: [oncall@example.com]',
    '#   - type: slack-webhook',
    '#     secret: joinwatch/slack # a secret in Secrets Manager that holds the URL',
    '',
  ].join('\n');
  parseConfig(parse(text), 'the drafted configuration');
  return text;
}
