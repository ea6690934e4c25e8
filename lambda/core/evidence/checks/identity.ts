// The instance's IAM role, and whether an EKS cluster takes that role for a node.
import { mapKeys } from 'es-toolkit';
import { parse as parseYaml } from 'yaml';
import * as z from 'zod';
import { AUTO_NODE_POLICY, type AccessEntry } from '../../model/inspector.js';
import { command, fail, notChecked, pass, type Check, type LaunchContext, type Verdict } from './check.js';
import { optional } from './lookups.js';
import { isAutoMode, isKops, mightWorkAround, needsAwsIdentity } from './platform.js';

const EDIT_AWS_AUTH = 'Fix it: `kubectl edit configmap aws-auth -n kube-system`';
const BY_INSTANCE_ID = 'system:node:{{SessionName}}';
const BY_DNS_NAME = 'system:node:{{EC2PrivateDNSName}}';

const text = z.string().default('');
const mappingSchema = z
  .record(z.string(), z.unknown())
  // The authenticator ignores the case of keys.
  .transform((mapping) => mapKeys(mapping, (_, key) => key.toLowerCase()))
  .pipe(z.object({ rolearn: text, username: text, groups: z.array(z.string()).catch([]) }));

const nameOf = (arn: string): string => arn.slice(arn.lastIndexOf('/') + 1);

