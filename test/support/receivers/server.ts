// What the receivers share: a loopback server that keeps its requests and can be told to misbehave.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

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
}

/** `hang` never answers, `drop` closes the connection, `usual` leaves the request to the receiver. */
export type Mishap = Answer | (() => Promise<Answer>) | 'hang' | 'drop' | 'usual';

export async function startServer(handle: (request: Received) => Answer) {
  const requests: Received[] = [];
  const script: Mishap[] = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    const request = { path: incoming.url ?? '', headers: incoming.headers, body, json: parse(body) };
    requests.push(request);
    const next = script.shift() ?? 'usual';
    if (next === 'hang') return;
    if (next === 'drop') return void incoming.socket.destroy();
    const answer = next === 'usual' ? handle(request) : typeof next === 'function' ? await next() : next;
    response.writeHead(answer.status, answer.headers);
    response.end(typeof answer.body === 'object' ? JSON.stringify(answer.body) : answer.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** Answers the next requests like this, one each. */
    answerNext: (...mishaps: Mishap[]) => void script.push(...mishaps),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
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
