// Runs the collector through SSM. It is started in one pass and read in a later one, so no Lambda waits for it.
import { chunks, groupBy } from '../util/collections.js';
import type { LogSource } from '../diagnosis/types.js';
import { attempt, ServiceError } from '../util/errors.js';
import type { Instance } from '../model/machines.js';
import type { Commands } from '../model/ports.js';
import { AUTO_MODE_TAG, AUTO_SCALING_GROUP_TAG } from '../model/tags.js';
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

/** For each instance, the id of its command, or why there is none. */
export async function startCollectors(
  commands: Commands,
  instances: Instance[],
): Promise<Map<string, string | Collected>> {
  const started = new Map<string, string | Collected>();
  const offline = nothingFrom(
    HOST_LOGS,
    AGENT_OFFLINE,
    `Attach AmazonSSMManagedInstanceCore to the node role. ${BY_HAND}`,
  );
  const windows = nothingFrom(
    HOST_LOGS,
    'The collector does not run on Windows.',
    'Run `joinwatch diagnose` on a copy of C:\\ProgramData\\Amazon\\EKS\\logs.',
  );
  const autoMode = nothingFrom(
    HOST_LOGS,
    'EKS Auto Mode allows neither SSM nor SSH.',
    'If it has a Node, a NodeDiagnostic resource collects its logs.',
  );
  const obstacle = ({ windows: isWindows, tags }: Instance) =>
    isWindows ? windows : AUTO_MODE_TAG in tags ? autoMode : undefined;
  for (const instance of instances) started.set(instance.id, obstacle(instance) ?? offline);

  const groupOf = new Map(instances.map(({ id, tags }) => [id, tags[AUTO_SCALING_GROUP_TAG]]));
  async function start(ids: string[]): Promise<void> {
    const commandId = await attempt(commands.startCollector(ids));
    const byGroup = groupBy(ids, (id) => groupOf.get(id));
    // One instance without the cluster's tag gets the whole command denied, and tags go by group.
    if (isDenial(commandId) && byGroup.size > 1) {
      for (const members of byGroup.values()) await start(members);
      return;
    }
    // So does one that is terminating, or that SSM has forgotten.
    if (commandId instanceof Error && commandId.message.includes('InvalidInstanceId') && ids.length > 1) {
      for (const half of chunks(ids, Math.ceil(ids.length / 2))) await start(half);
      return;
    }
    for (const id of ids)
      started.set(id, commandId instanceof Error ? failedSource(HOST_LOGS, commandId, BY_HAND) : commandId);
  }

  const linux = instances.filter((instance) => !obstacle(instance)).map(({ id }) => id);
  const reachable = linux.length === 0 ? [] : await attempt(commands.reachable(linux));
  if (reachable instanceof Error) for (const id of linux) started.set(id, failedSource(HOST_LOGS, reachable, BY_HAND));
  else {
    for (const ids of chunks(reachable, IDS_PER_COMMAND)) await start(ids);
  }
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
