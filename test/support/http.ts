// Loopback HTTP for tests: a server made from one function, and a client that goes nowhere but where it is told.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Received {
  method: string;
  url: URL;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

/** `drop` closes the connection without a reply, `hang` never answers, and `cut` and `stall` do so in mid-body. */
export type Answer =
  | { status?: number; headers?: http.OutgoingHttpHeaders; body?: string | Buffer; ending?: 'cut' | 'stall' }
  | 'drop'
  | 'hang';

export const json = (body: unknown, status = 200, headers = {}) => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(body),
});

export async function serve(answer: (request: Received) => Answer | Promise<Answer>) {
  const server = http.createServer(async (request, response) => {
    try {
      const { method, headers } = request;
      const url = new URL(`http://127.0.0.1${request.url}`);
      const reply = await answer({ method, url, headers, body: await buffer(request) });
      if (reply === 'hang') return;
      if (reply === 'drop') return request.socket.destroy();
      response.writeHead(reply.status ?? 200, reply.headers);
      if (!reply.ending) return response.end(reply.body);
      response.write(reply.body, () => reply.ending === 'cut' && request.socket.destroy());
    } catch (error) {
      response.writeHead(500).end(`the test's server threw: ${error.stack}`);
    }
  });
  // Never close an idle connection just as a client takes it up again.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

export async function request(url: string, options: https.RequestOptions = {}, body?: string | Buffer) {
  const [response] = await once((url.startsWith('https:') ? https : http).request(url, options).end(body), 'response');
  return { status: response.statusCode as number, headers: response.headers, body: await buffer(response) };
}
