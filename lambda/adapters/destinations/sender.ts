import type { Sender } from '../../core/notify/deliver.js';
import { SECOND } from '../../core/util/time.js';
import { withCredential } from './credentials.js';
import { createEmitter } from './eventbridge.js';
import { pagerDutyUrl, ROUTING_KEY, sendToPagerDuty } from './pagerduty.js';
import { BOT_TOKEN, sendAsBot, sendToWebhook, WEBHOOK_URL } from './slack.js';
import { createPublisher } from './sns.js';
import { postEvent } from './webhook.js';

export interface SenderOptions {
  /** The stack's own topic. */
  topicArn: string;
  /** For each request, in milliseconds. */
  timeout?: number;
}

export function createSender({ topicArn, timeout = 8 * SECOND }: SenderOptions): Sender {
  const publish = createPublisher(timeout);
  const emit = createEmitter(timeout);

  return {
    async send(destination, alert, heard) {
      const depth = heard && !heard.resolved ? 'follow-up' : 'whole';
      switch (destination.type) {
        case 'slack-webhook':
          return withCredential(destination.secret, WEBHOOK_URL, (url) => sendToWebhook(url, alert, depth, timeout));
        case 'slack-bot':
          return withCredential(destination.secret, BOT_TOKEN, (token) =>
            sendAsBot({ token, channel: destination.channel, timeout }, alert, depth, heard?.thread),
          );
        case 'pagerduty':
          return withCredential(destination.secret, ROUTING_KEY, (key) =>
            sendToPagerDuty(pagerDutyUrl(destination.region), key, alert, timeout),
          );
        case 'webhook':
          return postEvent(destination, alert, timeout);
        case 'sns':
          return publish({ ...destination, topicArn: destination.topicArn ?? topicArn }, alert, depth);
        case 'eventbridge':
          return emit(destination.busName, alert);
      }
    },
  };
}
