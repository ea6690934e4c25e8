// The findings of cdk-nag that joinwatch accepts, each only where it applies, so that a new one still stops synth.
import { Validations } from 'aws-cdk-lib';
import { Role } from 'aws-cdk-lib/aws-iam';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { IConstruct } from 'constructs';
import type { JoinWatch } from './join-watch.js';

export function acknowledgeFindings(watch: JoinWatch): void {
  const acknowledge = (scope: IConstruct, rule: string, reason: string) =>
    Validations.of(scope).acknowledge({ id: `AwsSolutions-${rule}`, reason });

  acknowledge(watch.evidenceBucket, 'S1', 'Access logs would need a second retained bucket; CloudTrail can log reads.');
  for (const part of watch.node.findAll()) {
    if (part instanceof LambdaFunction) acknowledge(part, 'L1', 'Node.js 24 is the newest runtime that is tested.');
    if (part instanceof Role) {
      acknowledge(
        part,
        'IAM5',
        'Each wildcard is bound by a tag, a prefix or a condition, or the action has no resource.',
      );
    }
  }
}
