// The instance behind the name of a Node, a NodeClaim or a server.
import { quote } from '../../lambda/core/config/wording.js';
import type { Instance } from '../../lambda/core/model/ec2.js';
import { instanceIdOf } from '../../lambda/core/model/matching.js';
import { clustersNamedBy } from '../../lambda/core/model/membership.js';
import { idOf } from '../../lambda/core/model/watch.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { redact } from '../../lambda/core/util/redact.js';
import type { Account } from './account.js';
import { whereIs } from './stacks.js';
import { survey, type SurveyOptions } from './survey.js';
import type { Note, Targets } from './target.js';

/** On another cloud: by its id, providerID or name, or by a Node's name that adds a domain. */
export async function findServer(account: Account, written: string): Promise<Instance> {
  const name = written.trim().split('/').at(-1);
  const servers = await account.compute.liveInstances();
  const [server, ...others] =
    [
      servers.filter(({ id }) => id === name),
      servers.filter(({ privateDnsName }) => privateDnsName === name),
      servers.filter(({ privateDnsName }) => name?.startsWith(`${privateDnsName}.`)),
    ].find((found) => found.length > 0) ?? [];
  if (!server) throw new InputError(`${whereIs(account)} has no server ${quote(written)}.`);
  if (others.length === 0) return server;
  throw new InputError(
    `${quote(written)} names ${[server, ...others].map(({ id }) => id).join(' and ')}. Give the id.`,
  );
}

/** Also takes `node/NAME` and `nodeclaim.karpenter.sh/NAME`, as kubectl prints them. */
export async function findByName(
  account: Account,
  targets: Targets,
  written: string,
  options: SurveyOptions,
  note: Note,
): Promise<string> {
  const name = written.split('/').at(-1);
  const tagged = async () => (await account.compute.liveInstances()).flatMap(({ tags }) => clustersNamedBy(tags));
  const clusters =
    options.cluster === undefined ? [...new Set([...targets.configured, ...(await tagged())])] : [options.cluster];
  const found = new Set<string>();
  const unread: string[] = [];
  for (const cluster of clusters) {
    const { snapshot, clusterError } = await survey(account, await targets.named(cluster), options, note);
    const { watches, nodes, karpenter, claimsError } = snapshot;
    const error = clusterError ?? claimsError?.message;
    if (error) unread.push(` ${cluster} could not be read in full: ${redact(error)}`);

    const unlaunched = karpenter?.unlaunched.find((claim) => claim.name === name);
    const why = unlaunched?.problems.find(({ type }) => type === 'Launched');
    if (unlaunched)
      throw new InputError(
        `NodeClaim ${name} has no instance${why ? `: ${redact(`${why.reason}: ${why.message}`)}` : ' yet.'}`,
      );
    for (const [id, claim] of karpenter?.claims ?? []) if (claim.name === name) found.add(id);
    const node = nodes?.all.find((each) => each.name === name);
    // A machine that never registered still has the name that its Node would have had.
    const watch = watches.findLast((each) =>
      node ? nodes?.nodeOf(each) === node : each.instance.privateDnsName === name,
    );
    const id = (node && instanceIdOf(node)) ?? (watch && idOf(watch));
    if (id) found.add(id);
  }
  const [id, ...others] = found;
  if (id !== undefined && others.length === 0) return id;
  if (id !== undefined)
    throw new InputError(`${quote(written)} names ${[...found].join(' and ')}. Say which cluster with --cluster.`);
  throw new InputError(
    `${quote(written)} is no instance id, and no Node or NodeClaim of ${clusters.join(', ') || 'any cluster here'}.${unread.join('')}`,
  );
}
