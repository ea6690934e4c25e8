// From the file as written to the `Config` that the rest of joinwatch reads.
import type * as z from 'zod';
import type { ClusterAccess, ClusterConfig, Config, Destination } from './config.js';
import type { WrittenCluster } from './cluster-schema.js';
import { clusterConflicts, conflicts } from './conflicts.js';
import { destinationSchema, type WrittenDestination } from './destination-schema.js';
import { ANCHOR_HOLDER, configFileSchema } from './schema.js';
import { refusal, validate } from './validate.js';

type ConfigFile = z.input<typeof configFileSchema>;

const HTTPS_PORT = 443;

function resolveAccess(cluster: WrittenCluster): ClusterAccess {
  const { name, kubeconfig, endpoint, certificateAuthority, clusterId = name, createAccessEntry = false } = cluster;
  if (kubeconfig) return { kind: 'kubeconfig', ...kubeconfig };
  if (endpoint === undefined || certificateAuthority === undefined) return { kind: 'eks', createAccessEntry };
  return { kind: 'iam-authenticator', endpoint: endpoint.replace(/\/$/, ''), certificateAuthority, clusterId };
}

function resolveCluster(cluster: WrittenCluster, groupOrder: string[]): ClusterConfig {
  const { name, mode, grace, startupTaints, keep, selector, budget, expectProviderId, endpoint, privateApi } = cluster;
  const apiPort = (endpoint !== undefined && Number(new URL(endpoint).port)) || HTTPS_PORT;
  return {
    name,
    mode,
    ...(grace !== undefined && { grace }),
    replaceOn: [...new Set(cluster.replaceOn)],
    ...(startupTaints && { startupTaints }),
    ...(keep !== undefined && { keep }),
    groups: groupOrder.map((pattern) => ({ pattern, ...cluster.groups?.[pattern] })),
    ...(selector && { selector }),
    budget,
    expectProviderId,
    access: resolveAccess(cluster),
    ...(privateApi && { privateApi: { ...privateApi, port: privateApi.port ?? apiPort } }),
  };
}

function resolveDestination(written: WrittenDestination): Destination {
  const name = written.name ?? written.type;
  return written.type === 'sns' ? { ...written, name, emails: [...new Set(written.emails)] } : { ...written, name };
}

function impliedDestinations(written: WrittenDestination[]): WrittenDestination[] {
  const types = [];
  if (!written.some((each) => each.type === 'sns' && each.topicArn === undefined)) types.push('sns');
  if (!written.some((each) => each.type === 'eventbridge')) types.push('eventbridge');
  return types.map((type) => destinationSchema.parse({ type }));
}

function withoutAnchorHolders(raw: unknown): unknown {
  if (typeof raw !== 'object' || raw === null || Array.isArray(raw)) return raw;
  return Object.fromEntries(Object.entries(raw).filter(([key]) => !ANCHOR_HOLDER.test(key)));
}

/** Throws an InputError that names `origin`, each faulty key and what was expected there. */
export function parseConfig(raw: unknown, origin: string): Config {
  const file = validate(configFileSchema, withoutAnchorHolders(raw), origin);
  const written = file.destinations ?? [];
  // From `raw`, since the validated copy puts names made of digits first.
  const groupOrder = (index: number): string[] => Object.keys((raw as ConfigFile).clusters[index]?.groups ?? {});
  const config: Config = {
    clusters: file.clusters.map((cluster, index) => resolveCluster(cluster, groupOrder(index))),
    destinations: [...written, ...impliedDestinations(written)].map(resolveDestination),
    rules: file.rules ?? [],
    ...(file.runbookBaseUrl !== undefined && { runbookBaseUrl: file.runbookBaseUrl.replace(/\/+$/, '') }),
    retention: file.retention,
    ...(file.permissionsBoundary && { permissionsBoundary: file.permissionsBoundary }),
    ...(file.tags && { tags: file.tags }),
  };
  const problems = [...file.clusters.flatMap(clusterConflicts), ...conflicts(config, written.length)];
  if (problems.length > 0) throw refusal(origin, problems);
  return config;
}
