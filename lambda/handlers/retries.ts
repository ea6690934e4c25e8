// When the notifier tries an alert again.
import type { SQSRecord } from 'aws-lambda';
import { DeliveryError } from '../core/notify/deliver.js';
import { DAY, MINUTE, SECOND } from '../core/util/time.js';

const FIRST_DELAY = 5 * SECOND;
// Above the queue's visibility timeout, so that a day of attempts fits within its receive count.
const LONGEST_DELAY = 5 * MINUTE;

/** Undefined once the alert is a day old: by age, since one that waited behind another has had few attempts. */
export function retryDelay({ attributes }: SQSRecord, error: unknown, now: number): number | undefined {
  if (now - Number(attributes.SentTimestamp) >= DAY) return undefined;
  const backoff = Math.min(FIRST_DELAY * 2 ** (Number(attributes.ApproximateReceiveCount) - 1), LONGEST_DELAY);
  return Math.max(backoff, (error instanceof DeliveryError && error.retryAfter) || 0);
}
