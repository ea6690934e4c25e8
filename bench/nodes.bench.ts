// One whole pass over 5,000 Nodes in a real kube-apiserver, against a bare list of them in the same run; then again
// with a NodeClaim for each. AWS is simulated, and its work counts toward the pass. Needs the integration rig.
import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { gunzipSync } from 'node:zlib';
import pMap from 'p-map';
import { eventsBetween } from '../cli/simulator/event-feed.js';
import { parseScenario } from '../cli/simulator/load.js';
import { Simulation } from '../cli/simulator/simulation.js';
import { createCluster } from '../lambda/adapters/kubernetes/cluster.js';
import { apiServerOf } from '../lambda/adapters/kubernetes/connection.js';
import type { Connection } from '../lambda/adapters/kubernetes/connection.js';
import { READER_PROTOCOL } from '../lambda/adapters/kubernetes/reader-protocol.js';
import { serveReaderRequest } from '../lambda/adapters/kubernetes/reader-server.js';
import { reconcile } from '../lambda/core/reconcile/reconcile.js';
import { MINUTE, SECOND } from '../lambda/core/util/time.js';
import { addClaim, addPool, CLAIMS, installKarpenter } from '../test/integration/rig/karpenter.js';
import { KubernetesRig } from '../test/integration/rig/kubernetes.js';
import { request } from '../test/support/http.js';
import { median } from './support/median.js';
import { atMost } from './support/targets.js';

const NODES = 5000;
const IMAGES_PER_NODE = 30;
const ROUNDS = 5;
const MAX_MEMORY_MB = 512;
const MAX_REPLY_MB = 6;

const FLEETS = {
  nodes: { owner: { group: 'workers' }, lists: { nodes: '/api/v1/nodes' }, maxRatio: { seconds: 1.5 } },
  'nodes and claims': {
    owner: { nodePool: 'apps' },
    lists: { nodes: '/api/v1/nodes', nodeClaims: CLAIMS },
    maxRatio: { seconds: 2, 'CPU seconds': 2 },
  },
};
type Fleet = keyof typeof FLEETS;

function newSimulation(fleet: Fleet): Simulation {
  // Ids as random as EC2's, since consecutive ones would flatter the reader's compressed reply.
  const instances = Array.from({ length: NODES }, (_, index) => ({
    id: `i-0${createHash('sha256').update(String(index)).digest('hex').slice(0, 16)}`,
    ...FLEETS[fleet].owner,
    tags: { 'kubernetes.io/cluster/demo': 'owned' },
    readyAt: '90s',
  }));
  return new Simulation(parseScenario({ config: { clusters: [{ name: 'demo' }] }, instances }, 'bench', String));
}

/** The least that any client can do: fetch each gzipped page, parse it, and keep nothing. */
async function bareList({ server, caData, token }: Connection, path: string): Promise<void> {
  const options = { ca: atob(caData), headers: { authorization: `Bearer ${token}`, 'accept-encoding': 'gzip' } };
  let next = '';
  let count = 0;
  do {
    const { headers, body } = await request(`${server}${path}?limit=500&continue=${next}`, options);
    const page = JSON.parse((headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body).toString());
    count += page.items.length;
    next = encodeURIComponent(page.metadata.continue ?? '');
  } while (next);
  if (count < NODES) throw new Error(`the bare list saw ${count} of ${path}`);
}

async function bareLists(connection: Connection, fleet: Fleet): Promise<void> {
  for (const path of Object.values(FLEETS[fleet].lists)) await bareList(connection, path);
}

/** The CPU time is this process's, without the API server's. */
async function timeOf(work: () => Promise<unknown>) {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  return { seconds: (performance.now() - start) / SECOND, 'CPU seconds': (user + system) / 1e6 };
}

