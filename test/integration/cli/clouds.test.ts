// `scan` and `check` on loopback clouds, with a real API server. The ssh is a fake; test/lab has the real one.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, type AddressInfo } from 'node:net';
import { createServer } from 'node:tls';
import { attempt } from 'es-toolkit';
import { writeCollectorReply } from '../../../cli/simulator/collector-reply.js';
import { MINUTE } from '../../../lambda/core/util/time.js';
import { CLUSTER, hetznerServer, novaServer, PASSWORD, useClouds, useFakeSsh, uuid } from '../../support/clouds.js';
import { nodeObject } from '../../support/kubernetes-objects.js';
import { rigProgram, until, useKubernetes } from '../rig/index.js';
import { useProgram } from './program.js';

const FILE = 'https://storage.googleapis.com/k8s-artifacts-cni/release/v1.5.1/cni-plugins-linux-amd64-v1.5.1.tgz';
const GEO_BLOCKED = writeCollectorReply([
  {
    name: 'kops-configuration',
    text: `Mar 02 08:14:09 cp nodeup[902]: W0302 08:14:09.120044     902 main.go:133] got error running nodeup (will retry in 30s): error adding asset "${FILE}": error response from "${FILE}": HTTP 403\n`,
  },
  {
    name: 'probe',
    text: "<Error><Code>AccessDenied</Code><Details>We're sorry, but this service is not available in your location</Details></Error>\n",
  },
]);
const WRONG_NAME = writeCollectorReply([
  {
    name: 'kubelet',
    text: 'Mar 02 08:15:40 n kubelet[1210]: E0302 08:15:40.310220    1210 controller.go:145] "Failed to ensure lease exists, will retry" err="leases.coordination.k8s.io \\"nodes-az1-xxxxx2.novalocal\\" is forbidden: User \\"system:node:nodes-az1-xxxxx2\\" cannot get resource \\"leases\\" in API group \\"coordination.k8s.io\\" in the namespace \\"kube-node-lease\\": can only access node lease with the same name as the requesting node"\n',
  },
]);
const IGNITION = `[    4.210031] ignition[588]: GET result: OK
[    4.214410] ignition[588]: error at line 1 col 2: invalid character 'C' looking for beginning of value
[    4.219902] ignition[588]: failed to fetch config: config is not valid
[FAILED] Failed to start ignition-fetch.service - Ignition (fetch).
`;
const AWS_WORDS = /\b(?:aws|amazon\w*|ec2|eks|ami|iam|ssm|vpc|nat gateway|auto ?scaling|launch template)\b/i;

const kube = useKubernetes();
const cloud = useClouds();
const ssh = useFakeSsh();
const env = () => ({ ...cloud.env, PATH: ssh.PATH });
const { runWith, path } = useProgram({ env }, () => Date.now() + 20 * MINUTE);

beforeAll(async () => {
  await kube.grantJoinwatch();
  writeFileSync(path('kubeconfig'), kube.kubeconfig());
});
beforeEach(() => kube.deleteNodes());

function addNode(name: string, providerID?: string, more = {}) {
  const node = nodeObject({ name, ...more });
  return kube.apply({ ...node, spec: { ...node.spec, providerID } });
}

