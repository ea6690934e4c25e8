import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { createClients } from '../../lambda/adapters/aws/clients.js';
import { connectCluster } from '../../lambda/adapters/kubernetes/connect.js';
import { iamToken } from '../../lambda/adapters/kubernetes/iam-token.js';
import { connectLocalCluster } from '../../lambda/adapters/kubernetes/local.js';
import { serveReaderRequest } from '../../lambda/adapters/kubernetes/reader-server.js';
import { readStoredKubeconfig } from '../../lambda/adapters/kubernetes/stored-kubeconfig.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { awsError } from '../support/aws-wire.js';
import { json } from '../support/http.js';
import { failureOf, useCannedAws, useCannedKubernetes } from './canned.js';

const aws = useCannedAws();
const api = useCannedKubernetes();
const CLOSED = 'https://127.0.0.1:1';

const kubeconfig = ({ cluster = {}, user = { token: 's3cret' } as object, ...top } = {}) =>
  stringify({
    'current-context': 'one',
    contexts: [{ name: 'one', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: CLOSED, ...cluster } }],
    users: [
      { name: 'u', user },
      { name: 'unused', user: { exec: { command: 'true' } } },
    ],
    ...top,
  });

describe('a stored kubeconfig', () => {
  test.each([
    ['as it is', kubeconfig()],
    ['with a BOM and CRLF', `\ufeff${kubeconfig().replaceAll('\n', '\r\n')}`],
    ['with one context and none current', kubeconfig({ 'current-context': '' })],
    ['with a newline after the token', kubeconfig({ user: { token: 's3cret\n' } })],
  ])('is read %s', (_, text) => {
    expect(readStoredKubeconfig(text, 'k')).toEqual({ server: CLOSED, token: 's3cret' });
  });

  test.each([
    [/uses `exec`/, kubeconfig({ user: { token: 's3cret', exec: { command: 'true' } } })],
    [/uses `auth-provider`/, kubeconfig({ user: { 'auth-provider': { name: 'oidc' } } })],
    [/uses `tokenFile`/, kubeconfig({ user: { tokenFile: 'token' } })],
    [/uses `client-key`.*--flatten/, kubeconfig({ user: { 'client-key': 'key.pem' } })],
    [/uses `certificate-authority`/, kubeconfig({ cluster: { 'certificate-authority': 'ca.pem' } })],
    [/uses `insecure-skip-tls-verify`/, kubeconfig({ cluster: { 'insecure-skip-tls-verify': true } })],
    [/not an https:\/\/ URL/, kubeconfig({ cluster: { server: 'http://127.0.0.1:1' } })],
    [/neither a token nor/, kubeconfig({ user: { 'client-key-data': 's3cret' } })],
    [/no context named two \(it has: one\)/, kubeconfig({ 'current-context': 'two' })],
    [/no valid `users`/, kubeconfig({ users: 's3cret' })],
    [/not valid YAML \(line 2\)/, 'users:\n  token: s3cret: x'],
    [/alias/, 'token: *s3cret'],
    [/is not a kubeconfig/, btoa(kubeconfig())],
    [/is not a kubeconfig/, ''],
  ])('is refused with %s, and never quoted', async (why, text) => {
    const error = await failureOf(Promise.resolve().then(() => readStoredKubeconfig(text, 'prod/kubeconfig')));
    expect(error).toMatchObject({ fault: 'misconfigured', message: expect.stringMatching(why) });
    expect(error.message).toContain('prod/kubeconfig');
    expect(error.message).not.toContain('s3cret');
  });
});

