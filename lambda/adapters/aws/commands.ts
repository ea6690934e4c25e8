import {
  DescribeInstanceInformationCommand,
  GetCommandInvocationCommand,
  SendCommandCommand,
  type GetCommandInvocationResult,
  type SendCommandRequest,
} from '@aws-sdk/client-ssm';
import type { CollectorResult, Commands } from '../../core/model/ports.js';
import { errorCode, required, send } from './call.js';
import type { AwsClients } from './clients.js';
import { allPages, inChunks } from './paging.js';

const MAX_IDS = 50;
/** The least that SSM accepts. With its default, a dead agent looks busy for an hour. */
const DELIVERY_TIMEOUT_SECONDS = 30;
const FINAL_STATUSES = new Set(['Success', 'Failed', 'TimedOut', 'Cancelled']);
const MAX_STDERR_LENGTH = 300;

/** The name of the stack's collector document or, where there is no stack, the script for AWS-RunShellScript. */
export type CollectorDocument = string | { script: string; timeoutSeconds: number };

function documentFields(document: CollectorDocument): Pick<SendCommandRequest, 'DocumentName' | 'Parameters'> {
  if (typeof document === 'string') return { DocumentName: document };
  return {
    DocumentName: 'AWS-RunShellScript',
    Parameters: { commands: [document.script], executionTimeout: [String(document.timeoutSeconds)] },
  };
}

function toResult(invocation: GetCommandInvocationResult): CollectorResult {
  const status = required('ssm:GetCommandInvocation', 'status', invocation.Status);
  if (!FINAL_STATUSES.has(status)) return { status: 'running' };
  const output = invocation.StandardOutputContent ?? '';
  if (output.trim() !== '') return { status: 'finished', output };
  const stderr = (invocation.StandardErrorContent ?? '').replace(/\s+/g, ' ').trim().slice(0, MAX_STDERR_LENGTH);
  const ending = `the command ended as ${invocation.StatusDetails ?? status} with no output`;
  return { status: 'failed', detail: stderr === '' ? ending : `${ending}: ${stderr}` };
}

export function createCommands({ ssm }: Pick<AwsClients, 'ssm'>, document: CollectorDocument): Commands {
  async function online(ids: string[]): Promise<string[]> {
    const action = 'ssm:DescribeInstanceInformation';
    try {
      return await allPages(action, async (NextToken) => {
        const Filters = [{ Key: 'InstanceIds', Values: ids }];
        const command = new DescribeInstanceInformationCommand({ Filters, MaxResults: MAX_IDS, NextToken });
        const page = await send(ssm, action, command);
        const items = required(action, 'instances', page.InstanceInformationList)
          .filter(({ PingStatus }) => PingStatus === 'Online')
          .flatMap(({ InstanceId }) => InstanceId ?? []);
        return { items, next: page.NextToken };
      });
    } catch (error) {
      if (errorCode(error) !== 'InvalidInstanceId') throw error;
      // One id that SSM rejects must not hide the others.
      return ids.length === 1 ? [] : inChunks(ids, Math.ceil(ids.length / 2), online);
    }
  }

  return {
    reachable: (ids) => inChunks(ids, MAX_IDS, online),

    async startCollector(ids) {
      const action = 'ssm:SendCommand';
      const command = new SendCommandCommand({
        ...documentFields(document),
        InstanceIds: ids,
        TimeoutSeconds: DELIVERY_TIMEOUT_SECONDS,
        MaxConcurrency: '100%',
        // By default the first instance that fails cancels the rest, and these instances are all unwell.
        MaxErrors: '100%',
        Comment: 'joinwatch: read-only log collection',
      });
      // There is no idempotency token, so a retry may run the collector twice. It only reads.
      const { Command } = await send(ssm, action, command);
      return required(action, 'command id', Command?.CommandId);
    },

    async collectorResult(commandId, id) {
      const command = new GetCommandInvocationCommand({ CommandId: commandId, InstanceId: id });
      try {
        return toResult(await send(ssm, 'ssm:GetCommandInvocation', command));
      } catch (error) {
        // An invocation takes a moment to appear.
        if (errorCode(error) === 'InvocationDoesNotExist') return { status: 'running' };
        throw error;
      }
    },
  };
}