/** Whatever it prints, nothing is AWS's, no secret shows, and the cloud is only read. */
async function run(line: string, variables = {}) {
  const result = await runWith({ KUBECONFIG: 'kubeconfig', ...variables }, ...line.split(' '));
  expect(result.stdout + result.stderr).not.toMatch(AWS_WORDS);
  expect(result.stdout + result.stderr).not.toContain('plain-words');
  const posts = cloud.requests.filter(({ method }) => method !== 'GET');
  expect(posts.filter(({ body }) => !/^\{"(auth|os-getConsoleOutput)":/.test(String(body)))).toEqual([]);
  return result;
}
const scan = (provider: string, more = '', variables = {}) =>
  run(`scan --provider ${provider} --cluster ${CLUSTER} ${more}`.trim(), variables);

async function hetznerWith(...others) {
  cloud.servers = [hetznerServer(1), ...others];
  await addNode(cloud.servers[0].name, 'hcloud://1');
}
async function openStackWith(...others) {
  cloud.servers = [novaServer(1), ...others];
  await addNode(cloud.servers[0].name, `openstack:///${uuid(1)}`);
}

describe('one scan tells of', () => {
  it('a geo-blocked download on Hetzner, and how to get another server', async () => {
    await hetznerWith(hetznerServer(2, { group: 'control-plane-fsn1', role: 'ControlPlane' }));
    ssh.replies({ '127.0.1.2': { stdout: GEO_BLOCKED } });
    const { code, stdout } = await scan('hetzner', '--kubeconfig kubeconfig --ssh root');
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /1 of 2 instances Ready, 1 failing[^]*artifact-geo-blocked[^]*not available in your location/,
    );
    expect(stdout).toContain(`\`hcloud server delete 2\`, then \`kops update cluster --name ${CLUSTER} --yes\``);
    expect(stdout).toMatch(/- 2 +control-plane-fsn1-a+2 +control-plane-fsn1 \(control plane\)/);
    expect(stdout).toContain('`joinwatch check 2 --provider hetzner --kubeconfig kubeconfig --ssh root`');
    expect(ssh.calls()).toHaveLength(1);
  });

  it('a kubelet on OpenStack whose name has a domain that its certificate lacks', async () => {
    await openStackWith(novaServer(2));
    cloud.consoles[uuid(2)] = 'This is nodes-az1-xxxxx2.novalocal (Linux x86_64 6.6.74-flatcar)\n';
    ssh.replies({ '127.0.3.2': { stdout: WRONG_NAME } });
    const { code, stdout } = await scan('openstack', '--ssh core');
    expect(code).toBe(1);
    expect(stdout).toMatch(/node-name-mismatch[^]*nodes-az1-xxxxx2\.novalocal[^]*Next:.*kops update cluster/);
  });

  it('MIME user data that stops Ignition, from the console of a server that ssh cannot reach', async () => {
    await openStackWith(novaServer(2));
    cloud.consoles[uuid(2)] = IGNITION;
    const { code, stdout } = await scan('openstack', '--ssh core');
    expect(code).toBe(1);
    expect(stdout).toMatch(/userdata-invalid[^]*console:2[^]*Remove additionalUserData/);
    expect(stdout).toContain(`kops edit instancegroup nodes-az1 --name ${CLUSTER}`);
    expect(stdout).toMatch(/Not collected[^]*127\.0\.3\.2 port 22: Connection refused/);
  });
});

it('finds no fault with a bastion, a stopped server, a new one, or another cluster’s', async () => {
  const created = new Date(Date.now() + 19 * MINUTE).toISOString();
  const others = [
    { role: 'Bastion' },
    { status: 'SHUTOFF' },
    { status: 'BUILD', created },
    { metadata: { k8s: 'dev' } },
  ];
  await openStackWith(...others.map((more, index) => novaServer(index + 2, more)));
  const { code, stdout } = await scan('openstack', '--ssh core');
  expect([code, ssh.calls()]).toEqual([0, []]);
  expect(stdout).toMatch(/1 of 2 instances Ready, 1 starting[^]*it is a bastion[^]*it is stopped/);
});

it('reports Nodes that outlived their server or have no providerID, but not those of other machines', async () => {
  await hetznerWith(hetznerServer(2), hetznerServer(3), hetznerServer(4, { labels: {} }));
  await addNode(`${cloud.servers[1].name}.example.com`);
  await addNode('by-address', undefined, { address: '127.0.2.3' });
  const silent = {
    unlabelled: 'hcloud://4',
    gone: 'hcloud://9',
    dedicated: 'hcloud://bm-9',
    far: `openstack:///${uuid(9)}`,
  };
  for (const [name, providerID] of Object.entries(silent)) await addNode(name, providerID, { ready: false });
  const { counts, nodes } = JSON.parse((await scan('hetzner', '--json')).stdout);
  expect(counts).toMatchObject({ ready: 3, failing: 0 });
  expect(Object.fromEntries(nodes.map(({ name, cause }) => [name.split('-')[0], cause]))).toEqual({
    by: 'node-uninitialized',
    nodes: 'node-uninitialized',
    gone: 'stale-node',
    dedicated: null,
    far: null,
  });
  expect((await run('check 3 --provider hetzner')).stderr).toContain('by-address has no providerID');
  const { code, stdout } = await scan('hetzner');
  expect(code).toBe(1);
  expect(stdout).toContain('`kubectl delete node gone`');
  expect(stdout).toMatch(/1 Node without an instance, 2 Nodes without a providerID[^]*hcloud-cloud-controller-manager/);
});

