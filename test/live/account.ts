// The whole command line on a simulated account: only the module that signs in to AWS is swapped.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import type { Account } from '../../cli/live/account.js';
import type { Simulation } from '../../cli/simulator/simulation.js';
import { DEPLOYMENT_OUTPUT } from '../../lambda/adapters/deployment.js';
import { testCluster } from '../../lambda/core/doctor/cluster.js';
import { sendTestAlerts } from '../../lambda/core/doctor/destinations.js';
import { testQueue } from '../../lambda/core/doctor/queues.js';
import { InputError, ServiceError } from '../../lambda/core/util/errors.js';
import { joinwatch } from '../support/cli.js';
import { simulate } from '../support/replay.js';

export const A = 'i-0a0000000000000a1';
export const B = 'i-0a0000000000000b2';
export const ROLE = 'arn:aws:iam::111122223333:role/reconciler';

let current: Account;
/** By `PROFILE REGION`, for a command that signs in more than once. */
export const otherAccounts = new Map<string, Account>();
jest.unstable_mockModule('../../cli/live/connect.js', () => ({
  connect: async ({ profile, region }) => otherAccounts.get(`${profile} ${region}`) ?? current,
}));

export const denied = (action: string) => () => Promise.reject(new ServiceError(action, 'denied', 'access denied'));

export function stackOf({ reconcilers }: Simulation, name = 'JoinWatch') {
  const queue = { url: 'queue', deadLetterUrl: 'dead' };
  const deployment = {
    version: 1,
    installation: reconcilers[0].settings.installation,
    ...{ table: 'table', bucket: 'bucket', document: 'collector', topicArn: 'topic' },
    ...{ intake: 'intake', notifier: 'notifier', queues: { events: queue, alerts: queue } },
    clusters: reconcilers.map(({ settings: { cluster } }) => ({ ...cluster, reconciler: cluster.name, roleArn: ROLE })),
  };
  return { name, outputs: [{ OutputKey: DEPLOYMENT_OUTPUT, OutputValue: JSON.stringify(deployment) }] };
}

function signIn(simulation: Simulation, stacks) {
  const { world, reconcilers, scenario } = simulation;
  const [{ ports, settings }] = reconcilers;
  const reconcilerOf = (name) => reconcilers.find((each) => each.settings.cluster.name === name);
  const deadLetters = { intake: 0, notifier: 0 };
  const documents = [];
  const answer = (name, request) => {
    if (request.doctor === 'settings') return reconcilerOf(name).settings;
    if (request.doctor === 'cluster')
      return testCluster(reconcilerOf(name).ports, reconcilerOf(name).settings, request.roleArn);
    if (request.doctor === 'send-test')
      return sendTestAlerts(request, simulation.notifier, scenario.config.destinations);
    const depths = {
      waiting: name === 'notifier' ? simulation.queue.length : 0,
      dead: deadLetters[name],
      deadLetterUrl: 'dead',
      arn: 'arn:queue',
      deadLetterArn: 'arn:dead',
    };
    return testQueue(name === 'intake' ? 'event' : 'alert', Promise.resolve(depths));
  };
  const missing = () => Promise.reject(new ServiceError('eks:DescribeCluster', 'not-found', 'no such cluster'));
  const account: Account = {
    ...ports,
    installation: settings.installation,
    caller: 'arn:aws:sts::111122223333:assumed-role/Admin/oncall',
    sleep: async (duration) => void (world.time += duration),
    commands: (document) => (documents.push(document), ports.commands),
    cluster: ({ name }) => reconcilerOf(name)?.ports.cluster ?? { ...ports.cluster, nodes: missing },
    localCluster: ({ kubeconfig, context }) => {
      if (kubeconfig ?? context) return ports.cluster;
      throw new InputError('there is no kubeconfig');
    },
    stacks: async (name) => stacks.filter((stack) => (name ?? stack.name) === stack.name),
    table: () => simulation.table,
    evidence: () => simulation.bucket,
    invoke: async (name, request) => JSON.parse(JSON.stringify(await answer(name, request))),
    eksClusterNames: async () => ['demo'],
    subscriptions: async () => ({ confirmed: 1, pending: 0 }),
  };
  current = account;
  world.calls = {};
  return { simulation, world, account, stacks, documents, deadLetters };
}

/** The scenario's world at its `until`, which joinwatch has never seen. */
export function undeployed(scenario) {
  const simulation = simulate({ until: '10m', ...scenario });
  simulation.world.time = simulation.scenario.until;
  return signIn(simulation, []);
}

/** The scenario's world at its `until`, which a stack has watched all along. */
export async function deployed(scenario) {
  const simulation = await simulate({ until: '10m', ...scenario }).run();
  return signIn(simulation, [stackOf(simulation)]);
}

/** Lets the installation run on. */
export async function passMinutes(simulation: Simulation, minutes: number) {
  for (let minute = 0; minute < minutes; minute++) {
    simulation.world.time += 60_000;
    await simulation.reconcileAll();
    await simulation.notify();
  }
}

export const run = (...args: string[]) => joinwatch(args);

export async function json(...args: string[]) {
  const { code, stdout, stderr } = await joinwatch([...args, '--json']);
  if (stdout === '') throw new Error(`no result: ${stderr}`);
  return { code, ...JSON.parse(stdout) };
}

/** Paths in a folder that is removed after the file's tests. */
export function useFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'joinwatch-live-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name: string) => join(folder, name);
}
