// What `pause`, `resume`, `mute` and `unmute` share: the cluster that is meant, and what holds for it now.
import type { Incident } from '../../lambda/core/model/incident.js';
import { quote, suggest } from '../../lambda/core/config/wording.js';
import type { Mode } from '../../lambda/core/config/config.js';
import { CAUSES } from '../../lambda/core/diagnosis/catalogue.js';
import { InputError } from '../../lambda/core/util/errors.js';
import type { Table } from '../../lambda/core/model/ports.js';
import { FAILED_REPLACEMENTS_LIMIT, failedInARow } from '../../lambda/core/model/replacements.js';
import { ClusterRecord } from '../../lambda/core/store/cluster-record.js';
import { activePause } from '../../lambda/core/model/cluster-item.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import type { Account, AccountOptions } from './account.js';
import { deployedSettings } from './deployed-settings.js';
import { findIncident } from './incidents.js';
import { openStack, selectCluster, type DeployedCluster } from './stacks.js';

export interface ControlOptions extends AccountOptions {
  cluster?: string;
  cause?: string;
  incident?: string;
  group?: string;
}

export interface Control {
  table: Table;
  cluster: DeployedCluster;
  /** What `--cause` or `--incident` selects; null for the whole cluster. */
  topic: string | null;
  incident: Incident | undefined;
  by: string;
  now: number;
}

export interface ClusterStatus {
  cluster: string;
  mode: Mode;
  lastPassAt: string | null;
  pause: { by: string; reason: string; until: string | null } | null;
  mutes: { by: string; reason: string; topic: string | null; group: string | null; until: string }[];
  /** Those held by the `replacements-failing` brake. */
  brakedGroups: string[];
}

/** Writes nothing, and rejects unless the installation has that cluster, cause or incident. */
export async function openControl(options: ControlOptions): Promise<Control> {
  if (options.group?.trim() === '') throw new InputError('--group takes a group name, in which * stands for anything.');
  if (options.cause !== undefined && options.incident !== undefined)
    throw new InputError('give only one of --cause and --incident.');
  const { account, stack, clusters } = await openStack(options);
  const table = account.table(stack.table);
  const incident = options.incident === undefined ? undefined : await findIncident(table, clusters, options.incident);
  const cluster = selectCluster(stack, incident?.cluster ?? options.cluster);
  if (options.cause !== undefined) await requireCause(account, cluster, options.cause);
  const by = account.caller.replace(/^.*:(user\/|assumed-role\/)?/, '');
  return { table, cluster, incident, topic: incident?.topic ?? options.cause ?? null, by, now: account.clock.now() };
}

async function requireCause(account: Account, cluster: DeployedCluster, cause: string): Promise<void> {
  const builtIn = CAUSES.map(({ id }) => id).filter((id) => id !== 'none');
  if (builtIn.includes(cause)) return;
  const all = [...builtIn, ...(await deployedSettings(account, cluster)).rules.map(({ id }) => id)];
  if (!all.includes(cause))
    throw new InputError(`there is no cause ${quote(cause)}. ${suggest(cause, all, '`joinwatch causes` lists them.')}`);
}

export async function readStatus({
  table,
  cluster,
  now,
}: Pick<Control, 'table' | 'cluster' | 'now'>): Promise<ClusterStatus> {
  const { item } = await ClusterRecord.open(table, cluster.name, now);
  const pause = activePause(item, now);
  const groups = new Set(item.replacements.map(({ group }) => group));
  return {
    cluster: cluster.name,
    mode: cluster.mode,
    lastPassAt: item.heartbeatAt === null ? null : formatInstant(item.heartbeatAt),
    pause: pause && {
      by: pause.by,
      reason: pause.reason,
      until: pause.until === null ? null : formatInstant(pause.until),
    },
    mutes: item.mutes
      .filter(({ until }) => now < until)
      .map(({ by, reason, topic, group = null, until }) => ({ by, reason, topic, group, until: formatInstant(until) })),
    brakedGroups: [...groups].filter((group) => failedInARow(item, group) >= FAILED_REPLACEMENTS_LIMIT),
  };
}
