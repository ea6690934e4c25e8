import * as z from 'zod';
import type { Alert } from '../../core/model/alert.js';
import { parseJson } from '../../core/util/json.js';
import type { Depth } from '../../core/report/message/message.js';
import { renderPlainSlack, renderSlack, type SlackMessage } from '../../core/report/message/slack.js';
import type { CredentialKind } from './credentials.js';
import { isSafeUrl, post } from './http.js';
import { isBadPayload, refusalOf, slackError, type SlackRefusal } from './slack-errors.js';

export const WEBHOOK_URL: CredentialKind = {
  description: 'https:// webhook URL',
  keys: ['webhookUrl', 'slackWebhookUrl', 'webhook', 'url'],
  accepts: isSafeUrl,
};

/** How Slack's other URLs refuse a message, even with status 200. */
const apiFailureSchema = z.object({ ok: z.literal(false), error: z.string().optional() });

export async function sendToWebhook(url: string, alert: Alert, depth: Depth, timeout: number): Promise<void> {
  async function attempt({ blocks, ...rest }: SlackMessage): Promise<SlackRefusal | undefined> {
    const json = blocks.length > 0 ? { ...rest, blocks } : rest;
    const { status, body } = await post({ service: 'Slack', url, json, timeout });
    const failure = apiFailureSchema.safeParse(parseJson(body)).data;
    if (failure) return refusalOf(status, failure.error);
    // A web page that answers 200 to anything is a wrong URL or a proxy's log-in, and has delivered nothing.
    return status < 300 && !body.trimStart().startsWith('<') ? undefined : refusalOf(status, body);
  }

  let refusal = await attempt(renderSlack(alert, depth));
  if (refusal && isBadPayload(refusal)) refusal = await attempt(renderPlainSlack(alert, depth));
  if (refusal) throw slackError(refusal);
}
