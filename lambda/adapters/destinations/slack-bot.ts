// One message per incident, edited to show its present state, with each change as a reply.
import * as z from 'zod';
import type { Alert } from '../../core/model/alert.js';
import { parseJson } from '../../core/util/json.js';
import type { Thread } from '../../core/notify/deliver.js';
import type { Depth } from '../../core/report/message/message.js';
import { renderPlainSlack, renderSlack, type SlackMessage } from '../../core/report/message/slack.js';
import type { CredentialKind } from './credentials.js';
import { baseUrl, post } from './http.js';
import { isBadPayload, refusalOf, slackError, type SlackRefusal } from './slack-errors.js';

export const BOT_TOKEN: CredentialKind = {
  description: 'Slack token (xoxb-…)',
  keys: ['botToken', 'slackBotToken', 'token'],
  accepts: (value) => /^xox[!-~]+$/.test(value),
};

/** The parent was deleted, belongs to another app, or is in a channel that we have lost. */
const PARENT_LOST =
  /^(message_not_found|cant_update_message|thread_not_found|cannot_reply_to_message|channel_not_found|is_archived)$/;

const postedSchema = z.object({ ok: z.literal(true), channel: z.string(), ts: z.string() });
const refusedSchema = z.object({ error: z.string() });
type Result = z.infer<typeof postedSchema> | ({ ok: false } & SlackRefusal);

export interface Bot {
  token: string;
  channel: string;
  timeout: number;
}

export async function sendAsBot(bot: Bot, alert: Alert, thread?: Thread): Promise<Thread> {
  if (thread?.channel === bot.channel) {
    const followed = await followUp(bot, alert, thread);
    if (followed.ok) return thread;
    if (!isParentLost(followed)) throw slackError(followed);
  }
  const posted = await write(bot, 'chat.postMessage', { channel: bot.channel }, alert, 'whole');
  if (!posted.ok) throw slackError(posted);
  return { channel: bot.channel, channelId: posted.channel, ts: posted.ts };
}

const isParentLost = (result: Result): boolean => !result.ok && PARENT_LOST.test(result.code ?? '');

// The edit goes first: it is safe to repeat, and a reply would not reveal that the parent is gone.
async function followUp(bot: Bot, alert: Alert, { channelId: channel, ts }: Thread): Promise<Result> {
  const edited = await write(bot, 'chat.update', { channel, ts }, alert, 'whole');
  if (isParentLost(edited)) return edited;
  // A reply is easy to miss, so the channel sees it too if things got worse or the parent is out of date.
  const reply = { channel, thread_ts: ts, reply_broadcast: alert.kind === 'escalated' || !edited.ok };
  return write(bot, 'chat.postMessage', reply, alert, 'follow-up');
}

async function write(bot: Bot, method: string, where: object, alert: Alert, depth: Depth): Promise<Result> {
  async function attempt(message: SlackMessage): Promise<Result> {
    const { status, body } = await post({
      service: 'Slack',
      url: `${baseUrl('JOINWATCH_SLACK_API_URL', 'https://slack.com/api')}/${method}`,
      headers: { authorization: `Bearer ${bot.token}` },
      json: { ...where, ...message },
      timeout: bot.timeout,
    });
    const reply = parseJson(body);
    const posted = postedSchema.safeParse(reply).data;
    return posted ?? { ok: false, ...refusalOf(status, refusedSchema.safeParse(reply).data?.error) };
  }

  const result = await attempt(renderSlack(alert, depth));
  return !result.ok && isBadPayload(result) ? attempt(renderPlainSlack(alert, depth)) : result;
}
