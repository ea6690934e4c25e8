import { createClients } from '../../lambda/adapters/aws/clients.js';
import { createCompute } from '../../lambda/adapters/aws/compute.js';
import { toInstance } from '../../lambda/adapters/aws/instance.js';
import { TokenBucket } from '../../lambda/adapters/aws/token-bucket.js';
import { awsError, ec2Reply } from '../support/aws-wire.js';
import { failureOf, ids, listed, useCannedAws } from './canned.js';

const aws = useCannedAws();
const compute = (clusters = 1) => createCompute(createClients({ clusters }));

const instanceXml = (id: string) =>
  `<item><instanceId>${id}</instanceId><instanceState><name>running</name></instanceState>` +
  `<launchTime>2026-01-01T00:00:00.000Z</launchTime></item>`;
const page = (found: string[], next = '') =>
  ec2Reply(
    'DescribeInstances',
    `<reservationSet>${found.map((id) => `<item><instancesSet>${instanceXml(id)}</instancesSet></item>`).join('')}` +
      `</reservationSet>${next && `<nextToken>${next}</nextToken>`}`,
  );
const consoleReply = (text: string) => ec2Reply('GetConsoleOutput', `<output>${btoa(text)}</output>`);

describe('describing instances', () => {
  test('asks by filter, 200 distinct ids at a time, for pages of 1,000 with managed instances', async () => {
    aws.answer((request) => page(listed(request, 'Filter.1.Value')));
    const found = await compute().instances([...ids(401), ...ids(5)]);
    expect(found.map(({ id }) => id)).toEqual(ids(401));
    expect(aws.requests.map((request) => listed(request, 'Filter.1.Value').length).sort()).toEqual([1, 200, 200]);
    for (const { parameters } of aws.requests) {
      expect(parameters).toMatchObject({
        'Filter.1.Name': 'instance-id',
        MaxResults: '1000',
        IncludeManagedResources: 'true',
      });
    }
  });

  test('does without managed instances in a region that does not know the parameter', async () => {
    aws.answer(({ parameters }) =>
      parameters.IncludeManagedResources ? awsError('ec2', 'UnknownParameter') : page(['i-1']),
    );
    const older = compute();
    expect([await older.liveInstances(), await older.instances(['i-1'])].flat()).toHaveLength(2);
    expect(aws.requests).toHaveLength(3);
  });

  test('follows tokens through an empty page', async () => {
    aws.answer(page(['i-1'], 'a'), page([], 'b'), page(['i-2']));
    expect(await compute().liveInstances()).toMatchObject([{ id: 'i-1' }, { id: 'i-2' }]);
    expect(aws.requests.map(({ parameters }) => parameters.NextToken)).toEqual([undefined, 'a', 'b']);
  });

  test.each([
    ['a later page fails', [page(['i-1'], 'a'), awsError('ec2', 'InvalidPaginationToken')]],
    ['the tokens repeat', [page(['i-1'], 'a')]],
    ['a proxy answers with a page of its own', [{ body: '<html><body>Sign in</body></html>' }]],
    ['the reply is empty', [{ body: '' }]],
    ['an instance lacks its launch time', [{ body: page(['i-1']).body.replace(/<launchTime>.*<\/launchTime>/, '') }]],
  ])('fails rather than return a part when %s', async (_, script) => {
    aws.answer(...script);
    expect(await failureOf(compute().liveInstances())).toMatchObject({ action: 'ec2:DescribeInstances' });
  });
});

describe('an instance', () => {
  const primary = { Attachment: { DeviceIndex: 0, AttachTime: new Date(1000) } };
  const read = (fields: object) =>
    toInstance({ InstanceId: 'i-1', State: { Name: 'running' }, LaunchTime: new Date(5000), ...fields });

  test('was first launched when its primary interface was attached', () => {
    const others = [
      { Attachment: { DeviceIndex: 1, AttachTime: new Date(10) } },
      { Attachment: { DeviceIndex: 0, NetworkCardIndex: 1, AttachTime: new Date(20) } },
    ];
    expect(read({ NetworkInterfaces: [...others, primary] })).toMatchObject({
      launchedAt: 5000,
      firstLaunchedAt: 1000,
    });
  });

  test('has nulls for what EC2 blanks after termination', () => {
    const blanked = { firstLaunchedAt: 5000, privateDnsName: null, vpcId: null, addresses: [], tags: {}, imds: null };
    expect(read({ PrivateDnsName: '' })).toMatchObject(blanked);
  });

  test("has only its primary addresses, since the others may be pods'", () => {
    const PrivateIpAddresses = [{ PrivateIpAddress: '10.0.0.1' }, { PrivateIpAddress: '10.0.0.2' }];
    const Ipv6Addresses = [{ Ipv6Address: 'fd00::2' }, { Ipv6Address: 'fd00::1', IsPrimaryIpv6: true }];
    const NetworkInterfaces = [{ ...primary, PrivateIpAddresses, Ipv6Addresses }];
    expect(read({ PrivateIpAddress: '10.0.0.1', NetworkInterfaces }).addresses).toEqual(['10.0.0.1', 'fd00::1']);
  });

  test.each([
    ['amazon', true],
    ['123456789012', false],
  ])('with a public address owned by %s has it auto-assigned: %s', (IpOwnerId, expected) => {
    const NetworkInterfaces = [{ ...primary, Association: { IpOwnerId } }];
    expect(read({ PublicIpAddress: '203.0.113.1', NetworkInterfaces }).publicIpAutoAssigned).toBe(expected);
  });

  test.each(['windows', 'Windows'])('with platform %s is Windows', (Platform) => {
    expect(read({ Platform }).windows).toBe(true);
  });
});

