// What the image, tags and user data say about how a machine joins, and so about what a fault proves.
import { notChecked, type Context, type Verdict } from './check.js';
import type { Image } from '../../model/inspector.js';
import { optional } from './lookups.js';
import type { UserDataSummary } from './user-data-summary.js';

export type System = 'eks-al2023' | 'eks-al2' | 'bottlerocket' | 'flatcar' | 'other';

const SYSTEMS: [System, RegExp][] = [
  ['eks-al2023', /^amazon-eks-node-al2023-/],
  ['eks-al2', /^amazon-eks-(?:arm64-|gpu-)?node-\d/],
  ['bottlerocket', /^bottlerocket-/i],
  ['flatcar', /^flatcar-/i],
];

export function systemOf({ name }: Image): System {
  return SYSTEMS.find(([, pattern]) => pattern.test(name))?.[0] ?? 'other';
}

/** The minor Kubernetes version in the names that EKS, Bottlerocket, Ubuntu and Cluster API give their images. */
export function kubernetesMinorOf({ name }: Image): number | undefined {
  const minor = /(?:eks|k8s|kube|capa-ami).*?[-_/]v?1\.(\d{2})(?!\d)/i.exec(name)?.[1];
  return minor === undefined ? undefined : Number(minor);
}

export function isAutoMode({ instance }: Context): boolean {
  return 'eks:kubernetes-node-pool-name' in instance.tags;
}

export function isKops({ instance }: Context): boolean {
  return 'kops.k8s.io/instancegroup' in instance.tags;
}

/** Other installers can join with a token alone. */
export function needsAwsIdentity(context: Context): boolean {
  return context.eks || isKops(context);
}

type Workaround = keyof Pick<UserDataSummary, 'proxy' | 'ownResolver' | 'instanceIdName' | 'ownCredentials'>;

const WORKAROUNDS: Record<Workaround, string> = {
  proxy: 'a proxy',
  ownResolver: 'its own name resolution',
  instanceIdName: 'a node name of its own',
  ownCredentials: 'other credentials',
};

/** A sentence on why the machine might get around a fault in one of these ways; empty if it certainly cannot. */
export async function mightWorkAround({ instance, lookups }: Context, ...ways: Workaround[]): Promise<string> {
  const [image, userData] = await Promise.all([
    optional(lookups.image(instance.imageId)),
    optional(lookups.userData(instance)),
  ]);
  const used = ways.find((way) => userData?.[way]);
  if (used !== undefined) return ` Its user data sets up ${WORKAROUNDS[used]}, which may get around that.`;
  const anyWay = ways.map((way) => WORKAROUNDS[way]).join(' or ');
  if (userData === undefined || userData.partial) return ` Its user data is unread, and might set up ${anyWay}.`;
  return image?.public ? '' : ` Its image is not known to be a public one, and might set up ${anyWay}.`;
}

/** Where a proxy is in use, a closed way to the internet is the design and no fault. */
export async function unlessProxied({ instance, lookups }: Context, verdict: Verdict): Promise<Verdict> {
  const proxied = verdict.status === 'fail' && (await optional(lookups.userData(instance)))?.proxy;
  return proxied ? notChecked(verdict.detail, verdict.advice) : verdict;
}
