// The one way out to Slack, PagerDuty and webhooks. A URL can be the secret, so no error here quotes one.
import { clamp } from 'es-toolkit';
import { DeliveryError } from '../../core/notify/deliver.js';
import { formatDuration, HOUR, MINUTE, SECOND } from '../../core/util/time.js';
import { parseRetryAfter } from '../retry-after.js';

const MAX_REPLY_BYTES = 256 * 1024;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export interface Reply {
  status: number;
  body: string;
}

export interface Request {
  /** For errors. */
  service: string;
  url: string;
  json: unknown;
  headers?: Record<string, string>;
  timeout: number;
}

/** Whether a secret may be sent there. */
export function isSafeUrl(text: string): boolean {
  if (/\s/.test(text) || !URL.canParse(text)) return false;
  const { protocol, hostname, username, password } = new URL(text);
  return !username && !password && (protocol === 'https:' || (protocol === 'http:' && LOOPBACK.test(hostname)));
}

export function baseUrl(variable: string, fallback: string): string {
  const url = process.env[variable]?.trim() || fallback;
  if (!isSafeUrl(url)) throw new DeliveryError(`${variable} must be an https:// URL without a user or password`);
  return url.replace(/\/+$/, '');
}

/** Resolves for a success or a refusal (2xx, 4xx), whose meaning is the caller's to read. */
export async function post({ service, url, json, headers, timeout }: Request): Promise<Reply> {
  let response: Response;
  let body: string;
  try {
    response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json; charset=utf-8', 'user-agent': 'joinwatch', ...headers },
      body: JSON.stringify(json),
      redirect: 'manual',
      signal: AbortSignal.timeout(timeout),
    });
    body = await readStart(response);
  } catch (error) {
    throw new DeliveryError(`${service} ${describeFailure(error, timeout)}`);
  }

  const { status } = response;
  if (status >= 300 && status < 400) {
    throw new DeliveryError(`${service} answered with a redirect (${status}), which is not followed; check the URL`);
  }
  if (status === 429 || status >= 500) {
    const asked = parseRetryAfter(response.headers.get('retry-after')) ?? (status === 429 ? MINUTE : undefined);
    const retryAfter = asked === undefined ? undefined : clamp(asked, SECOND, HOUR);
    const wait = retryAfter === undefined ? '' : `; retry after ${formatDuration(retryAfter)}`;
    throw new DeliveryError(`${service} answered ${status}${wait}`, { retryAfter });
  }
  return { status, body };
}

async function readStart({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) break;
  }
  return Buffer.concat(chunks).toString();
}

function describeFailure(error: unknown, timeout: number): string {
  const { name, cause } = error as { name?: string; cause?: { code?: unknown } };
  if (name === 'TimeoutError') return `did not answer within ${timeout / SECOND} s`;
  const code = typeof cause?.code === 'string' && /^[A-Z0-9_]+$/.test(cause.code) ? ` (${cause.code})` : '';
  return `could not be reached${code}`;
}
