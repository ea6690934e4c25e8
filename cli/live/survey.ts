// A cluster's snapshot from the user's machine: EC2, Auto Scaling, the Nodes, and what an installation has stored.
import type { LocalOptions } from '../../lambda/adapters/kubernetes/local.js';
import type { Instance } from '../../lambda/core/model/ec2.js';
import { NodeIndex } from '../../lambda/core/model/matching.js';
import { belongsTo } from '../../lambda/core/model/membership.js';
import { whyUntrusted } from '../../lambda/core/model/node-list.js';
import type { Cluster, Telemetry } from '../../lambda/core/model/ports.js';
import type { Snapshot } from '../../lambda/core/model/snapshot.js';
import { classify } from '../../lambda/core/reconcile/classify.js';
import { countStates, inspect, nothingStored, readStored, type Stored } from '../../lambda/core/reconcile/inspect.js';
import { observeKarpenter } from '../../lambda/core/reconcile/observe/karpenter.js';
import { attempt, ClusterError, InputError } from '../../lambda/core/util/errors.js';
import { redact } from '../../lambda/core/util/redact.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import type { Note, Target, TargetOptions } from './target.js';

/** `quiet` is for whoever surveys again and again. */
export type SurveyOptions = TargetOptions & LocalOptions & { quiet?: boolean };

export interface Survey {
  target: Target;
  snapshot: Snapshot;
  api: Cluster;
  /** Why the Nodes could not be read; null if they were. */
  clusterError: string | null;
}

interface Reading {
  api: Cluster;
  nodes: NodeIndex | Error;
}

/** What a reconciler would log, the user is told. */
export const asTelemetry = (note: Note): Telemetry => ({
  metric: () => undefined,
  log: (_level, message) => note(message),
});

export async function survey(
  account: Account,
  target: Target,
  options: SurveyOptions,
  note: Note,
  asked?: Instance,
): Promise<Survey> {
  const settings = { ...target, installation: account.installation, destinations: [], retention: 0 };
  const [live, stored] = await Promise.all([account.compute.liveInstances(), storedAbout(account, target, note)]);
  const listed = { instances: asked ? [...live, asked] : live, groups: [] };
  const inspected = await inspect({ ...account, telemetry: asTelemetry(note) }, settings, stored, listed, asked);
  const [error] = inspected.errors;
  if (error) note(`Lifecycle hooks and warm pools may be unknown: ${error.message}`);

  if (!options.quiet) progress(`Reading the Nodes of ${target.cluster.name}…`);
  const { api, nodes } = await readNodes(account, target, inspected.snapshot, options, note);
  if (nodes instanceof Error)
    return { target, api, snapshot: classify(inspected.snapshot), clusterError: redact(nodes.message) };
  const snapshot = classify(
    await observeKarpenter({ cluster: api, telemetry: asTelemetry(note) }, { ...inspected.snapshot, nodes }),
  );
  const doubt = countStates(snapshot).failing > 0 ? whyUntrusted(nodes, snapshot.watches) : null;
  if (doubt !== null) note(`${doubt} Either they all fail, or it is not this cluster's list.`);
  return { target, api, snapshot, clusterError: null };
}

async function storedAbout(account: Account, { stack, cluster }: Target, note: Note): Promise<Stored> {
  const stored = stack && (await readStored(account.table(stack.table), cluster.name, account.clock.now()));
  if (stored instanceof Error) note(`Pauses, budgets and earlier joins are unknown: ${stored.message}`);
  return !stored || stored instanceof Error ? nothingStored(cluster.name) : stored;
}

async function read(api: Cluster): Promise<Reading> {
  const nodes = await attempt(api.nodes());
  return { api, nodes: nodes instanceof Error ? nodes : new NodeIndex(nodes) };
}

/** A kubeconfig can point anywhere, and another cluster's list would make every instance look absent. */
async function readNodes(
  account: Account,
  target: Target,
  snapshot: Snapshot,
  { kubeconfig, context }: SurveyOptions,
  note: Note,
): Promise<Reading> {
  const { cluster, stack } = target;
  if (kubeconfig !== undefined || context !== undefined || account.installation.cloud) {
    const given = await read(account.localCluster({ kubeconfig, context }));
    const { api, nodes } = given;
    // Fargate's Nodes have no instance, so they say nothing of whose list this is.
    const hasMachines =
      !(nodes instanceof Error) && nodes.all.some(({ name, ready }) => ready && !name.startsWith('fargate-'));
    if (!hasMachines || knowsUs(given, snapshot)) return given;
    const why = `the kubeconfig seems to be another cluster's: none of its Nodes runs on an instance of ${cluster.name}`;
    return { api, nodes: new ClusterError('misconfigured', why) };
  }

  const reader = stack?.clusters.find(({ name }) => name === cluster.name)?.reader;
  const configured = await read(account.cluster(cluster, reader));
  if (!(configured.nodes instanceof Error)) return configured;
  const current = await readCurrentContext(account);
  if (!current || !knowsUs(current, snapshot)) return configured;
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

function knowsUs({ nodes }: Reading, snapshot: Snapshot): boolean {
  const {
    settings: { cluster },
    instances,
  } = snapshot;
  const ours = snapshot.watches.map(({ instance }) => instance);
  // Where nothing is tagged, an instance's neighbours in its VPC are the best guess at its cluster.
  const untagged = !ours.some(({ tags }) => belongsTo(cluster, tags));
  const neighbours = untagged ? [...instances.values()].filter(({ vpcId }) => vpcId === ours[0]?.vpcId) : [];
  return !(nodes instanceof Error) && [...ours, ...neighbours].some((instance) => nodes.match(instance));
}
