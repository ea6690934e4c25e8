// What the cluster knows of the instance: its Node, Events, signing requests and system pods.
import type { NodeEvent, SigningRequest, SystemPod } from '../../model/machines.js';
import { formatInstant } from '../../util/time.js';
import { command, fail, notChecked, pass, type Check, type Context } from './check.js';

const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';
const CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client-kubelet';
const PULL_FAILURES = ['ImagePullBackOff', 'ErrImagePull', 'InvalidImageName', 'ErrImageNeverPull'];
/** Pods without which a Node cannot become Ready. */
const NETWORK_POD =
  /^(?:aws-node-(?!termination)|calico-node|canal|cilium|kube-flannel|flannel|kube-router|weave-net|kindnet|antrea-agent|rke2-canal)/;
const UNREADABLE = 'The cluster could not be read.';

const NODE_FAULTS: [RegExp, string][] = [
  [/DiskPressure|no space left/i, 'disk-full'],
  [/container runtime is down|container runtime status check may not have completed/i, 'runtime-unavailable'],
  [
    /NetworkPluginNotReady|network plugin (?:is )?not ready|cni (?:plugin|config)|^NetworkUnavailable/i,
    'cni-not-ready',
  ],
];

/** Addresses are reused, and names with them, so what came before the launch is another machine's. */
export function ownEvents({ events, instance }: Context): NodeEvent[] {
  return events.filter(({ at }) => at >= instance.firstLaunchedAt).sort((a, b) => a.at - b.at);
}

export async function ownRequests({ lookups, names, instance }: Context): Promise<SigningRequest[]> {
  const users = names.map((name) => `system:node:${name}`);
  return (await lookups.signingRequests()).filter(
    ({ commonName, username, createdAt }) =>
      createdAt >= instance.firstLaunchedAt && users.includes(commonName ?? username),
  );
}

function deletionOf(context: Context): NodeEvent | undefined {
  return ownEvents(context).findLast(({ reason }) => reason === 'DeletingNode');
}

/** The API server took a Node or an Event from it, which no closed path or unknown identity would allow. */
export function hasReachedCluster(context: Context): boolean {
  const heard = ({ reason, reporter }: NodeEvent): boolean => reason === 'RegisteredNode' || reporter === 'kubelet';
  return context.node !== null || ownEvents(context).some(heard);
}

function nodeName({ node, names, instance }: Context): string {
  return node?.name ?? names[0] ?? instance.id;
}

function describeNode(context: Context): string {
  return command`kubectl describe node ${nodeName(context)}`;
}

function findCloudController({ eks, region, cluster }: Context): string {
  if (!eks) return '`kubectl logs -n kube-system -l k8s-app=aws-cloud-controller-manager --tail 200`';
  return command`aws logs tail ${`/aws/eks/${cluster.name}/cluster`} --log-stream-name-prefix cloud-controller-manager --since 1h --region ${region}`;
}

export const nodeConditions: Check<Context> = {
  id: 'node-conditions',
  title: "The Node's conditions",
  byHand: describeNode,
  judge(context) {
    const { node } = context;
    if (node === null) return context.clusterReadable ? null : notChecked(UNREADABLE);
    if (node.ready) return pass(`Node ${node.name} is Ready.`);
    const problems = node.problems.map(
      ({ type, status, reason, message }) => `${type}=${status} (${reason}): ${message}`,
    );
    const detail = [`Node ${node.name} is not Ready.`, ...problems].join(' ');
    const cause = NODE_FAULTS.find(([words]) => problems.some((problem) => words.test(problem)))?.[1];
    if (cause === undefined || context.instance.state !== 'running')
      return notChecked(`${detail} That names no cause.`);
    const pods = command`kubectl get pods --all-namespaces -o wide --field-selector ${`spec.nodeName=${node.name}`}`;
    // Every Node says these things while it starts, and a deeper cause often lies behind them.
    return fail(
      cause,
      false,
      detail,
      cause === 'cni-not-ready' ? `Look at its network pod: ${pods}` : `Look at it: ${describeNode(context)}`,
    );
  },
};

export const nodeTaints: Check<Context> = {
  id: 'node-taints',
  title: "The Node's taints",
  byHand: describeNode,
  judge(context) {
    const { node } = context;
    if (node === null) return null;
    if (!node.taints.includes(UNINITIALIZED)) return pass(`Node ${node.name} does not have the uninitialized taint.`);
    return fail(
      'node-uninitialized',
      // The cloud controller may itself be waiting for a network, or for an image.
      node.ready,
      `Node ${node.name} keeps the taint ${UNINITIALIZED}: no cloud controller has initialised it.`,
      `Read the cloud controller's log: ${findCloudController(context)}`,
    );
  },
};

