// Hetzner's API and OpenStack's Keystone and Nova on loopback, and an `ssh` that only replays.
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { json, serve, type Answer, type Received } from './http.js';

export const CLUSTER = 'prod.k8s.local';
export const TOKEN = 'plain-words-token';
export const PASSWORD = 'plain-words-password';
const anHourAgo = () => new Date(Date.now() - 3_600_000).toISOString().replace(/\.\d+Z/, '');

export function hetznerServer(
  id: number,
  { group = 'nodes-fsn1', role = 'Node', ip = `127.0.1.${id}`, ...rest }: Record<string, unknown> = {},
) {
  return {
    id,
    name: `${group}-${id.toString(16).padStart(16, 'a')}`,
    status: 'running',
    created: `${anHourAgo()}+00:00`,
    public_net: { ipv4: ip && { id, ip, blocked: false }, ipv6: null, floating_ips: [] },
    private_net: [{ network: 1, ip: `127.0.2.${id}`, alias_ips: [] }],
    server_type: { id: 45, name: 'cax11' },
    location: { id: 1, name: 'fsn1' },
    image: { id: 7, name: 'ubuntu-24.04' },
    labels: { 'kops.k8s.io/cluster': CLUSTER, 'kops.k8s.io/instance-group': group, 'kops.k8s.io/instance-role': role },
    ...rest,
  };
}

export const uuid = (n: number) => `6f1c2a9e-0b7d-4c35-9a41-${String(n).padStart(12, '0')}`;

export function novaServer(n: number, { group = 'nodes-az1', role = 'Node', ...rest }: Record<string, unknown> = {}) {
  return {
    id: uuid(n),
    name: `${group}-${String(n).padStart(6, 'x')}`,
    status: 'ACTIVE',
    created: `${anHourAgo()}Z`,
    metadata: { k8s: CLUSTER, KopsInstanceGroup: group, KopsRole: role },
    flavor: { id: '3', links: [] },
    image: { id: 'flatcar', links: [] },
    addresses: { [CLUSTER]: [{ version: 4, addr: `127.0.3.${n}`, 'OS-EXT-IPS:type': 'fixed' }] },
    'OS-EXT-AZ:availability_zone': 'az1',
    'OS-EXT-STS:task_state': null,
    ...rest,
  };
}

