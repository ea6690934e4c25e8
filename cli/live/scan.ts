import { group as groupBy } from 'd3-array';
import { union } from 'es-toolkit';
import type { Cloud } from '../../lambda/core/diagnosis/setup.js';
import type { Confidence, Diagnosis } from '../../lambda/core/diagnosis/types.js';
import { isPastFirstCheck } from '../../lambda/core/model/deadlines.js';
import { hasNamedCause, type Gap } from '../../lambda/core/model/findings.js';
import { instanceIdOf } from '../../lambda/core/model/matching.js';
import { clustersNamedBy } from '../../lambda/core/model/membership.js';
import { strayCause, type StrayCause } from '../../lambda/core/model/node-list.js';
import type { Snapshot } from '../../lambda/core/model/snapshot.js';
import { cohortOf, idOf, ownCause, type Watch } from '../../lambda/core/model/watch.js';
import { typicalPeers } from '../../lambda/core/reconcile/decide/verdicts.js';
import {
  countStates,
  currentState,
  presentWatches,
  unwatchedInstances,
  type CurrentState,
} from '../../lambda/core/reconcile/inspect.js';
import { chooseSample } from '../../lambda/core/reconcile/investigate/sample.js';
import { plural } from '../../lambda/core/util/strings.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import { asSubject, investigate } from './investigate.js';
import { summarise, takeNotes, type InstanceSummary } from './results.js';
import { noSuchCluster, whereIs } from './stacks.js';
import { survey, type SurveyOptions } from './survey.js';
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
  /** Null for a Node whose machine may be in another account, region or cloud. */
  cause: StrayCause | null;
}

export interface Scan {
  cluster: string;
  provider: Cloud;
  scannedAt: string;
  clusterError: string | null;
  counts: Record<CurrentState, number>;
  /** Those that are no Ready Node, oldest first. */
  instances: ScannedInstance[];
  nodes: StrayNode[];
  notes: string[];
}

export async function scanCluster(account: Account, name: string, options: SurveyOptions): Promise<Scan> {
  const { notes, note } = takeNotes();
  const targets = await Targets.open(account, options, note);
  const surveyed = await survey(account, await targets.named(name), options, note);
  const { snapshot, clusterError } = surveyed;
  const { cloud } = account.installation;
  // Only on AWS can a cluster exist without a machine.
  if (snapshot.watches.length === 0 && (cloud || (clusterError !== null && !targets.configured.includes(name)))) {
    const tagged = [...snapshot.instances.values()].flatMap(({ tags }) => clustersNamedBy(tags));
    throw noSuchCluster(whereIs(account), name, [...new Set([...targets.configured, ...tagged])].sort());
  }
  const unwatched = unwatchedInstances(snapshot);
  if (unwatched.length > 0)
    note(
      `Left out ${plural(unwatched.length, 'Node')} whose instance is not tagged for ${name}, such as that of ${unwatched[0]}.`,
    );

  const subjects = chooseSample(candidatesIn(snapshot).map(asSubject), []);
  if (subjects.length > 0) progress(`Investigating ${plural(subjects.length, 'instance')}…`);
  const { examined } = await investigate(account, surveyed, subjects, options, note);
  const byId = new Map(examined.map(({ watch }) => [idOf(watch), watch]));
  const findPeer = typicalPeers([...byId.values()].filter((watch) => currentState(watch, snapshot) === 'failing'));

  const describe = (watch: Watch): ScannedInstance[] => {
    const state = currentState(watch, snapshot);
    if (state === 'ready' || state === 'gone') return [];
    const own = byId.get(idOf(watch));
    const peer = !own && state === 'failing' ? findPeer(watch) : undefined;
    const source = own ?? peer;
    const found = source && ownCause(source);
    const { cause = null, confidence = null } = found && (state === 'failing' || hasNamedCause(found)) ? found : {};
    const { diagnosis = null, gaps = [] } = own?.finding ?? {};
    return [
      {
        ...summarise(own ?? watch, state, snapshot),
        cause,
        confidence,
        countedWith: peer ? idOf(peer) : null,
        diagnosis,
        gaps,
      },
    ];
  };
  return {
    cluster: name,
    provider: cloud ?? 'aws',
    scannedAt: formatInstant(snapshot.now),
    clusterError,
    counts: countStates(snapshot),
    instances: presentWatches(snapshot).flatMap(describe),
    nodes: strayNodes(snapshot),
    notes,
  };
}

function candidatesIn(snapshot: Snapshot): Watch[] {
  const present = presentWatches(snapshot);
  const those = (wanted: CurrentState) => present.filter((watch) => currentState(watch, snapshot) === wanted);
  if (snapshot.nodes)
    return [...those('failing'), ...those('starting').filter((watch) => isPastFirstCheck(watch, snapshot.now))];
  // Most instances are healthy, and nothing says which are not. The control plane's logs are what people need.
  const controlPlane = present.filter((watch) => watch.controlPlane && watch.instance.state === 'running');
  const workers = those('unseen').filter((watch) => !watch.controlPlane && watch.status !== 'joined');
  const newest = [...groupBy(workers, cohortOf).values()].flatMap((cohort) => cohort.slice(-1));
  return union(
    [...controlPlane, ...newest],
    present.filter(({ instance }) => instance.state === 'failed'),
  );
}

/** Those without an instance, and those that work but have no providerID. A failing instance's is told with it. */
function strayNodes(snapshot: Snapshot): StrayNode[] {
  const { nodes, instances } = snapshot;
  const states = new Map(
    presentWatches(snapshot).map((watch) => [nodes?.nodeOf(watch), currentState(watch, snapshot)]),
  );
  return (nodes?.all ?? [])
    .filter((node) =>
      states.has(node)
        ? states.get(node) === 'ready' && strayCause(node, snapshot) !== null
        : (instances.get(instanceIdOf(node) ?? '')?.state ?? 'terminated') === 'terminated',
    )
    .map((node) => ({
      name: node.name,
      providerId: node.providerId,
      ready: node.ready,
      cause: strayCause(node, snapshot),
    }));
}
