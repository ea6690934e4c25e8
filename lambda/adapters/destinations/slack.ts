// A webhook can only post. A bot keeps one message per incident, edits it to show the present state, and replies to it.
import * as z from 'zod';
import type { Alert } from '../../core/model/alert.js';
import { DeliveryError } from '../../core/notify/deliver.js';
import type { Thread } from '../../core/store/formats.js';
import type { Depth } from '../../core/report/message/message.js';
import { renderPlainSlack, renderSlack, type SlackMessage } from '../../core/report/message/slack.js';
import { parseJson } from '../../core/util/json.js';
import { MINUTE } from '../../core/util/time.js';
import { CredentialRefusedError, type CredentialKind } from './credentials.js';
import { baseUrl, isSafeUrl, post } from './http.js';

export const WEBHOOK_URL: CredentialKind = {
  description: 'https:// webhook URL',
  keys: ['webhookUrl', 'slackWebhookUrl', 'webhook', 'url'],
  accepts: isSafeUrl,
};

export const BOT_TOKEN: CredentialKind = {
  description: 'Slack token (xoxb-…)',
  keys: ['botToken', 'slackBotToken', 'token'],
  accepts: (value) => /^xox[!-~]+$/.test(value),
};

const BAD_PAYLOAD = /^(invalid_(payload|blocks|blocks_format|attachments|arguments)|msg_(blocks_)?too_long|no_text)$/;
const BAD_TOKEN =
  /^(invalid_auth|not_authed|token_(revoked|expired)|account_inactive|missing_scope|not_allowed_token_type)$/;
/** The parent was deleted, belongs to another app, or is in a channel that we have lost. */
const PARENT_LOST =
  /^(message_not_found|cant_update_message|thread_not_found|cannot_reply_to_message|channel_not_found|is_archived)$/;

const ADVICE = new Map([
  ['not_in_channel', 'invite the app to the channel'],
  ['channel_not_found', 'check the channel, and invite the app if it is private'],
  ['channel_is_archived', 'the channel is archived'],
  ['is_archived', 'the channel is archived'],
  ['missing_scope', 'the token needs chat:write'],
  ['action_prohibited', 'a workspace admin restricts posting there'],
  ['no_service', 'the webhook was removed or disabled'],
]);

const postedSchema = z.object({ ok: z.literal(true), channel: z.string(), ts: z.string() });
/** How the Web API refuses a message, even with status 200. */
const refusedSchema = z.object({ ok: z.literal(false), error: z.string().default('') });

type Refusal = { ok: false; status: number; code: string };

/** Anything but a bare code is dropped: a proxy's error page can repeat the request, secret and all. */
function refusalOf(status: number, text = ''): Refusal {
  return { ok: false, status, code: /^[a-z_]{1,60}$/.exec(text.trim())?.[0] ?? '' };
}

function errorFor({ status, code }: Refusal): DeliveryError {
  const advice = ADVICE.get(code);
  const message = `Slack did not accept the message: ${code || `status ${status}`}${advice ? ` (${advice})` : ''}`;
  if (/^rate_?limited$/.test(code)) return new DeliveryError(message, { retryAfter: MINUTE });
  // A webhook is its own credential, and is tied to its channel.
  const refused = [401, 403, 404, 410].includes(status) || BAD_TOKEN.test(code);
  return refused ? new CredentialRefusedError(message) : new DeliveryError(message);
}

type Write<Sent> = (message: SlackMessage) => Promise<Sent | Refusal>;

/** If Slack refuses the blocks, the alert goes again as plain text. */
async function write<Sent extends { ok: true }>(alert: Alert, depth: Depth, attempt: Write<Sent>) {
  const result = await attempt(renderSlack(alert, depth));
  const isBadPayload = !result.ok && ([400, 413].includes(result.status) || BAD_PAYLOAD.test(result.code));
  return isBadPayload ? attempt(renderPlainSlack(alert, depth)) : result;
}

export async function sendToWebhook(url: string, alert: Alert, depth: Depth, timeout: number): Promise<void> {
  const result = await write(alert, depth, async ({ blocks, ...rest }) => {
    const json = blocks.length > 0 ? { ...rest, blocks } : rest;
    const { status, body } = await post({ service: 'Slack', url, json, timeout });
    const refused = refusedSchema.safeParse(parseJson(body)).data;
    // A web page that answers 200 to anything is a wrong URL or a proxy's log-in, and has delivered nothing.
    const delivered = !refused && status < 300 && !body.trimStart().startsWith('<');
    return delivered ? { ok: true as const } : refusalOf(status, refused?.error ?? body);
  });
  if (!result.ok) throw errorFor(result);
}

type Bot = { token: string; channel: string; timeout: number };

export async function sendAsBot(
  { token, channel, timeout }: Bot,
  alert: Alert,
  replyDepth: Depth,
  thread?: Thread,
): Promise<Thread> {
  const callApi = (method: string, where: object, depth: Depth) =>
    write<z.infer<typeof postedSchema>>(alert, depth, async (message) => {
      const url = `${baseUrl('JOINWATCH_SLACK_API_URL', 'https://slack.com/api')}/${method}`;
      const headers = { authorization: `Bearer ${token}` };
      const { status, body } = await post({ service: 'Slack', url, headers, json: { ...where, ...message }, timeout });
      const reply = parseJson(body);
      return postedSchema.safeParse(reply).data ?? refusalOf(status, refusedSchema.safeParse(reply).data?.error);
    });

  if (thread?.channel === channel) {
    // The edit goes first: it is safe to repeat, and a reply would not reveal that the parent is gone.
    const edited = await callApi('chat.update', { channel: thread.channelId, ts: thread.ts }, 'whole');
    if (edited.ok || !PARENT_LOST.test(edited.code)) {
      // A reply is easy to miss, so the channel also sees one that calls for someone, or that the parent does not show.
      const isReopened = replyDepth === 'whole' && alert.kind !== 'resolved';
      const reply_broadcast = alert.kind === 'escalated' || alert.reminder || isReopened || !edited.ok;
      const where = { channel: thread.channelId, thread_ts: thread.ts, reply_broadcast };
      const replied = await callApi('chat.postMessage', where, replyDepth);
      if (replied.ok) return thread;
      if (!PARENT_LOST.test(replied.code)) throw errorFor(replied);
    }
  }
  const posted = await callApi('chat.postMessage', { channel }, 'whole');
  if (!posted.ok) throw errorFor(posted);
  return { channel, channelId: posted.channel, ts: posted.ts };
}
