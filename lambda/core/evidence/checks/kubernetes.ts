// What the cluster knows of the instance: its Node, Events, signing requests and system pods.
import { maxBy } from 'es-toolkit';
import { controllerLogOn } from '../../diagnosis/setup.js';
import { UNINITIALIZED } from '../../diagnosis/startup-taints.js';
import { NETWORK_NAMESPACES, type NodeEvent, type SigningRequest, type SystemPod } from '../../model/kubernetes.js';
import { formatInstant } from '../../util/time.js';
import { applyRbac, command, fail, notChecked, pass, type Check, type InstanceContext } from './check.js';
import { optional } from './lookups.js';

const CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client-kubelet';
const PULL_FAILURES = ['ImagePullBackOff', 'ErrImagePull', 'InvalidImageName', 'ErrImageNeverPull'];
/** Pods without which a Node cannot become Ready. */
const NETWORK_POD =
  /^(?:aws-node-(?!termination)|calico-node|canal|cilium|kube-flannel|flannel|kube-router|weave-net|kindnet|antrea-agent|rke2-canal)/;
const UNREADABLE = 'The cluster could not be read.';

const NODE_FAULTS: [RegExp, string][] = [
  [/DiskPressure|no space left/i, 'disk-full'],
  [/container runtime is down|container runtime status check may not have completed/i, 'runtime-unavailable'],
  [/NetworkPluginNotReady|network plugin (is )?not ready|cni (plugin|config)|^NetworkUnavailable/i, 'cni-not-ready'],
];

/** Addresses are reused, and names with them, so what came before the launch is another machine's. */
export function ownEvents({ events, instance }: InstanceContext): NodeEvent[] {
  return events.filter(({ at }) => at >= instance.firstLaunchedAt).sort((a, b) => a.at - b.at);
}

export async function ownRequests({ lookups, names, instance }: InstanceContext): Promise<SigningRequest[]> {
  const users = names.map((name) => `system:node:${name}`);
  return (await lookups.signingRequests()).filter(
    ({ commonName, username, createdAt }) =>
      createdAt >= instance.firstLaunchedAt && users.includes(commonName ?? username),
  );
}

/** Flannel's and Calico's own namespaces are read only if a Node waits, and kube-system has no network pod on it. */
export async function ownPods({ lookups, node }: InstanceContext): Promise<{ pods: SystemPod[]; unread: string[] }> {
  const pods = node ? await lookups.systemPods(node.name) : [];
  if (!node || node.ready || pods.some(({ name }) => NETWORK_POD.test(name))) return { pods, unread: [] };
  const others = await Promise.all(NETWORK_NAMESPACES.map((space) => optional(lookups.systemPods(node.name, space))));
  const unread = NETWORK_NAMESPACES.filter((_, index) => !others[index]);
  return { pods: [...pods, ...others.flatMap((found) => found ?? [])], unread };
}

/** The API server took a Node or an Event from it, which no closed path or unknown identity would allow. */
export function hasReachedCluster(context: InstanceContext): boolean {
  const heard = ({ reason, reporter }: NodeEvent): boolean => reason === 'RegisteredNode' || reporter === 'kubelet';
  return context.node !== null || ownEvents(context).some(heard);
}

const nodeName = ({ node, names, instance }: InstanceContext): string => node?.name ?? names[0] ?? instance.id;

export const describeNode = (context: InstanceContext): string => command`kubectl describe node ${nodeName(context)}`;

export function listPods(context: InstanceContext): string {
  return command`kubectl get pods --all-namespaces -o wide --field-selector spec.nodeName=${nodeName(context)}`;
}

function cloudControllerLog({ aws, eks, cloud, cluster }: InstanceContext): string {
  if (!eks) return controllerLogOn(cloud);
  return aws`logs tail ${`/aws/eks/${cluster.name}/cluster`} --log-stream-name-prefix cloud-controller-manager --since 1h`;
}

const nodeConditions: Check<InstanceContext> = {
  id: 'node-conditions',
  title: "The Node's conditions",
  byHand: describeNode,
  judge(context) {
    const { node } = context;
    if (node === null) return context.clusterReadable ? null : notChecked(UNREADABLE);
    if (node.ready) return pass(`Node ${node.name} is Ready.`);
    const problems = node.problems.map((one) => `${one.type}=${one.status} (${one.reason}): ${one.message}`);
    const detail = [`Node ${node.name} is not Ready.`, ...problems].join(' ');
    const cause = NODE_FAULTS.find(([words]) => problems.some((problem) => words.test(problem)))?.[1];
    if (!cause || context.instance.state !== 'running') return notChecked(`${detail} That names no cause.`);
    const look = cause === 'cni-not-ready' ? `its network pod: ${listPods(context)}` : `it: ${describeNode(context)}`;
    // Every Node says these things while it starts, and a deeper cause often lies behind them.
    return fail(cause, false, detail, `Look at ${look}`);
  },
};

const nodeTaints: Check<InstanceContext> = {
  id: 'node-taints',
  title: "The Node's taints",
  byHand: describeNode,
  judge(context) {
    const { node } = context;
    if (node === null) return null;
    if (!node.taints.includes(UNINITIALIZED)) return pass(`Node ${node.name} does not have the uninitialized taint.`);
    const detail = `Node ${node.name} keeps the taint ${UNINITIALIZED}: no cloud controller has initialised it.`;
    const advice = `Read the cloud controller's log: ${cloudControllerLog(context)}`;
    // Until the Node is Ready, the cloud controller may itself be waiting for a network, or for an image.
    return fail('node-uninitialized', node.ready, detail, advice);
  },
};

