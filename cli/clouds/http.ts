// One JSON request to a cloud. No redirect is followed, and no error holds a credential.
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import * as z from 'zod';
import { InputError, ServiceError, type ServiceFault } from '../../lambda/core/util/errors.js';
import { parseJson } from '../../lambda/core/util/json.js';
import { clip, oneLine } from '../../lambda/core/util/strings.js';
import { formatDuration, SECOND } from '../../lambda/core/util/time.js';

const TIMEOUT = 30 * SECOND;
const MAX_REPLY_BYTES = 64 * 2 ** 20;
const HEADERS = { Accept: 'application/json', 'Content-Type': 'application/json', 'User-Agent': 'joinwatch' };
const REFUSALS: Record<number, [ServiceFault, string]> = {
  401: ['denied', 'the credentials were refused'],
  403: ['denied', 'the credentials may not do this'],
  429: ['throttled', 'the rate limit is reached, so try again later'],
};

/** Both clouds put the reason under one key, which Nova names after the status. */
const errorSchema = z.record(z.string(), z.object({ message: z.string() }));

export interface Request extends Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized'> {
  headers?: Record<string, string>;
  /** Makes it a POST. */
  json?: object;
  /** Masked in errors, since a server may quote what it refuses. */
  secret: string;
}

/** Without a final slash. `setting` names it in the error, which must not quote a URL that may hold a password. */
export function asEndpoint(written: string, setting: string): string {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.href.replace(/\/+$/, '');
  throw new InputError(`${setting} must be an https:// or http:// URL, without a user's name in it.`);
}

async function exchange(url: URL, options: RequestOptions, content: string | undefined) {
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    (url.protocol === 'http:' ? http : https).request(url, options, resolve).on('error', reject).end(content),
  );
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_REPLY_BYTES) throw new Error('it is over the limit of 64 MiB');
    chunks.push(chunk);
  }
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    body: parseJson(String(Buffer.concat(chunks))),
  };
}

/** Rejects with a ServiceError, which starts with `action`. */
export async function requestJson<Body>(
  action: string,
  address: string,
  schema: z.ZodType<Body>,
  { json, secret, headers: own, ...tls }: Request,
): Promise<{ body: Body; headers: IncomingHttpHeaders }> {
  const failure = (fault: ServiceFault, detail: string, said = '') =>
    new ServiceError(
      action,
      fault,
      detail + clip(oneLine(said.replaceAll(secret, 'REDACTED')), 300).replace(/^./, ': $&'),
    );
  const [url, signal] = [new URL(address), AbortSignal.timeout(TIMEOUT)];
  const options = { ...tls, signal, method: json ? 'POST' : 'GET', headers: { ...HEADERS, ...own } };
  const { status, headers, body } = await exchange(url, options, json && JSON.stringify(json)).catch(
    ({ message, code }: NodeJS.ErrnoException) => {
      const why = signal.aborted ? `it took over ${formatDuration(TIMEOUT)}` : message || code;
      throw failure('unavailable', `no whole reply came from ${url.origin}`, why);
    },
  );
  if (status >= 300) {
    const other = status < 400 ? 'the reply is a redirect, which is not followed' : 'the request failed';
    const [fault, why] = REFUSALS[status] ?? [status < 500 ? 'refused' : 'unavailable', other];
    const [error] = Object.values(errorSchema.safeParse(body).data ?? {});
    throw failure(fault, `${why} (HTTP ${status} from ${url.origin})`, error?.message);
  }
  const { data, error } = schema.safeParse(body);
  if (!error) return { body: data, headers };
  const why =
    body === undefined
      ? 'it is not JSON, or is cut short'
      : `unexpected ${error.issues[0]?.path.join('.') || 'content'}`;
  throw failure('unavailable', `the reply from ${url.origin} cannot be read`, why);
}
