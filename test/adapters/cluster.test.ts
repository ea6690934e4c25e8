import { gzipSync } from 'node:zlib';
import { ClusterError } from '../../lambda/core/util/errors.js';
import { json } from '../support/http.js';
import { failureOf, useCannedKubernetes } from './canned.js';

const api = useCannedKubernetes();
const metadata = (name = 'n') => ({ name, creationTimestamp: '1970-01-01T00:00:01Z' });
const listOf = (kind: string, items: unknown, next?: string) => json({ kind, metadata: { continue: next }, items });
const page = (names: string[], next?: string) =>
  listOf(
    'NodeList',
    names.map((name) => ({ metadata: metadata(name) })),
    next,
  );
const status = (code: number, reason: string, more = {}) =>
  json({ kind: 'Status', reason, message: reason, ...more }, code);
const zipped = (body: Buffer) => ({ headers: { 'content-encoding': 'gzip' }, body });
const nodeNames = async () => (await api.cluster().nodes()).map(({ name }) => name);

describe('listing Nodes', () => {
  test('reads gzipped pages of 500, and names no resourceVersion', async () => {
    api.answer(zipped(gzipSync(page(['a'], 'x+/=').body)), page([], 'y'), page(['b']));
    expect(await nodeNames()).toEqual(['a', 'b']);
    expect(api.requests.map(({ query }) => query)).toEqual([
      { limit: '500' },
      { limit: '500', continue: 'x+/=' },
      { limit: '500', continue: 'y' },
    ]);
    expect(api.requests[0].headers).toMatchObject({ 'accept-encoding': 'gzip', authorization: 'Bearer t' });
  });

  test('follows a token that comes after the items, and none that an item holds', async () => {
    const items = [{ metadata: { ...metadata('a'), annotations: { continue: 'decoy' } } }];
    api.answer(json({ kind: 'NodeList', items, metadata: { continue: 'x' } }), page(['b']));
    expect(await nodeNames()).toEqual(['a', 'b']);
    expect(api.requests.map(({ query }) => query.continue)).toEqual([undefined, 'x']);
  });

  test('starts afresh after a 410, ignoring the token that it offers', async () => {
    api.answer(page(['old'], 'x'), status(410, 'Expired', { metadata: { continue: 'loose' } }), page(['new']));
    expect(await nodeNames()).toEqual(['new']);
    expect(api.requests[2].query).toEqual({ limit: '500' });
  });

  test.each([
    ['a 429', status(429, 'TooManyRequests')],
    ['a 503', { status: 503 }],
    ['a reset connection', 'drop' as const],
    ['a cut body', { body: '{"kind":', ending: 'cut' as const }],
  ])('asks for the same page again after %s', async (_, hiccup) => {
    api.answer(page(['a'], 'x'), hiccup, page(['b']));
    expect(await nodeNames()).toEqual(['a', 'b']);
    expect(api.requests[2].query.continue).toBe('x');
  });

  test('waits as long as Retry-After says before it asks again', async () => {
    const times = [];
    const timed = (answer) => () => (times.push(performance.now()), answer);
    api.answer(timed({ status: 429, headers: { 'retry-after': '1' } }), timed(page(['a'])));
    expect(await nodeNames()).toEqual(['a']);
    expect(times[1] - times[0]).toBeGreaterThan(950);
  });

  test('reports a 429, not an outage, when Retry-After is past its time limit', async () => {
    api.answer({ status: 429, headers: { 'retry-after': '60' } });
    const error = await failureOf(api.cluster().nodes());
    expect([error.fault, error.message, api.requests.length]).toEqual([
      'incomplete',
      expect.stringContaining('429'),
      1,
    ]);
  });

  test.each([[[]], [null]])('takes items of %j for an empty cluster', async (items) => {
    api.answer(listOf('NodeList', items));
    expect(await nodeNames()).toEqual([]);
  });

  test.each([
    ['a 401', 'unauthorized', [status(401, 'Unauthorized')]],
    ['a 403 on a later page', 'forbidden', [page(['a'], 'x'), status(403, 'Forbidden')]],
    ['a lasting 500', 'unreachable', [status(500, 'etcdserver: leader changed')]],
    ['a second 410', 'incomplete', [page(['a'], 'x'), status(410, 'Expired')]],
    ['a 404', 'incomplete', [{ status: 404, body: 'default backend' }]],
    ['a redirect', 'incomplete', [{ status: 302, headers: { location: '/login' } }, page([])]],
    ['a sign-in page', 'incomplete', [{ body: '<html>Sign in</html>' }]],
    ['an empty body', 'incomplete', [{ body: '' }]],
    ['an empty object', 'incomplete', [json({})]],
    ['a Status sent with 200', 'incomplete', [status(200, 'Fine')]],
    ['a list of something else', 'incomplete', [listOf('PodList', [])]],
    ['a NodeList without items', 'incomplete', [listOf('NodeList', undefined)]],
    ['a Node without a name', 'incomplete', [page(['a', ''])]],
    ['broken gzip', 'incomplete', [zipped(gzipSync(page(['a']).body).subarray(0, 30))]],
    ['a token that repeats', 'incomplete', [page(['a'], 'x')]],
    ['gzip of no bytes', 'incomplete', [zipped(Buffer.alloc(0))]],
  ])('fails on %s as %s', async (_, fault, script) => {
    api.answer(...script);
    const error = await failureOf(api.cluster().nodes());
    expect(error).toBeInstanceOf(ClusterError);
    expect(error).toMatchObject({ fault, message: expect.not.stringContaining('\n') });
  });

  test.each([
    ['never answers', 'hang' as const],
    ['stalls in mid-reply', { body: '{', ending: 'stall' as const }],
    ['pages for ever', () => page([], String(Math.random()))],
  ])('gives up on a server that %s', async (_, answer) => {
    api.answer(answer);
    expect(await failureOf(api.cluster(100).nodes())).toMatchObject({ fault: 'unreachable' });
  });
});

