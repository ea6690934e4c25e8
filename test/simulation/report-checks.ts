// Checks `joinwatch report` against the machines of the simulated world, wherever each launch is stored by now.
import { groupBy, sumBy } from 'es-toolkit';
import { reportOf } from '../../cli/simulator/result.js';
import { PASS_TIME } from '../../cli/simulator/simulation.js';
import { groupOf, HOUR, SECOND, usableAt } from './truth.js';

/** The report rounds to a hundredth of an hour. */
const ROUNDING = 0.0051;

export async function checkReport(truth) {
  const { simulation, world } = truth;
  const report = await reportOf(simulation);
  const history = groupBy(simulation.changes, ({ watch }) => watch.instance.id);
  const ever = ({ id }, test) => history[id].some(({ watch }) => test(watch));
  // Nobody can count a launch that they could not see.
  const launched = world.machines.filter(({ id, tags }) => history[id] && !('joinwatch:ignore' in tags));
  const byGroup = groupBy(launched, (machine) => groupOf(machine) ?? '(no group)');

  const broken = [];
  const compare = (rule, what, reported, real) =>
    reported !== real && broken.push({ rule, where: `${what}: ${reported}, not ${real}` });
  compare('the report counts launches wrongly', 'in all', report.launches, launched.length);
  for (const [name, machines] of Object.entries(byGroup)) {
    const figures = report.groups.find((group) => group.name === name);
    const joined = machines.filter((machine) => ever(machine, ({ status }) => status === 'joined'));
    const failed = machines.filter(
      (machine) =>
        !joined.includes(machine) &&
        ever(machine, ({ status, topic }) => status === 'failed' || (status === 'gone' && topic)),
    );
    compare('the report counts launches wrongly', name, figures?.launches, machines.length);
    compare('the report counts joins wrongly', name, figures?.joined, joined.length);
    compare('the report counts failures wrongly', name, figures?.failed, failed.length);
    if (!figures) continue;

    // A restart before the verdict starts the clock again, and an end whose event was lost is dated when it is noticed.
    const hoursSince = (start) =>
      sumBy(failed, ({ spec, endsAt }) => Math.max(0, Math.min(endsAt, world.time) - start(spec))) / HOUR;
    // An end that falls within a pass, as a replacement does, is dated to the pass's start.
    const early = (failed.filter(({ endsAt }) => endsAt < Infinity).length * PASS_TIME) / HOUR;
    const least = hoursSince(({ launchAt, restartAt }) => restartAt ?? launchAt) - early;
    const most = truth.isUndisturbedUntil(world.time) ? hoursSince(({ launchAt }) => launchAt) : Infinity;
    const isSettled = failed.every(({ endsAt }) => endsAt === Infinity || endsAt <= truth.simulation.scenario.until);
    const isRecorded = report.notRecorded.at(-1)?.to !== report.to;
    if ((isRecorded && figures.wastedHours < least - ROUNDING) || (isSettled && figures.wastedHours > most + ROUNDING))
      broken.push({ rule: "the report's hours are wrong", where: `${name}: ${figures.wastedHours}, not ${least}` });

    // Without a NodeClaim, nothing dates the removal of a taint.
    const isDated = ({ spec, tags }) =>
      spec.restartAt === undefined && tags.boot !== 'tainted' && tags.boot !== 'no-gpu';
    if (joined.length === 0 || !joined.every(isDated)) continue;
    const seconds = joined.map((machine) => (usableAt(machine) - machine.spec.launchAt) / SECOND).sort((a, b) => a - b);
    for (const percent of [50, 95]) {
      const real = Number(seconds[Math.ceil((seconds.length * percent) / 100) - 1].toPrecision(3));
      compare("the report's times are wrong", `p${percent} of ${name}`, figures.joinSeconds[`p${percent}`], real);
    }
  }
  return broken;
}
