// What the image, tags and user data say about how a machine joins, and so about what a fault proves.
import type { Image } from '../../model/inspector.js';
import { fail, notChecked, type LaunchContext, type Verdict } from './check.js';
import { optional } from './lookups.js';
import type { OperatingSystem } from './user-data/findings.js';

const SYSTEMS: [OperatingSystem, RegExp][] = [
  ['al2023', /^amazon-eks-node-al2023-/],
  ['al2', /^amazon-eks-(?:arm64-|gpu-)?node-\d/],
  ['bottlerocket', /^bottlerocket-/i],
  ['flatcar', /^(?:capa-ami-)?flatcar-/i],
  ['talos', /^talos-/i],
  ['windows', /^Windows_Server-/],
  // Of these, only that they run cloud-init is known.
  ['ubuntu', /^(?:ubuntu|debian-\d|al2023-ami-|amzn2-ami-|RHEL-|Rocky-|capa-ami-(?:ubuntu|amazon|centos))/],
];

export const systemOf = ({ name }: Image): OperatingSystem | undefined =>
  SYSTEMS.find(([, pattern]) => pattern.test(name))?.[0];

export const isAutoMode = ({ tags }: LaunchContext): boolean => 'eks:kubernetes-node-pool-name' in tags;

export const isKops = ({ tags }: LaunchContext): boolean => 'kops.k8s.io/instancegroup' in tags;

/** Other installers can join with a token alone. */
export const needsAwsIdentity = (context: LaunchContext): boolean => context.eks || isKops(context);

const WORKAROUNDS = {
  proxy: 'a proxy',
  ownResolver: 'its own name resolution',
  ownNodeName: 'a node name of its own',
  ownCredentials: 'other credentials',
};
type Workaround = keyof typeof WORKAROUNDS;

/** A sentence on why the machine might get around a fault in one of these ways; empty if it certainly cannot. */
export async function mightWorkAround(context: LaunchContext, ...ways: Workaround[]): Promise<string> {
  const { lookups, imageId, readUserData } = context;
  const [image, userData] = await Promise.all([optional(lookups.image(imageId)), optional(readUserData())]);
  const used = ways.find((way) => userData?.[way]);
  if (used !== undefined) return ` Its user data sets up ${WORKAROUNDS[used]}, which may get around that.`;
  const anyWay = ways.map((way) => WORKAROUNDS[way]).join(' or ');
  if (userData === undefined || userData.partial) return ` Its user data is unread, and might set up ${anyWay}.`;
  return image?.public ? '' : ` Its image is not known to be a public one, and might set up ${anyWay}.`;
}

export interface ClosedPath {
  detail: string;
  advice: string;
  /** A sentence on why the traffic might get through anyway, or empty. */
  doubt: string;
}

/** A closed path to the API is proof, unless there is a doubt or the machine might use a proxy. */
export async function apiUnreachable(context: LaunchContext, { detail, advice, doubt }: ClosedPath): Promise<Verdict> {
  const unsure = doubt || (await mightWorkAround(context, 'proxy'));
  return fail('api-unreachable', unsure === '', detail + unsure, advice);
}

/** Where a proxy is in use, a closed way to the internet is the design and no fault. */
export async function unlessProxied({ readUserData }: LaunchContext, verdict: Verdict): Promise<Verdict> {
  const proxied = verdict.status === 'fail' && (await optional(readUserData()))?.proxy;
  return proxied ? notChecked(verdict.detail, verdict.advice) : verdict;
}

/** The account that shares the VPC with this one. Only it can see NAT gateways and endpoints, or change the network. */
export async function vpcOwner({ lookups, vpcId, account }: LaunchContext): Promise<string | undefined> {
  const owner = (await lookups.subnets(vpcId))[0]?.ownerId;
  return owner === account ? undefined : owner;
}

/** For advice that changes the VPC itself. */
export async function forVpcOwner(context: LaunchContext, advice: string): Promise<string> {
  const owner = await optional(vpcOwner(context));
  return owner ? `Account ${owner} owns the shared VPC, so pass this on to it. ${advice}` : advice;
}
