// Credentials, paging and refusals.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectHetzner, findAccess } from '../../cli/clouds/hetzner.js';
import { connectOpenStack } from '../../cli/clouds/openstack.js';
import { isControlPlane, taggedExemption } from '../../lambda/core/model/machine.js';
import { joinwatch } from '../support/cli.js';
import { CLUSTER, hetznerServer, novaServer, PASSWORD, TOKEN, useClouds, uuid } from '../support/clouds.js';
import { json } from '../support/http.js';

const cloud = useClouds();
const folder = mkdtempSync(join(tmpdir(), 'joinwatch-clouds-'));
const NO_CLUSTER = {
  'current-context': 'c',
  contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
  clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1' } }],
  users: [{ name: 'u', user: {} }],
};
const offline = { ...process.env, KUBECONFIG: file('kubeconfig', JSON.stringify(NO_CLUSTER)) };
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
function file(name: string, text: string) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}
const set = (variables) => Object.assign(process.env, variables);
const NO_VARIABLES = { OS_AUTH_URL: '', OS_APPLICATION_CREDENTIAL_ID: '', OS_APPLICATION_CREDENTIAL_SECRET: '' };

beforeEach(() => void (process.env = { ...offline, ...cloud.env }));
afterAll(() => rmSync(folder, { recursive: true }));

async function expectRefusal(provider: string, reason: RegExp, ...more: string[]) {
  const { code, stdout, stderr } = await joinwatch(['scan', '--provider', provider, '--cluster', CLUSTER, ...more]);
  expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(reason) });
  expect(stderr).not.toMatch(/plain-words|unexpected error/);
}

