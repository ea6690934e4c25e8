// The mock hosts that a guest talks to: instance metadata, and a web server whose paths say how they fail.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { cached } from './guest.js';

const WEB = '93.184.216.34';
const FILE = 'The contents of a download.\n'.repeat(100);
export const FILE_HASH = createHash('sha256').update(FILE).digest('hex');

type Reply = [status: number, body: string];

/** By the first part of a path. `tries` counts the requests for that path, from 1. */
const DOWNLOADS: Record<string, (tries: number) => Reply> = {
  stable: () => [200, FILE],
  busy: (tries) => (tries < 3 ? [503, 'Service Unavailable'] : [200, FILE]),
  flaky: (tries) => [200, tries < 2 ? FILE.slice(9) : FILE],
  altered: () => [200, FILE.slice(9)],
  debian: () => [503, 'Service Unavailable'],
  private: () => [403, '<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>'],
  regional: () => [403, '<Error><Details>This service is not available in your location</Details></Error>'],
};

export const SCRIPT_PATH = '/var/lib/cloud/instance/scripts/part-001';

/** Waits to be replaced by a boot's own script, so that all boots can resume from one saved guest. */
const USER_DATA = `#!/bin/bash
mkfifo /run/lab-script
read -r </run/lab-script
exec ${SCRIPT_PATH}
`;

export async function startHosts(stops: (() => unknown)[]) {
  const metadata = {
    'api/token': 'lab',
    'user-data': USER_DATA,
    'meta-data/': 'instance-id\nlocal-hostname\npublic-keys/',
    'meta-data/instance-id': 'i-0123456789abcdef0',
    'meta-data/local-hostname': 'ip-10-0-1-5',
    'meta-data/public-keys/': '0=lab',
    'meta-data/public-keys/0/openssh-key': readFileSync(cached('ssh-key.pub'), 'utf8'),
    'dynamic/instance-identity': 'document',
    'dynamic/instance-identity/document': '{ "region": "us-east-1" }',
  };
  function describe(path: string): Reply {
    const value = metadata[path.replace(/^\/[^/]*\//, '')];
    return value === undefined ? [404, 'Not Found'] : [200, value];
  }

  const tries = new Map<string, number>();
  function download(path: string): Reply {
    tries.set(path, (tries.get(path) ?? 0) + 1);
    return DOWNLOADS[path.split('/')[1]]?.(tries.get(path)) ?? [404, 'Not Found'];
  }

  async function listen(server: http.Server, address: string, port: number, answer: (path: string) => Reply) {
    server.on('request', ({ url }, response) => {
      const [status, body] = answer(url);
      response.writeHead(status, { connection: 'close' }).end(body);
    });
    await once(server.listen(port, address), 'listening');
    stops.push(() => server.close().closeAllConnections());
  }

  const identity = { key: readFileSync(cached('web.key')), cert: readFileSync(cached('web.crt')) };
  await listen(http.createServer(), '10.0.0.254', 80, describe);
  await listen(http.createServer(), WEB, 80, download);
  await listen(https.createServer(identity), WEB, 443, download);
}
