// Asks each deployed function to test itself.
import pMap from 'p-map';
import * as z from 'zod';
import {
  outcomesOf,
  testResultSchema,
  type DoctorRequest,
  type TestResult,
} from '../../lambda/core/doctor/protocol.js';
import { attempt, ServiceError } from '../../lambda/core/util/errors.js';
import { redact } from '../../lambda/core/util/redact.js';
import { plural } from '../../lambda/core/util/strings.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import { readReply } from './deployed-settings.js';
import type { DeployedCluster, OpenStack, Stack } from './stacks.js';

const CONCURRENT_CLUSTERS = 4;

export interface Examination {
  stack: string;
  account: string;
  region: string;
  /** Nothing failed. Warnings do not count. */
  healthy: boolean;
  clusters: { name: string; mode: string; tests: TestResult[] }[];
  delivery: TestResult[];
  testSent: boolean;
}

export async function examine(
  { account, stack, clusters: selected }: OpenStack,
  sendTest: boolean,
): Promise<Examination> {
  const { installation, intake, notifier } = stack;
  const ask = (functionName: string, request: DoctorRequest) => askFunction(account, functionName, request);
  // First, and alone: they are quick, and a user who may not invoke functions then hears nothing else.
  const queues = await Promise.all([intake, notifier].map((name) => ask(name, { doctor: 'queue' })));

  const testCluster = async ({ name, mode, reconciler, roleArn }: DeployedCluster) => {
    progress(`Testing ${name} from its reconciler…`);
    return { name, mode, tests: await ask(reconciler, { doctor: 'cluster', roleArn }) };
  };
  const clusters = await pMap(selected, testCluster, { concurrency: CONCURRENT_CLUSTERS });
  const delivery = [...queues.flat(), await testTopic(account, stack)];
  if (sendTest) {
    progress('Sending a test alert to every destination…');
    const served = selected.map(({ name, mode }) => ({ name, mode }));
    delivery.push(...(await ask(notifier, { doctor: 'send-test', installation, clusters: served })));
  }
  const healthy = [...clusters.flatMap(({ tests }) => tests), ...delivery].every(({ status }) => status !== 'fail');
  const { account: accountId, region } = installation;
  return { stack: stack.name, account: accountId, region, healthy, clusters, delivery, testSent: sendTest };
}

async function askFunction(account: Account, functionName: string, request: DoctorRequest): Promise<TestResult[]> {
  const reply = await attempt(account.invoke(functionName, request));
  if (!(reply instanceof ServiceError)) return readReply(z.array(testResultSchema), reply, functionName);
  // That says something of the user's permissions, and nothing of the installation.
  if (reply.fault === 'denied') throw reply;
  const fixes: Partial<Record<ServiceError['fault'], string>> = {
    'not-found': 'It was deleted outside CloudFormation: remove it from the stack and deploy it again.',
    throttled:
      "Check that its reserved concurrency is not 0, and that the account's Lambda concurrency is not used up.",
  };
  const fix =
    fixes[reply.fault] ?? `Read its log: the Monitor tab of ${functionName} in the Lambda console leads there.`;
  return [outcomesOf('function', functionName).fail(redact(reply.message), fix)];
}

/** SNS accepts a message that nobody will get, so a test alert cannot show this. */
async function testTopic(account: Account, { topicArn }: Stack): Promise<TestResult> {
  const { pass, note, warn } = outcomesOf('topic');
  const counts = await attempt(account.subscriptions(topicArn));
  if (counts instanceof Error) return note(`Its subscribers could not be counted: ${counts.message}`);
  if (counts.pending > 0)
    return warn(
      `${plural(counts.pending, 'subscription')} not confirmed yet.`,
      'Follow the link in the e-mail that SNS sent.',
    );
  if (counts.confirmed > 0) return pass(`It has ${plural(counts.confirmed, 'subscriber')}.`);
  return warn(
    "Nobody subscribes to the stack's topic, so nobody would hear that joinwatch itself has stopped.",
    `Add \`emails\` to an \`sns\` destination, or run \`aws sns subscribe --topic-arn ${topicArn} --protocol email --notification-endpoint ADDRESS\`.`,
  );
}
