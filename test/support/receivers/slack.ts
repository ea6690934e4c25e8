// Stand-ins for a Slack incoming webhook and for the Web API, with Slack's limits.
import * as z from 'zod';
import { rateLimit, startServer } from './server.js';

const text = (most: number) =>
  z.object({
    type: z.enum(['mrkdwn', 'plain_text']),
    text: z.string().min(1).max(most),
    verbatim: z.boolean().optional(),
  });

const blockSchema = z.discriminatedUnion('type', [
  z
    .object({ type: z.literal('section'), text: text(3000).optional(), fields: z.array(text(2000)).max(10).optional() })
    .refine((block) => block.text ?? block.fields),
  z.object({ type: z.literal('header'), text: text(150).extend({ type: z.literal('plain_text') }) }),
  z.object({ type: z.literal('context'), elements: z.array(text(3000)).min(1).max(10) }),
  z.object({ type: z.literal('divider') }),
]);

/** The error code with which Slack would refuse this message, if any. */
export function slackRefusal(message, textLimit = 40_000): string | undefined {
  if (typeof message !== 'object' || message === null) return 'invalid_payload';
  if (!z.array(blockSchema).max(50).optional().safeParse(message.blocks).success) return 'invalid_blocks';
  if (!message.text && !message.blocks?.length) return 'no_text';
  if (message.text?.length > textLimit) return 'msg_too_long';
}

/** Every piece of text that a reader sees. */
export function textsOf(message): string[] {
  const parts = (message.blocks ?? []).flatMap((block) => [block.text, ...(block.elements ?? block.fields ?? [])]);
  return [message.text, ...parts.map((part) => part?.text)].filter((piece) => piece !== undefined);
}

/** Slack takes about a message a second, and tolerates a `burst`. */
export async function startSlackWebhook({ burst = 20 } = {}) {
  const messages = [];
  const throttle = rateLimit(burst, 1);
  const path = '/services/T0000/B0000/loopbackWebhookSecret';
  const server = await startServer((request) => {
    if (request.path !== path) return { status: 404, body: 'no_service' };
    const throttled = throttle();
    if (throttled) return throttled;
    const refusal = slackRefusal(request.json);
    if (refusal) return { status: 400, body: refusal };
    messages.push(request.json);
    return { status: 200, body: 'ok' };
  });
  return { ...server, url: server.origin + path, messages };
}

/** Set JOINWATCH_SLACK_API_URL to `url`. `messages` holds each message as last edited; remove one to delete it. */
export async function startSlackApi({ token = 'xoxb-loopback', channels = ['#alerts'], burst = 20 } = {}) {
  const messages = [];
  const throttle = rateLimit(burst, 1);
  const ids = channels.map((_, index) => `C000${index}`);
  const refuse = (error: string) => ({ status: 200, body: { ok: false, error } });
  const accept = ({ channel, ts }) => ({ status: 200, body: { ok: true, channel, ts } });
  let posted = 0;

  function postMessage(message) {
    const channel = ids.find((id, index) => [id, channels[index]].includes(message.channel));
    if (!channel) return refuse('channel_not_found');
    messages.push({ ...message, channel, ts: `1700000000.${String(++posted).padStart(6, '0')}`, edits: 0 });
    return accept(messages.at(-1));
  }

  // Unlike chat.postMessage, this takes only a channel's id, and keeps the blocks unless it is given others.
  function update(message) {
    if (!ids.includes(message.channel)) return refuse('channel_not_found');
    const stored = messages.find(({ channel, ts }) => channel === message.channel && ts === message.ts);
    return stored ? accept(Object.assign(stored, message, { edits: stored.edits + 1 })) : refuse('message_not_found');
  }

  const server = await startServer(({ path, headers, json }) => {
    const method = { '/api/chat.postMessage': postMessage, '/api/chat.update': update }[path];
    if (!method) return refuse('unknown_method');
    if (headers.authorization !== `Bearer ${token}`) return refuse('invalid_auth');
    const refusal = slackRefusal(json, method === update ? 4000 : undefined);
    return throttle() ?? (refusal ? refuse(refusal) : method(json));
  });
  return { ...server, url: `${server.origin}/api`, token, messages };
}
