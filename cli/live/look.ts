// One look at a cluster from the user's machine: EC2, Auto Scaling, the Nodes, and what an installation remembers.
import type { LocalOptions } from '../../lambda/adapters/kubernetes/local.js';
import { takeCensus, type Census } from '../../lambda/core/doctor/census.js';
import { emptyMemory, recall, type Memory } from '../../lambda/core/doctor/memory.js';
import type { Roll } from '../../lambda/core/doctor/roll.js';
import { attempt, ClusterError, InputError } from '../../lambda/core/util/errors.js';
import { redact } from '../../lambda/core/util/redact.js';
import type { Cluster } from '../../lambda/core/model/ports.js';
import { NodeIndex } from '../../lambda/core/model/matching.js';
import { belongsTo } from '../../lambda/core/model/membership.js';
import { corroborate, doubtAbout } from '../../lambda/core/watch/sight.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import type { Note, Target, TargetOptions } from './target.js';

export interface LookOptions extends TargetOptions, LocalOptions {
  /** Undefined leaves it to whether there is a collector document. */
  ssm?: boolean;
}

export interface Look extends Census {
  target: Target;
  api: Cluster;
  /** Why the Nodes could not be read; null if they were. */
  blindness: string | null;
}

interface Reading {
  api: Cluster;
  nodes: NodeIndex | Error;
}

export async function lookAt(
  account: Account,
  target: Target,
  roll: Roll,
  options: LookOptions,
  note: Note,
): Promise<Look> {
  progress(`Reading the Nodes of ${target.cluster.name}…`);
  if (roll.scalingError) note(`Lifecycle hooks and warm pools are unknown: ${roll.scalingError.message}`);
  const [{ api, nodes }, memory] = await Promise.all([
    readNodes(account, target, roll, options, note),
    remember(account, target, note),
  ]);
  const blind = nodes instanceof Error;
  const census = takeCensus(target.cluster, roll, blind ? undefined : nodes, memory, account.clock.now());
  const isAnyFailing = census.sightings.some(({ standing }) => standing === 'failing');
  const doubt = !blind && isAnyFailing ? doubtAbout(corroborate(nodes, census.watches)) : null;
  if (doubt !== null) note(`${doubt} Either they all fail, or it is not this cluster's list.`);
  return { ...census, target, api, blindness: blind ? redact(nodes.message) : null };
}

async function remember(account: Account, { stack, cluster }: Target, note: Note): Promise<Memory> {
  if (!stack) return emptyMemory(cluster.name);
  const memory = await recall(account.table(stack.table), cluster.name, account.clock.now());
  if (!(memory instanceof Error)) return memory;
  note(`Pauses, budgets and earlier sightings are unknown: ${memory.message}`);
  return emptyMemory(cluster.name);
}

async function read(api: Cluster): Promise<Reading> {
  const nodes = await attempt(api.nodes());
  return { api, nodes: nodes instanceof Error ? nodes : new NodeIndex(nodes) };
}

/** A kubeconfig can point anywhere, and another cluster's list would make every instance look absent. */
async function readNodes(
  account: Account,
  target: Target,
  roll: Roll,
  { kubeconfig, context }: LookOptions,
  note: Note,
): Promise<Reading> {
  const { cluster, stack } = target;
  if (kubeconfig !== undefined || context !== undefined) {
    const given = await read(account.localCluster({ kubeconfig, context }));
    const { api, nodes } = given;
    // Fargate's Nodes have no instance, so they say nothing of whose list this is.
    const hasMachines =
      !(nodes instanceof Error) && nodes.all.some(({ name, ready }) => ready && !name.startsWith('fargate-'));
    if (!hasMachines || knowsUs(given, target, roll)) return given;
    const why = `the kubeconfig seems to be another cluster's: none of its Nodes runs on an instance of ${cluster.name}`;
    return { api, nodes: new ClusterError('misconfigured', why) };
  }

  const reader = stack?.clusters.find(({ name }) => name === cluster.name)?.reader;
  const configured = await read(account.cluster(cluster, reader));
  if (!(configured.nodes instanceof Error)) return configured;
  const current = await readCurrentContext(account);
  if (!current || !knowsUs(current, target, roll)) return configured;
  note(`Read the cluster through kubectl's current context, whose Nodes run on instances of ${cluster.name}.`);
  return current;
}

async function readCurrentContext(account: Account): Promise<Reading | undefined> {
  try {
    return await read(account.localCluster({}));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function knowsUs({ nodes }: Reading, { cluster }: Target, { ours, instances }: Roll): boolean {
  // Where nothing is tagged, an instance's neighbours in its VPC are the best guess at its cluster.
  const untagged = !ours.some(({ tags }) => belongsTo(cluster, tags));
  const neighbours = untagged ? [...instances.values()].filter(({ vpcId }) => vpcId === ours[0]?.vpcId) : [];
  return !(nodes instanceof Error) && [...ours, ...neighbours].some((instance) => nodes.match(instance));
}
