import { parse as parseYaml } from 'yaml';
import * as z from 'zod';
import { aws, command, fail, notChecked, pass, type Check, type LiveContext, type Verdict } from './check.js';
import type { AccessEntry } from '../../model/inspector.js';
import { isAutoMode, isKops, mightWorkAround, needsAwsIdentity } from './platform.js';

const mapRolesSchema = z
  .array(
    z.object({
      rolearn: z.string().optional(),
      username: z.string().optional(),
      groups: z.array(z.string()).optional().catch([]),
    }),
  )
  .nullable();

const EDIT_AWS_AUTH = '`kubectl edit configmap aws-auth -n kube-system`';

function nameOf(arn: string): string {
  return arn.slice(arn.lastIndexOf('/') + 1);
}

/** STS drops a role's path, so this is the ARN that the cluster sees. */
function withoutPath(roleArn: string): string {
  return roleArn.replace(/:role\/.*\//, ':role/');
}

function showProfile(context: LiveContext): string {
  const { profileArn, id } = context.instance;
  if (profileArn === null)
    return aws(context)`ec2 describe-iam-instance-profile-associations --filters Name=instance-id,Values=${id}`;
  return command`aws iam get-instance-profile --instance-profile-name ${nameOf(profileArn)}`;
}

export const instanceProfile: Check = {
  id: 'instance-profile',
  title: 'Instance profile',
  byHand: showProfile,
  async judge(context) {
    const { profileArn } = context.instance;
    const role = profileArn === null ? null : await context.lookups.profileRole(profileArn);
    if (role !== null) return pass(`The instance has the role ${role}.`);
    const detail =
      profileArn === null
        ? 'The instance has no instance profile'
        : `Instance profile ${nameOf(profileArn)} is deleted or holds no role`;
    if (!needsAwsIdentity(context) && profileArn === null) return notChecked(`${detail}; its installer may need none.`);
    const unsure = await mightWorkAround(context, 'ownCredentials');
    const advice =
      profileArn === null
        ? `Name the nodes' profile in the launch template. Find it: ${command`aws iam list-instance-profiles --query ${'InstanceProfiles[].Arn'}`}`
        : `Put the nodes' role in it. See what it holds: ${showProfile(context)}`;
    return fail(
      'instance-credentials-missing',
      unsure === '' && needsAwsIdentity(context),
      `${detail}.${unsure}`,
      advice,
    );
  },
};

function entryTypeFor(context: LiveContext): string {
  if (isAutoMode(context)) return 'EC2';
  return context.instance.windows ? 'EC2_WINDOWS' : 'EC2_LINUX';
}

function createEntry(context: LiveContext, role: string): string {
  return aws(
    context,
  )`eks create-access-entry --cluster-name ${context.cluster.name} --principal-arn ${role} --type ${entryTypeFor(context)}`;
}

function createMapping(context: LiveContext, role: string): string {
  const groups = [
    'system:bootstrappers',
    'system:nodes',
    ...(context.instance.windows ? ['eks:kube-proxy-windows'] : []),
  ];
  return command`eksctl create iamidentitymapping --cluster ${context.cluster.name} --region ${context.region} --arn ${withoutPath(role)} --username ${'system:node:{{EC2PrivateDNSName}}'} --group ${groups.join(',')}`;
}

/** An access entry wins over aws-auth, so a wrong one cannot be made good there. */
function judgeEntry(context: LiveContext, role: string, { type, hasGrants }: AccessEntry): Verdict {
  const wanted = entryTypeFor(context);
  const detail = `${role} has an access entry of type ${type}`;
  if (type === wanted || (type === 'EC2_WINDOWS' && wanted === 'EC2_LINUX')) return pass(`${detail}.`);
  const remove = aws(context)`eks delete-access-entry --cluster-name ${context.cluster.name} --principal-arn ${role}`;
  const advice = `A type cannot be changed, so make the entry anew: ${remove}, then ${createEntry(context, role)}`;
  const wrong = `${detail}, and this instance needs ${wanted}.`;
  if (type === 'STANDARD') return fail('node-forbidden', !hasGrants, wrong, advice);
  // The other types all make a node's identity, but under another name or without a group that it needs later.
  const sameName = type === 'EC2_LINUX' && wanted === 'EC2_WINDOWS';
  return fail(sameName ? 'node-forbidden' : 'node-name-mismatch', false, wrong, advice);
}

function readMapRoles(yaml: string | null): NonNullable<z.infer<typeof mapRolesSchema>> | undefined {
  try {
    return mapRolesSchema.parse(parseYaml(yaml ?? '', { uniqueKeys: false, logLevel: 'error' })) ?? [];
  } catch {
    return undefined;
  }
}

async function unmapped(context: LiveContext, detail: string, advice: string): Promise<Verdict> {
  const unsure = await mightWorkAround(context, 'ownCredentials');
  return fail('node-unauthorized', unsure === '', detail + unsure, `Map it: ${advice}`);
}

async function judgeAwsAuth(context: LiveContext, role: string, entriesToo: boolean): Promise<Verdict> {
  const mappings = readMapRoles(await context.lookups.awsAuthRoles());
  if (mappings === undefined) {
    return fail(
      'node-unauthorized',
      false,
      'mapRoles in aws-auth is not a YAML list of roles.',
      `Mend it: ${EDIT_AWS_AUTH}`,
    );
  }
  const named = (arn: string): typeof mappings =>
    mappings.filter(({ rolearn }) => rolearn?.trim().toLowerCase() === arn.toLowerCase());
  const own = named(withoutPath(role));
  const advice = entriesToo ? createEntry(context, role) : createMapping(context, role);
  if (own.length === 0) {
    if (named(role).length > 0)
      return unmapped(context, `aws-auth lists ${role} with its path, which never matches.`, advice);
    const listsProfile = named(context.instance.profileArn ?? '').length > 0;
    const hint = listsProfile ? ' It lists the instance profile where the role belongs.' : '';
    return unmapped(
      context,
      `${role} ${entriesToo ? 'has no access entry and ' : ''}is not in aws-auth.${hint}`,
      advice,
    );
  }
  const asNode = own.some(
    ({ username, groups }) => username?.startsWith('system:node:') && groups?.includes('system:nodes'),
  );
  if (asNode) return pass(`aws-auth maps ${withoutPath(role)} as a node.`);
  const detail = `aws-auth maps ${withoutPath(role)}, but not to a system:node: user in the group system:nodes.`;
  return fail('node-forbidden', false, detail, `Mend it: ${EDIT_AWS_AUTH}`);
}

export const roleMapping: Check = {
  id: 'role-mapping',
  title: 'Role mapped in the cluster',
  byHand: (context) =>
    context.eks
      ? `${aws(context)`eks list-access-entries --cluster-name ${context.cluster.name}`} and \`kubectl get configmap aws-auth -n kube-system -o yaml\``
      : '`kubectl logs -n kube-system -l k8s-app=kops-controller`',
  async judge(context) {
    const { lookups, instance, cluster } = context;
    if (!context.eks) return isKops(context) ? notChecked('kops-controller decides which roles may join.') : null;
    const role = instance.profileArn === null ? null : await lookups.profileRole(instance.profileArn);
    if (role === null) return notChecked('The instance has no role.', `Look at its profile: ${showProfile(context)}`);
    const { authenticationMode } = await lookups.eksCluster(cluster.name);
    if (authenticationMode === 'CONFIG_MAP') return judgeAwsAuth(context, role, false);
    for (const arn of new Set([role, withoutPath(role)])) {
      const entry = await lookups.accessEntry(cluster.name, arn);
      if (entry !== null) return judgeEntry(context, arn, entry);
    }
    if (authenticationMode === 'API_AND_CONFIG_MAP') return judgeAwsAuth(context, role, true);
    return unmapped(
      context,
      `${role} has no access entry, and the cluster ignores aws-auth.`,
      createEntry(context, role),
    );
  },
};
