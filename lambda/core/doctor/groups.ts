// For each group that has instances: whether SSM reaches it, and whether a failed instance of it could be replaced.
import { groupBy } from '../util/collections.js';
import { attempt } from '../util/errors.js';
import type { Commands } from '../model/ports.js';
import { instanceFacts, type Facts } from '../remediation/facts.js';
import { Fleet } from '../remediation/fleet.js';
import { objectionTo, type Objection } from '../remediation/guards.js';
import { quoteForShell } from '../util/shell.js';
import { clusterTagKeys } from '../model/tags.js';
import { NO_GROUP, type Watch } from '../model/watch.js';
import { fixForAws } from './access.js';
import type { Census, Sighting } from './census.js';
import { outcomesOf, type TestResult } from './protocol.js';

const TRIED_PER_GROUP = 10;

function byGroup(sightings: Sighting[]): [string, Watch[]][] {
  const watches = sightings.map(({ watch }) => watch).filter(({ instance }) => instance.state === 'running');
  return [...groupBy(watches, ({ group }) => group ?? NO_GROUP)].sort(([a], [b]) => a.localeCompare(b));
}

export async function testSsm(commands: Commands, { sightings }: Census): Promise<TestResult[]> {
  // The oldest, because the agent of a new instance may not have started yet.
  const groups = byGroup(sightings.filter(({ watch }) => watch.exemption === null || watch.controlPlane)).map(
    ([name, watches]) => ({
      name,
      size: watches.length,
      ids: watches.flatMap(({ instance }) => (instance.windows ? [] : instance.id)).slice(0, TRIED_PER_GROUP),
    }),
  );
  const online = await attempt(commands.reachable(groups.flatMap(({ ids }) => ids)));
  if (online instanceof Error) return [outcomesOf('ssm').fail(online.message, fixForAws(online))];
  return groups.map(({ name, size, ids }) => {
    const { pass, note, warn } = outcomesOf('ssm', name);
    if (ids.length === 0) return note('The collector does not run on Windows.');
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

/** Asks the guards about a fresh instance of the group that has failed, alone, in a way that replacing mends. */
export function testReplacement({ view, sightings, watches }: Census): TestResult[] {
  const fleet = new Fleet(view, watches);
  const { mode } = view.cluster;
  return byGroup(sightings.filter(({ standing }) => standing !== 'gone')).flatMap(([name, members]) =>
    members.slice(-1).map((newest) => {
      const { pass, note, warn } = outcomesOf('replace', name);
      if (newest.exemption !== null) return note(`Never replaced: ${newest.exemption}.`);
      const facts: Facts = {
        ...instanceFacts(view, newest),
        ...fleet.factsAbout(newest, view.item, []),
        mode: 'replace',
        pause: null,
        registered: false,
        restarted: false,
        predatesInstallation: false,
        firstLaunchedAt: view.now,
        doubt: null,
        freshGraceEndsAt: null,
        lifecycle: 'InService',
        cause: 'kernel-panic',
        confidence: 'high',
        replaceability: 'yes',
        evidenceStored: true,
        launches: { total: 1, failed: 1, late: 0, young: 0 },
        clusterLaunches: { total: 1, failed: 1, late: 0, young: 0 },
      };
      const objection = objectionTo(facts);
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
function fixFor({ reason }: Objection, facts: Facts): string | undefined {
  const { cluster, group, inAutoScalingGroup, groupObstacle, groupTagged } = facts;
  if (reason === 'replacements-failing')
    return `Fix the cause, then run \`joinwatch resume --cluster ${quoteForShell(cluster)}\`.`;
  if (reason === 'budget') return 'Wait for the hour to pass, or raise `budget`.';
  if (reason !== 'not-ours-to-replace' || !inAutoScalingGroup) return undefined;
  const name = quoteForShell(group ?? '');
  if (groupObstacle !== null)
    return `If the group is in use, run \`aws autoscaling resume-processes --auto-scaling-group-name ${name}\`.`;
  if (groupTagged) return "Remove the other cluster's tag from the group and its launch template.";
  const tag = `ResourceId=${group},ResourceType=auto-scaling-group,Key=${clusterTagKeys(cluster)[0]},Value=owned,PropagateAtLaunch=true`;
  return `Run \`aws autoscaling create-or-update-tags --tags ${quoteForShell(tag)}\`.`;
}
