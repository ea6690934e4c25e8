// Posts the event to a receiver of the user's own.
import { createHmac } from 'node:crypto';
import type { Alert } from '../../core/model/alert.js';
import { DeliveryError } from '../../core/notify/deliver.js';
import { renderEvent } from '../../core/notify/event.js';
import { CredentialRefusedError, withCredential, type CredentialKind } from './credentials.js';
import { isSafeUrl, post } from './http.js';

const RECEIVER_URL: CredentialKind = {
  description: 'https:// URL without a user or password',
  keys: ['url', 'webhookUrl'],
  accepts: isSafeUrl,
};

const SIGNING_KEY: CredentialKind = {
  description: 'signing key',
  keys: ['signingKey', 'signingSecret'],
  // One secret may hold both, and the URL must never be taken for the key.
  accepts: (value) => value !== '' && !/^https?:/i.test(value),
};

type Webhook = { secret: string; signingSecret?: string };

export function postEvent({ secret, signingSecret }: Webhook, alert: Alert, timeout: number): Promise<void> {
  const json = renderEvent(alert).detail;
  const send = (headers?: Record<string, string>) =>
    withCredential(secret, RECEIVER_URL, async (url) => {
      const { status } = await post({ service: 'The webhook', url, json, headers, timeout });
      if (status < 300) return;
      // The reply is left out: it can repeat the URL.
      const message = `The webhook did not accept the event: status ${status}`;
      if (![401, 403, 404, 410].includes(status)) throw new DeliveryError(message);
      const mayBeKey = signingSecret !== undefined && status < 404;
      throw new CredentialRefusedError(
        mayBeKey ? `${message} (it may expect another key than ${signingSecret})` : message,
      );
    });
  if (signingSecret === undefined) return send();
  return withCredential(signingSecret, SIGNING_KEY, (key) =>
    send({ 'x-joinwatch-signature': `sha256=${createHmac('sha256', key).update(JSON.stringify(json)).digest('hex')}` }),
  );
}
