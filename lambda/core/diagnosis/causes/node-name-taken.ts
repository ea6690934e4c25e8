import { proof, type CauseDefinition } from '../definition.js';

export const nodeNameTaken: CauseDefinition = {
  id: 'node-name-taken',
  stage: 'register',
  title: 'The node name is taken',
  meaning: 'A Node or node password of this name already exists.',
  replace: 'no',
  summaries: [
    'The name {node} already belongs to another machine: {detail}',
    'This machine’s name already belongs to another: {detail}',
  ],
  steps: [
    {
      installer: ['k3s'],
      say: 'If the machine that had the name is gone, delete its password: `kubectl -n kube-system delete secret {node}.node-password.k3s`',
    },
    {
      installer: ['rke2'],
      say: 'If the machine that had the name is gone, delete its password: `kubectl -n kube-system delete secret {node}.node-password.rke2`',
    },
    'See whose it is: `kubectl get node {node} -o wide`. Delete that Node only if its machine is gone.',
    { installer: ['k3s', 'rke2'], say: 'Give each machine a unique host name, or join with --with-node-id.' },
    { not: ['k3s', 'rke2'], say: 'Give each machine a unique host name.' },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /Node password rejected|duplicate hostname or contents|unable to verify (?:password|hash) for node/,
        "Node password rejected, duplicate hostname or contents of '/etc/rancher/node/password' may not match server node-passwd entry",
        'unable to verify password for node worker-1: hash does not match',
      ],
      [
        /a Node with name "(?<node>[^"]*)" and status "\w+" already exists|duplicate node name found/,
        'a Node with name "worker-1" and status "Ready" already exists in the cluster.',
        'etcd cluster join failed: duplicate node name found, please use a unique name for this node',
      ],
      [
        /node already registered|already exists; denying to avoid node-impersonation|(?:kops-controller|bootstrap) returned status code 409/,
        'kops-controller returned status code 409: node already registered',
        'bootstrap 10.0.1.5:40000 node "worker-1" already exists; denying to avoid node-impersonation attacks',
      ],
    ),
  ],
};
