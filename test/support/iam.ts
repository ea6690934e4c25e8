import { runSimulation } from '@cloud-copilot/iam-simulate';
import { ACCOUNT } from './template.js';

export interface Access {
  action: string;
  resource: string;
  tags?: Record<string, string>;
  context?: Record<string, string | string[]>;
}

/** What IAM would say to a role with these policy documents: Allowed, ImplicitlyDenied or ExplicitlyDenied. */
export async function decide(policies: object[], { action, resource, tags = {}, context = {} }: Access) {
  const tagContext = Object.entries(tags).map(([key, value]) => [`aws:ResourceTag/${key}`, value]);
  const response = await runSimulation(
    {
      identityPolicies: policies.map((policy, index) => ({ name: `policy-${index}`, policy })),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
      // KMS lets IAM decide only where the key's policy says so, as a new key's does.
      ...(action.startsWith('kms:') && { resourcePolicy: keyPolicy() }),
      request: {
        principal: `arn:aws:iam::${ACCOUNT}:role/handler`,
        action,
        resource: { resource, accountId: ACCOUNT },
        contextVariables: { ...Object.fromEntries(tagContext), ...context },
      },
    },
    {},
  );
  if (response.resultType === 'error') throw new Error(`${action} on ${resource}: ${JSON.stringify(response.errors)}`);
  return response.overallResult;
}

function keyPolicy() {
  const Principal = { AWS: `arn:aws:iam::${ACCOUNT}:root` };
  return { Version: '2012-10-17', Statement: [{ Effect: 'Allow', Principal, Action: 'kms:*', Resource: '*' }] };
}

export const groupResource = (name: string) =>
  `autoScalingGroup:0a1b2c3d-0000-4000-8000-000000000000:autoScalingGroupName/${name}`;
