// For each group that has instances: whether SSM reaches it, and whether a failed instance of it could be replaced.
import { group as groupBy } from 'd3-array';
import { collectorObstacle } from '../evidence/host-logs.js';
import { NO_GROUP } from '../model/machine.js';
import type { Commands } from '../model/ports.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Watch } from '../model/watch.js';
import { presentWatches } from '../reconcile/inspect.js';
import { factsIn, type Facts } from '../reconcile/replace/facts.js';
import type { Hold } from '../model/reasons.js';
import { runGuards } from '../reconcile/replace/guards.js';
import { LONE_FAILURE } from '../reconcile/replace/launches.js';
import { attempt } from '../util/errors.js';
import { quoteForShell } from '../util/shell.js';
import { fixForAws } from './access.js';
import { outcomesOf, type TestResult } from './protocol.js';

const TRIED_PER_GROUP = 10;

/** A fresh instance that has failed, alone, in a way that replacing mends. */
const REPLACEABLE: Partial<Facts> = {
  mode: 'replace',
  pause: null,
  registered: false,
  restarted: false,
  predatesInstallation: false,
  doubt: null,
  freshGraceEndsAt: null,
  cause: 'kernel-panic',
  confidence: 'high',
  replaceability: 'yes',
  evidenceStored: true,
  launches: LONE_FAILURE,
  clusterLaunches: LONE_FAILURE,
};

function byGroup(watches: Watch[]): [string, Watch[]][] {
  const running = watches.filter(({ instance, leftAt }) => instance.state === 'running' && leftAt === undefined);
  return [...groupBy(running, ({ group }) => group ?? NO_GROUP)].sort(([a], [b]) => a.localeCompare(b));
}

export async function testSsm(commands: Commands, snapshot: Snapshot): Promise<TestResult[]> {
  // The oldest, because the agent of a new instance may not have started yet.
  const groups = byGroup(
    presentWatches(snapshot).filter(({ exemption, controlPlane }) => !exemption || controlPlane),
  ).map(([name, watches]) => ({
    name,
    size: watches.length,
    obstacle: watches.map(({ instance }) => collectorObstacle(instance))[0]?.gaps[0]?.why,
    ids: watches.flatMap(({ instance }) => (collectorObstacle(instance) ? [] : instance.id)).slice(0, TRIED_PER_GROUP),
  }));
  const online = await attempt(commands.reachable(groups.flatMap(({ ids }) => ids)));
  if (online instanceof Error) return [outcomesOf('ssm').fail(online.message, fixForAws(online))];
  return groups.map(({ name, size, ids, obstacle = '' }) => {
    const { pass, note, warn } = outcomesOf('ssm', name);
    if (ids.length === 0) return note(obstacle);
    const reached = ids.filter((id) => online.includes(id)).length;
    const detail = `SSM reaches ${reached} of ${ids.length}${size > ids.length ? ' tried' : ''}`;
    return reached > 0
      ? pass(`${detail}.`)
      : warn(
          `${detail}, so only the console and outside checks can explain a failure.`,
          'Attach AmazonSSMManagedInstanceCore to the node role, and use an image that has the SSM agent.',
        );
  });
}

/** Asks the guards about each group's newest instance, as if it were replaceable in itself. */
export function testReplacement(snapshot: Snapshot): TestResult[] {
  const factsAbout = factsIn(snapshot);
  const { mode } = snapshot.settings.cluster;
  return byGroup(presentWatches(snapshot)).flatMap(([name, members]) =>
    members.slice(-1).map((newest) => {
      const { pass, note, warn } = outcomesOf('replace', name);
      if (newest.exemption) return note(`Never replaced: ${newest.exemption}.`);
      const known = factsAbout(newest);
      const obstacle = known.obstacle?.transient ? null : known.obstacle;
      const facts = { ...known, ...REPLACEABLE, obstacle, firstLaunchedAt: snapshot.now };
      const objection = runGuards(facts);
      if (!objection)
        return mode === 'replace'
          ? pass('A failed instance may be replaced.')
          : note(`A failed instance could be replaced, but the mode is ${mode}.`);
      const detail = `Not replaced (${objection.reason}): ${objection.detail}`;
      const fix = fixFor(objection, facts);
      return fix === undefined || mode === 'notify' ? note(detail) : warn(detail, fix);
    }),
  );
}

/** Undefined where it is meant to be so. The guards' own advice would have people terminate a healthy instance. */
function fixFor({ reason }: Hold, { cluster, otherClusters, obstacle }: Facts): string | undefined {
  if (reason === 'replacements-failing')
    return `Fix the cause, then run \`joinwatch resume --cluster ${quoteForShell(cluster)}\`.`;
  if (reason === 'budget') return 'Wait for the hour to pass, or raise `budget`.';
  if (reason !== 'not-ours-to-replace') return undefined;
  return otherClusters.length > 0
    ? "Remove the other cluster's tag from the group and its launch template."
    : obstacle?.fix;
}
