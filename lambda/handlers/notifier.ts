import { processPartialResponse, SqsFifoPartialProcessorAsync } from '@aws-lambda-powertools/batch';
import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { createQueueConsumer } from '../adapters/aws/queue-consumer.js';
import { createTable } from '../adapters/aws/table.js';
import { systemClock } from '../adapters/clock.js';
import { createSender } from '../adapters/destinations/sender.js';
import { createTelemetry } from '../adapters/telemetry.js';
import { envelopeSchema, type Envelope } from '../core/model/alert.js';
import { sendTestAlerts } from '../core/doctor/destinations.js';
import { isForDoctor, readRequest, type TestResult } from '../core/doctor/protocol.js';
import { testQueue } from '../core/doctor/queues.js';
import { messageOf } from '../core/util/errors.js';
import { deliver } from '../core/notify/deliver.js';
import { retryDelay } from './retries.js';
import { readSettings } from './settings.js';

const settings = readSettings('notifier');
const telemetry = createTelemetry(settings);
const ports = { table: createTable(settings.table), clock: systemClock, telemetry, sender: createSender(settings) };
const queue = createQueueConsumer(settings.queue);
const processor = new SqsFifoPartialProcessorAsync();

function setAside(record: SQSRecord, reason: string): Promise<void> {
  telemetry.log('error', 'Setting an alert aside', { messageId: record.messageId, reason });
  return queue.setAside(record, reason);
}

async function notify(record: SQSRecord): Promise<void> {
  let envelope: Envelope;
  try {
    envelope = envelopeSchema.parse(JSON.parse(record.body));
  } catch (error) {
    return setAside(record, `malformed alert: ${messageOf(error)}`);
  }
  try {
    await deliver(envelope, ports, settings.destinations);
  } catch (error) {
    const delay = retryDelay(record, error, systemClock.now());
    if (delay === undefined) return setAside(record, `undelivered for a day: ${messageOf(error)}`);
    telemetry.log('warn', 'Will try again', { alert: envelope.alert.id, delay, error: messageOf(error) });
    await queue.postpone(record, delay);
    throw error;
  }
}

export async function handler(batch: SQSEvent, context: Context): Promise<SQSBatchResponse | TestResult[]> {
  if (isForDoctor(batch)) {
    const request = readRequest(batch, 'queue', 'send-test');
    return request.doctor === 'queue'
      ? testQueue('alert', queue.depths())
      : sendTestAlerts(request, ports, settings.destinations);
  }
  try {
    const options = { context, skipGroupOnError: true, throwOnFullBatchFailure: false };
    return await processPartialResponse(batch, notify, processor, options);
  } finally {
    telemetry.flush();
  }
}
