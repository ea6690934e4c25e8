// `joinwatch doctor`, inside one cluster's reconciler: with its role and its network, and without a single write.
import type { ReconcilerSettings } from '../config/config.js';
import { activePause } from '../model/cluster-item.js';
import { instanceIdOf, NodeIndex } from '../model/matching.js';
import { whyUntrusted } from '../model/node-list.js';
import type { ReconcilerPorts } from '../model/ports.js';
import type { Snapshot } from '../model/snapshot.js';
import { clusterTagKeys } from '../model/tags.js';
import { describeMute } from '../model/topics.js';
import { classify } from '../reconcile/classify.js';
import {
  countStates,
  inspect,
  nothingStored,
  presentWatches,
  readStored,
  unwatchedInstances,
  type Stored,
} from '../reconcile/inspect.js';
import { describeInstances } from '../reconcile/observe/describe.js';
import { observeKarpenter } from '../reconcile/observe/karpenter.js';
import { SLOW_LISTING, sweep } from '../reconcile/observe/sweep.js';
import { UnreadableItemError } from '../store/records.js';
import { attempt } from '../util/errors.js';
import { redact } from '../util/redact.js';
import { quoteForShell } from '../util/shell.js';
import { plural } from '../util/strings.js';
import { formatDuration, formatInstant, MINUTE } from '../util/time.js';
import { fixForAws, testAccess } from './access.js';
import { testReplacement, testSsm } from './groups.js';
import { outcomesOf, type TestResult } from './protocol.js';

/** Two passes may be missed. */
export const FRESH_HEARTBEAT = 3 * MINUTE;
const MEND_ITEMS = 'Deploy the release that wrote it, or delete that item from the table.';

export async function testCluster(
  ports: ReconcilerPorts,
  settings: ReconcilerSettings,
  roleArn: string,
): Promise<TestResult[]> {
  const { cluster } = settings;
  const now = ports.clock.now();
  const blank = nothingStored(cluster.name);
  const [access, listed, stored] = await Promise.all([
    testAccess(ports.cluster, cluster, roleArn),
    sweep(ports, cluster, blank.item, now),
    readStored(ports.table, cluster.name, now),
  ]);
  const inspected = await inspect(ports, settings, stored instanceof Error ? blank : stored, listed);
  const nodeInstances = (access.nodes ?? [])
    .flatMap((node) => instanceIdOf(node) ?? [])
    .filter((id) => id.startsWith('i-'));
  const described = await describeInstances(ports.compute, inspected.snapshot, nodeInstances, () => true);
  const seen = { ...described.snapshot, nodes: access.nodes && new NodeIndex(access.nodes) };
  const snapshot = classify(seen.nodes ? await observeKarpenter(ports, seen) : seen);

  const results = [...testStore(stored, now), ...access.results];
  const [error] = [...listed.errors, ...inspected.errors];
  if (error) results.push(outcomesOf('instances').fail(error.message, fixForAws(error)));
  else
    results.push(
      testMatching(snapshot),
      ...testCoverage(snapshot),
      ...(await testConsole(ports, snapshot)),
      ...(await testSsm(ports.commands, snapshot)),
      ...testReplacement(snapshot),
    );
  return results.map((result) => ({ ...result, detail: redact(result.detail) }));
}

function testStore(stored: Stored | Error, now: number): TestResult[] {
  const { fail } = outcomesOf('table');
  if (stored instanceof Error)
    return [fail(stored.message, stored instanceof UnreadableItemError ? MEND_ITEMS : fixForAws(stored))];
  const damaged = stored.unreadable.slice(0, 3).map(({ message }) => fail(message, MEND_ITEMS));
  return [testHeartbeat(stored, now), ...testSweep(stored, now), ...damaged, ...testControls(stored, now)];
}

function testHeartbeat({ item: { heartbeatAt } }: Stored, now: number): TestResult {
  const { pass, fail } = outcomesOf('heartbeat');
  const fix = "Read the reconciler's log in CloudWatch. If it is silent, enable its schedule rule in EventBridge.";
  if (heartbeatAt === null)
    return fail('No pass has finished yet.', `After a first deployment, wait two minutes. ${fix}`);
  const detail = `The last pass ran ${formatDuration(now - heartbeatAt)} ago.`;
  return now - heartbeatAt <= FRESH_HEARTBEAT ? pass(detail) : fail(`${detail} One is due every minute.`, fix);
}