/** STS drops a role's path, so this is the ARN that the cluster sees. */
const withoutPath = (roleArn: string): string => roleArn.replace(/:role\/.*\//, ':role/');

function showProfile({ profileArn }: LaunchContext): string {
  if (profileArn === null) return command`aws iam list-instance-profiles --query ${'InstanceProfiles[].Arn'}`;
  return command`aws iam get-instance-profile --instance-profile-name ${nameOf(profileArn)}`;
}

export const instanceProfile: Check = {
  id: 'instance-profile',
  title: 'Instance profile',
  byHand: showProfile,
  async judge(context) {
    const { profileArn, lookups } = context;
    const role = profileArn && (await lookups.profileRole(profileArn));
    if (role) return pass(`The instance has the role ${role}.`);
    const detail = profileArn
      ? `Instance profile ${nameOf(profileArn)} is deleted or holds no role`
      : 'The instance has no instance profile';
    if (!needsAwsIdentity(context) && !profileArn) return notChecked(`${detail}; its installer may need none.`);
    const unsure = await mightWorkAround(context, 'ownCredentials');
    const proves = unsure === '' && needsAwsIdentity(context);
    const advice = `Launch it with a profile that holds the nodes' role. See what there is: ${showProfile(context)}`;
    return fail('instance-credentials-missing', proves, `${detail}.${unsure}`, advice);
  },
};

interface RoleContext extends LaunchContext {
  role: string;
  /** The Node is named after the instance id, not the private DNS name. Undefined if either might be so. */
  namedById: boolean | undefined;
}

/** The types of access entry that would do, the usual one first. */
function entryTypes(context: RoleContext): [string, ...string[]] {
  if (context.windows) return ['EC2_WINDOWS'];
  if (context.namedById) return ['EC2'];
  return context.namedById === undefined ? ['EC2_LINUX', 'EC2_WINDOWS', 'EC2'] : ['EC2_LINUX', 'EC2_WINDOWS'];
}

function associatePolicy({ aws, cluster, role }: RoleContext, principal = role): string {
  const policy = `arn:${role.split(':')[1]}:eks::aws:cluster-access-policy/${AUTO_NODE_POLICY}`;
  return aws`eks associate-access-policy --cluster-name ${cluster.name} --principal-arn ${principal} --policy-arn ${policy} --access-scope type=cluster`;
}

function createEntry(context: RoleContext, principal = context.role): string {
  const create = context.aws`eks create-access-entry --cluster-name ${context.cluster.name} --principal-arn ${principal} --type ${entryTypes(context)[0]}`;
  return isAutoMode(context) ? `${create}, then ${associatePolicy(context, principal)}` : create;
}

function createMapping({ cluster, region, role, windows, namedById }: RoleContext): string {
  const groups = `system:bootstrappers,system:nodes${windows ? ',eks:kube-proxy-windows' : ''}`;
  return command`eksctl create iamidentitymapping --cluster ${cluster.name} --region ${region} --arn ${withoutPath(role)} --username ${namedById ? BY_INSTANCE_ID : BY_DNS_NAME} --group ${groups}`;
}

/** An access entry wins over aws-auth, so a wrong one cannot be made good there. */
function judgeEntry(context: RoleContext, { type, hasGrants, policies }: AccessEntry): Verdict {
  const { aws, cluster, role } = context;
  const detail = `${role} has an access entry of type ${type}`;
  const types = entryTypes(context);
  if (types.includes(type)) {
    if (!isAutoMode(context) || policies.includes(AUTO_NODE_POLICY)) return pass(`${detail}.`);
    const lacks = `${detail}, without the ${AUTO_NODE_POLICY} that Auto Mode needs.`;
    return fail('node-forbidden', !hasGrants, lacks, `Associate it: ${associatePolicy(context)}`);
  }
  const wrong = `${detail}, and this instance needs ${types[0]}.`;
  if (type === 'STANDARD' && !hasGrants) {
    const remove = aws`eks delete-access-entry --cluster-name ${cluster.name} --principal-arn ${role}`;
    const advice = `It grants nothing and its type cannot be changed, so make it anew: ${remove}, then ${createEntry(context)}`;
    return fail('node-forbidden', true, wrong, advice);
  }
  const advice = `Other Nodes or people may depend on that entry, so keep it. Give these instances a new role, with an entry of its own: ${createEntry(context, 'NEW_ROLE_ARN')}`;
  // The other types all make a node's identity, but under another name or without a group that it needs later.
  const lacksRights = type === 'STANDARD' || (type === 'EC2_LINUX' && context.windows);
  return fail(lacksRights ? 'node-forbidden' : 'node-name-mismatch', false, wrong, advice);
}

function parseMapRoles(yaml: string | null): z.infer<typeof mappingSchema>[] | undefined {
  try {
    return z.array(mappingSchema).parse(parseYaml(yaml ?? '', { uniqueKeys: false, logLevel: 'error' }) ?? []);
  } catch {
    return undefined;
  }
}

async function unmapped(context: RoleContext, detail: string, howToMap: string): Promise<Verdict> {
  const unsure = await mightWorkAround(context, 'ownCredentials');
  return fail('node-unauthorized', unsure === '', detail + unsure, `Map it: ${howToMap}`);
}

async function judgeAwsAuth(context: RoleContext, entriesToo: boolean): Promise<Verdict> {
  const { lookups, role, profileArn, namedById } = context;
  const mappings = parseMapRoles(await lookups.awsAuthRoles());
  if (!mappings)
    return fail('node-unauthorized', false, 'mapRoles in aws-auth is not a YAML list of roles.', EDIT_AWS_AUTH);
  // The authenticator keeps only a role's last entry.
  const mappingOf = (arn: string) =>
    mappings.findLast(({ rolearn }) => rolearn.trim().toLowerCase() === arn.toLowerCase());
  const mapping = mappingOf(withoutPath(role));
  if (mapping === undefined) {
    const howToMap = entriesToo ? createEntry(context) : createMapping(context);
    if (mappingOf(role))
      return unmapped(context, `aws-auth lists ${role} with its path, which never matches.`, howToMap);
    const hint = profileArn && mappingOf(profileArn) ? ' It lists the instance profile where the role belongs.' : '';
    const detail = `${role} ${entriesToo ? 'has no access entry and ' : ''}is not in aws-auth.${hint}`;
    return unmapped(context, detail, howToMap);
  }
  const maps = `aws-auth maps ${withoutPath(role)}`;
  if (!mapping.username.startsWith('system:node:') || !mapping.groups.includes('system:nodes')) {
    const detail = `${maps}, but its last entry is not for a system:node: user in the group system:nodes.`;
    return fail('node-forbidden', false, detail, EDIT_AWS_AUTH);
  }
  const [right, wrong] = namedById ? [BY_INSTANCE_ID, BY_DNS_NAME] : [BY_DNS_NAME, BY_INSTANCE_ID];
  if (namedById === undefined || mapping.username !== wrong) return pass(`${maps} as a node.`);
  const advice = `Other Nodes may depend on that entry, so keep it. Give these instances a new role, and map that: ${createMapping({ ...context, role: 'NEW_ROLE_ARN' })}`;
  return fail('node-name-mismatch', false, `${maps} to ${wrong}, and this instance needs ${right}.`, advice);
}

export const roleMapping: Check = {
  id: 'role-mapping',
  title: 'Role mapped in the cluster',
  byHand: ({ aws, eks, cluster }) =>
    eks
      ? `${aws`eks list-access-entries --cluster-name ${cluster.name}`} and \`kubectl get configmap aws-auth -n kube-system -o yaml\``
      : '`kubectl logs -n kube-system -l k8s-app=kops-controller`',
  async judge(launch) {
    const { lookups, profileArn, cluster, readUserData } = launch;
    if (!launch.eks) return isKops(launch) ? notChecked('kops-controller decides which roles may join.') : null;
    const role = profileArn && (await lookups.profileRole(profileArn));
    if (!role) return notChecked('The instance has no role.', `Look at its profile: ${showProfile(launch)}`);
    const context = { ...launch, role, namedById: isAutoMode(launch) || (await optional(readUserData()))?.namedById };
    const { authenticationMode } = await lookups.eksCluster(cluster.name);
    if (authenticationMode === 'CONFIG_MAP') return judgeAwsAuth(context, false);
    for (const arn of new Set([role, withoutPath(role)])) {
      const entry = await lookups.accessEntry(cluster.name, arn);
      if (entry !== null) return judgeEntry({ ...context, role: arn }, entry);
    }
    if (authenticationMode === 'API_AND_CONFIG_MAP') return judgeAwsAuth(context, true);
    return unmapped(context, `${role} has no access entry, and the cluster ignores aws-auth.`, createEntry(context));
  },
};
