import { proof, sign, type CauseDefinition, type Wording } from '../definition.js';
import { CONTROLLER_LOG } from '../steps.js';

const NODE_DELETED: Wording[] = [
  [
    /deleting node since it is no longer present in cloud provider(?:: |" node=")?(?<node>[\w.-]+)?/,
    'deleting node since it is no longer present in cloud provider: worker-1',
  ],
  [
    /Deleting node (?<node>\S+) because it(?:'s not present| does not exist)/,
    'Deleting node worker-1 because it does not exist in the cloud provider',
  ],
];

export const nodeDeletedByCcm: CauseDefinition = {
  id: 'node-deleted-by-ccm',
  stage: 'ready',
  title: 'The cloud controller deleted the Node',
  meaning: 'The cloud controller deleted the Node while its instance runs.',
  replace: 'no',
  outlives: 'readiness',
  summaries: [
    'The Node {node} registered, and the cloud controller deleted it because it could not find the instance.',
    'The Node registered, and the cloud controller deleted it because it could not find the instance.',
  ],
  steps: [
    {
      cloud: ['aws'],
      not: ['auto-mode'],
      say: 'Name the Node after the instance’s private DNS name or id, or start the kubelet with --provider-id=aws:///ZONE/{instance}.',
    },
    {
      not: ['aws'],
      say: 'Name the Node as the cloud names its server, or start the kubelet with --provider-id. Then restart the kubelet to register again.',
    },
    ...CONTROLLER_LOG,
    {
      not: ['auto-mode'],
      say: 'Check the instance’s cluster tag, and that the controller is current and in the right region. Then restart the kubelet to register again.',
    },
  ],
  signatures: [
    ...proof({ needs: ['cloud-lookup-failed', 'instance-running'] }, ...NODE_DELETED),
    ...sign({ needs: ['node-initialising', 'kubelet-running'], unless: ['instance-gone'] }, ...NODE_DELETED),
  ],
};
