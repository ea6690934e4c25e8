// EC2's request quota is the account's, and the user's autoscaler needs it most just when joinwatch is busiest.
import { setTimeout as sleep } from 'node:timers/promises';
import { EC2Client } from '@aws-sdk/client-ec2';
import { ServiceError } from '../../core/util/errors.js';
import { MINUTE, SECOND } from '../../core/util/time.js';
import { clientConfig, isThrottling, type ClientOptions } from './call.js';
import { TokenBucket } from './token-bucket.js';

/** AWS's default for each Describe* and Get* action, per account and region. */
const QUOTA = { burst: 100, perSecond: 20 };
/** What all of a stack's reconcilers may use together. */
const QUOTA_FRACTION = 1 / 4;
const MAX_WAIT = 8 * SECOND;
/** A page of 1,000 instances takes EC2 several seconds. */
const ATTEMPT_TIMEOUT = 15 * SECOND;
export const EC2_CALL_TIMEOUT = 20 * SECOND;

export interface Ec2Options extends ClientOptions {
  /** How many clusters the stack watches: each gets an equal part of the rate. */
  clusters?: number;
}

export function createEc2Client(options: Ec2Options = {}): EC2Client {
  const perSecond = (QUOTA.perSecond * QUOTA_FRACTION) / Math.max(1, options.clusters ?? 1);
  // A pass makes its requests together, so it may spend at once what it saved since the last. Were the burst divided
  // too, one failing cluster among ten idle ones could not read its consoles.
  const burst = Math.max(1, Math.min(QUOTA.burst * QUOTA_FRACTION, (perSecond * MINUTE) / SECOND));
  const buckets = new Map<string, TokenBucket>();
  const client = new EC2Client(clientConfig(options, ATTEMPT_TIMEOUT));
  client.middlewareStack.add(
    (next, { commandName = '' }) =>
      async (request) => {
        const action = `ec2:${commandName.replace(/Command$/, '')}`;
        const bucket = buckets.get(action) ?? new TokenBucket(burst, perSecond);
        buckets.set(action, bucket);
        const wait = bucket.reserve(Date.now(), MAX_WAIT);
        if (wait === undefined) {
          throw new ServiceError(action, 'throttled', "held back, to leave the account's EC2 request quota to others");
        }
        if (wait > 0) await sleep(wait);
        try {
          const reply = await next(request);
          bucket.speedUp();
          return reply;
        } catch (error) {
          if (isThrottling(error)) bucket.slowDown(Date.now());
          throw error;
        }
      },
    // Inside the SDK's retry loop, so that retries are counted too.
    { name: 'rateLimit', step: 'finalizeRequest', priority: 'low' },
  );
  return client;
}