describe('a local kubeconfig', () => {
  const folder = mkdtempSync(join(tmpdir(), 'joinwatch-kubeconfig-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const save = (name: string, text: string | Buffer) => (writeFileSync(join(folder, name), text), join(folder, name));
  const reachable = (user: object) =>
    kubeconfig({ cluster: { server: api.url, 'insecure-skip-tls-verify': true }, user });

  test('is merged from KUBECONFIG as kubectl does, however it was saved', async () => {
    const first = save('first', Buffer.from(`\ufeff${reachable({ token: 'first' })}`, 'utf16le'));
    const files = [join(folder, 'absent'), save('empty', ''), first, save('second', reachable({ token: 'second' }))];
    process.env.KUBECONFIG = files.join(delimiter);
    api.answer(json({ gitVersion: 'v1' }));
    expect(await connectLocalCluster().version()).toBe('v1');
    expect(api.requests[0].headers.authorization).toBe('Bearer first');
  });

  test('may run a credential plugin, whose failure is named', async () => {
    const plugin = (script: string) => ({ exec: { command: process.execPath, args: ['-e', script] } });
    const version = (script: string) =>
      connectLocalCluster({ kubeconfig: save('exec', reachable(plugin(script))) }).version();
    api.answer(json({ gitVersion: 'v1' }));
    await version('console.log(JSON.stringify({ status: { token: "minted" } }))');
    expect(api.requests[0].headers.authorization).toBe('Bearer minted');
    const error = await failureOf(version('console.error("sign in first"); process.exit(1)'));
    expect(error).toMatchObject({ fault: 'misconfigured', message: expect.stringContaining('sign in first') });
  });

  test.each([
    [/ENOENT/, () => ({ kubeconfig: join(folder, 'absent') })],
    [/context named two \(it has: one\)/, () => ({ kubeconfig: save('one', kubeconfig()), context: 'two' })],
    [/^cannot read the kubeconfig(?!.*s3cret)/s, () => ({ kubeconfig: save('bad', 'users:\n  token: s3cret: x') })],
  ])('is refused with %s', (why, options) => {
    expect(() => connectLocalCluster(options())).toThrow(InputError);
    expect(() => connectLocalCluster(options())).toThrow(why);
  });
});

test.each([
  ['eu-west-1', 'sts.eu-west-1.amazonaws.com'],
  ['us-gov-west-1', 'sts.us-gov-west-1.amazonaws.com'],
  ['cn-north-1', 'sts.cn-north-1.amazonaws.com.cn'],
])('an IAM token in %s names %s and expires within what the authenticator allows', async (region, host) => {
  const token = await iamToken(createClients({ region }).eks, 'prod');
  const url = new URL(Buffer.from(token.replace('k8s-aws-v1.', ''), 'base64url').toString());
  expect(url.host).toBe(host);
  expect(url.searchParams.get('X-Amz-Expires')).toBe('60');
});

describe('an EKS cluster', () => {
  const described = json({ cluster: { endpoint: CLOSED } });
  const eks = (reader?: string) =>
    connectCluster({ name: 'prod', access: { kind: 'eks' } } as never, createClients(), { reader });
  const packed = (result: unknown) => json({ ok: true, result: gzipSync(JSON.stringify(result)).toString('base64') });

  test.each([
    [/eks:DescribeCluster: access denied/, awsError('eks', 'AccessDeniedException', 'no', 403)],
    [/no endpoint \(it is CREATING\)/, json({ cluster: { status: 'CREATING' } })],
  ])('is misconfigured with %s, and is looked up again on the next read', async (why, answer) => {
    aws.answer(answer, described);
    const cluster = eks();
    expect(await failureOf(cluster.nodes())).toMatchObject({
      fault: 'misconfigured',
      message: expect.stringMatching(why),
    });
    expect(await failureOf(cluster.nodes())).toMatchObject({ fault: 'unreachable' });
  });

  test('is looked up once for several reads, and the reader is handed the connection', async () => {
    aws.answer(described, packed([]));
    const cluster = eks('reader');
    await Promise.all([cluster.nodes(), cluster.signingRequests()]);
    expect(aws.requests.map(({ action }) => action)).toEqual(['DescribeCluster', 'Invoke', 'Invoke']);
    const { connection } = JSON.parse(aws.requests[1].body.toString());
    expect(connection).toEqual({ server: CLOSED, token: expect.stringMatching(/^k8s-aws-v1\./) });
  });

  test.each([
    ['reports a fault', 'forbidden', json({ ok: false, fault: 'forbidden', message: 'no' })],
    ['crashes', 'incomplete', json({ errorMessage: 'Task timed out' }, 200, { 'x-amz-function-error': 'Unhandled' })],
    ['returns nothing', 'incomplete', json(null)],
    ['returns a cut result', 'incomplete', json({ ok: true, result: 'H4sIAAAA' })],
    ['returns something else', 'incomplete', packed([{ name: 'n' }])],
    ['may not be invoked', 'misconfigured', awsError('lambda', 'AccessDeniedException', 'no', 403)],
  ])('whose reader %s fails as %s', async (_, fault, answer) => {
    aws.answer(described, answer);
    expect(await failureOf(eks('reader').nodes())).toMatchObject({ name: 'ClusterError', fault });
  });
});

test.each([
  ['shape', null],
  ['protocol', { protocol: 2, connection: { server: CLOSED }, query: { method: 'nodes' } }],
  ['query.method', { protocol: 1, connection: { server: CLOSED }, query: { method: 'secrets' } }],
  ['connection.server', { protocol: 1, connection: { server: 'http://127.0.0.1:1' }, query: { method: 'nodes' } }],
  [
    'connection',
    { protocol: 1, connection: { server: CLOSED, exec: { command: 'true' } }, query: { method: 'nodes' } },
  ],
])('the reader refuses a request with a bad %s', async (part, request) => {
  const message = `the reader got a request with a bad ${part}`;
  expect(await serveReaderRequest(request)).toEqual({ ok: false, fault: 'misconfigured', message });
});
