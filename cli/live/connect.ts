import { setTimeout as sleep } from 'node:timers/promises';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { ListClustersCommand, type EKSClient } from '@aws-sdk/client-eks';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { ListSubscriptionsByTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import * as z from 'zod';
import { clientConfig, required, send, type ClientOptions } from '../../lambda/adapters/aws/call.js';
import { createClients } from '../../lambda/adapters/aws/clients.js';
import { createCommands } from '../../lambda/adapters/aws/commands.js';
import { createCompute } from '../../lambda/adapters/aws/compute.js';
import { createEvidenceStore } from '../../lambda/adapters/aws/evidence-store.js';
import { createInspector } from '../../lambda/adapters/aws/inspector.js';
import { allPages } from '../../lambda/adapters/aws/paging.js';
import { createScaling } from '../../lambda/adapters/aws/scaling.js';
import { createTable } from '../../lambda/adapters/aws/table.js';
import { systemClock } from '../../lambda/adapters/clock.js';
import { connectCluster } from '../../lambda/adapters/kubernetes/connect.js';
import { connectLocalCluster } from '../../lambda/adapters/kubernetes/local.js';
import type { DoctorRequest } from '../../lambda/core/doctor/protocol.js';
import { InputError, messageOf, ServiceError } from '../../lambda/core/util/errors.js';
import { parseJson } from '../../lambda/core/util/json.js';
import { clip, oneLine } from '../../lambda/core/util/strings.js';
import { MINUTE } from '../../lambda/core/util/time.js';
import { connectOtherCloud } from '../clouds/connect.js';
import type { Account, AccountOptions, StackOutputs } from './account.js';
import { checkSshUser } from './arguments.js';

/** Longer than any of the stack's functions may run, or a credential helper should take. */
const PATIENCE = MINUTE;
const REGION = /^[a-z]+(-[a-z]+)+-\d+$/;

/** Asks AWS who the user is, so that bad credentials end in one line before any work starts. */
export async function connect(given: AccountOptions): Promise<Account> {
  const { profile, region: givenRegion, provider = 'aws', ssh, ssm } = given;
  if (ssh !== undefined) checkSshUser(ssh);
  if (provider !== 'aws') return connectOtherCloud(given);
  if (ssh && ssm) throw new InputError('give --ssh or --ssm, not both.');
  // The SDK's notice about future Node.js releases is nothing that the user can act on.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const region = await findRegion(profile, givenRegion);
  const options = { profile, region };
  const caller = await whoAmI(options);
  const [, partition = '', , , account = ''] = caller.split(':');
  const installation = { partition, account, region };

  const clients = createClients(options);
  return {
    installation,
    caller,
    clock: systemClock,
    sleep,
    compute: createCompute(clients),
    scaling: createScaling(clients),
    inspector: createInspector(clients),
    commands: (document) => createCommands(clients, document),
    cluster: (cluster, reader) => connectCluster(cluster, clients, { ...options, reader }),
    localCluster: connectLocalCluster,
    stacks: (name) => describeStacks(options, name),
    table: (name) => createTable(name, options),
    evidence: (bucket) => createEvidenceStore(bucket, installation, options),
    invoke: (name, request) => invoke(options, name, request),
    eksClusterNames: () => listClusters(clients.eks),
    subscriptions: (topicArn) => countSubscriptions(options, topicArn),
  };
}

async function whoAmI(options: ClientOptions): Promise<string> {
  const action = 'sts:GetCallerIdentity';
  const sts = new STSClient(clientConfig(options));
  const { Arn } = await send(sts, action, new GetCallerIdentityCommand({}), PATIENCE).catch((cause: unknown) => {
    // The SDK does not say which profile it tried, and a mistyped one is the likeliest fault.
    const profile = options.profile ?? process.env.AWS_PROFILE;
    throw profile ? new InputError(`profile ${profile}: ${messageOf(cause)}`, { cause }) : cause;
  });
  return required(action, 'ARN', Arn);
}

/** In the order of the AWS CLI, which unlike the SDK also reads AWS_DEFAULT_REGION. */
async function findRegion(profile: string | undefined, given: string | undefined): Promise<string> {
  const ofProfile = () => new STSClient(clientConfig({ profile })).config.region().catch(() => undefined);
  const region = given ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || (await ofProfile()));
  if (region === undefined) {
    const where = profile === undefined ? '' : ` (the profile ${profile} does not exist, or names none)`;
    throw new InputError(`no AWS region is set${where}. Give --region, or set AWS_REGION.`);
  }
  if (!REGION.test(region)) throw new InputError(`${JSON.stringify(region)} is not a region such as eu-west-1.`);
  return region;
}

async function describeStacks(options: ClientOptions, StackName: string | undefined): Promise<StackOutputs[]> {
  const action = 'cloudformation:DescribeStacks';
  const client = new CloudFormationClient(clientConfig(options));
  try {
    return await allPages(action, async (NextToken) => {
      const page = await send(client, action, new DescribeStacksCommand({ StackName, NextToken }));
      const stacks = required(action, 'stacks', page.Stacks);
      return {
        items: stacks.map((each) => ({ name: each.StackName ?? '', outputs: each.Outputs ?? [] })),
        next: page.NextToken,
      };
    });
  } catch (error) {
    // CloudFormation has no error code of its own for this.
    if (error instanceof ServiceError && error.fault === 'refused' && error.message.endsWith('does not exist'))
      return [];
    throw error;
  }
}

async function invoke(options: ClientOptions, FunctionName: string, request: DoctorRequest): Promise<unknown> {
  const action = 'lambda:InvokeFunction';
  const client = new LambdaClient({ ...clientConfig(options, PATIENCE), maxAttempts: 1 });
  const command = new InvokeCommand({ FunctionName, Payload: JSON.stringify(request) });
  const { Payload, FunctionError } = await send(client, action, command, PATIENCE);
  const reply = parseJson(new TextDecoder().decode(Payload));
  if (reply === undefined) throw new ServiceError(action, 'unavailable', 'the reply is not JSON');
  if (FunctionError === undefined) return reply;
  const said = z.object({ errorMessage: z.string() }).safeParse(reply).data?.errorMessage ?? 'no reason given';
  throw new ServiceError(action, 'unavailable', `the function failed: ${clip(oneLine(said), 300)}`);
}

function listClusters(eks: EKSClient): Promise<string[]> {
  const action = 'eks:ListClusters';
  return allPages(action, async (nextToken) => {
    const page = await send(eks, action, new ListClustersCommand({ nextToken }));
    return { items: required(action, 'clusters', page.clusters), next: page.nextToken };
  });
}

async function countSubscriptions(options: ClientOptions, TopicArn: string): ReturnType<Account['subscriptions']> {
  const action = 'sns:ListSubscriptionsByTopic';
  const client = new SNSClient(clientConfig({ ...options, region: TopicArn.split(':')[3] }));
  const all = await allPages(action, async (NextToken) => {
    const page = await send(client, action, new ListSubscriptionsByTopicCommand({ TopicArn, NextToken }));
    return { items: page.Subscriptions ?? [], next: page.NextToken };
  });
  return {
    confirmed: all.filter(({ SubscriptionArn }) => SubscriptionArn?.startsWith('arn:')).length,
    pending: all.filter(({ SubscriptionArn }) => SubscriptionArn === 'PendingConfirmation').length,
  };
}
