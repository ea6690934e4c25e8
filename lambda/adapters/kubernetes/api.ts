// GETs against the API server. client-node supplies TLS, proxies and credentials. Its generated API classes are
// left out: they build a model of every field of every Node, and read a page that is no list as an empty one.
import http, { type Agent, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import type { KubeConfig } from '@kubernetes/client-node';
import * as z from 'zod';
import { ClusterError, type ClusterFault } from '../../core/util/errors.js';
import { formatDuration, SECOND } from '../../core/util/time.js';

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
const MAX_MESSAGE_LENGTH = 400;

export interface Reply {
  status: number;
  body: Buffer;
}

export type Get = (path: string, query?: Record<string, string>) => Promise<Reply>;

const statusSchema = z.object({ kind: z.literal('Status'), message: z.string(), reason: z.string().optional() });

function jsonOf({ body }: Reply): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

/** The API server's own account of a failure, as against a load balancer's. */
export function statusOf(reply: Reply): z.infer<typeof statusSchema> | undefined {
  return statusSchema.safeParse(jsonOf(reply)).data;
}

/** The body of a successful reply, if it has the expected shape. */
export function bodyOf<T>(reply: Reply, schema: z.ZodType<T>, what: string): T {
  if (reply.status !== 200) throw refusal(reply, what);
  const json = jsonOf(reply);
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const where = parsed.error.issues[0]?.path.join('.');
  const why = json === undefined ? 'it is not JSON' : `unexpected ${where || 'content'}`;
  throw new ClusterError('incomplete', `the Kubernetes API's reply is not a ${what}: ${why}`);
}

function refusal(reply: Reply, what: string): ClusterError {
  const { status } = reply;
  const said = statusOf(reply)?.message.replace(/\s+/g, ' ').slice(0, MAX_MESSAGE_LENGTH);
  const detail = said ? `HTTP ${status}: ${said}` : `HTTP ${status}`;
  if (status === 401) return new ClusterError('unauthorized', `the Kubernetes API refused our credentials (${detail})`);
  if (status === 403) {
    return new ClusterError('forbidden', `the Kubernetes API denied access (${detail}); apply \`joinwatch rbac\``);
  }
  const fault = status >= 500 ? 'unreachable' : 'incomplete';
  return new ClusterError(fault, `the Kubernetes API did not return the ${what} (${detail})`);
}

function fieldsOf(error: unknown): { code: string; message: string } {
  const { code = '', message = '' } = Object(error) as Partial<NodeJS.ErrnoException>;
  return { code: String(code), message: message.replace(/\s+/g, ' ').trim().slice(0, MAX_MESSAGE_LENGTH) };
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

function send(url: URL, options: RequestOptions): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'http:' ? http : https).get(url, options, (response) => {
      readBody(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), reject);
    });
    request.on('error', reject);
    request.setTimeout(REQUEST_TIMEOUT, () => {
      request.destroy(new Error(`silent for ${formatDuration(REQUEST_TIMEOUT)}`));
    });
  });
}

async function sendWithRetries(url: URL, options: RequestOptions): Promise<Reply> {
  for (const delay of RETRY_DELAYS) {
    try {
      const reply = await send(url, options);
      if (!RETRIED_STATUSES.has(reply.status)) return reply;
    } catch (error) {
      if (!RETRIED_CODES.has(fieldsOf(error).code)) throw error;
    }
    await sleep(delay, undefined, { signal: options.signal });
  }
  return send(url, options);
}

async function requestOptions(config: KubeConfig, signal: AbortSignal): Promise<RequestOptions> {
  const options: RequestOptions = {
    signal,
    headers: { Accept: 'application/json', 'Accept-Encoding': 'gzip', 'User-Agent': 'joinwatch' },
  };
  try {
    await config.applyToHTTPSOptions(options);
  } catch (error) {
    throw new ClusterError('misconfigured', `the kubeconfig's credentials cannot be used: ${fieldsOf(error).message}`);
  }
  // One connection serves all the pages of a read, and none is left to go stale while Lambda is frozen.
  const agent = Object.assign(options.agent as Agent, { keepAlive: true });
  signal.addEventListener('abort', () => agent.destroy());
  return options;
}

/** Runs one read of the cluster under one time limit. Whatever goes wrong on the way is a ClusterError. */
export async function withApi<T>(config: KubeConfig, read: (get: Get) => Promise<T>, timeout: number): Promise<T> {
  const server = (config.getCurrentCluster()?.server ?? '').replace(/\/+$/, '');
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    const message = `the Kubernetes API at ${server} did not finish answering within ${formatDuration(timeout)}`;
    timer = setTimeout(() => reject(new ClusterError('unreachable', message)), timeout);
  });
  let options: Promise<RequestOptions> | undefined;
  const get: Get = async (path, query = {}) => {
    const prepared = await (options ??= requestOptions(config, controller.signal));
    try {
      const url = new URL(server + path);
      url.search = new URLSearchParams(query).toString();
      return await sendWithRetries(url, prepared);
    } catch (error) {
      const { code, message } = fieldsOf(error);
      const detail = `cannot read the Kubernetes API at ${server}: ${message || code}`;
      throw new ClusterError(faultOf(code), detail, { cause: error });
    }
  };
  try {
    return await Promise.race([read(get), expiry]);
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}
