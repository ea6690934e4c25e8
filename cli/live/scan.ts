import { groupBy } from '../../lambda/core/util/collections.js';
import type { Confidence, Diagnosis } from '../../lambda/core/diagnosis/types.js';
import { countStandings, unwatchedInstances, type Sighting, type Standing } from '../../lambda/core/doctor/census.js';
import { callRoll, type Roll } from '../../lambda/core/doctor/roll.js';
import type { Gap } from '../../lambda/core/model/findings.js';
import { chooseSample, mostTypical } from '../../lambda/core/evidence/sampling.js';
import { plural } from '../../lambda/core/util/strings.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import { isDueForLook } from '../../lambda/core/model/deadlines.js';
import { instanceIdOf } from '../../lambda/core/model/matching.js';
import { clustersNamedBy } from '../../lambda/core/model/membership.js';
import { strayCause } from '../../lambda/core/watch/stray-nodes.js';
import { cohortOf, hasNamedCause, type Watch } from '../../lambda/core/model/watch.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import { investigate } from './investigate.js';
import { lookAt, type Look, type LookOptions } from './look.js';
import { summarise, takeNotes, type InstanceSummary } from './results.js';
import { noSuchCluster, whereIs } from './stacks.js';
import { Targets } from './target.js';

export interface ScannedInstance extends InstanceSummary {
  /** Null where nothing shows a fault. */
  cause: string | null;
  confidence: Confidence | null;
  /** The sampled instance of its group and template whose cause it is counted with. */
  countedWith: string | null;
  /** Only for those investigated in depth. */
  diagnosis: Diagnosis | null;
  gaps: Gap[];
}

export interface StrayNode {
  name: string;
  providerId: string | null;
  ready: boolean;
  /** Null for a Node whose machine is not one that EC2 here could know. */
  cause: 'stale-node' | 'node-uninitialized' | null;
}

export interface Scan {
  cluster: string;
  scannedAt: string;
  clusterError: string | null;
  counts: Record<Standing, number>;
  /** Those that are no Ready Node, oldest first. */
  instances: ScannedInstance[];
  nodes: StrayNode[];
  notes: string[];
}

export async function scanCluster(account: Account, name: string, options: LookOptions): Promise<Scan> {
  const { notes, note } = takeNotes();
  const targets = await Targets.open(account, options, note);
  const target = await targets.named(name);
  const roll = await callRoll(account, target.cluster);
  const look = await lookAt(account, target, roll, options, note);
  if (roll.ours.length === 0 && look.blindness !== null && !targets.configured.includes(name)) {
    const tagged = [...roll.instances.values()].flatMap(({ tags }) => clustersNamedBy(tags));
    throw noSuchCluster(whereIs(account), name, [...new Set([...targets.configured, ...tagged])].sort());
  }

  const unwatched = unwatchedInstances(look);
  if (unwatched.length > 0)
    note(
      `Left out ${plural(unwatched.length, 'Node')} whose instance is not tagged for ${name}, such as that of ${unwatched[0]}.`,
    );

  const sample = new Set(chooseSample(candidatesIn(look)));
  const subjects = look.sightings.filter(({ watch }) => sample.has(watch));
  if (subjects.length > 0) progress(`Investigating ${plural(subjects.length, 'instance')}…`);
  await investigate(account, look, subjects, options.ssm, note);

  const failed = subjects.filter(({ standing }) => standing === 'failing').map(({ watch }) => watch);
  const typical = new Map([...groupBy(failed, cohortOf)].map(([cohort, watches]) => [cohort, mostTypical(watches)]));
  const describe = (sighting: Sighting): ScannedInstance => {
    const { watch, standing } = sighting;
    const finding = sample.has(watch) ? watch.finding : null;
    const standIn = !finding && standing === 'failing' ? typical.get(cohortOf(watch)) : undefined;
    const found = finding && (standing === 'failing' || hasNamedCause(watch)) ? watch : standIn;
    return {
      ...summarise(sighting),
      cause: found?.cause ?? null,
      confidence: found?.confidence ?? null,
      countedWith: standIn?.instance.id ?? null,
      diagnosis: finding?.diagnosis ?? null,
      gaps: finding?.gaps ?? [],
    };
  };
  return {
    cluster: name,
    scannedAt: formatInstant(look.view.now),
    clusterError: look.blindness,
    counts: countStandings(look.sightings),
    instances: look.sightings.filter(({ standing }) => standing !== 'ready' && standing !== 'gone').map(describe),
    nodes: strayNodes(look, roll, account.installation.region),
    notes,
  };
}

function candidatesIn({ sightings, view }: Look): Watch[] {
  const those = (wanted: Standing) => sightings.filter(({ standing }) => standing === wanted).map(({ watch }) => watch);
  if (view.nodes) return [...those('failing'), ...those('starting').filter((watch) => isDueForLook(watch, view.now))];
  // Most instances are healthy, and nothing says which are not. The control plane's logs are what people need.
  const controlPlane = sightings
    .map(({ watch }) => watch)
    .filter((watch) => watch.controlPlane && watch.instance.state === 'running');
  const workers = those('unseen').filter((watch) => !watch.controlPlane && watch.state !== 'joined');
  return [...controlPlane, ...[...groupBy(workers, cohortOf).values()].flatMap((cohort) => cohort.slice(-1))];
}

function strayNodes(
  { view: { nodes, cluster, now }, sightings }: Look,
  { instances }: Roll,
  region: string,
): StrayNode[] {
  const matched = new Set(sightings.map(({ node }) => node));
  return (nodes?.all ?? [])
    .filter((node) => !matched.has(node) && !instances.has(instanceIdOf(node) ?? ''))
    .map((node) => {
      const { name, providerId, ready } = node;
      return { name, providerId, ready, cause: strayCause(node, instances, { cluster, region, now }) };
    });
}
