import { CfnOutput, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { DEPLOYMENT_OUTPUT, installationName, type Deployment } from '../lambda/adapters/deployment.js';

/** A stack's first JoinWatch goes by the stack's name alone. Any other needs an id, which is safe in a shell. */
export function idInStack(scope: Construct): string | undefined {
  const { node } = Stack.of(scope);
  if (!node.tryFindChild(DEPLOYMENT_OUTPUT)) return undefined;
  return scope.node.path.slice(node.path.length + 1).replace(/[^\w.-]/g, '-');
}

/** They have fixed keys, by which people and the command line find them. */
export function addOutputs(scope: Construct, deployment: Deployment): void {
  const stack = Stack.of(scope);
  const suffix = deployment.id ? scope.node.addr.slice(-8) : '';
  new CfnOutput(stack, `JoinWatchDoctor${suffix}`, {
    description: 'Run this to test the installation',
    value: `joinwatch doctor --stack ${installationName(stack.stackName, deployment.id)}`,
  });
  new CfnOutput(stack, DEPLOYMENT_OUTPUT + suffix, {
    description: 'How the joinwatch command line finds the installation',
    value: stack.toJsonString(deployment),
  });
}
