// One whole pass over 5,000 Nodes in a real kube-apiserver, against a bare list of them in the same run.
// AWS is simulated, and its work counts toward the pass. Needs the integration rig.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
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
import { KubernetesRig } from '../test/integration/rig/kubernetes.js';
import { request } from '../test/support/http.js';
import { median } from './support/median.js';
import { atMost } from './support/targets.js';

const NODES = 5000;
const IMAGES_PER_NODE = 30;
const ROUNDS = 5;
const MAX_RATIO = 1.5;
const MAX_MEMORY_MB = 512;
const MAX_REPLY_MB = 6;

function newSimulation(): Simulation {
  // Ids as random as EC2's, since consecutive ones would flatter the reader's compressed reply.
  const instances = Array.from({ length: NODES }, (_, index) => ({
    id: `i-0${createHash('sha256').update(String(index)).digest('hex').slice(0, 16)}`,
    group: 'workers',
    tags: { 'kubernetes.io/cluster/demo': 'owned' },
    readyAt: '90s',
  }));
  return new Simulation(parseScenario({ config: { clusters: [{ name: 'demo' }] }, instances }, 'bench', String));
}

/** The least that any client can do: fetch each gzipped page, parse it, and keep nothing. */
async function bareList({ server, caData, token }: Connection): Promise<void> {
  const options = { ca: atob(caData), headers: { authorization: `Bearer ${token}`, 'accept-encoding': 'gzip' } };
  let next = '';
  let count = 0;
  do {
    const { headers, body } = await request(`${server}/api/v1/nodes?limit=500&continue=${next}`, options);
    const page = JSON.parse((headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body).toString());
    count += page.items.length;
    next = encodeURIComponent(page.metadata.continue ?? '');
  } while (next);
  if (count < NODES) throw new Error(`the bare list saw ${count} Nodes`);
}

async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / SECOND;
}

/** All 5,000 launch at once. The pass two minutes later finds them joined, and a later one sweeps them. */
async function launchFleet(connection: Connection) {
  const simulation = newSimulation();
  const { world } = simulation;
  const [{ ports, settings }] = simulation.reconcilers;
  world.time = await simulation.install();
  await simulation.intake(eventsBetween(world, -1, 0));
  await simulation.reconcileAll();

  const real = createCluster(() => apiServerOf(connection));
  async function passAt(time: number): Promise<void> {
    world.time = time;
    let lists = 0;
    const cluster = { ...real, nodes: () => (lists++, real.nodes()) };
    const summary = await reconcile({ ...ports, cluster }, settings, world.clock.now() + 45 * SECOND);
    const joined = world.machines.filter(({ id }) => simulation.watches.get(id)?.status === 'joined').length;
    if (!summary.ran || summary.blind || lists !== 1 || joined !== NODES) {
      throw new Error(`not the pass that is meant: ${JSON.stringify({ summary, lists, joined })}`);
    }
  }
  return { firstLook: () => passAt(2 * MINUTE), sweep: () => passAt(5 * MINUTE) };
}

async function timeRound(connection: Connection) {
  const fleet = await launchFleet(connection);
  const firstLook = await secondsOf(fleet.firstLook);
  const bare = await secondsOf(() => bareList(connection));
  return { firstLook, bare, sweep: await secondsOf(fleet.sweep) };
}

/** In a process of its own, so that the garbage of the set-up and of the bare lists is not counted. */
async function peakMegabytes(connection: Connection): Promise<number> {
  const args = [...process.execArgv, process.argv[1], JSON.stringify(connection)];
  return Number((await promisify(execFile)(process.execPath, args)).stdout);
}

async function printOwnPeak(connection: Connection): Promise<void> {
  const fleet = await launchFleet(connection);
  await fleet.firstLook();
  await fleet.sweep();
  console.log(process.resourceUsage().maxRSS / 1024);
}

async function measure(kube: KubernetesRig): Promise<void> {
  await kube.start();
  await kube.grantJoinwatch();
  await pMap(
    newSimulation().world.everyMachine,
    async ({ id, nodeName, address }) =>
      void (await kube.addNode({ name: nodeName, instanceId: id, address, images: IMAGES_PER_NODE })),
    { concurrency: 16 },
  );
  const connection = { server: kube.url, caData: kube.caData, token: kube.tokenFor() };
  // First, because Linux starts a child's peak at its parent's size.
  const memory = await peakMegabytes(connection);
  await bareList(connection);

  const rounds: Awaited<ReturnType<typeof timeRound>>[] = [];
  while (rounds.length < ROUNDS) rounds.push(await timeRound(connection));
  const reply = await serveReaderRequest({ protocol: READER_PROTOCOL, connection, query: { method: 'nodes' } });
  if (!reply.ok) throw new Error(reply.message);

  console.log(`nodes, ${NODES} with ${IMAGES_PER_NODE} images each, median of ${ROUNDS} rounds`);
  console.log(`  bare paginated list: ${median(rounds.map(({ bare }) => bare)).toFixed(2)} s`);
  for (const [pass, what] of [
    ['firstLook', 'pass in which all join'],
    ['sweep', 'pass that sweeps them'],
  ] as const) {
    const seconds = median(rounds.map((times) => times[pass]));
    const ratio = median(rounds.map((times) => times[pass] / times.bare));
    atMost(`${what} (${seconds.toFixed(2)} s), times the bare list`, ratio, MAX_RATIO);
  }
  atMost('peak memory of a process that runs both, MB', memory, MAX_MEMORY_MB);
  atMost("the reader's reply, MB", JSON.stringify(reply).length / 1e6, MAX_REPLY_MB);
}

if (process.argv[2]?.startsWith('{')) {
  await printOwnPeak(JSON.parse(process.argv[2]));
} else {
  const kube = new KubernetesRig();
  await measure(kube).finally(() => kube.stop());
}
