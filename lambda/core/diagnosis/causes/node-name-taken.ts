import { proof, sign, type CauseDefinition } from '../definition.js';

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
  steps: {
    k3s: [
      'Delete the old password: `kubectl -n kube-system delete secret {node}.node-password.k3s`, or join with --with-node-id.',
    ],
    rke2: ['Delete the old password: `kubectl -n kube-system delete secret {node}.node-password.rke2`'],
    any: [
      'See whose it is: `kubectl get node {node} -o wide`. Delete that Node only if its machine is gone.',
      'Give each machine a unique host name.',
    ],
  },
  signatures: [
    ...proof(
      { exclusive: true },
      /Node password rejected|duplicate hostname or contents|unable to verify (?:password|hash) for node|Node password validation failed/,
      /a Node with name "(?<node>[^"]*)" and status "\w+" already exists|duplicate node name found/,
      /node already registered|already exists; denying to avoid node-impersonation|(?:kops-controller|bootstrap) returned status code 409/,
      /Previously "?[^"]{0,80}"? had externalID|tried to reconcile .{0,40}externalID/,
    ),
    ...sign(/verify local node password.{0,120}does not match/),
  ],
};
