// A replay for people: the timeline, then the alerts as on-call would read them.
import { group as groupBy } from 'd3-array';
import { renderText } from '../../lambda/core/report/message/text.js';
import { plural } from '../../lambda/core/util/strings.js';
import { formatDuration, MINUTE } from '../../lambda/core/util/time.js';
import type { Watch } from '../../lambda/core/model/watch.js';
import { resultOf } from '../simulator/result.js';
import type { Simulation } from '../simulator/simulation.js';
import { style } from '../terminal.js';

const NAMED_INSTANCES = 2;

interface Entry {
  time: number;
  /** Orders the entries of one minute: the world, then joinwatch, then its alerts. */
  phase: number;
  text: string;
}

export function renderReplay(simulation: Simulation): string {
  const { scenario, delivered } = simulation;
  const entries = [...worldEntries(simulation), ...watchEntries(simulation), ...alertEntries(simulation)]
    .filter(({ time }) => time >= 0 && time <= scenario.until)
    .sort((a, b) => a.time - b.time || a.phase - b.phase);
  const alerts = [...delivered.values()].map(({ time, alert }, index, all) => {
    const previous = all.slice(0, index).findLast((each) => each.alert.incidentId === alert.incidentId);
    const [title = '', ...body] = renderText(alert, previous?.alert.kind === 'resolved' ? 'whole' : 'follow-up').split(
      '\n',
    );
    return [style.dim(`── at ${formatDuration(time)} `.padEnd(100, '─')), style.bold(title), ...body].join('\n');
  });
  return [
    ...(scenario.description ? [scenario.description] : []),
    [
      style.bold('Timeline'),
      ...entries.map(({ time, text }) => `${style.dim(formatDuration(time).padStart(8))}  ${text}`),
    ].join('\n'),
    alerts.length > 0 ? `${style.bold('Alerts')}\n${alerts.join('\n\n')}` : 'No alert was sent.',
    summary(simulation),
  ].join('\n\n');
}

function subject(ids: string[], group: string | null | undefined): string {
  const who = ids.length <= NAMED_INSTANCES ? ids.join(' and ') : plural(ids.length, 'instance');
  return group ? `${who} (${group})` : who;
}

function worldEntries({ world, scenario }: Simulation): Entry[] {
  const launches = groupBy(
    world.machines,
    ({ spec, predecessor }) =>
      `${Math.floor(spec.launchAt / MINUTE)} ${spec.group ?? spec.nodePool} ${predecessor?.id}`,
  );
  const entries = [...launches.values()].map((machines): [number | undefined, string] => {
    const [first] = machines;
    const ids = machines.map(({ id }) => id);
    return [
      first?.spec.launchAt,
      `${subject(ids, first?.spec.group ?? first?.spec.nodePool)} launched${first?.predecessor ? ` in place of ${first.predecessor.id}` : ''}`,
    ];
  });
  for (const { service, from, to } of scenario.outages)
    entries.push([from, `outage begins: ${service}`], [to, `outage ends: ${service}`]);
  for (const { from, to } of scenario.pauses) entries.push([from, 'joinwatch pause'], [to, 'joinwatch resume']);
  for (const { at, group, nodePool } of scenario.failedLaunches)
    entries.push([at, `a launch in ${group ?? nodePool} fails`]);
  entries.push([scenario.installedAt, 'joinwatch is installed']);
  return entries.flatMap(([time, text]) => (time === undefined ? [] : [{ time, phase: 0, text }]));
}

function watchEntries({ changes, world }: Simulation): Entry[] {
  const founders = new Set(world.founders.map(({ id }) => id));
  const lastSaid = new Map<string, string>();
  const said = changes.flatMap(({ time, watch }) => {
    const { id } = watch.instance;
    const what = describe(watch);
    const isNews = what !== (lastSaid.get(id) ?? WAITING) && !founders.has(id);
    lastSaid.set(id, what);
    return isNews ? [{ time, id, group: watch.group, what }] : [];
  });
  return [...groupBy(said, ({ time, group, what }) => `${time} ${group} ${what}`).values()].flatMap((alike) => {
    const ids = alike.map(({ id }) => id);
    return alike
      .slice(0, 1)
      .map(({ time, group, what }) => ({ time, phase: 1, text: `${subject(ids, group)} ${what}` }));
  });
}

const WAITING = 'waiting again';

function describe({ status, cause, action, reason, exemption, leftAt }: Watch): string {
  if (action === 'kept' && status === 'failed')
    return style.yellow(leftAt === undefined ? 'kept for debugging' : 'kept until now, and terminated');
  if (action === 'replaced') return style.yellow('replaced');
  const because = cause === undefined ? '' : `: ${cause}`;
  const held =
    action === 'would-replace' ? '; would be replaced' : reason === undefined ? '' : `; not replaced (${reason})`;
  switch (status) {
    case 'waiting':
      return WAITING;
    case 'joined':
      return style.green(cause === undefined ? 'joined' : 'joined late');
    case 'failed':
      return style.red(`failed${because}`) + held;
    case 'blind':
      return style.yellow(`overdue, and the cluster cannot be read${because}`);
    case 'gone':
      return `terminated before a verdict${because}`;
    case 'ignored':
      return style.dim(`ignored: ${exemption ?? 'it is stopped or in a warm pool'}`);
  }
}

function alertEntries({ delivered }: Simulation): Entry[] {
  return [...delivered.values()].map(({ time, alert }) => ({
    time,
    phase: 2,
    text: `${style.cyan(`alert, ${alert.kind}:`)} ${alert.headline}`,
  }));
}

function summary(simulation: Simulation): string {
  const { instances, terminated, alerts } = resultOf(simulation);
  const states = [...groupBy(instances, ({ state }) => state)].map(([state, { length }]) => `${length} ${state}`);
  const fleet = plural(instances.length, 'instance') + (states.length > 0 ? ` (${states.join(', ')})` : '');
  return `${style.bold(`After ${formatDuration(simulation.scenario.until)}:`)} ${fleet}, ${terminated.length} replaced, ${plural(alerts.length, 'alert')}.`;
}
