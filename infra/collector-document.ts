import { Names } from 'aws-cdk-lib';
import { CfnDocument } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { COLLECTOR_SCRIPT, COLLECTOR_TIMEOUT_SECONDS } from '../lambda/core/evidence/collector/script.js';

/** It has no parameters, so permission to run it is permission to run this script and no other. */
export function addCollectorDocument(scope: Construct): CfnDocument {
  return new CfnDocument(scope, 'Collector', {
    // A generated name would start with the stack's, and SSM refuses those that start with "aws" or "amazon".
    name: `joinwatch-collector-${Names.uniqueResourceName(scope, { maxLength: 100 })}`,
    documentType: 'Command',
    documentFormat: 'JSON',
    targetType: '/AWS::EC2::Instance',
    updateMethod: 'NewVersion',
    content: {
      schemaVersion: '2.2',
      description: 'joinwatch: reads the logs that say why this machine has not joined its cluster. Changes nothing.',
      mainSteps: [
        {
          name: 'collect',
          action: 'aws:runShellScript',
          precondition: { StringEquals: ['platformType', 'Linux'] },
          inputs: { timeoutSeconds: String(COLLECTOR_TIMEOUT_SECONDS), runCommand: COLLECTOR_SCRIPT.split('\n') },
        },
      ],
    },
  });
}
