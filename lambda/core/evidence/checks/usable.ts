// Why a Ready Node cannot run pods: a startup taint or a missing resource, and the pod that should have seen to it.
import { uniq } from 'es-toolkit';
import { NODE_AGENTS, type NodeAgent } from '../../diagnosis/node-agents.js';
import { UNINITIALIZED } from '../../diagnosis/startup-taints.js';
import type { SystemPod } from '../../model/kubernetes.js';
import { command, fail, pass, type Check, type InstanceContext } from './check.js';
import { cannotPull, describeNode, describePod, isWaiting, listPods, podLog } from './kubernetes.js';
import { optional } from './lookups.js';

const MOST_PODS = 3;
/** Words of a taint's key that say nothing of who removes it. */
const COMMON_WORDS =
  /^(?:com|org|net|dev|k8s|aws|not|node|ready|agent|taint|startup|readiness|kubernetes|cluster|autoscaler)$/;

interface Pods {
  pods: SystemPod[];
  /** The namespaces that could be read, if not all could. */
  only?: string[];
}

const agentFor = (key: string): NodeAgent | undefined => NODE_AGENTS.find(({ provides }) => provides.test(key));
/** The cloud controller's taint has a check and a cause of its own. */
const taintsOf = ({ unusable }: InstanceContext): string[] =>
  unusable?.taints.filter((key) => key !== UNINITIALIZED) ?? [];
const resourcesOf = ({ unusable }: InstanceContext): string[] => unusable?.resources ?? [];
export const awaitedBy = (context: InstanceContext): string[] => [...taintsOf(context), ...resourcesOf(context)];

/** Device plugins and CSI drivers run in any namespace. */
export async function podsAnywhere(context: InstanceContext): Promise<Pods> {
  const read = async (namespace?: string) =>
    context.node ? optional(context.lookups.systemPods(context.node.name, namespace)) : undefined;
  const all = await read('*');
  if (all) return { pods: all };
  const usual = uniq(awaitedBy(context).flatMap((key) => agentFor(key)?.namespaces ?? []));
  const found = await Promise.all([read(), ...usual.map(read)]);
  return {
    pods: found.flatMap((pods) => pods ?? []),
    only: ['kube-system', ...usual].filter((_, index) => found[index]),
  };
}

/** Those that are not ready come first. For a key that joinwatch does not know, a pod with a word of it in its name. */
function podsFor(key: string, pods: SystemPod[]): SystemPod[] {
  const agent = agentFor(key);
  const words = key.split(/[^a-z\d]/i).filter((word) => word.length > 2 && !COMMON_WORDS.test(word));
  return pods
    .filter(({ name }) => (agent ? agent.pods?.test(name) : name.split('-').some((word) => words.includes(word))))
    .sort((a, b) => Number(isWaiting(b)) - Number(isWaiting(a)));
}

const stateOf = (pod: SystemPod): string =>
  `${pod.namespace}/${pod.ready ? `${pod.name} is ${pod.phase} and ready` : describePod(pod).replace(/\.$/, '')}`;
const statesOf = (pods: SystemPod[]): string => pods.slice(0, MOST_PODS).map(stateOf).join('; ');

function explain(key: string, duty: string, { pods, only }: Pods): string {
  const [agent, own] = [agentFor(key), podsFor(key, pods)];
  if (!agent) {
    const suspects = own.length > 0 ? own : pods.filter(isWaiting);
    if (suspects.length > 0) return `The pod that should ${duty} ${key} may be among these: ${statesOf(suspects)}.`;
    return only?.length === 0 ? '' : `No pod there is waiting, so the one that should ${duty} ${key} may be missing.`;
  }
  const job = `It is for ${agent.name} to ${duty} ${key}`;
  if (own.length > 0) return `${job}, and its pod ${statesOf(own)}.`;
  return agent.pods && !only ? `${job}, and it has no pod on the Node.` : `${job}.`;
}

function unread({ only }: Pods): string {
  if (!only) return '';
  return only.length > 0 ? `Pods outside ${only.join(' and ')} are unread.` : 'The Node’s pods are unread.';
}

function waitsFor(
  keysOf: (context: InstanceContext) => string[],
  words: { cause: string; lacks: string; duty: string; fine: string },
): Check<InstanceContext>['judge'] {
  return async (context) => {
    const [{ node, unusable }, keys] = [context, keysOf(context)];
    if (!node || !unusable) return null;
    if (keys.length === 0) return pass(`Node ${node.name} ${words.fine}.`);
    const found = await podsAnywhere(context);
    const detail = [
      `Node ${node.name} is Ready, but ${words.lacks} ${keys.join(' and ')}.`,
      ...keys.map((key) => explain(key, words.duty, found)),
      unread(found),
    ];
    const [pod] = keys.flatMap((key) => podsFor(key, found.pods));
    const advice = pod
      ? `Read the pod’s log: ${podLog(pod)}`
      : `See whether a DaemonSet’s pod is missing or waits: ${listPods(context)}`;
    return fail(words.cause, true, detail.filter(Boolean).join(' '), advice);
  };
}

const startupTaints: Check<InstanceContext> = {
  id: 'startup-taints',
  title: 'Startup taints',
  byHand: describeNode,
  judge: waitsFor(taintsOf, {
    cause: 'startup-taint-stuck',
    lacks: 'keeps the taint',
    duty: 'remove',
    fine: 'waits for no pod to remove a taint',
  }),
};

const expectedResources: Check<InstanceContext> = {
  id: 'expected-resources',
  title: 'Expected resources',
  byHand: describeNode,
  judge: waitsFor(resourcesOf, {
    cause: 'accelerator-not-ready',
    lacks: 'does not advertise',
    duty: 'advertise',
    fine: 'lacks no resource that is expected of it',
  }),
};

const awaitedImages: Check<InstanceContext> = {
  id: 'awaited-images',
  title: 'Images of the pods that the Node waits for',
  byHand: listPods,
  async judge(context) {
    const keys = awaitedBy(context);
    const { pods } = keys.length > 0 ? await podsAnywhere(context) : { pods: [] };
    for (const key of keys) {
      const pod = podsFor(key, pods).find(cannotPull);
      if (!pod) continue;
      const advice = `See the registry's answer: ${command`kubectl describe pod -n ${pod.namespace} ${pod.name}`}`;
      // A pod that was picked by its name alone may have nothing to do with it.
      const proves = agentFor(key) !== undefined;
      return fail('image-pull-failed', proves, `Pod ${stateOf(pod)}. The Node waits for it, for ${key}.`, advice);
    }
    return null;
  },
};

export const USABLE_CHECKS = [startupTaints, expectedResources, awaitedImages];