const nodeEvents: Check<InstanceContext> = {
  id: 'node-events',
  title: "Events under the instance's names",
  byHand: (context) =>
    command`kubectl get events -n default --field-selector ${`involvedObject.kind=Node,involvedObject.name=${nodeName(context)}`}`,
  judge(context) {
    const { instance, node, clusterReadable } = context;
    const deletion = ownEvents(context).findLast(({ reason }) => reason === 'DeletingNode');
    if (!deletion && !clusterReadable) return notChecked(UNREADABLE);
    if (!deletion) return pass('No Event shows a Node of its names being deleted.');
    const detail = `The cloud controller deleted Node ${deletion.nodeName} at ${formatInstant(deletion.at)}`;
    if (instance.state !== 'running' || deletion.at < instance.launchedAt)
      return pass(`${detail}, as it does once an instance is down.`);
    if (node !== null) return pass(`${detail}, and the instance has a Node now.`);
    const ours = deletion.nodeName.includes(instance.id) || hasReachedCluster(context);
    const doubt = ours ? '' : ' It might have been the Node of an earlier instance with this address.';
    const advice = `Find out why it did not find the instance: ${cloudControllerLog(context)}`;
    return fail('node-deleted-by-ccm', ours, `${detail}, although ${instance.id} is running.${doubt}`, advice);
  },
};

function requestAdvice({ eks }: InstanceContext, { name, username, status }: SigningRequest): string {
  const describe = command`kubectl describe csr ${name}`;
  if (status === 'pending') {
    return `Find out why no approver took it. If ${username} is this machine: ${command`kubectl certificate approve ${name}`}`;
  }
  if (status !== 'approved') return `Read why: ${describe}`;
  if (eks) return `EKS runs the signer, so read the control plane's log or ask AWS. See the request: ${describe}`;
  return `Its signer is kube-controller-manager. Check that it runs, with --cluster-signing-cert-file and --cluster-signing-key-file. See the request: ${describe}`;
}

const signingRequests: Check<InstanceContext> = {
  id: 'signing-requests',
  title: 'Certificate signing requests',
  byHand: () => '`kubectl get csr`',
  async judge(context) {
    // A pending serving request breaks logs and exec, never a join.
    const requests = (await ownRequests(context)).filter(({ signer }) => signer === CLIENT_SIGNER);
    const request = maxBy(requests, ({ createdAt }) => createdAt);
    if (request === undefined) return pass('No client certificate request of its names is waiting or denied.');
    const detail = `The kubelet's client certificate request ${request.name} is ${request.status}${request.status === 'approved' ? ' but not signed' : ''}`;
    if (hasReachedCluster(context)) return pass(`${detail}, but it has reached the cluster with another certificate.`);
    return fail('csr-not-approved', true, `${detail}.`, requestAdvice(context, request));
  },
};

export const isWaiting = ({ ready, phase }: SystemPod): boolean => !ready && phase !== 'Succeeded';
export const cannotPull = ({ reason }: SystemPod): boolean => PULL_FAILURES.includes(reason ?? '');
export const podLog = ({ namespace, name }: SystemPod): string =>
  command`kubectl logs -n ${namespace} ${name} --all-containers --tail 100`;

export function describePod({ name, reason, message, phase }: SystemPod): string {
  return `${name} is ${reason ?? phase}${message ? `: ${message}` : ''}`;
}

const systemPods: Check<InstanceContext> = {
  id: 'system-pods',
  title: 'System pods on the Node',
  byHand: listPods,
  async judge(context) {
    const { node } = context;
    if (node === null) return null;
    const { pods, unread } = await ownPods(context);
    const waiting = pods.filter(isWaiting);
    const names = waiting.map(({ name }) => name).join(', ');
    if (names && node.ready && !node.taints.includes(UNINITIALIZED)) {
      return pass(`The Node became Ready without waiting for ${names}.`);
    }
    const isNetwork = ({ name }: SystemPod): boolean => !node.ready && NETWORK_POD.test(name);
    const pulls = waiting.filter(cannotPull);
    const pull = pulls.find(isNetwork) ?? pulls[0];
    if (pull !== undefined) {
      const advice = `See the registry's answer: ${command`kubectl describe pod -n ${pull.namespace} ${pull.name}`}`;
      return fail('image-pull-failed', isNetwork(pull), `Pod ${describePod(pull)}`, advice);
    }
    const network = waiting.find(isNetwork);
    if (network !== undefined) {
      const advice = `Read its log: ${podLog(network)}`;
      return fail('cni-not-ready', false, `The network pod is not ready. ${describePod(network)}`, advice);
    }
    const detail = names
      ? `Not ready: ${names}. They may only be waiting for the Node.`
      : `None of the ${pods.length} system pods on the Node is waiting.`;
    if (unread.length === 0 || pods.some(isNetwork)) return names ? notChecked(detail) : pass(detail);
    const advice = `If the network plugin runs there, grant the access with ${applyRbac(context)}. Look by hand: ${listPods(context)}`;
    return notChecked(`${detail} The pods of ${unread.join(' and ')} are unread.`, advice);
  },
};

export const KUBERNETES_CHECKS = [signingRequests, nodeEvents, nodeTaints, systemPods, nodeConditions];
