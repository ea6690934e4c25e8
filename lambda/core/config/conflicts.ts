// Faults that lie between keys, each of which is valid alone.
import type { Config } from './config.js';
import { CAUSES } from '../diagnosis/catalogue.js';
import type { WrittenCluster } from './cluster-schema.js';
import type { Problem } from './validate.js';
import { quote, suggest } from './wording.js';

export function clusterConflicts(cluster: WrittenCluster, index: number): Problem[] {
  const has = (key: keyof WrittenCluster): boolean => cluster[key] !== undefined;
  const problems: Problem[] = [];
  const report = (key: string, message: string): void =>
    void problems.push({ path: ['clusters', index, key], message });

  if (has('kubeconfig') && has('endpoint')) report('endpoint', 'expected either kubeconfig or endpoint, not both.');
  else if (has('endpoint') && !has('certificateAuthority')) {
    report('certificateAuthority', "missing; expected the endpoint's CA certificate.");
  }
  for (const key of ['certificateAuthority', 'clusterId'] as const) {
    if (has(key) && !has('endpoint')) report(key, 'expected only together with endpoint.');
  }
  if (has('createAccessEntry') && (has('kubeconfig') || has('endpoint'))) {
    report('createAccessEntry', 'expected only for an EKS cluster, which has neither kubeconfig nor endpoint.');
  }
  if (has('keep') && cluster.mode === 'notify') {
    report('keep', 'expected only with mode replace or dry-run: notify mode leaves every machine as it is.');
  }
  return problems;
}

function repeats<Key extends string>(list: string, key: Key, items: Record<Key, string>[]): Problem[] {
  const values = items.map((item) => item[key]);
  return values.flatMap((value, index) => {
    const first = values.indexOf(value);
    const message = `${quote(value)} is taken by ${list}[${first}]. Expected a unique ${key}.`;
    return first < index ? [{ path: [list, index, key], message }] : [];
  });
}

function* causeConflicts({ clusters, destinations, rules }: Config): Generator<Problem> {
  const builtIn = CAUSES.map(({ id }) => id);
  const own = rules.map(({ id }) => id);
  yield* repeats('rules', 'id', rules);
  for (const [index, id] of own.entries()) {
    const message = `${quote(id)} is a built-in cause. Expected an id of your own.`;
    if (builtIn.includes(id)) yield { path: ['rules', index, 'id'], message };
  }

  const faults = [...builtIn.filter((id) => id !== 'none'), ...own];
  const lists = [
    ...clusters.map(({ replaceOn }, index) => ({ ids: replaceOn, path: ['clusters', index, 'replaceOn'] })),
    ...destinations.map(({ causes = [] }, index) => ({ ids: causes, path: ['destinations', index, 'causes'] })),
  ];
  for (const { ids, path } of lists) {
    for (const [position, id] of ids.entries()) {
      if (faults.includes(id)) continue;
      const advice = suggest(id, faults, '`joinwatch causes` lists them.');
      const message = `expected a cause of failure or the id of one of your rules, got ${quote(id)}. ${advice}`;
      yield { path: [...path, position], message };
    }
  }
}

function* destinationConflicts({ clusters, destinations }: Config, written: number): Generator<Problem> {
  const clusterNames = clusters.map(({ name }) => name);
  const listed = destinations.slice(0, written);
  const implied = destinations.slice(written).map(({ name }) => name);
  const firstOwnTopic = listed.findIndex((each) => each.type === 'sns' && each.topicArn === undefined);
  yield* repeats('destinations', 'name', listed);

  for (const [index, destination] of listed.entries()) {
    if (implied.includes(destination.name)) {
      const message = `${quote(destination.name)} is taken by a default destination. Expected a name of its own.`;
      yield { path: ['destinations', index, 'name'], message };
    }
    if (destination.type === 'sns' && destination.topicArn === undefined && index > firstOwnTopic) {
      const message = `missing; destinations[${firstOwnTopic}] is the stack's own topic, so expected another's ARN.`;
      yield { path: ['destinations', index, 'topicArn'], message };
    }
    for (const [position, name] of (destination.clusters ?? []).entries()) {
      if (clusterNames.includes(name)) continue;
      const advice = suggest(name, clusterNames, `There are: ${clusterNames.join(', ')}.`);
      const message = `expected a cluster in this file, got ${quote(name)}. ${advice}`;
      yield { path: ['destinations', index, 'clusters', position], message };
    }
  }

  for (const [index, name] of clusterNames.entries()) {
    if (destinations.some((destination) => destination.clusters?.includes(name) ?? true)) continue;
    const message = `no destination takes its alerts. Expected one to list ${quote(name)}.`;
    yield { path: ['clusters', index], message };
  }
}

/** The first `writtenDestinations` destinations come from the file; the rest are the defaults. */
export function conflicts(config: Config, writtenDestinations: number): Problem[] {
  return [
    ...repeats('clusters', 'name', config.clusters),
    ...causeConflicts(config),
    ...destinationConflicts(config, writtenDestinations),
  ];
}
