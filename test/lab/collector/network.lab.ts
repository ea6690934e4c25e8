// The guest's real curl and openssl, against servers that the tests start on its gateway.
import { once } from 'node:events';
import { createServer as createHttpsServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { diagnose } from '../../../lambda/core/diagnosis/diagnose.js';
import { certificate, collect, entries, failedDownload, GEO_BODY, kubeconfig, machine, resolving } from './machine.js';

const GATEWAY = '10.0.1.1';
const identity = certificate('/CN=server', `IP:${GATEWAY},DNS:dl.example.com`);
const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close()));

async function listen(server) {
  servers.push(server.listen(0, GATEWAY));
  await once(server, 'listening');
  return server.address().port;
}

const apiServer = () => listen(createHttpsServer(identity, (_, response) => response.writeHead(401).end()));

async function closedPort() {
  const port = await listen(createTcpServer());
  await once(servers.pop().close(), 'close');
  return port;
}

function probeApi(port, { authority = identity.cert, files, ...rest } = {}) {
  const server = `https://${GATEWAY}:${port}`;
  return collect({
    files: { '/var/lib/kubelet/kubeconfig': kubeconfig({ server, 'certificate-authority-data': authority }), ...files },
    programs: { curl: 'exec /usr/bin/curl "$@"', openssl: 'exec /usr/bin/openssl "$@"' },
    ...rest,
  });
}

describe('the API probe', () => {
  it('verifies the certificate, and does not report an anonymous 401', async () => {
    const port = await apiServer();
    const { text } = await probeApi(port);
    expect(text.probe).toBe(`api https://${GATEWAY}:${port}: TCP and TLS ok, certificate verified\n`);
  });

  it('shows a certificate from another authority', async () => {
    const { text, sources } = await probeApi(await apiServer(), { authority: certificate('/CN=other').cert });
    expect(text.probe).toContain('curl: (60)');
    expect(diagnose({ sources }).cause).toBe('tls-untrusted');
  });

  it.each([[[]], [['curl']]])('shows a refused connection, without %j', async (without) => {
    const { sources } = await probeApi(await closedPort(), { without });
    expect(diagnose({ sources }).cause).toBe('apiserver-down');
  });

  it.each([[[]], [['curl']]])('shows a server that never answers, without %j', async (without) => {
    const { sources } = await probeApi(await listen(createTcpServer((socket) => socket.resume())), { without });
    expect(diagnose({ sources }).cause).toBe('api-unreachable');
  });

  it('shakes hands with openssl when there is no curl', async () => {
    const { text } = await probeApi(await apiServer(), { without: ['curl'] });
    expect(text.probe).toContain('TCP and TLS ok, certificate not checked');
  });

  it('reports a gap with neither tool', async () => {
    const { why } = await probeApi(await apiServer(), { without: ['curl', 'openssl'] });
    expect(why).toContain('Neither curl nor openssl');
  });

  it('takes no failure for evidence on a machine that uses a proxy', async () => {
    const files = { '/etc/systemd/system/kubelet.service.d/proxy.conf': 'Environment="HTTPS_PROXY=http://proxy:3128"' };
    const { text, why } = await probeApi(await closedPort(), { files });
    expect(text.probe).toBeUndefined();
    expect(why).toContain('uses a proxy');
  });
});

describe('the download probe', () => {
  it('asks for the first bytes without the credentials in .curlrc or .netrc, and stops an endless body', async () => {
    const requests = [];
    const port = await listen(
      createHttpsServer(identity, (request, response) => {
        requests.push({ url: request.url, ...request.headers });
        response.writeHead(403).write(GEO_BODY);
        const pour = () => response.write(' '.repeat(65_536), (error) => error || setImmediate(pour));
        pour();
      }),
    );
    const url = `https://dl.example.com:${port}/cni.tgz`;
    const host = machine({
      journal: { 'kops-configuration': entries('nodeup', [failedDownload(`${url}?token=abc`)]) },
      home: {
        'ca.pem': identity.cert,
        '.curlrc': 'netrc\nheader = "X-From-Curlrc: yes"\n',
        '.netrc': 'default login me password pw\n',
      },
      programs: {
        getent: resolving({ 'dl.example.com': '93.184.216.34' }),
        curl: `exec /usr/bin/curl "$@" --cacert "$HOME/ca.pem" --connect-to ::${GATEWAY}:${port}`,
      },
    });
    const { text } = await host.collect();
    expect(requests).toEqual([
      {
        url: '/cni.tgz',
        host: `dl.example.com:${port}`,
        range: 'bytes=0-1023',
        accept: '*/*',
        'user-agent': expect.any(String),
      },
    ]);
    expect(text.probe).toContain(GEO_BODY);
  });
});