/** Both clouds on one port, emptied before each test. `intercept` may answer in their place. */
export function useClouds() {
  const blank = () => ({
    servers: [],
    consoles: {} as Record<string, string>,
    requests: [] as Received[],
    intercept: undefined as ((request: Received) => Answer | undefined) | undefined,
    catalog: undefined,
  });
  const cloud = { ...blank(), url: '', env: {} as Record<string, string> };

  function hetzner({ url: { searchParams }, headers }: Received) {
    if (headers.authorization !== `Bearer ${TOKEN}`)
      return json({ error: { code: 'unauthorized', message: 'unable to authenticate' } }, 401);
    const [page, size] = [
      Number(searchParams.get('page') ?? 1),
      Math.min(Number(searchParams.get('per_page') ?? 25), 50),
    ];
    const { length } = cloud.servers;
    const pagination = {
      page,
      per_page: size,
      next_page: page * size < length ? page + 1 : null,
      total_entries: length,
    };
    return json({ servers: cloud.servers.slice((page - 1) * size, page * size), meta: { pagination } });
  }

  const refused = json({ error: { code: 401, message: 'The request you have made requires authentication.' } }, 401);
  function keystone({ body }: Received) {
    if (!String(body).includes(`"${PASSWORD}"`)) return refused;
    const endpoints = cloud.catalog ?? [{ interface: 'public', region_id: 'one', url: `${cloud.url}/compute/v2.1` }];
    const catalog = [
      { type: 'identity', endpoints: [] },
      { type: 'compute', endpoints },
    ];
    return json({ token: { catalog } }, 201, { 'X-Subject-Token': TOKEN });
  }

  function nova({ url: { pathname, searchParams }, headers, body }: Received) {
    if (headers['x-auth-token'] !== TOKEN) return refused;
    const [, id] = /servers\/(.+)\/action$/.exec(pathname) ?? [];
    if (id && 'os-getConsoleOutput' in JSON.parse(String(body)))
      return id in cloud.consoles
        ? json({ output: cloud.consoles[id] })
        : json({ conflictingRequest: { code: 409, message: `Instance ${id} is not ready` } }, 409);
    const from = cloud.servers.findIndex(({ id }) => id === searchParams.get('marker')) + 1;
    const servers = cloud.servers.slice(from, from + 3);
    // As behind a proxy, the link names an address that is not the catalogue's.
    const href = `http://127.0.0.1:1/v2.1/servers/detail?marker=${servers.at(-1)?.id}`;
    return json({ servers, ...(servers.length === 3 && { servers_links: [{ rel: 'next', href }] }) });
  }

  const routes = { '/v1/servers': hetzner, '/identity/v3/auth/tokens': keystone, '/compute/v2.1/servers/': nova };
  let stop;
  beforeAll(async () => {
    ({ url: cloud.url, stop } = await serve((request) => {
      cloud.requests.push(request);
      const route = Object.entries(routes).find(([path]) => request.url.pathname.startsWith(path))?.[1];
      return cloud.intercept?.(request) ?? route?.(request) ?? { status: 404 };
    }));
    cloud.env = {
      HCLOUD_TOKEN: TOKEN,
      HCLOUD_ENDPOINT: `${cloud.url}/v1`,
      OS_AUTH_URL: `${cloud.url}/identity/v3`,
      OS_APPLICATION_CREDENTIAL_ID: 'credential',
      OS_APPLICATION_CREDENTIAL_SECRET: PASSWORD,
    };
  });
  beforeEach(() => void Object.assign(cloud, blank()));
  afterAll(() => stop());
  return cloud;
}

interface Replay {
  stdout?: string;
  stderr?: string;
  code?: number;
  /** Milliseconds before it answers. */
  delay?: number;
}

// It never runs its input.
const FAKE_SSH = `#!${process.execPath}
const fs = require('node:fs');
const log = (entry) => fs.appendFileSync(__dirname + '/calls', JSON.stringify(entry) + '\\n');
const args = process.argv.slice(2);
log({ args, pid: process.pid, parent: process.ppid, askpass: process.env.SSH_ASKPASS_REQUIRE, input: fs.readFileSync(0, 'utf8') });
const address = args.at(-2).split('@')[1];
const refused = { stderr: 'ssh: connect to host ' + address + ' port 22: Connection refused\\r\\n', code: 255 };
const { stdout = '', stderr = '', code = 0, delay = 0 } = require('./replies.json')[address] ?? refused;
setTimeout(() => {
  log({ ended: true });
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  process.exitCode = code;
}, delay);
`;

/** `PATH` has it first. */
export function useFakeSsh() {
  const folder = mkdtempSync(join(tmpdir(), 'joinwatch-ssh-'));
  const [program, log] = [join(folder, 'ssh'), join(folder, 'calls')];
  writeFileSync(program, FAKE_SSH);
  chmodSync(program, 0o755);
  const replies = (byAddress: Record<string, Replay>) =>
    writeFileSync(join(folder, 'replies.json'), JSON.stringify(byAddress));
  const entries = () =>
    existsSync(log)
      ? readFileSync(log, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  beforeEach(() => {
    replies({});
    rmSync(log, { force: true });
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  return {
    PATH: folder + delimiter + process.env.PATH,
    replies,
    calls: () => entries().filter(({ args }) => args),
    mostAtOnce() {
      let open = 0;
      return Math.max(...entries().map(({ ended }) => (open += ended ? -1 : 1)));
    },
  };
}
