// What people meant by a machine's tags and names, where they did not say it in the exact words. Only the guards
// ask: a guess may spare a machine, and decides nothing else.
import { distance } from 'fastest-levenshtein';
import type { ClusterConfig } from '../config/config.js';
import {
  CLUSTER_API_ROLE_TAG,
  clusterTagKeys,
  GRACE_TAG,
  IGNORE_TAG,
  KEPT_UNTIL_TAG,
  KOPS_ROLE_PREFIX,
  POOL_TAGS,
  REPLACE_TAG,
  ROLE_TAG,
  type Tags,
} from './tags.js';

const OUR_NAME = 'joinwatch';
const MAX_TYPOS = 2;

const CONTROL_PLANE = / (control ?planes?|ctrl ?plane|masters?|etcd|(kube ?)?api ?servers?) /;
/** What k0s, k3s and RKE2 call the role. Too common to count outside a role or a name. */
const CONTROL_PLANE_ROLE = / (controllers?|control|ctrl|servers?|cp) /;
/** Spares most tags the splitting into words. */
const HAS_ANY_WORD = /control|ctrl|master|etcd|server|cp/i;
const ROLE_KEY = / (roles?|type|tier|component|function|purpose|name|group|pool|nodegroup|nodepool) $/;
/** In these, `master` is a branch. */
const SOURCE_KEY = / (branch|git|ref|repo|repository|revision|commit|source|version) /;
const NO = /^(false|no|0|off)$/i;
const WORKER = / (workers?|nodes?|agents?) /;

/** `demoControlPlane-1` gives ` demo control plane `. */
const wordsOf = (text: string) =>
  ` ${text
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z]+/g, ' ')
    .trim()} `;

/** Without the tags that only say which cluster it belongs to, whose name may be anything. */
function otherTags(tags: Tags, { name, selector = {} }: ClusterConfig): [string, string][] {
  return Object.entries(tags).filter(([key]) => !key.endsWith(`/${name}`) && !(key in selector && key !== ROLE_TAG));
}

export const isWorkerRole = (tags: Tags): boolean => /^(worker|node)$/i.test(tags[ROLE_TAG]?.trim() ?? '');

/** A tag that is addressed to joinwatch, and that joinwatch does not understand. */
export function misspelledTag(tags: Tags, cluster: ClusterConfig): string | undefined {
  const found = otherTags(tags, cluster).find(([key]) => {
    if (key === ROLE_TAG) return !isWorkerRole(tags);
    if (key.startsWith('aws:') || [REPLACE_TAG, IGNORE_TAG, GRACE_TAG, KEPT_UNTIL_TAG].includes(key)) return false;
    const letters = key.toLowerCase().replace(/[^a-z]/g, '');
    const starts = [-1, 0, 1].map((extra) => letters.slice(0, OUR_NAME.length + extra));
    return letters.includes(OUR_NAME) || starts.some((start) => distance(start, OUR_NAME) <= MAX_TYPOS);
  });
  return found?.join('=');
}

/** The tag, its group's name among them, that suggests a control-plane or etcd machine. */
export function controlPlaneHint(tags: Tags, cluster: ClusterConfig): string | undefined {
  const words = (text: string) => wordsOf(text).replace(wordsOf(cluster.name), ' ');
  const found = Object.entries(tags).find(([key, value]) => {
    if (!HAS_ANY_WORD.test(key + value) || key.endsWith(`/${cluster.name}`)) return false;
    if (SOURCE_KEY.test(wordsOf(key)) || NO.test(value.trim())) return false;
    if (CONTROL_PLANE.test(words(key)) || CONTROL_PLANE.test(words(value))) return true;
    return ROLE_KEY.test(wordsOf(key)) && CONTROL_PLANE_ROLE.test(words(value)) && !WORKER.test(words(value));
  });
  return found?.join('=');
}

/** `shared` only lets the cluster use a resource, so a database may carry it too. */
export function isTaggedAsNode(tags: Tags, cluster: ClusterConfig): boolean {
  const selected = Object.keys(cluster.selector ?? {});
  return (
    clusterTagKeys(cluster.name).some((key) => tags[key]?.trim().toLowerCase() === 'owned') ||
    [...POOL_TAGS, CLUSTER_API_ROLE_TAG, `${KOPS_ROLE_PREFIX}node`].some((key) => key in tags) ||
    (selected.length > 0 && selected.every((key) => key in tags)) ||
    isWorkerRole(tags)
  );
}
