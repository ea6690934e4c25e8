import { BatchProcessor, EventType, processPartialResponse } from '@aws-lambda-powertools/batch';
import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { createQueueConsumer } from '../adapters/aws/queue-consumer.js';
import { createTable } from '../adapters/aws/table.js';
import { systemClock } from '../adapters/clock.js';
import { createTelemetry } from '../adapters/telemetry.js';
import { isForDoctor, readRequest, type TestResult } from '../core/doctor/protocol.js';
import { testQueue } from '../core/doctor/queues.js';
import { messageOf } from '../core/util/errors.js';
import { recordEvents } from '../core/store/event-log.js';
import { parseEvent, type FleetEvent } from '../core/model/events.js';
import { readSettings } from './settings.js';

const settings = readSettings('intake');
const ports = { table: createTable(settings.table), clock: systemClock };
const queue = createQueueConsumer(settings.queue);
const telemetry = createTelemetry(settings);
const processor = new BatchProcessor(EventType.SQS);

export async function handler(batch: SQSEvent, context: Context): Promise<SQSBatchResponse | TestResult[]> {
  if (isForDoctor(batch)) {
    readRequest(batch, 'queue');
    return testQueue('event', queue.depths());
  }
  const events: FleetEvent[] = [];
  const malformed = new Map<string, string>();
  for (const { messageId, body } of batch.Records) {
    try {
      events.push(parseEvent(JSON.parse(body)));
    } catch (error) {
      malformed.set(messageId, messageOf(error));
    }
  }

  // One write serves the whole batch, and each sound message succeeds or fails with it.
  let recorded: Promise<void> | undefined;
  async function settle(record: SQSRecord): Promise<void> {
    const reason = malformed.get(record.messageId);
    if (reason === undefined) return (recorded ??= recordEvents(events, ports));
    telemetry.log('warn', 'Setting a malformed event aside', { messageId: record.messageId, reason });
    await queue.setAside(record, reason);
  }

  const response = await processPartialResponse(batch, settle, processor, { context, throwOnFullBatchFailure: false });
  for (const error of new Set(processor.errors)) telemetry.log('error', 'Will try again', { error: messageOf(error) });
  return response;
}
