import { createClients } from '../../lambda/adapters/aws/clients.js';
import { createScaling } from '../../lambda/adapters/aws/scaling.js';
import { awsError, queryReply } from '../support/aws-wire.js';
import { json } from '../support/http.js';
import { failureOf, ids, listed, useCannedAws } from './canned.js';

const aws = useCannedAws();
const scaling = () => createScaling(createClients());
const refusal = (code: string, status = 400, message = code) => awsError('autoscaling', code, message, status);
const members = (items: string[]) => items.map((item) => `<member>${item}</member>`).join('');
const member = (id: string, state: string) =>
  `<InstanceId>${id}</InstanceId><LifecycleState>${state}</LifecycleState>` +
  '<ProtectedFromScaleIn>false</ProtectedFromScaleIn>';

describe('terminating', () => {
  const accepted = queryReply('TerminateInstanceInAutoScalingGroup', '<Activity><ActivityId>a</ActivityId></Activity>');

  test('keeps the capacity', async () => {
    aws.answer(accepted);
    await scaling().terminate('i-1');
    expect(aws.requests).toMatchObject([
      { parameters: { InstanceId: 'i-1', ShouldDecrementDesiredCapacity: 'false' } },
    ]);
  });

  test.each([
    ['a lost reply', 'unavailable', 'drop' as const],
    ['a cut reply', 'unavailable', { body: '<TerminateInst', ending: 'cut' as const }],
    ['a 500', 'unavailable', refusal('InternalFailure', 500)],
    ['a 503 page', 'unavailable', { status: 503, body: 'upstream gone' }],
    ['a 200 that is no answer', 'unavailable', { body: '<html></html>' }],
    ['throttling', 'throttled', refusal('Throttling')],
    ['a denial', 'denied', refusal('AccessDenied', 403)],
    ['a scaling activity', 'refused', refusal('ScalingActivityInProgress')],
    ['contention', 'refused', refusal('ResourceContention', 500)],
    ['an unknown instance', 'not-found', refusal('ValidationError', 400, 'No managed instance found for i-1')],
    ['any other validation error', 'refused', refusal('ValidationError', 400, 'Instance is in the warm pool')],
  ])('is sent once, and after %s is %s', async (_, fault, answer) => {
    aws.answer(answer, accepted);
    expect(await failureOf(scaling().terminate('i-1'))).toMatchObject({ name: 'ServiceError', fault });
    expect(aws.requests).toHaveLength(1);
  });
});

test('reads are retried', async () => {
  aws.answer('drop', queryReply('DescribeAutoScalingInstances', '<AutoScalingInstances/>'));
  expect(await scaling().members(['i-1'])).toEqual([]);
  expect(aws.requests).toHaveLength(2);
});

test('members are asked for 50 at a time', async () => {
  aws.answer((request) => {
    const found = listed(request, 'InstanceIds').map((id) => member(id, 'Warmed:Stopped'));
    return queryReply(request.action, `<AutoScalingInstances>${members(found)}</AutoScalingInstances>`);
  });
  expect((await scaling().members(ids(101))).map(({ id }) => id)).toEqual(ids(101));
  expect(aws.requests.map((request) => listed(request, 'InstanceIds').length).sort()).toEqual([1, 50, 50]);
});

test('a group on a later page shows its deletion and suspensions, without its warm pool', async () => {
  const group =
    '<AutoScalingGroupName>g</AutoScalingGroupName><Status>Delete in progress</Status>' +
    `<SuspendedProcesses>${members(['<ProcessName>Launch</ProcessName>'])}</SuspendedProcesses>` +
    `<Instances>${members([member('i-1', 'Pending:Wait'), member('i-2', 'Warmed:Running')])}</Instances>`;
  aws.answer(
    queryReply('DescribeAutoScalingGroups', '<AutoScalingGroups/><NextToken>more</NextToken>'),
    queryReply('DescribeAutoScalingGroups', `<AutoScalingGroups>${members([group])}</AutoScalingGroups>`),
  );
  expect(await scaling().groups(['g'])).toEqual([
    {
      name: 'g',
      tags: {},
      deleting: true,
      desiredCapacity: 0,
      subnetIds: [],
      suspendedProcesses: ['Launch'],
      members: [{ id: 'i-1', lifecycle: 'Pending:Wait', protectedFromScaleIn: false }],
    },
  ]);
});

describe('a group is updating', () => {
  const group = { name: 'g', tags: {}, suspendedProcesses: [], deleting: false, members: [] };
  const managed = { ...group, tags: { 'eks:cluster-name': 'prod', 'eks:nodegroup-name': 'blue' } };
  const refresh = (status: string) =>
    queryReply(
      'DescribeInstanceRefreshes',
      `<InstanceRefreshes>${members([`<Status>${status}</Status>`])}</InstanceRefreshes>`,
    );

  test.each([
    ['InProgress', true],
    ['Baking', true],
    ['RollbackInProgress', true],
    ['SomethingNew', true],
    ['Successful', false],
    ['Cancelled', false],
  ])('with a refresh that is %s: %s', async (status, expected) => {
    aws.answer(refresh(status));
    expect(await scaling().isUpdating(group)).toBe(expected);
    expect(aws.requests).toHaveLength(1);
  });

  test.each([
    ['updating', true, json({ nodegroup: { status: 'UPDATING' } })],
    ['degraded', false, json({ nodegroup: { status: 'DEGRADED' } })],
    ['missing', false, awsError('eks', 'ResourceNotFoundException', 'none', 404)],
  ])('when its managed node group is %s: %s', async (_, expected, answer) => {
    aws.answer(refresh('Successful'), answer);
    expect(await scaling().isUpdating(managed)).toBe(expected);
    expect(aws.requests[1].parameters).toEqual({ clusterName: 'prod', nodegroupName: 'blue' });
  });

  test('or not, nobody can say when EKS denies the question', async () => {
    aws.answer(refresh('Successful'), awsError('eks', 'AccessDeniedException', 'no', 403));
    expect(await failureOf(scaling().isUpdating(managed))).toMatchObject({ fault: 'denied' });
  });
});
