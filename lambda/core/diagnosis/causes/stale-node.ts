import { proof, sign, type CauseDefinition } from '../definition.js';
import { CONTROLLER_LOG } from '../steps.js';

export const staleNode: CauseDefinition = {
  id: 'stale-node',
  stage: 'ready',
  title: 'A Node outlives its instance',
  meaning: 'A Node remains in the cluster after its instance is gone.',
  replace: 'no',
  outlives: 'readiness',
  summaries: ['A Node remains although its instance is gone: {detail}'],
  steps: ['Confirm that the instance is terminated, then `kubectl delete node {node}`', ...CONTROLLER_LOG],
  signatures: [
    ...proof({ needs: ['instance-gone'] }, [
      /Kubelet stopped posting node status|NodeStatusUnknown/,
      'Ready   Unknown   NodeStatusUnknown   Kubelet stopped posting node status.',
    ]),
    ...sign({ needs: ['instance-gone'] }, [/^\S+ +NotReady\S* /, 'worker-1   NotReady   <none>   3d   v1.30.0']),
    ...sign({ wrapper: true }, [
      /error checking if node \S+ (?:exists|is shutdown)/,
      'error checking if node worker-1 exists: instance lookup failed',
    ]),
  ],
};
