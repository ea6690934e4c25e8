// What only a real server can show. What the simulator must match too is in test/adapters/port-contract.ts.
import { gzipSync } from 'node:zlib';
import { EC2Client, ModifyInstanceAttributeCommand } from '@aws-sdk/client-ec2';
import { createClients } from '../../../lambda/adapters/aws/clients.js';
import { createCommands } from '../../../lambda/adapters/aws/commands.js';
import { createCompute } from '../../../lambda/adapters/aws/compute.js';
import { createScaling } from '../../../lambda/adapters/aws/scaling.js';
import { createTable } from '../../../lambda/adapters/aws/table.js';
import { ConflictError } from '../../../lambda/core/util/errors.js';
import { groupMembers, launchGroup, makeTable, useAws } from '../rig/index.js';

const aws = useAws();
const item = (sk: string, revision: number, body: unknown = {}) => ({ pk: 'p', sk, format: 1, revision, body });

beforeAll(() => makeTable(aws, 'state'));
afterEach(() => aws.restore());

/** The next such request takes effect, and its caller never hears so. */
function loseReplyOf(iamAction: string, meanwhile = async () => {}) {
  aws.intercept(iamAction, async (_, proceed) => {
    aws.restore();
    await proceed();
    await meanwhile();
    return 'drop';
  });
}

describe('the table', () => {
  test('lets one of 20 concurrent writers win each revision, even when they write the same', async () => {
    const tables = Array.from({ length: 20 }, () => createTable('state'));
    for (let revision = 0; revision < 5; revision++) {
      const bodyOf = (writer: number) => (revision % 2 === 0 ? writer : 'same');
      const results = await Promise.allSettled(
        tables.map((table, writer) => table.put(item('raced', revision + 1, bodyOf(writer)), revision)),
      );
      const losses = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []));
      expect(losses).toEqual(Array(19).fill(expect.any(ConflictError)));
      const winner = results.findIndex(({ status }) => status === 'fulfilled');
      expect(await tables[0].get(item('raced', 0))).toEqual(item('raced', revision + 1, bodyOf(winner)));
    }
  });

  test('does not lose to itself when the reply to a write is lost', async () => {
    const table = createTable('state');
    aws.calls.length = 0;
    for (const expected of [0, 1]) {
      loseReplyOf('dynamodb:PutItem');
      await table.put(item('lost', expected + 1), expected);
    }
    loseReplyOf('dynamodb:DeleteItem');
    await table.delete(item('lost', 2), 2);
    expect(aws.calls).toHaveLength(6);
    expect(await table.get(item('lost', 0))).toBeUndefined();
  });

  test("does not repeat a write over someone else's later one", async () => {
    const table = createTable('state');
    loseReplyOf('dynamodb:PutItem', () => createTable('state').put(item('overtaken', 2, 'theirs'), 1));
    await expect(table.put(item('overtaken', 1, 'ours'), 0)).rejects.toThrow(ConflictError);
    expect(await table.get(item('overtaken', 0))).toMatchObject({ body: 'theirs' });
  });

  test('reads a partition of more than a megabyte', async () => {
    const table = createTable('state');
    for (let n = 0; n < 5; n++) await table.put(item(`big#${n}`, 1, 'x'.repeat(300_000)), 0);
    aws.calls.length = 0;
    expect((await table.query({ pk: 'p', prefix: 'big#' })).length).toBe(5);
    expect(aws.calls.length).toBeGreaterThan(1);
  });
});

test('a termination whose reply is lost is sent once, and is reported as in doubt', async () => {
  const [id] = await launchGroup(aws, { name: 'doubt' });
  loseReplyOf('autoscaling:TerminateInstanceInAutoScalingGroup');
  await expect(createScaling(createClients()).terminate(id)).rejects.toMatchObject({ fault: 'unavailable' });
  expect(aws.callsTo('autoscaling:TerminateInstanceInAutoScalingGroup')).toHaveLength(1);
  expect(await groupMembers(aws, 'doubt')).not.toContain(id);
});

test('user data comes back byte for byte, and both protections and a refresh are seen', async () => {
  const userData = new Uint8Array(gzipSync('#!/bin/sh'));
  const [id] = await launchGroup(aws, { name: 'guarded', userData, protectedFromScaleIn: true });
  const protect = new ModifyInstanceAttributeCommand({ InstanceId: id, DisableApiTermination: { Value: true } });
  await aws.client(EC2Client).send(protect);
  aws.refreshes.set('guarded', 'InProgress');
  const [compute, scaling] = [createCompute(createClients()), createScaling(createClients())];
  expect(await compute.userData(id)).toEqual(userData);
  expect(await compute.terminationProtected(id)).toBe(true);
  expect(await scaling.members([id])).toMatchObject([{ protectedFromScaleIn: true }]);
  expect(await scaling.isUpdating((await scaling.groups(['guarded']))[0])).toBe(true);
});

test('a collector document that does not exist is named as such', async () => {
  aws.agents.set('i-1', {});
  await expect(createCommands(createClients(), 'absent').startCollector(['i-1'])).rejects.toThrow(/InvalidDocument/);
});