function testSweep({ item: { listing } }: Stored, now: number): TestResult[] {
  if (!listing || now - listing.startedAt < SLOW_LISTING) return [];
  const detail = `Listing the cluster's instances has taken ${formatDuration(now - listing.startedAt)} so far, so a launch whose events are lost is noticed late.`;
  return [outcomesOf('sweep').warn(detail, "Look in the reconciler's log for errors of ec2:DescribeInstances.")];
}

function testControls({ item }: Stored, now: number): TestResult[] {
  const undo = (command: string) => `Run \`joinwatch ${command} --cluster ${quoteForShell(item.cluster)}\`.`;
  const pause = activePause(item, now);
  const until = (instant: number | null) => (instant === null ? '' : ` until ${formatInstant(instant)}`);
  const mutes = item.mutes
    .filter((mute) => now < mute.until)
    .map((mute) =>
      outcomesOf('mute').warn(`${mute.by} muted ${describeMute(mute)}${until(mute.until)}.`, undo('unmute')),
    );
  if (!pause) return mutes;
  const detail = `Replacement is paused${until(pause.until)} by ${pause.by}: ${pause.reason}`;
  return [outcomesOf('pause').warn(detail, undo('resume')), ...mutes];
}

const howToEnrol = (cluster: string) =>
  `Tag the instances, or their Auto Scaling groups, \`${clusterTagKeys(cluster)[0]}\`, or set the cluster's \`selector\`.`;

function testMatching(snapshot: Snapshot): TestResult {
  const { nodes, watches } = snapshot;
  const { cluster } = snapshot.settings;
  const present = presentWatches(snapshot).length;
  const { pass, note, warn, fail } = outcomesOf('instances');
  const scan = `Run \`joinwatch scan --cluster ${quoteForShell(cluster.name)}\` for the causes.`;
  if (present === 0)
    return warn(
      `No instance in this account and region is tagged for ${cluster.name}.`,
      `If the cluster has instances, check its name and the stack's region. ${howToEnrol(cluster.name)}`,
    );
  if (!nodes) return note(`${plural(present, 'instance')} found, with no Node list to match against.`);

  const { ready, starting, failing, ignored } = countStates(snapshot);
  const expected = ready + starting + failing;
  const rest = Object.entries({ 'still starting': starting, overdue: failing, 'not meant to be Nodes': ignored })
    .filter(([, count]) => count > 0)
    .map(([what, count]) => `; ${count} ${what}`);
  const detail = `${ready} of ${plural(expected, 'instance')} matched to a Ready Node${rest.join('')}.`;
  const doubt = failing > 0 ? whyUntrusted(nodes, watches) : null;
  if (doubt !== null)
    return fail(`${detail} ${doubt}`, `Check that the endpoint or kubeconfig is this cluster's. If it is: ${scan}`);
  return failing > 0 ? warn(detail, scan) : pass(detail);
}

function testCoverage(snapshot: Snapshot): TestResult[] {
  const missed = unwatchedInstances(snapshot);
  if (missed.length === 0) return [];
  const detail = `joinwatch does not watch the instances of ${plural(missed.length, 'Node')}, such as ${missed[0]}.`;
  return [outcomesOf('coverage').warn(detail, howToEnrol(snapshot.settings.cluster.name))];
}

/** IAM lets the role look into an instance only by that instance's own tags. */
async function testConsole({ compute }: ReconcilerPorts, snapshot: Snapshot): Promise<TestResult[]> {
  const { pass, warn, fail } = outcomesOf('console');
  const running = presentWatches(snapshot).filter(({ instance }) => instance.state === 'running');
  const untagged = running.filter(({ tagged }) => !tagged);
  const results = untagged
    .slice(0, 1)
    .map(({ group }) =>
      warn(
        `The role may not read the logs of ${plural(untagged.length, 'instance')}, such as those of ${group}: only their group has the cluster's tag.`,
        `Set PropagateAtLaunch on the group's \`${clusterTagKeys(snapshot.settings.cluster.name)[0]}\` tag.`,
      ),
    );
  const id = running.findLast(({ tagged }) => tagged)?.instance.id;
  if (id === undefined) return results;
  const read = await attempt(compute.consoleOutput(id, 'snapshot'));
  return [read instanceof Error ? fail(read.message, fixForAws(read)) : pass(`Read the console of ${id}.`), ...results];
}