test.each([
  ['a lost reply', 'unreachable', 'drop' as const],
  ['a 500', 'unreachable', status(500, 'InternalError')],
  ['a 429', 'incomplete', status(429, 'TooManyRequests')],
  ["a proxy's 404", 'incomplete', { status: 404, body: 'default backend' }],
  ['a sign-in page', 'incomplete', { body: '<html>Sign in</html>' }],
])("a NodeClaim's deletion is sent once, and after %s is %s", async (_, fault, answer) => {
  api.answer(answer, json({ kind: 'NodeClaim' }));
  const deleting = api.cluster().deleteNodeClaim({ name: 'n', uid: 'u', resourceVersion: '7' });
  expect(await failureOf(deleting)).toMatchObject({ fault });
  expect(api.requests.map(({ body }) => JSON.parse(body.toString()).preconditions)).toEqual([
    { uid: 'u', resourceVersion: '7' },
  ]);
});

test('NodeClaims that stop being served part-way are no sign of a cluster without Karpenter', async () => {
  api.answer(listOf('NodeClaimList', [], 'x'), { status: 404 });
  expect(await failureOf(api.cluster().nodeClaims())).toMatchObject({ fault: 'incomplete' });
});

describe('a Node', () => {
  async function withConditions(...conditions: [type: string, status: string, message?: string][]) {
    const status = { conditions: conditions.map(([type, status, message]) => ({ type, status, message })) };
    api.answer(listOf('NodeList', [{ metadata: metadata(), spec: { providerID: '' }, status }]));
    return (await api.cluster().nodes())[0];
  }

  test('that has reported nothing is not ready and has no providerID', async () => {
    expect(await withConditions()).toMatchObject({
      ready: false,
      readyChangedAt: null,
      providerId: null,
      problems: [],
    });
  });

  test('lists only unhealthy conditions, whichever way round they are named, with Ready first', async () => {
    const { problems } = await withConditions(
      ['MemoryPressure', 'Unknown'],
      ['DiskPressure', 'True'],
      ['NetworkUnavailable', 'False'],
      ['KernelReady', 'True'],
      ['NetworkingReady', 'False'],
      ['KubeletUnhealthy', 'False'],
      ['EtcdIsVoter', 'True'],
      ['Ready', 'Unknown'],
    );
    expect(problems.map(({ type }) => type)).toEqual(['Ready', 'DiskPressure', 'NetworkingReady']);
  });

  test('keeps both ends of a long message', async () => {
    const [{ message }] = (await withConditions(['Ready', 'False', `first ${'x'.repeat(9000)} root cause`])).problems;
    expect(message).toMatch(/^first x+…x+ root cause$/);
    expect(message).toHaveLength(400);
  });
});

describe('Events', () => {
  const event = (name: string, more = {}) => ({ metadata: metadata(), involvedObject: { name }, ...more });

  test('take their time and reporter from either kind of recorder', async () => {
    const at = (seconds: number) => `1970-01-01T00:00:0${seconds}.000000Z`;
    api.answer(
      listOf('EventList', [
        event('n', {
          lastTimestamp: null,
          eventTime: at(2),
          series: { lastObservedTime: at(4) },
          source: {},
          reportingComponent: 'new',
        }),
        event('n', { lastTimestamp: at(3), eventTime: null, source: { component: 'old' } }),
        event('n'),
      ]),
    );
    expect(await api.cluster().nodeEvents(['n'])).toMatchObject([
      { at: 1000 },
      { at: 3000, reporter: 'old' },
      { at: 4000, reporter: 'new' },
    ]);
  });

  test('about many names come from one list', async () => {
    api.answer(listOf('EventList', [event('a'), event('stranger')]));
    expect(await api.cluster().nodeEvents([...'abcde'])).toMatchObject([{ nodeName: 'a' }]);
    expect(api.requests).toHaveLength(1);
  });
});

test.each([
  [
    'a stuck init container',
    {
      initContainerStatuses: [
        { state: { terminated: { exitCode: 0, reason: 'Completed' } } },
        { state: { waiting: { reason: 'ImagePullBackOff' } } },
      ],
      containerStatuses: [{ state: { waiting: { reason: 'PodInitializing' } } }],
    },
    'ImagePullBackOff',
  ],
  [
    'the last exit of a container that runs again',
    {
      containerStatuses: [
        { state: { running: {} }, lastState: { terminated: { exitCode: 137, reason: 'OOMKilled' } } },
      ],
    },
    'OOMKilled',
  ],
  [
    'nothing once it has recovered',
    { containerStatuses: [{ ready: true, lastState: { terminated: { exitCode: 1, reason: 'Error' } } }] },
    null,
  ],
  ["the kubelet's own refusal", { phase: 'Failed', reason: 'OutOfpods' }, 'OutOfpods'],
])("a pod's reason is %s", async (_, status, reason) => {
  api.answer(listOf('PodList', [{ metadata: metadata(), status }]));
  expect(await api.cluster().systemPods('n')).toMatchObject([{ reason }]);
});

test("a load balancer's 404 does not mean that aws-auth is missing", async () => {
  api.answer({ status: 404, body: 'not found' });
  expect(await failureOf(api.cluster().awsAuthRoles())).toMatchObject({ fault: 'incomplete' });
});