describe.each([
  ['hetzner', connectHetzner, hetznerServer, /servers$/],
  ['openstack', connectOpenStack, novaServer, /detail$/],
])('%s', (provider, connect, server, list) => {
  const isLaterPage = ({ url }) => list.test(url.pathname) && /page=2|marker/.test(url.search);

  it.each([0, 3, 50, 101])('lists all of %d servers', async (count) => {
    cloud.servers = many(count, server);
    const listed = await (await connect()).servers();
    expect(listed.map(({ id }) => id)).toEqual(cloud.servers.map(({ id }) => String(id)));
  });

  it('reads kOps’s roles', async () => {
    cloud.servers = ['ControlPlane', 'Master', 'APIServer', 'Node', 'Bastion'].map((role, n) => server(n, { role }));
    const roles = (await (await connect()).servers()).map(({ tags }) => taggedExemption(tags) ?? isControlPlane(tags));
    expect(roles).toEqual([true, true, true, false, 'it is a bastion']);
  });

  it.each([
    ['a rate limit', json({ error: { message: 'limit of 3600 requests per hour reached' } }, 429), /rate limit.*3600/],
    ['a refusal that quotes the token', json({ error: { message: `no such ${TOKEN}` } }, 401), /were refused.*no such/],
    ['a server error', { status: 503, body: '<html>' }, /HTTP 503/],
    ['a redirect', { status: 307, headers: { location: '/elsewhere' } }, /redirect, which is not followed/],
    ['a dropped connection', 'drop', /no whole reply/],
    ['a body cut short', { body: '{"servers": [', ending: 'cut' }, /no whole reply/],
    ['a page that is no list', json({}), /unexpected servers/],
    ['a proxy’s page', { body: '<html>' }, /not JSON/],
  ])('gives up on %s on a later page', async (_name, answer, reason) => {
    cloud.servers = many(60, server);
    cloud.intercept = (request) => (isLaterPage(request) ? (answer as never) : undefined);
    await expectRefusal(provider, reason);
    expect(cloud.requests.map(({ url }) => url.pathname)).not.toContain('/elsewhere');
  });

  it('gives up on pages that never end', async () => {
    const more = { meta: { pagination: { next_page: 2 } }, servers_links: [{ rel: 'next', href: '' }] };
    cloud.intercept = ({ url }) => (list.test(url.pathname) ? json({ servers: [server(1)], ...more }) : undefined);
    await expectRefusal(provider, /cut short after 1/);
  });

  it('says that credentials were refused', async () => {
    set({ HCLOUD_TOKEN: 'plain-words-wrong', OS_APPLICATION_CREDENTIAL_SECRET: 'plain-words-wrong' });
    await expectRefusal(provider, /credentials were refused \(HTTP 401/);
  });

  it('asks nothing without credentials', async () => {
    set({ ...NO_VARIABLES, HCLOUD_TOKEN: '' });
    await expectRefusal(provider, /HCLOUD_TOKEN is not set|neither OS_AUTH_URL nor OS_CLOUD/);
    expect(cloud.requests).toEqual([]);
  });

  it('names the clusters that exist, for one that does not', async () => {
    cloud.servers = [server(1)];
    await expectRefusal(provider, /has no cluster "prod.k8s.locl".*prod\.k8s\.local/, '--cluster', 'prod.k8s.locl');
  });

  it.each([
    [['--ssm'], /--ssm does not go with/],
    [['--ssh=-oProxyCommand=x'], /--ssh takes a user's name/],
    [['--ssh', 'root@host'], /--ssh takes a user's name/],
    [['--provider', 'gce'], /takes aws, hetzner or openstack/],
  ])('refuses %j before any request', async (args, reason) => {
    await expectRefusal(provider, reason, ...args);
    expect(cloud.requests).toEqual([]);
  });
});

describe('Hetzner', () => {
  it('notices a server that a deletion moved past the page’s edge', async () => {
    cloud.servers = many(60, hetznerServer);
    cloud.intercept = ({ url }) => void (url.search.endsWith('page=2') && cloud.servers.shift());
    await expectRefusal('hetzner', /cut short after 59/);
  });

  it('reads a server with only IPv6, made from a snapshot, and labelled to be ignored', async () => {
    const public_net = { ipv4: null, ipv6: { ip: '2001:db8:1::/64' } };
    const labels = { 'joinwatch/ignore': '' };
    cloud.servers = [hetznerServer(1, { public_net, private_net: [], image: null, labels, status: 'off' })];
    const [server] = await connectHetzner().servers();
    expect(server).toMatchObject({ addresses: ['2001:db8:1::1'], publicIp: null, state: 'stopped' });
    expect(taggedExemption(server.tags)).toBeDefined();
  });

  const contexts =
    '\ufeffactive_context = "a"\r\n[preferences]\r\nendpoint = "http://127.0.0.1:1/all"\r\n' +
    '[[contexts]]\r\nname = "a"\r\ntoken = "of-a"\r\n' +
    '[[contexts]]\r\nname = "b"\r\ntoken = "of-b"\r\n[contexts.preferences]\r\nendpoint = "http://127.0.0.1:1/b/"\r\n';
  it.each([
    [{}, 'of-a', 'all'],
    [{ HCLOUD_CONTEXT: 'b' }, 'of-b', 'b'],
    [{ HCLOUD_TOKEN: 'own\n', HCLOUD_ENDPOINT: 'http://127.0.0.1:1/own' }, 'own', 'own'],
  ])('takes cli.toml with %j', (variables, token, path) => {
    set({ HCLOUD_CONFIG: file('cli.toml', contexts), HCLOUD_TOKEN: '', HCLOUD_ENDPOINT: '', ...variables });
    expect(findAccess()).toEqual({ token, endpoint: `http://127.0.0.1:1/${path}` });
  });

  it.each(['plain-words\ntoken', '“plain-words”'])('refuses the token %j before any request', async (token) => {
    set({ HCLOUD_TOKEN: token });
    await expectRefusal('hetzner', /token for Hetzner holds a space/);
    expect(cloud.requests).toEqual([]);
  });

  it('names a context that is missing, and the line of a file that is broken', async () => {
    set({ HCLOUD_CONFIG: file('cli.toml', contexts), HCLOUD_TOKEN: '', HCLOUD_CONTEXT: 'c' });
    await expectRefusal('hetzner', /has no context "c"/);
    file('cli.toml', `[[contexts]]\ntoken = "${TOKEN}\n`);
    await expectRefusal('hetzner', /cli\.toml: line 2 is not TOML/);
  });
});

describe('OpenStack', () => {
  const sent = async () => (await connectOpenStack(), JSON.parse(String(cloud.requests[0].body)).auth);
  const byPassword = (user, project?) => ({
    identity: { methods: ['password'], password: { user: { ...user, password: PASSWORD } } },
    scope: project && { project },
  });
  const byCredential = (which) => ({
    identity: { methods: ['application_credential'], application_credential: { ...which, secret: PASSWORD } },
  });
  const me = { OS_USERNAME: 'me', OS_PASSWORD: PASSWORD };

  it.each([
    [
      { ...me, OS_PROJECT_ID: 'p', OS_DOMAIN_NAME: 'D' },
      byPassword({ name: 'me', domain: { name: 'D' } }, { id: 'p' }),
    ],
    [
      { ...me, OS_TENANT_NAME: 'P', OS_USER_DOMAIN_NAME: 'U', OS_PROJECT_DOMAIN_ID: 'd' },
      byPassword({ name: 'me', domain: { name: 'U' } }, { name: 'P', domain: { id: 'd' } }),
    ],
    [{ OS_USER_ID: 'u', OS_PASSWORD: PASSWORD }, byPassword({ id: 'u' })],
    [
      {
        ...me,
        OS_AUTH_TYPE: 'v3applicationcredential',
        OS_APPLICATION_CREDENTIAL_ID: 'c',
        OS_APPLICATION_CREDENTIAL_SECRET: PASSWORD,
        OS_PROJECT_ID: 'p',
      },
      byCredential({ id: 'c' }),
    ],
    [
      { OS_USER_ID: 'u', OS_APPLICATION_CREDENTIAL_NAME: 'n', OS_APPLICATION_CREDENTIAL_SECRET: PASSWORD },
      byCredential({ name: 'n', user: { id: 'u' } }),
    ],
    [
      { OS_TOKEN: PASSWORD, OS_PROJECT_ID: 'p' },
      { identity: { methods: ['token'], token: { id: PASSWORD } }, scope: { project: { id: 'p' } } },
    ],
  ])('signs in with %j', async (variables, auth) => {
    set({ ...NO_VARIABLES, OS_AUTH_URL: `${cloud.url}/identity/`, ...variables });
    expect(await sent()).toEqual(auth);
  });

  const cloudsYaml = () =>
    file(
      'clouds.yaml',
      `clouds:\n  other: {auth: {auth_url: "http://127.0.0.1:1"}}\n  prod:\n    regions: [one]\n    cacert: null\n    auth:\n      auth_url: ${cloud.url}/identity/v3/\n      username: 007\n      project_id: 1234567890123456789012345678e012\n`,
    );
  const fromFile = byPassword({ name: '007', domain: { id: 'default' } }, { id: '1234567890123456789012345678e012' });

  it('merges clouds.yaml with secure.yaml, and keeps what looks like a number', async () => {
    const secure = file('secure.yaml', `clouds: {prod: {auth: {password: ${PASSWORD}}}}`);
    set({ OS_CLOUD: 'prod', OS_CLIENT_CONFIG_FILE: cloudsYaml(), OS_CLIENT_SECURE_FILE: secure, OS_USERNAME: 'stale' });
    expect(await sent()).toEqual(fromFile);
  });

  it('takes the password that clouds.yaml lacks from OS_PASSWORD, and else asks for it', async () => {
    set({ ...NO_VARIABLES, OS_CLOUD: 'prod', OS_CLIENT_CONFIG_FILE: cloudsYaml() });
    await expectRefusal('openstack', /Set OS_PASSWORD/);
    set({ OS_PASSWORD: PASSWORD });
    expect(await sent()).toEqual(fromFile);
  });

  it('names a cloud that is missing, and the line of a file that is broken', async () => {
    set({ OS_CLOUD: 'dev', OS_CLIENT_CONFIG_FILE: cloudsYaml() });
    await expectRefusal('openstack', /"dev", which no clouds.yaml has. There are: other, prod/);
    file('clouds.yaml', `clouds:\n  dev:\n    password: @${PASSWORD}\n`);
    await expectRefusal('openstack', /clouds\.yaml: line 3 is not YAML/);
  });

  it('takes the endpoint of its region and interface, and guesses no region', async () => {
    cloud.catalog = ['one', 'two'].flatMap((region_id) =>
      ['public', 'internal'].map((kind) => ({ interface: kind, region_id, url: `${cloud.url}/${region_id}/${kind}` })),
    );
    await expectRefusal('openstack', /set OS_REGION_NAME to one of .*: one, two/);
    set({ OS_REGION_NAME: 'two', OS_INTERFACE: 'internal' });
    await expectRefusal('openstack', /HTTP 404/);
    expect(cloud.requests.at(-1).url.pathname).toBe('/two/internal/servers/detail');
  });

  it('masks its own credentials in a console and a fault', async () => {
    const said = `tried ${PASSWORD} and ${TOKEN}`;
    cloud.servers = [novaServer(1, { status: 'ERROR', fault: { message: said } })];
    cloud.consoles[uuid(1)] = said;
    const nova = await connectOpenStack();
    const [{ stateReason }] = await nova.servers();
    expect([stateReason, await nova.consoleOutput(uuid(1))]).toEqual(Array(2).fill('tried REDACTED and REDACTED'));
  });

  it('reads a server that boots from a volume, and prefers its floating address', async () => {
    const addresses = {
      net: [{ addr: 'fd00::5' }, { addr: '127.0.3.5' }, { addr: '127.0.4.5', 'OS-EXT-IPS:type': 'floating' }],
    };
    cloud.servers = [novaServer(5, { image: '', addresses })];
    expect(await (await connectOpenStack()).servers()).toMatchObject([
      { id: uuid(5), addresses: ['127.0.3.5', '127.0.4.5', 'fd00::5'], publicIp: '127.0.4.5' },
    ]);
  });
});
