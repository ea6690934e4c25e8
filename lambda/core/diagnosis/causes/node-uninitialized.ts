import { sign, type CauseDefinition } from '../definition.js';
import { CONTROLLER_LOG } from '../steps.js';

export const nodeUninitialized: CauseDefinition = {
  id: 'node-uninitialized',
  stage: 'ready',
  title: 'The Node is not initialised',
  meaning: 'The Node keeps the uninitialized taint, or has no providerID.',
  replace: 'no',
  outlives: 'readiness',
  yieldsTo: ['node-deleted-by-ccm', 'cluster-tag-missing', 'iam-permission-denied'],
  summaries: ['No cloud controller has initialised the Node: {detail}'],
  steps: [
    'Confirm it: `kubectl get node {node} -o jsonpath="{.spec.providerID} {.spec.taints}"`',
    ...CONTROLLER_LOG,
    {
      installer: ['eks'],
      say: 'EKS runs the controller. Check that the cluster role may call ec2:DescribeInstances, and that the Node has its instance’s name.',
    },
    {
      not: ['eks'],
      say: 'Run a cloud controller that tolerates the taint, or remove --cloud-provider=external from the kubelet.',
    },
  ],
  signatures: [
    ...sign(
      { except: /register-with-taints|tolerations|op=Exists|remov/i, notUnder: 'other-taints' },
      [
        /(?:taints?\b|NoSchedule).{0,200}node\.cloudprovider\.kubernetes\.io\/uninitialized/,
        'Taints: node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule',
      ],
      [
        /^(?:- )?(?:"?key"?: "?)?node\.cloudprovider\.kubernetes\.io\/uninitialized(?:=true:NoSchedule|"?,?$)/,
        '"key": "node.cloudprovider.kubernetes.io/uninitialized",',
      ],
    ),

    ...sign(
      [
        /failed to get (?:provider ID|instance metadata|instance ID from cloud provider|node modifiers from cloud provider)/,
        'failed to get provider ID for node worker-1 at cloudprovider',
      ],
      [
        /(?:did not have|does not have|has no|without a?) ?ProviderID|providerID (?:is )?(?:empty|not set|missing)|node with matching ProviderID/,
        'error: node has no providerID',
        'error: providerID is empty',
        'cannot find node with matching ProviderID',
      ],
      [
        /error syncing '[^']*': .{0,120}(?:instance not found|provided node ip|failed to find kubelet node IP)/,
        'error syncing \'worker-1\': failed to get node modifiers: provided node ip for node "worker-1" is not valid',
      ],
    ),
  ],
};
