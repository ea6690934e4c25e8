// The one way to call AWS: with a time limit, and with every failure turned into a one-line ServiceError.
import type { FinalizeRequestMiddleware, MiddlewareStack } from '@smithy/types';
import pTimeout from 'p-timeout';
import { ServiceError, type ServiceFault } from '../../core/util/errors.js';
import { formatDuration, SECOND } from '../../core/util/time.js';

const ATTEMPT_TIMEOUT = 4 * SECOND;
/** For all attempts together. A pass's lease outlasts the pass by as much. */
const CALL_TIMEOUT = 10 * SECOND;
const MAX_DETAIL_LENGTH = 500;

export interface ClientOptions {
  region?: string;
  profile?: string;
}

interface ClientConfig extends ClientOptions {
  maxAttempts: number;
  requestHandler: { connectionTimeout: number; requestTimeout: number; throwOnRequestTimeout: boolean };
}

/** For any SDK client's constructor. Left alone, the SDK waits for ever. */
export function clientConfig({ region, profile }: ClientOptions = {}, attemptTimeout = ATTEMPT_TIMEOUT): ClientConfig {
  return {
    ...(region && { region }),
    ...(profile && { profile }),
    maxAttempts: 3,
    requestHandler: { connectionTimeout: 3 * SECOND, requestTimeout: attemptTimeout, throwOnRequestTimeout: true },
  };
}

export interface SendOptions {
  abortSignal: AbortSignal;
}

/** `action` is the IAM action. Hand `options` on to `client.send`, so that nothing is sent after the time limit. */
export async function call<T>(
  action: string,
  ask: (options: SendOptions) => Promise<T>,
  timeout = CALL_TIMEOUT,
): Promise<T> {
  const controller = new AbortController();
  try {
    // A timer as well as a signal: the SDK's own limits cover neither a stalled body nor a slow credential provider.
    const message = new ServiceError(action, 'unavailable', `no reply within ${formatDuration(timeout)}`);
    return await pTimeout(ask({ abortSignal: controller.signal }), { milliseconds: timeout, message });
  } catch (error) {
    controller.abort();
    if (error instanceof ServiceError) throw error;
    const fields = fieldsOf(error);
    // The last attempt's refusal says nothing of an earlier one whose reply was lost.
    const inDoubt = WRITE.test(action) && (fields.$metadata?.attempts ?? 1) > 1;
    throw new ServiceError(action, inDoubt ? 'unavailable' : faultOf(fields), detailOf(fields), { cause: error });
  }
}

/** Any client's command, by the reply that it gets. */
export type Command<Reply> = { resolveMiddleware(...args: never[]): (input: never) => Promise<{ output: Reply }> };
type Client = { send(command: never, options: SendOptions): Promise<unknown> };

/** `call` for a single command. */
export function send<Reply>(client: Client, action: string, command: Command<Reply>, timeout?: number): Promise<Reply> {
  return call(action, (options) => client.send(command as never, options) as Promise<Reply>, timeout);
}

/** Only the service's own error code counts as absence: a proxy's 404 must not become "this role is not mapped". */
export function unlessAbsent<T>(codes: RegExp, reply: Promise<T>): Promise<T | null> {
  return reply.catch((error: Error) => (codes.test(errorCode(error) ?? '') ? null : Promise.reject(error)));
}

/** Keeps the SDK from retrying this command, by handing its retry loop an error that it does not know. */
export function withoutRetry<Input extends object, Output extends object>(
  action: string,
  command: { middlewareStack: MiddlewareStack<Input, Output> },
): void {
  const giveUp: FinalizeRequestMiddleware<Input, Output> = (next) => (request) =>
    next(request).catch((error: unknown) => {
      // No `cause`: the SDK would look into it, and retry after all.
      throw new ServiceError(action, faultOf(fieldsOf(error)), detailOf(fieldsOf(error)));
    });
  command.middlewareStack.add(giveUp, { step: 'finalizeRequest', priority: 'low' });
}

/** The SDK reads a proxy's page, sent with status 200, as a reply without fields. That is not an empty list. */
export function required<T>(action: string, field: string, value: T | undefined): T {
  if (value === undefined) throw new ServiceError(action, 'unavailable', `the reply has no ${field}`);
  return value;
}

interface SdkError {
  name: string;
  message: string;
  code?: string;
  $metadata?: { httpStatusCode?: number; attempts?: number };
}

function fieldsOf(error: unknown): SdkError {
  const { name = 'Error', message = String(error), code, $metadata } = Object(error) as Partial<SdkError>;
  return { name, message, code, $metadata };
}

/** The service's own name for a failure that `call` reported, such as `InvocationDoesNotExist`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof ServiceError && error.cause !== undefined ? fieldsOf(error.cause).name : undefined;
}

const NO_CREDENTIALS = /^(Credentials|Token)?ProviderError$/;
const EXPIRED = /^(ExpiredToken(Exception)?|RequestExpired|TokenRefreshRequired)$/;
const BAD_CREDENTIALS =
  /^(AuthFailure|InvalidClientTokenId|InvalidAccessKeyId|InvalidToken|UnrecognizedClientException|SignatureDoesNotMatch|InvalidSignatureException)$/;
const DENIED = /AccessDenied|^UnauthorizedOperation$|^AuthorizationError/;
const THROTTLED = /Throttl|^(RequestLimitExceeded|TooManyRequests|ProvisionedThroughputExceeded|SlowDown)/;
const NOT_FOUND = /NotFound|^NoSuch|DoesNotExist|NonExistent/;
const WRITE = /:(Put|Delete|Send|Publish)/;

export function isThrottling(error: unknown): boolean {
  return faultOf(fieldsOf(error)) === 'throttled';
}

function faultOf({ name, message, $metadata }: SdkError): ServiceFault {
  const status = $metadata?.httpStatusCode ?? 0;
  if ([NO_CREDENTIALS, EXPIRED, BAD_CREDENTIALS, DENIED].some((pattern) => pattern.test(name))) return 'denied';
  if (THROTTLED.test(name) || status === 429) return 'throttled';
  // Auto Scaling sends this plain refusal with status 500.
  if (name === 'ResourceContentionFault' || message === 'Region is missing') return 'refused';
  if (status < 400 || status >= 500 || status === 408 || name.startsWith('RequestTimeout')) return 'unavailable';
  if (status === 401 || status === 403) return 'denied';
  return NOT_FOUND.test(name) || /No managed instance found/i.test(message) ? 'not-found' : 'refused';
}

function detailOf({ name, message, code, $metadata }: SdkError): string {
  const said = message
    .replace(/Encoded authorization failure message:.*|Deserialization error:.*/s, '')
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, MAX_DETAIL_LENGTH);
  if (NO_CREDENTIALS.test(name)) return `no usable AWS credentials; set AWS_PROFILE or sign in (${said})`;
  if (EXPIRED.test(name)) return `the AWS credentials have expired; sign in again (${name})`;
  if (BAD_CREDENTIALS.test(name)) return `AWS does not accept these credentials (${name})`;
  if (DENIED.test(name)) return `access denied (${said})`;
  if (said === 'Region is missing') return 'no AWS region is set; set AWS_REGION';
  const status = $metadata?.httpStatusCode;
  if (status === undefined) return `no reply (${said || (code ?? name)})`;
  return /^(Unknown|Error|SyntaxError)/.test(name) ? `an unreadable reply with HTTP ${status}` : `${name}: ${said}`;
}
