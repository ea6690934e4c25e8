import { createClients } from '../../lambda/adapters/aws/clients.js';
import { createCommands, type CollectorDocument } from '../../lambda/adapters/aws/commands.js';
import { startCollectors } from '../../lambda/core/evidence/host-logs.js';
import { awsError } from '../support/aws-wire.js';
import { json } from '../support/http.js';
import { failureOf, ids, useCannedAws } from './canned.js';

const aws = useCannedAws();
const commands = (document: CollectorDocument = 'collector') => createCommands(createClients(), document);
const agents = (found: string[], PingStatus = 'Online') => found.map((InstanceId) => ({ InstanceId, PingStatus }));

test('only online agents are reachable, on any page', async () => {
  aws.answer(
    json({ InstanceInformationList: agents(['i-1'], 'ConnectionLost'), NextToken: 'more' }),
    json({ InstanceInformationList: agents(['i-2']) }),
  );
  expect(await commands().reachable(['i-1', 'i-2'])).toEqual(['i-2']);
});

test('an id that SSM rejects hides no other', async () => {
  const [rejected, ...others] = ids(60);
  aws.answer(({ parameters }) => {
    const { Values } = parameters.Filters[0];
    if (Values.length > 50) return awsError('ssm', 'ValidationException');
    return Values.includes(rejected)
      ? awsError('ssm', 'InvalidInstanceId')
      : json({ InstanceInformationList: agents(Values) });
  });
  expect(await commands().reachable(ids(60))).toEqual(others);
});

test("the stack's document runs without parameters, and one failing instance cancels no other", async () => {
  aws.answer(json({ Command: { CommandId: 'c' } }));
  expect(await commands().startCollector(['i-1'])).toBe('c');
  const [{ parameters }] = aws.requests;
  expect(parameters).toMatchObject({ DocumentName: 'collector', MaxErrors: '100%', TimeoutSeconds: 30 });
  expect(parameters).not.toHaveProperty('Parameters');
});

test('without a stack the script runs through AWS-RunShellScript, with its time limit', async () => {
  aws.answer(json({ Command: { CommandId: 'c' } }));
  await commands({ script: 'echo hi', timeoutSeconds: 60 }).startCollector(['i-1']);
  expect(aws.requests[0].parameters).toMatchObject({
    DocumentName: 'AWS-RunShellScript',
    Parameters: { commands: ['echo hi'], executionTimeout: ['60'] },
  });
});

test.each([
  ['is not visible yet', awsError('ssm', 'InvocationDoesNotExist'), { status: 'running' }],
  ['is delayed', json({ Status: 'Delayed', ResponseCode: -1 }), { status: 'running' }],
  [
    'timed out with output',
    json({ Status: 'TimedOut', StandardOutputContent: 'half' }),
    { status: 'finished', output: 'half' },
  ],
  [
    'was never delivered',
    json({ Status: 'TimedOut', StatusDetails: 'DeliveryTimedOut' }),
    { status: 'failed', detail: 'the command ended as DeliveryTimedOut with no output' },
  ],
  [
    'printed only errors',
    json({ Status: 'Failed', StandardOutputContent: '\n', StandardErrorContent: 'no space\nleft' }),
    { status: 'failed', detail: 'the command ended as Failed with no output: no space left' },
  ],
])('reports a command that %s', async (_, answer, expected) => {
  aws.answer(answer);
  expect(await commands().collectorResult('c', 'i-1')).toEqual(expected);
});

test('a denied result is not mistaken for a running command', async () => {
  aws.answer(awsError('ssm', 'AccessDeniedException'));
  expect(await failureOf(commands().collectorResult('c', 'i-1'))).toMatchObject({ fault: 'denied' });
});

test('a group that IAM keeps us out of costs no other group its collector', async () => {
  const instance = (id, group) => ({ id, windows: false, tags: { 'aws:autoscaling:groupName': group } });
  const instances = [instance('i-1', 'tagged'), instance('i-2', 'untagged'), instance('i-3', 'tagged')];
  aws.answer(
    json({ InstanceInformationList: instances.map(({ id }) => ({ InstanceId: id, PingStatus: 'Online' })) }),
    ({ parameters }) =>
      parameters.InstanceIds.includes('i-2')
        ? awsError('ssm', 'AccessDeniedException')
        : json({ Command: { CommandId: 'c' } }),
  );
  expect(Object.fromEntries(await startCollectors(commands(), instances))).toMatchObject({
    'i-1': 'c',
    'i-2': { gaps: [{ advice: expect.stringContaining('Allow ssm:SendCommand') }] },
    'i-3': 'c',
  });
});