it('explains a server in ERROR by its fault at once, and a Node that no controller initialised', async () => {
  const failed = (message) => ({
    status: 'ERROR',
    addresses: {},
    created: new Date(Date.now() + 20 * MINUTE).toISOString(),
    fault: { code: 500, message },
  });
  await openStackWith(
    novaServer(2, failed('No valid host was found. There are not enough hosts available.')),
    novaServer(3, { group: 'big', ...failed('Build of instance aborted: Volume did not finish being created.') }),
    novaServer(4),
  );
  await addNode(cloud.servers[3].name, undefined, { taints: ['node.cloudprovider.kubernetes.io/uninitialized'] });
  await addNode('gone', `openstack://one/${uuid(8)}`, { ready: false });
  await addNode('other-region', `openstack://two/${uuid(9)}`, { ready: false });
  const { instances, nodes } = JSON.parse((await scan('openstack', '--json')).stdout);
  expect(
    instances.map(({ state, cause, diagnosis }) => [state, cause, diagnosis.summary, diagnosis.nextSteps.join()]),
  ).toEqual([
    ['failing', 'node-uninitialized', expect.any(String), expect.stringContaining('name=openstack-cloud-provider')],
    [
      'failing',
      'launch-capacity',
      expect.stringMatching(/^OpenStack could not.*No valid host/),
      expect.stringContaining('openstack server show'),
    ],
    [
      'failing',
      'launch-rejected',
      expect.stringContaining('Volume did not finish'),
      expect.stringContaining('server event list'),
    ],
  ]);
  expect(nodes.map(({ cause }) => cause)).toEqual(['stale-node', null]);
});

it('says that a server is stuck in BUILD, or in ERROR without a fault, and not to read its logs', async () => {
  await openStackWith(novaServer(2, { status: 'BUILD' }), novaServer(3, { status: 'ERROR' }));
  const { instances } = JSON.parse((await scan('openstack', '--json')).stdout);
  expect(instances.map(({ diagnosis }) => `${diagnosis.summary} ${diagnosis.nextSteps[0]}`)).toEqual([
    expect.stringMatching(/perhaps: OpenStack has still not started the server.*openstack server show/),
    expect.stringMatching(/in ERROR: no fault is recorded.*openstack server show/),
  ]);
});

it('finds the servers of another installer by a selector', async () => {
  cloud.servers = [1, 2].map((id) => hetznerServer(id, { labels: { cluster: 'mine' } }));
  await addNode('first', 'hcloud://1');
  writeFileSync(path('mine.yaml'), 'clusters: [{ name: mine, selector: { cluster: mine } }]');
  const { stdout } = await run('scan --provider hetzner --cluster mine --config mine.yaml --json');
  expect(JSON.parse(stdout).instances).toMatchObject([{ instanceId: '2', diagnosis: { installer: null } }]);
});