describe('the console', () => {
  test('falls back to the snapshot on hardware without Latest', async () => {
    aws.answer(awsError('ec2', 'UnsupportedOperation'), consoleReply('booted'));
    expect(await compute().consoleOutput('i-1', 'latest')).toBe('booted');
    expect(aws.requests.map(({ parameters }) => parameters.Latest)).toEqual(['true', undefined]);
  });

  test('does not hide a denial behind the fallback', async () => {
    aws.answer(awsError('ec2', 'UnauthorizedOperation', 'no', 403), consoleReply('booted'));
    expect(await failureOf(compute().consoleOutput('i-1', 'latest'))).toMatchObject({ fault: 'denied' });
  });
});

test.each(['terminationProtected', 'userData'] as const)('%s does not take a blank reply for a no', async (method) => {
  aws.answer(ec2Reply('DescribeInstanceAttribute', ''));
  expect(await failureOf(compute()[method]('i-1'))).toMatchObject({ fault: 'unavailable' });
});

describe('the request budget', () => {
  test('holds back what is past the share of one cluster among many, for each action apart', async () => {
    aws.answer(({ action }) => (action === 'GetConsoleOutput' ? consoleReply('') : page([])));
    const limited = compute(1000);
    await limited.liveInstances();
    expect(await failureOf(limited.liveInstances())).toMatchObject({ fault: 'throttled' });
    await limited.consoleOutput('i-1', 'snapshot');
    expect(aws.requests.map(({ action }) => action)).toEqual(['DescribeInstances', 'GetConsoleOutput']);
  });

  test('lets one cluster among twenty read at once the consoles of five failing instances', async () => {
    aws.answer(consoleReply('boot'));
    const limited = compute(20);
    const readings = ids(5).flatMap((id) => [
      limited.consoleOutput(id, 'snapshot'),
      limited.consoleOutput(id, 'latest'),
    ]);
    expect(await Promise.all(readings)).toEqual(Array(10).fill('boot'));
  });

  test('retries a throttled request', async () => {
    aws.answer(awsError('ec2', 'RequestLimitExceeded', 'slow down', 503), page(['i-1']));
    expect(await compute().liveInstances()).toHaveLength(1);
  });

  test('halves its rate once EC2 throttles', async () => {
    aws.answer(awsError('ec2', 'RequestLimitExceeded', 'slow down', 503), page([]));
    // At this share the retry would wait six seconds; at half of it, too long.
    const limited = compute(30);
    expect(await failureOf(limited.liveInstances())).toMatchObject({ fault: 'throttled' });
    expect(aws.requests).toHaveLength(1);
  });

  test('allows its burst at once, and then spaces requests out', () => {
    const bucket = new TokenBucket(2, 5);
    expect([0, 0, 0, 0].map((now) => bucket.reserve(now, 1000))).toEqual([0, 0, 200, 400]);
    expect(bucket.reserve(0, 599)).toBeUndefined();
    expect(bucket.reserve(0, 600)).toBe(600);
  });

  test('saves up no more than its burst', () => {
    const bucket = new TokenBucket(2, 5);
    expect([0, 60_000, 60_000, 60_000].map((now) => bucket.reserve(now, 1000))).toEqual([0, 0, 0, 200]);
  });

  test.each([
    [1, 0, 400],
    [2, 0, 800],
    [9, 0, 1600],
    [1, 8, 200],
  ])('after %d throttled and %d accepted requests waits %d ms', (throttled, accepted, wait) => {
    const bucket = new TokenBucket(25, 5);
    for (let n = 0; n < throttled; n++) bucket.slowDown(0);
    for (let n = 0; n < accepted; n++) bucket.speedUp();
    expect(bucket.reserve(0, Infinity)).toBe(wait);
  });
});
