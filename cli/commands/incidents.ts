import { isResolved } from '../../lambda/core/model/incident.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { DAY } from '../../lambda/core/util/time.js';
import { readStatus } from '../live/controls.js';
import { reportWriter } from '../live/files.js';
import { reportOn, summariseIncident } from '../live/incident-summary.js';
import { findIncident, readDecisions, readIncidents } from '../live/incidents.js';
import { openStack, type StackOptions } from '../live/stacks.js';
import { print, printJson } from '../terminal.js';
import { renderIncident, renderIncidents } from '../views/incidents.js';

interface Options extends StackOptions {
  all?: boolean;
  html?: string;
}

export async function run(action: string | undefined, id: string | undefined, options: Options): Promise<number> {
  if (action === 'show' && id !== undefined) await show(id, options);
  else if (action === undefined && options.html === undefined) await list(options);
  else
    throw new InputError(
      'to see one incident, run `joinwatch incidents show ID`. `joinwatch incidents` lists the ids.',
    );
  return 0;
}

async function list(options: Options): Promise<void> {
  const { account, stack, clusters } = await openStack(options);
  const table = account.table(stack.table);
  const now = account.clock.now();
  const [all, statuses] = await Promise.all([
    readIncidents(table, clusters),
    Promise.all(clusters.map((cluster) => readStatus({ table, cluster, now }))),
  ]);
  const incidents = all
    .toSorted((a, b) => Number(isResolved(a)) - Number(isResolved(b)))
    .map(summariseIncident)
    .filter(({ resolvedAt }) => options.all || resolvedAt === null || now - Date.parse(resolvedAt) < DAY);
  if (options.json) printJson({ incidents, clusters: statuses });
  else print(renderIncidents(incidents, statuses, all.length - incidents.length, now));
}

async function show(id: string, options: Options): Promise<void> {
  const writeReport = reportWriter(options.html);
  const { account, stack, clusters } = await openStack(options);
  const table = account.table(stack.table);
  const incident = await findIncident(table, clusters, id);
  const detail = {
    ...summariseIncident(incident),
    alert: incident.latest?.alert ?? null,
    instances: incident.listed.map(({ id, group, action, reason }) => ({ id, group, action, reason })),
    decisions: await readDecisions(table, incident),
  };
  if (options.json) printJson(detail);
  else print(renderIncident(detail, account.clock.now()));
  writeReport?.(await reportOn(incident, account.evidence(stack.bucket)));
}
