import { Annotations, CfnOutput, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { DEPLOYMENT_OUTPUT, type Deployment } from '../lambda/adapters/deployment.js';

/** They have fixed keys, by which people and the command line find them. */
export function addOutputs(scope: Construct, deployment: Deployment): void {
  const stack = Stack.of(scope);
  if (stack.node.tryFindChild(DEPLOYMENT_OUTPUT)) {
    Annotations.of(scope).addWarningV2(
      'joinwatch:sharedStack',
      'The command line finds only the first JoinWatch of a stack. Give this one a stack of its own.',
    );
    return;
  }
  new CfnOutput(stack, 'JoinWatchDoctor', {
    description: 'Run this to test the installation',
    value: `joinwatch doctor --stack ${stack.stackName}`,
  });
  new CfnOutput(stack, DEPLOYMENT_OUTPUT, {
    description: 'How the joinwatch command line finds the installation',
    value: stack.toJsonString(deployment),
  });
}
