import { sign, type CauseDefinition } from '../definition.js';
import { STARTUP_TAINTS, UNINITIALIZED } from '../startup-taints.js';
import { NODE_PODS } from '../steps.js';

/** As kubectl shows a Node's taints: in a list, one to a line, or in YAML or JSON. */
const LISTED = /^Taints: |^(?:- )?"?key"?: |^\S+:No(?:Schedule|Execute)$/i;

export const startupTaintStuck: CauseDefinition = {
  id: 'startup-taint-stuck',
  stage: 'ready',
  title: 'A startup taint is never removed',
  meaning: 'The Node is Ready, but keeps a taint that should go once it has started, so pods stay off it.',
  replace: 'no',
  outlives: 'readiness',
  yieldsTo: ['node-uninitialized', 'image-pull-failed', 'iam-permission-denied', 'ip-exhausted', 'disk-full'],
  summaries: [
    'A startup taint is never removed: {finding}',
    'The Node keeps the startup taint {taint}, so pods stay off it.',
    'A startup taint is not removed: {detail}',
  ],
  steps: [
    { when: /forbidden/i, say: 'Let the service account that removes the taint get and patch Nodes.' },
    {
      when: /cilium|mark-k8s-node/i,
      say: 'cilium-operator removes the taint once the Node’s Cilium pod is ready. Read its log: `kubectl -n kube-system logs deployment/cilium-operator`',
    },
    {
      when: /karpenter\.sh\/unregistered/i,
      say: 'Karpenter removes the taint once the Node’s providerID matches a NodeClaim’s. Compare them: `kubectl get nodeclaims -o wide`',
    },
    {
      when: /cluster\.x-k8s\.io/i,
      say: 'Cluster API removes the taint once the Node’s providerID matches a Machine’s. Compare them, in the management cluster: `kubectl get machines -A -o wide`',
    },
    NODE_PODS,
    'The DaemonSet that removes a taint must tolerate it, and every other taint of the Node: `kubectl get node {node} -o jsonpath="{.spec.taints}"`',
    {
      otherwise: true,
      owner: ['karpenter'],
      say: 'If nothing is meant to remove it, take it out of the pool’s startupTaints: `kubectl edit nodepool {nodePool}`',
    },
  ],
  signatures: [
    ...STARTUP_TAINTS.filter((key) => key !== UNINITIALIZED).flatMap((key) =>
      sign({ with: LISTED, notUnder: 'other-taints', needs: ['shown-ready'] }, [
        new RegExp(`(?<taint>${key.replaceAll('.', '\\.')}[\\w.-]{0,63})`),
        `Taints: ${key.replace(/\/$/, '/network')}:NoSchedule`,
      ]),
    ),
    // Karpenter, in a NodeClaim's conditions and in its log.
    ...sign({ except: /"node\.(?:cloudprovider\.)?kubernetes\.io\// }, [
      /(?:Startup ?Taint|KnownEphemeralTaint) "(?<taint>[\w./-]{1,300})[^"]{0,100}" (?:is )?still/,
      'Message: StartupTaint "example.com/warming=true:NoSchedule" still exists',
      'Inflight check failed for node, Startup taint "example.com/warming:NoSchedule" is still on the node',
      'message: KnownEphemeralTaint "readiness.k8s.io/network:NoSchedule" still exists',
    ]),
    ...sign([/^"?reason"?: "?StartupTaintsExist/, 'Reason: StartupTaintsExist']),
    // Whoever removes a taint tries again after a conflict, so only a refusal or a long run of failures counts.
    ...sign(
      { with: /is forbidden|consecutiveErrors=\d\d/, exclusive: true },
      [
        /mark-k8s-node-\S{1,260}-as-available/,
        'msg="Controller run failed" consecutiveErrors=12 name=mark-k8s-node-worker-1-as-available',
      ],
      [
        /failure when attempting to remove node taint|Failed to remove agent-not-ready taint/,
        '"Unexpected failure when attempting to remove node taint(s)" err="nodes \\"worker-1\\" is forbidden"',
        '"Failed to remove agent-not-ready taint, retrying" err="nodes \\"worker-1\\" is forbidden"',
      ],
    ),
    ...sign({ exclusive: true }, [
      /giving up attempting to remove node taint|Timed out trying to remove agent-not-ready taint/,
      '"Retries exhausted, giving up attempting to remove node taint(s)" err="timed out waiting for the condition"',
      '"Timed out trying to remove agent-not-ready taint" node="worker-1"',
    ]),
  ],
};
