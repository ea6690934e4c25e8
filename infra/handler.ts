import { RemovalPolicy, type Duration } from 'aws-cdk-lib';
import { Role, ServicePrincipal, type PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Architecture, Function as LambdaFunction, Runtime, RuntimeFamily } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import type { HandlerName, HandlerSettings } from '../lambda/handlers/settings.js';
import { handlerCode } from './handler-code.js';
import { allow } from './statements.js';

interface HandlerProps<Name extends HandlerName> {
  name: Name;
  description: string;
  settings: HandlerSettings[Name];
  /** All that it may do, besides writing its own log. */
  permissions: PolicyStatement[];
  timeout: Duration;
  memorySize: number;
  logRetention: RetentionDays | undefined;
}

/** Adds a function to `scope`, with a role and a log group of its own. */
export function addHandler<Name extends HandlerName>(
  scope: Construct,
  { name, description, settings, permissions, timeout, memorySize, logRetention }: HandlerProps<Name>,
): { handler: LambdaFunction; role: Role } {
  const logGroup = new LogGroup(scope, 'Logs', {
    retention: logRetention ?? RetentionDays.ONE_MONTH,
    removalPolicy: RemovalPolicy.DESTROY,
  });
  const role = new Role(scope, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com'), description });
  const logging = allow(['logs:CreateLogStream', 'logs:PutLogEvents'], [logGroup.logGroupArn]);
  for (const statement of [logging, ...permissions]) role.addToPolicy(statement);

  const handler = new LambdaFunction(scope, 'Function', {
    ...handlerCode(scope, name, settings),
    handler: 'index.handler',
    // By name, because older releases of the CDK have no constant for it.
    runtime: new Runtime('nodejs24.x', RuntimeFamily.NODEJS),
    architecture: Architecture.ARM_64,
    description,
    role,
    logGroup,
    timeout,
    memorySize,
  });
  return { handler, role };
}
