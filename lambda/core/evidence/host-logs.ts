// Runs the collector through SSM. It is started in one pass and read in a later one, so no Lambda waits for it.
import { group as groupBy } from 'd3-array';
import { chunk } from 'es-toolkit';
import type { LogSource } from '../diagnosis/types.js';
import { attempt, ServiceError } from '../util/errors.js';
import type { Instance } from '../model/ec2.js';
import type { Commands } from '../model/ports.js';
import { ownerOf } from '../model/owners/index.js';
import { autoScalingGroupOf } from '../model/tags.js';
import type { Bundle } from './bundle.js';
import { readCollectorReply } from './collector/reply.js';
import type { Gap } from '../model/findings.js';

const HOST_LOGS = 'host logs';
const IDS_PER_COMMAND = 50;
const BY_HAND = 'Over SSH, run `joinwatch collector | ssh HOST sudo sh | joinwatch diagnose -`.';
const AGENT_OFFLINE = 'SSM cannot reach the instance: it has no agent, no role that allows SSM, or no route out.';

export const isAgentOffline = ({ why }: Gap): boolean => why === AGENT_OFFLINE;

/** What one source gave. `worthRetrying` is set where a later attempt might give more. */
export interface Collected {
  sources: LogSource[];
  gaps: Gap[];
  worthRetrying: boolean;
}

export function nothingFrom(source: string, why: string, advice: string, worthRetrying = false): Collected {
  return { sources: [], gaps: [{ source, why, advice }], worthRetrying };
}

const isDenial = (result: unknown): result is ServiceError =>
  result instanceof ServiceError && result.fault === 'denied';

export function failedSource(source: string, error: Error, advice: string): Collected {
  const denied = isDenial(error);
  return nothingFrom(
    source,
    error.message,
    denied ? `Allow ${error.action} on this instance. ${advice}` : advice,
    !denied,
  );
}

export const noHostLogs = (why: string, worthRetrying = false): Collected =>
  nothingFrom(HOST_LOGS, why, BY_HAND, worthRetrying);

const OFFLINE = nothingFrom(
  HOST_LOGS,
  AGENT_OFFLINE,
  `Attach AmazonSSMManagedInstanceCore to the node role. ${BY_HAND}`,
);
const WINDOWS = {
  why: 'The collector does not run on Windows.',
  advice: 'Run `joinwatch diagnose` on a copy of C:\\ProgramData\\Amazon\\EKS\\logs.',
};

/** Why the collector can never run on it, if it cannot. */
export function collectorObstacle(instance: Instance): Collected | undefined {
  const gap = instance.windows ? WINDOWS : ownerOf(instance).noHostLogs;
  return gap && nothingFrom(HOST_LOGS, gap.why, gap.advice);
}

/** For each instance, the id of its command, or why there is none. */
export async function startCollectors(
  commands: Commands,
  instances: Instance[],
): Promise<Map<string, string | Collected>> {
  const started = new Map<string, string | Collected>(
    instances.map((each) => [each.id, collectorObstacle(each) ?? OFFLINE]),
  );
  const settle = (ids: string[], result: string | Error) => {
    for (const id of ids) started.set(id, result instanceof Error ? failedSource(HOST_LOGS, result, BY_HAND) : result);
  };

  const groupOf = new Map(instances.map((instance) => [instance.id, autoScalingGroupOf(instance)]));
  async function start(ids: string[]): Promise<void> {
    const result = await attempt(commands.startCollector(ids));
    // One instance without the cluster's tag gets the whole command denied, and tags go by group. One that is
    // terminating, or that SSM has forgotten, gets it refused.
    const isRefused = result instanceof Error && result.message.includes('InvalidInstanceId');
    const parts = isDenial(result)
      ? [...groupBy(ids, (id) => groupOf.get(id)).values()]
      : isRefused
        ? chunk(ids, Math.ceil(ids.length / 2))
        : [];
    if (parts.length <= 1) return settle(ids, result);
    for (const part of parts) await start(part);
  }

  const possible = instances.filter((instance) => !collectorObstacle(instance)).map(({ id }) => id);
  const reachable = possible.length === 0 ? [] : await attempt(commands.reachable(possible));
  if (reachable instanceof Error) settle(possible, reachable);
  else for (const ids of chunk(reachable, IDS_PER_COMMAND)) await start(ids);
  return started;
}

export async function readCollector(
  commands: Commands,
  commandId: string,
  instanceId: string,
): Promise<Collected | 'running'> {
  const result = await attempt(commands.collectorResult(commandId, instanceId));
  if (result instanceof Error) return failedSource(HOST_LOGS, result, BY_HAND);
  if (result.status === 'running') return 'running';
  if (result.status === 'failed') return noHostLogs(`The collector did not run: ${result.detail}`, true);
  return { ...readCollectorReply(result.output), worthRetrying: false };
}

/** Fills the gaps of this attempt with the host logs that an earlier one stored. */
export function withHeldLogs(fresh: Collected, held: Bundle | undefined): Collected {
  // What we read from outside has a folder in its name, which the collector's sections cannot.
  const isMissing = ({ name }: LogSource) =>
    name !== 'console' && !name.includes('/') && !fresh.sources.some((each) => each.name === name);
  const kept = fresh.gaps.length === 0 ? [] : (held?.sources.filter(isMissing) ?? []);
  if (kept.length === 0) return fresh;
  const gaps = fresh.gaps.map((gap) => ({ ...gap, why: `${gap.why} Logs from an earlier attempt stand in.` }));
  return { ...fresh, sources: [...fresh.sources, ...kept], gaps };
}