it('leaves no ssh behind after Ctrl-C', async () => {
  await hetznerWith(hetznerServer(2), hetznerServer(3));
  ssh.replies({ '127.0.1.2': { delay: 200_000 }, '127.0.1.3': { delay: 200_000 } });
  const scanning = scan('hetzner', '--ssh root');
  // A process that has ended has no command line, even before it is reaped.
  const running = () => ssh.calls().filter(({ pid }) => attempt(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8'))[1]);
  await until('both have started', () => running().length === 2);
  process.kill(ssh.calls()[0].parent, 'SIGINT');
  expect(await scanning).toMatchObject({ code: null, stdout: '' });
  await until('both have ended', () => running().length === 0);
});

it('collects from five servers at a time, and reports those that it cannot reach', async () => {
  const failing = [2, 3, 4, 5, 6, 7, 8].map((id) =>
    hetznerServer(id, { group: `group${id}`, name: '-oProxyCommand=x' }),
  );
  await hetznerWith(...failing);
  ssh.replies(
    Object.fromEntries(failing.slice(1).map(({ id }) => [`127.0.1.${id}`, { stdout: GEO_BLOCKED, delay: 1000 }])),
  );
  const { instances } = JSON.parse((await scan('hetzner', '--ssh root --json')).stdout);
  expect(instances.map(({ cause }) => cause).sort()).toEqual([...Array(6).fill('artifact-geo-blocked'), 'unknown']);
  expect(ssh.mostAtOnce()).toBeLessThanOrEqual(5);
  expect(ssh.calls().flatMap(({ args }) => args)).not.toContainEqual(expect.stringContaining('ProxyCommand'));
});

it('exits 2 for another cluster’s kubeconfig, and for an unknown name even with no Nodes', async () => {
  cloud.servers = [hetznerServer(1)];
  expect(await run('scan --provider hetzner --cluster dev')).toMatchObject({ code: 2, stdout: '' });
  await addNode('elsewhere', 'hcloud://77');
  expect(await scan('hetzner')).toMatchObject({ code: 2, stdout: expect.stringContaining("another cluster's") });
});

it('checks a server by its name, id or Node’s name, in the cluster of its labels', async () => {
  await openStackWith(novaServer(2), novaServer(3, { name: 'twin' }), novaServer(4, { name: 'twin' }));
  cloud.consoles[uuid(2)] = IGNITION;
  const check = (written: string) => run(`check ${written} --provider openstack`);
  expect(await check(`openstack:///${uuid(1)}`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Ready Node'),
  });
  const { code, stdout } = await check('nodes-az1-xxxxx2.novalocal --html report.html');
  expect(code).toBe(1);
  expect(stdout).toMatch(/nodes-az1-xxxxx2 · prod\.k8s\.local[^]*userdata-invalid[^]*Add --ssh USER[^]*only looks/);
  expect(readFileSync(path('report.html'), 'utf8')).not.toMatch(AWS_WORDS);
  expect(await check('twin')).toMatchObject({ code: 2, stderr: expect.stringContaining('Give the id') });
  expect(await check('nobody')).toMatchObject({ code: 2, stderr: expect.stringContaining('has no server "nobody"') });
});

it('finds clouds.yaml in the home folder, and trusts only its CA file', async () => {
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ca.key -out ca.pem -subj /CN=cloud -addext subjectAltName=IP:127.0.0.1';
  execFileSync(rigProgram('openssl'), request.split(' '), { cwd: path(''), stdio: 'pipe' });
  const proxy = createServer({ key: readFileSync(path('ca.key')), cert: readFileSync(path('ca.pem')) }, (socket) =>
    socket
      .on('error', () => undefined)
      .pipe(connect(Number(new URL(cloud.url).port), '127.0.0.1'))
      .pipe(socket),
  ).unref();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  cloud.catalog = [{ interface: 'public', region: 'one', url: `${url}/compute/v2.1` }];
  await openStackWith();
  mkdirSync(path('.config/openstack'), { recursive: true });
  const auth = { auth_url: `${url}/identity`, username: 'me', password: PASSWORD, project_name: 'p' };
  const clouds = { trusted: { auth, cacert: '~/ca.pem' }, untrusted: { auth } };
  writeFileSync(path('.config/openstack/clouds.yaml'), JSON.stringify({ clouds }));
  expect(await scan('openstack', '', { OS_CLOUD: 'trusted' })).toMatchObject({ code: 0 });
  expect(await scan('openstack', '', { OS_CLOUD: 'untrusted' })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/self.signed/),
  });
  proxy.close();
});
