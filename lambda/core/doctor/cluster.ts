// `joinwatch doctor`, inside one cluster's reconciler: with its role and its network, and without a single write.
import type { ReconcilerSettings } from '../config/config.js';
import { attempt } from '../util/errors.js';
import { redact } from '../util/redact.js';
import type { ReconcilerPorts, Table } from '../model/ports.js';
import { quoteForShell } from '../util/shell.js';
import { activePause } from '../store/controls.js';
import { UnreadableItemError } from '../store/records.js';
import { plural } from '../util/strings.js';
import { formatDuration, formatInstant } from '../util/time.js';
import { NodeIndex } from '../model/matching.js';
import { corroborate, doubtAbout } from '../watch/sight.js';
import { SLOW_LISTING } from '../watch/sweep.js';
import { clusterTagKeys } from '../model/tags.js';
import { fixForAws, testAccess } from './access.js';
import { countStandings, takeCensus, unwatchedInstances, type Census } from './census.js';
import { testReplacement, testSsm } from './groups.js';
import { emptyMemory, FRESH_HEARTBEAT, recall, type Memory } from './memory.js';
import { describeTopic } from './mutes.js';
import { outcomesOf, type TestResult } from './protocol.js';
import { callRoll } from './roll.js';

const MEND_ITEMS = 'Deploy the release that wrote it, or delete that item from the table.';

export async function testCluster(
  ports: ReconcilerPorts,
  settings: ReconcilerSettings,
  roleArn: string,
): Promise<TestResult[]> {
  const { cluster } = settings;
  const now = ports.clock.now();
  const [access, roll, stored] = await Promise.all([
    testAccess(ports.cluster, cluster, roleArn),
    attempt(callRoll(ports, cluster)),
    testStore(ports.table, cluster.name, now),
  ]);
  const results = [...stored.results, ...access.results];
  const unread = roll instanceof Error ? roll : roll.scalingError;
  if (unread) results.push(outcomesOf('instances').fail(unread.message, fixForAws(unread)));
  else if (!(roll instanceof Error)) {
    const census = takeCensus(cluster, roll, access.nodes && new NodeIndex(access.nodes), stored.memory, now);
    results.push(
      testMatching(census),
      ...testCoverage(census),
      ...(await testConsole(ports, census)),
      ...(await testSsm(ports.commands, census)),
      ...testReplacement(census),
    );
  }
  return results.map((result) => ({ ...result, detail: redact(result.detail) }));
}

async function testStore(
  table: Table,
  cluster: string,
  now: number,
): Promise<{ memory: Memory; results: TestResult[] }> {
  const { fail } = outcomesOf('table');
  const memory = await recall(table, cluster, now);
  if (memory instanceof Error) {
    const fix = memory instanceof UnreadableItemError ? MEND_ITEMS : fixForAws(memory);
    return { memory: emptyMemory(cluster), results: [fail(memory.message, fix)] };
  }
  const damaged = memory.unreadable.slice(0, 3).map(({ message }) => fail(message, MEND_ITEMS));
  return {
    memory,
    results: [testHeartbeat(memory, now), ...testSweep(memory, now), ...damaged, ...testControls(memory, now)],
  };
}

function testHeartbeat({ item: { heartbeatAt } }: Memory, now: number): TestResult {
  const { pass, fail } = outcomesOf('heartbeat');
  const fix = "Read the reconciler's log in CloudWatch. If it is silent, enable its schedule rule in EventBridge.";
  if (heartbeatAt === null)
    return fail('No pass has finished yet.', `After a first deployment, wait two minutes. ${fix}`);
  const detail = `The last pass ran ${formatDuration(now - heartbeatAt)} ago.`;
  return now - heartbeatAt <= FRESH_HEARTBEAT ? pass(detail) : fail(`${detail} One is due every minute.`, fix);
}

function testSweep({ item: { listing } }: Memory, now: number): TestResult[] {
  if (!listing || now - listing.startedAt < SLOW_LISTING) return [];
  const detail = `Listing the cluster's instances has taken ${formatDuration(now - listing.startedAt)} so far, so a launch whose events are lost is noticed late.`;
  return [outcomesOf('sweep').warn(detail, "Look in the reconciler's log for errors of ec2:DescribeInstances.")];
}

