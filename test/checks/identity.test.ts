import { ClusterError } from '../../lambda/core/util/errors.js';
import { DEFAULTS, inspect, judges, NOT_EKS, PRIVATE_IMAGE } from './support.js';

const ROLE = DEFAULTS.roleArn;
const WITH_PATH = ROLE.replace('role/', 'role/team/eks/');
const KOPS = { 'kops.k8s.io/instancegroup': 'nodes' };
const UNMAPPED = 'proves node-unauthorized';
const entries = (accessEntries, authenticationMode = 'API') => ({ eks: { accessEntries, authenticationMode } });
const mapping = (
  arn,
  username = 'system:node:{{EC2PrivateDNSName}}',
  groups = '[system:bootstrappers, system:nodes]',
) => `- rolearn: ${arn}\n  username: ${username}\n  groups: ${groups}\n`;
const awsAuth = (text, more = {}) => ({ account: { ...entries([], 'CONFIG_MAP'), ...more }, awsAuth: text });
const gate = (value) => ({ userData: `${DEFAULTS.userData}  featureGates:\n    InstanceIdNodeName: ${value}\n` });
const ofType = (type, more = {}) => ({ account: entries([{ role: ROLE, type, ...more }]) });
const AUTO_MODE = { instance: { tags: { 'eks:kubernetes-node-pool-name': 'system' } } };
const BY_ID = 'system:node:{{SessionName}}';
const MISNAMED = 'suspects node-name-mismatch';
const pathed = { profiles: { node: WITH_PATH } };

// prettier-ignore
judges('instance-profile', [
  ['none on EKS', 'proves instance-credentials-missing', { instance: { profileArn: null } }],
  ['an empty one', 'proves instance-credentials-missing', { account: { profiles: { node: null } } }, '--instance-profile-name node'],
  ['none on kOps', 'proves instance-credentials-missing', { cluster: NOT_EKS, instance: { profileArn: null, tags: KOPS } }],
  ['none with an installer that may need none', 'not-checked', { cluster: NOT_EKS, instance: { profileArn: null } }],
  ['none on an image that may hold credentials', 'suspects instance-credentials-missing', { account: PRIVATE_IMAGE, instance: { profileArn: null } }],
  ['one that may not be read', 'not-checked', { broken: { 'iam:GetInstanceProfile': 'denied' } }, 'Allow iam:GetInstanceProfile'],
]);

