// What the receivers share: a loopback server that keeps its requests and can be told to misbehave.
import { serve } from '../http.js';

export interface Received {
  path: string;
  headers: Record<string, string | string[] | undefined>;
  body: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  json: any;
}

export interface Answer {
  status: number;
  body?: string | object;
  headers?: Record<string, string>;
  ending?: 'cut' | 'stall';
}

/** `hang` never answers, `drop` closes the connection, `usual` leaves the request to the receiver. */
export type Mishap = Answer | (() => Promise<Answer>) | 'hang' | 'drop' | 'usual';

export async function startServer(handle: (request: Received) => Answer) {
  const requests: Received[] = [];
  const script: Mishap[] = [];
  const server = await serve(async ({ url, headers, body }) => {
    const request = { path: url.pathname, headers, body: String(body), json: parse(String(body)) };
    requests.push(request);
    const next = script.shift() ?? 'usual';
    if (next === 'hang' || next === 'drop') return next;
    const answer = next === 'usual' ? handle(request) : typeof next === 'function' ? await next() : next;
    return { ...answer, body: typeof answer.body === 'object' ? JSON.stringify(answer.body) : answer.body };
  });
  return {
    origin: server.url,
    requests,
    /** Answers the next requests like this, one each. */
    answerNext: (...mishaps: Mishap[]) => void script.push(...mishaps),
    close: server.stop,
  };
}

/** Allows `burst` requests at once and `perSecond` thereafter; answers 429 to the rest. */
export function rateLimit(burst: number, perSecond: number): () => Answer | undefined {
  let allowance = burst;
  let last = Date.now();
  return () => {
    allowance = Math.min(burst, allowance + ((Date.now() - last) / 1000) * perSecond);
    last = Date.now();
    if (allowance < 1) return { status: 429, headers: { 'retry-after': String(Math.ceil(1 / perSecond)) } };
    allowance -= 1;
  };
}

function parse(body: string) {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
