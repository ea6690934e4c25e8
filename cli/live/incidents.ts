// An installation's incidents, and the decisions recorded about their instances.
import pMap from 'p-map';
import { quote, suggest } from '../../lambda/core/config/wording.js';
import type { Incident } from '../../lambda/core/model/incident.js';
import type { Table } from '../../lambda/core/model/ports.js';
import { DECISION, OPEN_INCIDENT, RESOLVED_INCIDENT, type Decision } from '../../lambda/core/store/formats.js';
import { Records, type RecordKind } from '../../lambda/core/store/records.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { warn } from '../terminal.js';
import type { DeployedCluster } from './stacks.js';

const CONCURRENT_READS = 8;

export function readAll<T>(table: Table, kind: RecordKind<T>, cluster: string, idPrefix = ''): Promise<T[]> {
  const records = new Records(table, kind, cluster, ({ message }) => warn(`skipped: ${message}`));
  return records.list({ prefix: kind.prefix + idPrefix });
}

/** Newest first. */
export async function readIncidents(table: Table, clusters: DeployedCluster[]): Promise<Incident[]> {
  // In the order in which an incident moves, so that one that resolves meanwhile is seen twice and not never.
  const ofCluster = async ({ name }: DeployedCluster) => [
    ...(await readAll(table, OPEN_INCIDENT, name)),
    ...(await readAll(table, RESOLVED_INCIDENT, name)),
  ];
  const all = (await pMap(clusters, ofCluster, { concurrency: CONCURRENT_READS })).flat();
  return [...new Map(all.map((incident) => [incident.id, incident])).values()].sort((a, b) => b.openedAt - a.openedAt);
}

/** Also takes an alert's id, which is its incident's and a number. */
export async function findIncident(table: Table, clusters: DeployedCluster[], written: string): Promise<Incident> {
  const incidents = await readIncidents(table, clusters);
  const id = written.trim().replace(/\.\d+$/, '');
  const incident = incidents.find((each) => each.id === id);
  if (incident) return incident;
  const ids = incidents.map((each) => each.id);
  throw new InputError(
    `there is no incident ${quote(written)}. ${suggest(id, ids, '`joinwatch incidents --all` lists those that are kept.')}`,
  );
}

/** For the instances that it lists, each one's oldest first. */
export async function readDecisions(table: Table, { cluster, listed }: Incident): Promise<Decision[]> {
  return (
    await pMap(listed, ({ id }) => readAll(table, DECISION, cluster, `${id}#`), { concurrency: CONCURRENT_READS })
  ).flat();
}
