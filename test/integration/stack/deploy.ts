// Synthesizes the ready app, and creates its stack in moto.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import {
  CloudFormationClient,
  CreateStackCommand,
  DescribeStackResourcesCommand,
  DescribeStacksCommand,
} from '@aws-sdk/client-cloudformation';
import { readDeployments } from '../../../lambda/adapters/deployment.js';
import { resolveTemplate } from '../../support/template.js';
import type { AwsRig } from '../rig/index.js';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

/** Writes a cloud assembly into `folder`, as `cdk synth` would, and returns its template. */
export async function synthesize(folder: string, stack: string, configuration: object) {
  const config = join(folder, 'joinwatch.json');
  writeFileSync(config, JSON.stringify(configuration));
  const { app, context } = JSON.parse(readFileSync(join(ROOT, 'cdk.json'), 'utf8'));
  const env = { ...process.env, CDK_OUTDIR: folder, CDK_CONTEXT_JSON: JSON.stringify({ ...context, config, stack }) };
  // The CDK's own checks take seconds, and .ci/run has them run on the ready app anyway.
  await promisify(execFile)('sh', ['-c', app], { cwd: ROOT, env: { ...env, CDK_VALIDATION: 'false' } });
  return JSON.parse(readFileSync(join(folder, `${stack}.template.json`), 'utf8'));
}

/** The harness does the work of these, or has no use for them. */
const breaksMoto = ({ Type, Properties }) =>
  // It would take each message off the queue, and then look for Docker.
  Type === 'AWS::Lambda::EventSourceMapping' ||
  // It would match a schedule against every event.
  Properties?.ScheduleExpression ||
  Type === 'AWS::Lambda::Permission' ||
  // It names the alarms, which moto drops.
  Type === 'AWS::CloudWatch::Dashboard';

function forMoto({ Resources, Outputs }) {
  const resources = structuredClone(Resources);
  for (const logicalId of Object.keys(resources)) {
    const { Type, Properties } = resources[logicalId];
    if (breaksMoto({ Type, Properties })) delete resources[logicalId];
    // CloudFormation does these two by itself.
    if (Properties?.FifoQueue) Properties.QueueName = `${logicalId}.fifo`;
    if (Type === 'AWS::SSM::Document') Properties.Content = JSON.stringify(Properties.Content);
    if (Type === 'AWS::Lambda::Function') Properties.Code = { ZipFile: 'The bundle runs from the cloud assembly.' };
  }
  // Without the parameter and the rule that look for the CDK's bootstrap stack.
  return JSON.stringify({ Resources: resources, Outputs });
}

export async function createStack(aws: AwsRig, StackName: string, template) {
  const client = aws.client(CloudFormationClient);
  await client.send(
    new CreateStackCommand({ StackName, TemplateBody: forMoto(template), Capabilities: ['CAPABILITY_IAM'] }),
  );
  const { Stacks } = await client.send(new DescribeStacksCommand({ StackName }));
  const { StackResources } = await client.send(new DescribeStackResourcesCommand({ StackName }));
  const ids = new Map(StackResources.map((each) => [each.LogicalResourceId, each.PhysicalResourceId]));
  return {
    deployment: readDeployments(StackName, Stacks[0].Outputs)[0],
    resolved: resolveTemplate(template, { stack: StackName, physicalId: (logicalId) => ids.get(logicalId) }),
  };
}
