import * as z from 'zod';
import type { Alert } from '../../core/model/alert.js';
import { parseJson } from '../../core/util/json.js';
import { DeliveryError } from '../../core/notify/deliver.js';
import { renderPagerDuty } from '../../core/notify/pagerduty.js';
import { clip, oneLine } from '../../core/util/strings.js';
import { CredentialRefusedError, type CredentialKind } from './credentials.js';
import { baseUrl, post, type Reply } from './http.js';

export const ROUTING_KEY: CredentialKind = {
  description: 'PagerDuty integration key (32 letters and digits)',
  keys: ['routingKey', 'integrationKey', 'key'],
  accepts: (value) => /^[a-z0-9]{32}$/i.test(value),
};

const HOSTS = { us: 'https://events.pagerduty.com', eu: 'https://events.eu.pagerduty.com' };
const refusalSchema = z.object({ errors: z.array(z.string()) });

export function pagerDutyUrl(region: keyof typeof HOSTS): string {
  return `${baseUrl('JOINWATCH_PAGERDUTY_URL', HOSTS[region])}/v2/enqueue`;
}

export async function sendToPagerDuty(url: string, key: string, alert: Alert, timeout: number): Promise<void> {
  for (const event of renderPagerDuty(alert)) {
    const reply = await post({ service: 'PagerDuty', url, json: { routing_key: key, ...event }, timeout });
    if (reply.status !== 202) throw refusal(reply, key);
  }
}

function refusal({ status, body }: Reply, key: string): DeliveryError {
  const errors = refusalSchema.safeParse(parseJson(body)).data?.errors.join('; ');
  const badKey = status === 401 || status === 403 || /routing.key/i.test(errors ?? body.slice(0, 100));
  const why = errors ? clip(oneLine(errors).replace(new RegExp(key, 'gi'), '[key]'), 300) : badKey && 'invalid key';
  const message = `PagerDuty did not accept the event: status ${status}${why ? ` (${why})` : ''}`;
  return badKey ? new CredentialRefusedError(message) : new DeliveryError(message);
}