// prettier-ignore
judges('role-mapping', [
  ['no access entry', UNMAPPED, { account: entries([]) },
    `\`aws eks create-access-entry --cluster-name demo --principal-arn ${ROLE} --type EC2_LINUX --region us-east-1\``],
  ['aws-auth in a cluster that ignores it', UNMAPPED, { account: entries([]), awsAuth: mapping(ROLE) }],
  ['an access entry in a cluster that ignores them', UNMAPPED, { account: entries([{ role: ROLE }], 'CONFIG_MAP') }, 'eksctl create iamidentitymapping'],
  ['aws-auth in a cluster that takes both', 'pass', { account: entries([], 'API_AND_CONFIG_MAP'), awsAuth: mapping(ROLE) }],
  ['an access entry with the path', 'pass', { account: { ...entries([{ role: WITH_PATH }]), ...pathed } }],
  ['an access entry without the path', 'pass', { account: pathed }],
  ['a STANDARD entry over a right aws-auth', 'proves node-forbidden', { account: entries([{ role: ROLE, type: 'STANDARD' }], 'API_AND_CONFIG_MAP'), awsAuth: mapping(ROLE) }, 'delete-access-entry'],
  ['a STANDARD entry with policies', 'suspects node-forbidden', { account: entries([{ role: ROLE, type: 'STANDARD', hasGrants: true }]) }],
  ['a Linux entry for Windows', 'suspects node-forbidden', { instance: { windows: true } }, '--type EC2_WINDOWS'],
  ['a Fargate entry', 'suspects node-name-mismatch', { account: entries([{ role: ROLE, type: 'FARGATE_LINUX' }]) }],
  ["Auto Mode's entry", 'pass', { account: entries([{ role: ROLE, type: 'EC2' }]), instance: { tags: { 'eks:kubernetes-node-pool-name': 'system' } } }],
  ["Auto Mode's entry without its policy", 'proves node-forbidden', { ...ofType('EC2', { policies: [] }), ...AUTO_MODE },
    `associate-access-policy --cluster-name demo --principal-arn ${ROLE} --policy-arn arn:aws:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy --access-scope type=cluster`],
  ["Auto Mode's entry with another policy", 'suspects node-forbidden', { ...ofType('EC2', { policies: ['AmazonEKSAdminPolicy'] }), ...AUTO_MODE }],
  ['no entry in Auto Mode', UNMAPPED, { account: entries([]), ...AUTO_MODE }, '--type EC2 ', 'associate-access-policy'],
  ['an EC2 entry and InstanceIdNodeName', 'pass', { ...ofType('EC2', { policies: [] }), ...gate(true) }],
  ['an EC2 entry and that gate in JSON', 'pass', { ...ofType('EC2'), userData: '{"kind":"NodeConfig","spec":{"featureGates":{"InstanceIdNodeName":true}}}' }],
  ['a Linux entry and InstanceIdNodeName', MISNAMED, gate(true), 'new role', '--type EC2 '],
  ['no entry and InstanceIdNodeName', UNMAPPED, { account: entries([]), ...gate(true) }, '--type EC2 '],
  ['a Linux entry and that gate off', 'pass', gate(false)],
  ['a Linux entry and that gate in a comment', 'pass', { userData: `${DEFAULTS.userData}  # InstanceIdNodeName: true\n` }],
  ['an EC2 entry and that gate off', MISNAMED, { ...ofType('EC2'), ...gate(false) }, '--type EC2_LINUX'],
  ...['EC2', 'EC2_LINUX'].flatMap((type) => [
    [`${type} and a gate that a variable sets`, 'pass', { ...ofType(type), ...gate('${BY_ID}') }],
    [`${type} and an overridden host name`, 'pass', { ...ofType(type), userData: `${DEFAULTS.userData}  flags: [--hostname-override=x]` }],
    [`${type} and unread user data`, 'pass', { ...ofType(type), broken: { 'ec2:DescribeInstanceAttribute': 'denied' } }],
  ]),
  ['aws-auth by session name and InstanceIdNodeName', 'pass', { ...awsAuth(mapping(ROLE, BY_ID)), ...gate(true) }],
  ['aws-auth by DNS name and InstanceIdNodeName', MISNAMED, { ...awsAuth(mapping(ROLE)), ...gate(true) }, 'new role', BY_ID],
  ['aws-auth by session name without that gate', MISNAMED, awsAuth(mapping(ROLE, BY_ID))],
  ['aws-auth with keys in another case', 'pass', awsAuth(mapping(ROLE).replace('rolearn', 'roleARN').replace('groups', 'Groups'))],
  ['aws-auth whose last entry for the role is wrong', 'suspects node-forbidden', awsAuth(mapping(ROLE) + mapping(ROLE, 'admin', '[viewers]'))],
  ['aws-auth whose last entry for the role is right', 'pass', awsAuth(mapping(ROLE, 'admin', '[viewers]') + mapping(ROLE))],
  ['aws-auth without the path', 'pass', awsAuth(mapping(ROLE), pathed)],
  ['aws-auth with the path', UNMAPPED, awsAuth(mapping(WITH_PATH), pathed), 'with its path', `--arn ${ROLE} `],
  ['aws-auth in another case', 'pass', awsAuth(mapping(ROLE.replace('node', 'Node')))],
  ['aws-auth with the profile', UNMAPPED, awsAuth(mapping(DEFAULTS.profileArn)), 'instance profile'],
  ['aws-auth with a longer name', UNMAPPED, awsAuth(mapping(`${ROLE}-2`))],
  ['aws-auth with the role in a comment', UNMAPPED, awsAuth(`# ${ROLE}\n`)],
  ['aws-auth without the nodes group', 'suspects node-forbidden', awsAuth(mapping(ROLE, 'system:node:x', '[viewers]'))],
  ['aws-auth that is no list', 'suspects node-unauthorized', awsAuth('- rolearn: [')],
  ['aws-auth that may not be read', 'not-checked', { ...awsAuth(''), broken: { 'kubernetes:aws-auth': new ClusterError('forbidden', '403') } }, 'joinwatch rbac'],
  ['aws-auth in an unreadable cluster', 'not-checked', { ...awsAuth(''), subject: { clusterReadable: false } }],
  ['no access entry in an unreadable cluster', UNMAPPED, { account: entries([]), subject: { clusterReadable: false } }],
  ['a kubelet that assumes another role', 'suspects node-unauthorized', { account: entries([]), userData: '#!/bin/sh\nnodeadm init\naws eks get-token --role-arn x' }],
  ['kOps', 'not-checked', { cluster: NOT_EKS, instance: { tags: KOPS } }],
  ['an installer that joins by token', 'absent', { cluster: NOT_EKS }],
]);

it.each([
  ['EC2', {}],
  ['EC2_LINUX', gate(true)],
  ['EC2_LINUX', { instance: { windows: true } }],
  ['STANDARD', {}],
])('never advises deleting a %s entry that others may use', async (type, setUp) => {
  const { advice } = (await inspect({ ...ofType(type, { hasGrants: true }), ...setUp })).check('role-mapping');
  expect(advice).toContain('new role');
  expect(advice).not.toContain('delete');
});