export const nodeEvents: Check<Context> = {
  id: 'node-events',
  title: "Events under the instance's names",
  byHand: (context) =>
    command`kubectl get events -n default --field-selector ${`involvedObject.kind=Node,involvedObject.name=${nodeName(context)}`}`,
  judge(context) {
    const { instance, node } = context;
    const deletion = deletionOf(context);
    if (deletion === undefined) {
      return context.clusterReadable
        ? pass('No Event shows a Node of its names being deleted.')
        : notChecked(UNREADABLE);
    }
    const detail = `The cloud controller deleted Node ${deletion.nodeName} at ${formatInstant(deletion.at)}`;
    if (instance.state !== 'running' || deletion.at < instance.launchedAt)
      return pass(`${detail}, as it does once an instance is down.`);
    if (node !== null) return pass(`${detail}, and the instance has a Node now.`);
    const ours = deletion.nodeName.includes(instance.id) || hasReachedCluster(context);
    return fail(
      'node-deleted-by-ccm',
      ours,
      `${detail}, although ${instance.id} is running.${ours ? '' : ' It might have been the Node of an earlier instance with this address.'}`,
      `Find out why it did not find the instance: ${findCloudController(context)}`,
    );
  },
};

export const signingRequests: Check<Context> = {
  id: 'signing-requests',
  title: 'Certificate signing requests',
  byHand: () => '`kubectl get csr`',
  async judge(context) {
    // A pending serving request breaks logs and exec, never a join.
    const request = (await ownRequests(context))
      .filter(({ signer, status }) => signer === CLIENT_SIGNER && status !== 'approved')
      .sort((a, b) => a.createdAt - b.createdAt)
      .at(-1);
    if (request === undefined) return pass('No client certificate request of its names is waiting or denied.');
    const detail = `The kubelet's client certificate request ${request.name} is ${request.status}`;
    if (hasReachedCluster(context)) return pass(`${detail}, but it has reached the cluster with another certificate.`);
    const advice =
      request.status === 'pending'
        ? `Find out why no approver took it. If ${request.username} is this machine: ${command`kubectl certificate approve ${request.name}`}`
        : `Read why: ${command`kubectl describe csr ${request.name}`}`;
    return fail('csr-not-approved', true, `${detail}.`, advice);
  },
};

function troubleOf({ name, reason, message, phase }: SystemPod): string {
  return `${name} is ${reason ?? phase}${message ? `: ${message}` : ''}`;
}

export const systemPods: Check<Context> = {
  id: 'system-pods',
  title: 'System pods on the Node',
  byHand: (context) =>
    command`kubectl get pods -n kube-system --field-selector ${`spec.nodeName=${nodeName(context)}`}`,
  async judge({ node, lookups }) {
    if (node === null) return null;
    const pods = await lookups.systemPods(node.name);
    const waiting = pods.filter(({ ready, phase }) => !ready && phase !== 'Succeeded');
    if (waiting.length === 0) return pass(`None of the ${pods.length} pods of kube-system on the Node is waiting.`);
    const names = waiting.map(({ name }) => name).join(', ');
    if (node.ready && !node.taints.includes(UNINITIALIZED))
      return pass(`The Node joined without waiting for ${names}.`);

    const isNetwork = ({ name }: SystemPod): boolean => !node.ready && NETWORK_POD.test(name);
    const pulls = waiting.filter(({ reason }) => PULL_FAILURES.includes(reason ?? ''));
    const pull = pulls.find(isNetwork) ?? pulls[0];
    if (pull !== undefined) {
      const advice = `See the registry's answer: ${command`kubectl describe pod -n kube-system ${pull.name}`}`;
      return fail('image-pull-failed', isNetwork(pull), `Pod ${troubleOf(pull)}`, advice);
    }
    const network = waiting.find(isNetwork);
    if (network === undefined) return notChecked(`Not ready: ${names}. They may only be waiting for the Node.`);
    const advice = `Read its log: ${command`kubectl logs -n kube-system ${network.name} --all-containers --tail 100`}`;
    return fail('cni-not-ready', false, `The network pod is not ready. ${troubleOf(network)}`, advice);
  },
};
