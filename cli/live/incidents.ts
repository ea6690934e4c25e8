// An installation's incidents, and the decisions recorded about their instances.
import pMap from 'p-map';
import { INCIDENT_PREFIX, OPEN_INCIDENT, RESOLVED_INCIDENT, type Incident } from '../../lambda/core/model/incident.js';
import { quote, suggest } from '../../lambda/core/config/wording.js';
import { InputError } from '../../lambda/core/util/errors.js';
import type { Table } from '../../lambda/core/model/ports.js';
import { decisionsAbout, type Decision } from '../../lambda/core/store/decisions.js';
import { clusterPartition, historyPartition } from '../../lambda/core/store/partitions.js';
import { Records, type Listing } from '../../lambda/core/store/records.js';
import { progress } from '../terminal.js';
import type { DeployedCluster } from './stacks.js';

const CONCURRENT_READS = 8;

function readable<T>({ records, unreadable }: Listing<T>): T[] {
  for (const { message } of unreadable) progress(`joinwatch: skipped: ${message}`);
  return records.map(({ value }) => value);
}

/** Newest first. */
export async function readIncidents(table: Table, clusters: DeployedCluster[]): Promise<Incident[]> {
  const ofCluster = async ({ name }: DeployedCluster) => [
    // In the order in which an incident moves, so that one that resolves meanwhile is seen twice and not never.
    ...readable(await new Records(table, OPEN_INCIDENT).list({ pk: clusterPartition(name), prefix: INCIDENT_PREFIX })),
    ...readable(
      await new Records(table, RESOLVED_INCIDENT).list({ pk: historyPartition(name), prefix: INCIDENT_PREFIX }),
    ),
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
  const listings = await pMap(listed, ({ id }) => decisionsAbout(table, cluster, id), {
    concurrency: CONCURRENT_READS,
  });
  return listings.flatMap(readable);
}
