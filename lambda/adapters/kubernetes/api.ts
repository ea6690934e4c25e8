// Requests to the API server. client-node's generated API classes are not used: they build a model of every field
// of every Node, and read a page that is no list as an empty one.
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import pTimeout from 'p-timeout';
import * as z from 'zod';
import { ClusterError, type ClusterFault } from '../../core/util/errors.js';
import { parseJson } from '../../core/util/json.js';
import { formatDuration, SECOND } from '../../core/util/time.js';
import { parseRetryAfter } from '../retry-after.js';
import type { ApiServer } from './connection.js';

/** For one read of the cluster, with all its pages and retries. */
export const READ_TIMEOUT = 20 * SECOND;
const REQUEST_TIMEOUT = 10 * SECOND;
const RETRY_DELAYS = [200, SECOND];
const RETRIED_STATUSES = new Set([429, 500, 502, 503, 504]);
const RETRIED_CODES = new Set(['ECONNRESET', 'EPIPE', 'EAI_AGAIN']);
/** Our end of TLS is at fault: the wrong CA, the wrong name, or a key that does not load. */
const SETUP_CODES = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERT_SIGNATURE|ALTNAME|^ERR_(OSSL|INVALID)/;
const MAX_BODY_BYTES = 128 * 2 ** 20;
const MAX_PAGE_GUESS = 16 * 2 ** 20;
const HEADERS = { Accept: 'application/json', 'Accept-Encoding': 'gzip', 'User-Agent': 'joinwatch' };

export interface Reply {
  status: number;
  body: Buffer;
  retryAfter?: number;
}

export type Get = (path: string, query?: Record<string, string>) => Promise<Reply>;

/** Sent once: a retry's answer would hide what the first try did. */
export type Write = (method: 'POST' | 'DELETE', path: string, body: object) => Promise<Reply>;

const statusSchema = z.object({ kind: z.literal('Status'), message: z.string(), reason: z.string().optional() });

export const brief = (message: string): string => message.replace(/\s+/g, ' ').trim().slice(0, 400);

/** The API server's own account of a failure, as against a load balancer's. */
export function statusOf(reply: Reply): z.infer<typeof statusSchema> | undefined {
  return statusSchema.safeParse(parseJson(reply.body.toString())).data;
}

const succeeded = ({ status }: Reply): boolean => status >= 200 && status <= 202;

/** The body of a successful reply, if it has the expected shape. */
export function bodyOf<T>(reply: Reply, schema: z.ZodType<T>, what: string): T {
  if (!succeeded(reply)) throw refusal(reply, what);
  const json = parseJson(reply.body.toString());
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const where = parsed.error.issues[0]?.path.join('.');
  const why = json === undefined ? 'it is not JSON' : `unexpected ${where || 'content'}`;
  throw new ClusterError('incomplete', `the Kubernetes API's reply is not a ${what}: ${why}`);
}

function refusal(reply: Reply, what: string): ClusterError {
  const { status } = reply;
  const said = brief(statusOf(reply)?.message ?? '');
  const detail = said ? `HTTP ${status}: ${said}` : `HTTP ${status}`;
  if (status === 401) return new ClusterError('unauthorized', `the Kubernetes API refused our credentials (${detail})`);
  if (status === 403) {
    return new ClusterError('forbidden', `the Kubernetes API denied access (${detail}); apply \`joinwatch rbac\``);
  }
  const fault = status >= 500 ? 'unreachable' : 'incomplete';
  return new ClusterError(fault, `the Kubernetes API did not return the ${what} (${detail})`);
}

function faultOf(code: string): ClusterFault {
  if (code.startsWith('Z_') || code.startsWith('ERR_BUFFER_') || code === 'ERR_OUT_OF_RANGE') return 'incomplete';
  return SETUP_CODES.test(code) ? 'misconfigured' : 'unreachable';
}

async function readBody(response: IncomingMessage): Promise<Buffer> {
  const sent = await buffer(response);
  if (response.headers['content-encoding'] !== 'gzip') return sent;
  // gzip ends with the unpacked size. Room for all of it saves copying megabytes for each page.
  const chunkSize = Math.min(sent.readUInt32LE(sent.length - 4), MAX_PAGE_GUESS) + 1024;
  return gunzipSync(sent, { maxOutputLength: MAX_BODY_BYTES, chunkSize });
}

async function send(url: URL, options: RequestOptions, content?: string): Promise<Reply> {
  const request = (url.protocol === 'http:' ? http : https).request(url, options).end(content);
  const failed = once(request, 'error').then(([error]) => Promise.reject(error as Error));
  request.setTimeout(REQUEST_TIMEOUT, () =>
    request.destroy(new Error(`silent for ${formatDuration(REQUEST_TIMEOUT)}`)),
  );
  const [response] = (await Promise.race([once(request, 'response'), failed])) as [IncomingMessage];
  const body = await Promise.race([readBody(response), failed]);
  return { status: response.statusCode ?? 0, body, retryAfter: parseRetryAfter(response.headers['retry-after']) };
}

async function sendWithRetries(url: URL, options: RequestOptions, deadline: number): Promise<Reply> {
  for (let delay of RETRY_DELAYS) {
    try {
      const reply = await send(url, options);
      delay = Math.max(delay, reply.retryAfter ?? 0);
      // A busy server must not be taken for one that is down, so a wait that cannot end in time is not begun.
      if (!RETRIED_STATUSES.has(reply.status) || Date.now() + delay >= deadline) return reply;
    } catch (error) {
      if (!RETRIED_CODES.has((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
    await sleep(delay, undefined, { signal: options.signal });
  }
  return send(url, options);
}

/** Runs one exchange with the cluster under one time limit. Whatever goes wrong on the way is a ClusterError. */
export async function withApi<T>(
  api: ApiServer,
  use: (get: Get, write: Write) => Promise<T>,
  timeout: number,
): Promise<T> {
  const server = api.url.replace(/\/+$/, '');
  const controller = new AbortController();
  // One connection serves all the pages of a read, and none is left to go stale while Lambda is frozen.
  const agent = Object.assign((api.options.agent as http.Agent | undefined) ?? new https.Agent(), { keepAlive: true });
  const options = { ...api.options, agent, signal: controller.signal, headers: { ...HEADERS, ...api.options.headers } };
  const deadline = Date.now() + timeout;
  async function reach(path: string, exchange: (url: URL) => Promise<Reply>): Promise<Reply> {
    try {
      return await exchange(new URL(server + path));
    } catch (cause) {
      const { code = '', message } = cause as NodeJS.ErrnoException;
      const detail = `cannot read the Kubernetes API at ${server}: ${brief(message) || code}`;
      throw new ClusterError(faultOf(String(code)), detail, { cause });
    }
  }
  const get: Get = (path, query = {}) =>
    reach(`${path}?${new URLSearchParams(query).toString()}`, (url) => sendWithRetries(url, options, deadline));
  const write: Write = (method, path, body) => {
    const content = JSON.stringify(body);
    // Node frames no body of a DELETE by itself, and the preconditions are in the body.
    const framing = { 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(content) };
    return reach(path, (url) =>
      send(url, { ...options, method, headers: { ...options.headers, ...framing } }, content),
    );
  };
  const late = `the Kubernetes API at ${server} did not finish answering within ${formatDuration(timeout)}`;
  try {
    return await pTimeout(use(get, write), { milliseconds: timeout, message: new ClusterError('unreachable', late) });
  } finally {
    controller.abort();
    agent.destroy();
  }
}