function testControls({ item }: Memory, now: number): TestResult[] {
  const undo = (command: string) => `Run \`joinwatch ${command} --cluster ${quoteForShell(item.cluster)}\`.`;
  const pause = activePause(item, now);
  const until = (instant: number | null) => (instant === null ? '' : ` until ${formatInstant(instant)}`);
  return [
    ...(pause
      ? [
          outcomesOf('pause').warn(
            `Replacement is paused${until(pause.until)} by ${pause.by}: ${pause.reason}`,
            undo('resume'),
          ),
        ]
      : []),
    ...item.mutes
      .filter((mute) => now < mute.until)
      .map((mute) =>
        outcomesOf('mute').warn(`${mute.by} muted ${describeTopic(mute.topic)}${until(mute.until)}.`, undo('unmute')),
      ),
  ];
}

const howToEnrol = (cluster: string) =>
  `Tag the instances, or their Auto Scaling groups, \`${clusterTagKeys(cluster)[0]}\`, or set the cluster's \`selector\`.`;

function testMatching({ view: { cluster, nodes }, sightings, watches }: Census): TestResult {
  const { pass, note, warn, fail } = outcomesOf('instances');
  const scan = `Run \`joinwatch scan --cluster ${quoteForShell(cluster.name)}\` for the causes.`;
  if (sightings.length === 0)
    return warn(
      `No instance in this account and region is tagged for ${cluster.name}.`,
      `If the cluster has instances, check its name and the stack's region. ${howToEnrol(cluster.name)}`,
    );
  if (!nodes) return note(`${plural(sightings.length, 'instance')} found, with no Node list to match against.`);

  const { ready, starting, failing, ignored } = countStandings(sightings);
  const expected = ready + starting + failing;
  const rest = Object.entries({ 'still starting': starting, overdue: failing, 'not meant to be Nodes': ignored })
    .filter(([, count]) => count > 0)
    .map(([what, count]) => `; ${count} ${what}`);
  const detail = `${ready} of ${plural(expected, 'instance')} matched to a Ready Node${rest.join('')}.`;
  const doubt = failing > 0 ? doubtAbout(corroborate(nodes, watches)) : null;
  if (doubt !== null)
    return fail(`${detail} ${doubt}`, `Check that the endpoint or kubeconfig is this cluster's. If it is: ${scan}`);
  return failing > 0 ? warn(detail, scan) : pass(detail);
}

function testCoverage(census: Census): TestResult[] {
  const missed = unwatchedInstances(census);
  if (missed.length === 0) return [];
  const detail = `joinwatch does not watch the instances of ${plural(missed.length, 'Node')}, such as ${missed[0]}.`;
  return [outcomesOf('coverage').warn(detail, howToEnrol(census.view.cluster.name))];
}

/** IAM lets the role look into an instance only by that instance's own tags. */
async function testConsole({ compute }: ReconcilerPorts, { view, sightings }: Census): Promise<TestResult[]> {
  const { pass, warn, fail } = outcomesOf('console');
  const running = sightings.map(({ watch }) => watch).filter(({ instance }) => instance.state === 'running');
  const untagged = running.filter(({ tagged }) => !tagged);
  const results = untagged
    .slice(0, 1)
    .map(({ group }) =>
      warn(
        `The role may not read the logs of ${plural(untagged.length, 'instance')}, such as those of ${group}: only their group has the cluster's tag.`,
        `Set PropagateAtLaunch on the group's \`${clusterTagKeys(view.cluster.name)[0]}\` tag.`,
      ),
    );
  const id = running.findLast(({ tagged }) => tagged)?.instance.id;
  if (id === undefined) return results;
  const read = await attempt(compute.consoleOutput(id, 'snapshot'));
  return [read instanceof Error ? fail(read.message, fixForAws(read)) : pass(`Read the console of ${id}.`), ...results];
}