/** All 5,000 launch at once. The pass two minutes later finds them joined, and a later one sweeps them. */
async function launchFleet(connection: Connection, fleet: Fleet) {
  const simulation = newSimulation(fleet);
  const { world } = simulation;
  const [{ ports, settings }] = simulation.reconcilers;
  world.time = await simulation.install();
  await simulation.intake(eventsBetween(world, -1, 0));
  await simulation.reconcileAll();

  const real = createCluster(() => apiServerOf(connection));
  async function passAt(time: number): Promise<void> {
    world.time = time;
    let lists = 0;
    const counted = Object.keys(FLEETS[fleet].lists).map((method) => [method, () => (lists++, real[method]())]);
    const cluster = { ...real, ...Object.fromEntries(counted) };
    const summary = await reconcile({ ...ports, cluster }, settings, world.clock.now() + 45 * SECOND);
    const joined = world.machines.filter(({ id }) => simulation.watches.get(id)?.status === 'joined').length;
    if (!summary.ran || summary.blind || lists !== counted.length || joined !== NODES) {
      throw new Error(`not the pass that is meant: ${JSON.stringify({ summary, lists, joined })}`);
    }
  }
  return { firstLook: () => passAt(2 * MINUTE), sweep: () => passAt(5 * MINUTE) };
}

async function timeRound(connection: Connection, fleet: Fleet) {
  const passes = await launchFleet(connection, fleet);
  const firstLook = await timeOf(passes.firstLook);
  const bare = await timeOf(() => bareLists(connection, fleet));
  return { firstLook, bare, sweep: await timeOf(passes.sweep) };
}

async function printPeak(connection: Connection, fleet: Fleet): Promise<void> {
  const passes = await launchFleet(connection, fleet);
  await passes.firstLook();
  await passes.sweep();
  atMost('peak memory of a process that runs both passes, MB', process.resourceUsage().maxRSS / 1024, MAX_MEMORY_MB);
}

async function printTimes(connection: Connection, fleet: Fleet): Promise<void> {
  await bareLists(connection, fleet);
  const rounds: Awaited<ReturnType<typeof timeRound>>[] = [];
  while (rounds.length < ROUNDS) rounds.push(await timeRound(connection, fleet));
  for (const [unit, maxRatio] of Object.entries(FLEETS[fleet].maxRatio)) {
    const took = (part: string) => `${median(rounds.map((times) => times[part][unit])).toFixed(2)} ${unit}`;
    for (const [pass, what] of Object.entries({
      firstLook: 'pass in which all join',
      sweep: 'pass that sweeps them',
    })) {
      const ratio = median(rounds.map((times) => times[pass][unit] / times.bare[unit]));
      atMost(`${what} (${took(pass)}), times bare listing (${took('bare')})`, ratio, maxRatio);
    }
  }
  for (const method of Object.keys(FLEETS[fleet].lists)) {
    const reply = await serveReaderRequest({ protocol: READER_PROTOCOL, connection, query: { method } });
    if (!reply.ok) throw new Error(reply.message);
    atMost(`the reader's reply to ${method}, MB`, JSON.stringify(reply).length / 1e6, MAX_REPLY_MB);
  }
}

const PARTS = { printPeak, printTimes };

/** Each part has a process of its own, so that no other's garbage counts toward its memory. */
async function measure(connection: Connection, fleet: Fleet): Promise<void> {
  console.log(`${fleet}, ${NODES} with ${IMAGES_PER_NODE} images to a Node, median of ${ROUNDS} rounds`);
  for (const part of Object.keys(PARTS)) {
    const [code] = await once(fork(process.argv[1], [part, JSON.stringify(connection), fleet]), 'exit');
    if (code !== 0) process.exitCode = 1;
  }
}

async function measureFleets(kube: KubernetesRig): Promise<void> {
  await kube.start();
  await kube.grantJoinwatch();
  const connection = { server: kube.url, caData: kube.caData, token: kube.tokenFor() };
  const machines = [...newSimulation('nodes').world.everyMachine];
  const forEachMachine = (add: (machine: (typeof machines)[number]) => Promise<unknown>) =>
    pMap(machines, async (machine) => void (await add(machine)), { concurrency: 16 });

  await forEachMachine(({ id, nodeName, address }) =>
    kube.addNode({ name: nodeName, instanceId: id, address, images: IMAGES_PER_NODE }),
  );
  await measure(connection, 'nodes');
  await installKarpenter(kube);
  await addPool(kube, 'apps');
  await forEachMachine(({ id, nodeName }) => addClaim(kube, { name: `apps-${id}`, instanceId: id, nodeName }));
  await measure(connection, 'nodes and claims');
}

const [part, connection, fleet] = process.argv.slice(2);
if (part) {
  await PARTS[part](JSON.parse(connection), fleet);
} else {
  const kube = new KubernetesRig();
  await measureFleets(kube).finally(() => kube.stop());
}
