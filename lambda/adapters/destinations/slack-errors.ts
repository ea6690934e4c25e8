// What Slack's error codes mean, for webhooks and the Web API alike.
import { DeliveryError } from '../../core/notify/deliver.js';
import { MINUTE } from '../../core/util/time.js';
import { CredentialRefusedError } from './credentials.js';

const BAD_PAYLOAD = /^(invalid_(payload|blocks|blocks_format|attachments|arguments)|msg_(blocks_)?too_long|no_text)$/;
const BAD_TOKEN =
  /^(invalid_auth|not_authed|token_(revoked|expired)|account_inactive|missing_scope|not_allowed_token_type)$/;

const ADVICE = new Map([
  ['not_in_channel', 'invite the app to the channel'],
  ['channel_not_found', 'check the channel, and invite the app if it is private'],
  ['channel_is_archived', 'the channel is archived'],
  ['is_archived', 'the channel is archived'],
  ['missing_scope', 'the token needs chat:write'],
  ['action_prohibited', 'a workspace admin restricts posting there'],
  ['no_service', 'the webhook was removed or disabled'],
]);

export interface SlackRefusal {
  status: number;
  code?: string;
}

/** Anything but a bare code is dropped: a proxy's error page can repeat the request, secret and all. */
export function refusalOf(status: number, text: string | undefined): SlackRefusal {
  return { status, code: text?.trim().match(/^[a-z_]{1,60}$/)?.[0] };
}

export function isBadPayload({ status, code = '' }: SlackRefusal): boolean {
  return status === 400 || status === 413 || BAD_PAYLOAD.test(code);
}

export function slackError({ status, code }: SlackRefusal): DeliveryError {
  const advice = ADVICE.get(code ?? '');
  const what = code ?? `status ${status}`;
  const message = `Slack did not accept the message: ${what}${advice ? ` (${advice})` : ''}`;
  if (code === 'ratelimited' || code === 'rate_limited') return new DeliveryError(message, { retryAfter: MINUTE });
  // A webhook is its own credential, and is tied to its channel.
  const refused = [401, 403, 404, 410].includes(status) || BAD_TOKEN.test(code ?? '');
  return refused ? new CredentialRefusedError(message) : new DeliveryError(message);
}
