import {
  calling,
  curlAnswering,
  entries,
  failedDownload,
  GEO_BODY,
  machine,
  REGISTERED,
  resolving,
} from './machine.js';

// No connection is opened here: curl and the resolver are stand-ins that record their arguments.
const PUBLIC = '93.184.216.34';
const FILE = 'https://dl.example.com/cni.tgz';
const refusal = (body = GEO_BODY) => `HTTP/2 403\r\nset-cookie: id=private\r\n\r\n${body}`;
const redirect = (location) => `HTTP/1.1 302 Found\r\nLocation: ${location}\r\n\r\n`;

async function probe({ url = FILE, log = [failedDownload(url)], names, responses = [refusal()], ...rest } = {}) {
  const host = machine({
    ...rest,
    journal: { 'kops-configuration': entries('nodeup', log), ...rest.journal },
    programs: {
      curl: curlAnswering(...responses),
      getent: resolving(names ?? { 'dl.example.com': PUBLIC }),
      ...rest.programs,
    },
  });
  const result = await host.collect();
  const option = (name) => host.calls('curl').map((args) => args[args.indexOf(name) + 1]);
  return { ...result, host, urls: option('--url'), pins: option('--resolve') };
}

describe('fetching a failed download again', () => {
  it('resolves once, pins the address, and prints the status and body of a refusal', async () => {
    const { host, text } = await probe();
    expect(host.calls('getent')).toEqual([['ahosts', 'dl.example.com']]);
    expect(host.calls('curl').map((args) => args.join(' '))).toEqual([
      '-q --silent --show-error --globoff --proto =https --noproxy * --max-time 5 --include --range 0-1023 ' +
        `--max-redirs 0 --resolve dl.example.com:443:${PUBLIC} --url ${FILE}`,
    ]);
    expect(text.probe).toContain(`download ${FILE}: HTTP 403\ndownload body: ${GEO_BODY}`);
    expect(text.probe).not.toContain('cookie');
  });

  it('takes no special address for a public one', async () => {
    const special = `
      0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 169.254.0.1 172.16.0.1 172.31.255.255 192.0.0.8
      192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 198.19.255.255 198.51.100.1 203.0.113.123 224.0.0.1 255.255.255.255
      010.0.0.1 1.2.3.256 :: ::1 ::ffff:10.0.0.1 ::ffff:a00:1 64:ff9b::a00:1 100::1 fc00::1 fd12::1 fe80::1 fe80::1%eth0
      fec0::1 ff02::1 2001::1 2001:0:a00:1::1 2001:1ff::1 2001:db8::1 2001:0db8::1 2002:a00:1::1 3fff::1 200::1`;
    const neighbours = ['100.128.0.1', '172.32.0.1', '2001:4860::1', '2600:1f18::1'];
    const tries = [...special.trim().split(/\s+/), ...neighbours].map((each) => `is_public ${each} && echo ${each}`);
    expect((await machine().collect(calling(tries))).reply.trim().split('\n')).toEqual(neighbours);
  });

  it.each(['10.0.0.1', 'fe80::1%eth0'])('refuses a name that has %s among its addresses', async (address) => {
    const { urls, why } = await probe({ names: { 'dl.example.com': `${PUBLIC} ${address}` } });
    expect(urls).toEqual([]);
    expect(why).toContain('not at a plain, public HTTPS address');
  });

  it('pins an IPv6 address in brackets', async () => {
    const { pins } = await probe({ names: { 'dl.example.com': '2600:1f18::1' } });
    expect(pins).toEqual(['dl.example.com:443:[2600:1f18::1]']);
  });

  it('refuses odd spellings of a host, whatever the resolver says', async () => {
    const names = `
      10.0.0.1 127.1 2130706433 0x7f000001 0x7f.0x0.0x0.0x1 0177.0.0.1 127.0.0.1. [::1] [::ffff:7f00:1] localhost
      %31%30.0.0.1 -K.example.com dl.example.com@10.0.0.1 dl.example.com:0 dl.example.com:x dl.example.com`;
    const host = machine({ programs: { getent: `echo ${PUBLIC} STREAM` } });
    const urls = names
      .trim()
      .split(/\s+/)
      .map((name) => `https://${name}/cni.tgz`);
    await host.collect(calling(['set -f', ...urls.map((url) => `fetch_again 'refused:${url}'`)]));
    expect(host.calls('curl').map((args) => args.at(-1))).toEqual([FILE]);
  });

  it('treats shell syntax in a URL as text', async () => {
    const log = ['$(echo>made)', '`echo>made`', ';echo>made', '{a,b}', '*'].map((tail) => failedDownload(FILE + tail));
    expect(await probe({ log })).toMatchObject({ urls: [], changes: '' });
  });

  it('leaves plain HTTP alone', async () => {
    expect((await probe({ url: 'http://dl.example.com/cni.tgz' })).urls).toEqual([]);
  });

  it('drops userinfo and the query, and then believes only a refusal that speaks of location', async () => {
    const url = 'https://me:pw@dl.example.com/cni.tgz?X-Amz-Signature=abc#top';
    const denied = await probe({ url, responses: [refusal('AccessDenied')] });
    expect(denied.urls).toEqual([FILE]);
    expect(denied.text.probe).toBeUndefined();
    expect(denied.why).toContain('need credentials');
    expect((await probe({ url })).text.probe).toContain('your location');
  });

  it('does not report a refusal of its own anonymous request when the machine saw none', async () => {
    const { urls, text } = await probe({ log: [`Failed to download ${FILE}`], responses: [refusal('Denied')] });
    expect(urls).toEqual([FILE]);
    expect(text.probe).toBeUndefined();
  });

  it.each([
    'https://eks.us-east-1.amazonaws.com/clusters/prod',
    'https://dl.example.com/api/v1/nodes',
    'https://dl.example.com:6443/version',
  ])('does not take the API call %s for a download', async (url) => {
    expect((await probe({ url, programs: { getent: `echo ${PUBLIC} STREAM` } })).urls).toEqual([]);
  });

  it('checks and pins each hop of a redirect', async () => {
    const { urls, pins, text } = await probe({
      names: { 'dl.example.com': PUBLIC, 'cdn.example.com': '93.184.216.35' },
      responses: [redirect('https://cdn.example.com/a/b?sig=1'), redirect('c'), redirect('/d'), refusal()],
    });
    expect(urls).toEqual([FILE, ...['a/b', 'a/c', 'd'].map((path) => `https://cdn.example.com/${path}`)]);
    expect(pins[1]).toBe('cdn.example.com:443:93.184.216.35');
    expect(text.probe).toContain('your location');
  });

  it.each(['https://inner.example.com/x', '//10.0.0.1/x', 'http://dl.example.com/x', 'file:///etc/passwd'])(
    'does not follow a redirect to %s',
    async (location) => {
      const names = { 'dl.example.com': PUBLIC, 'inner.example.com': '10.0.0.1' };
      const { urls, why } = await probe({ names, responses: [redirect(location)] });
      expect(urls).toEqual([FILE]);
      expect(why).toContain('not followed');
    },
  );

  it('gives up on a redirect loop', async () => {
    const { urls, why } = await probe({ responses: Array(9).fill(redirect(FILE)) });
    expect(urls).toHaveLength(4);
    expect(why).toContain('redirects too often');
  });

  it('takes the last public one, passing over private ones and links to manuals', async () => {
    const log = [
      failedDownload('https://dl.example.com/older.tgz'),
      failedDownload(FILE),
      failedDownload('https://10.0.0.9/mirror.tgz'),
      'error: something else, see https://dl.example.com/manual',
    ];
    expect((await probe({ log })).urls).toEqual([FILE]);
  });

  it('finds the URL on the line before an error of curl', async () => {
    const log = [`+ curl --fail -o cni.tgz ${FILE}`, 'curl: (22) The requested URL returned error: 403'];
    expect((await probe({ log })).urls).toEqual([FILE]);
  });

  it('leaves alone a download that later succeeded, or whose node registered', async () => {
    expect((await probe({ log: [failedDownload(FILE), `== Downloaded ${FILE} ==`] })).urls).toEqual([]);
    expect((await probe({ journal: { kubelet: entries('kubelet', [REGISTERED]) } })).urls).toEqual([]);
  });

  it.each(['curl: (22) The requested URL returned error: 404', 'curl: (6) Could not resolve host: dl.example.com'])(
    'leaves alone a download whose log already says "%s"',
    async (error) => {
      expect((await probe({ log: [`Downloading ${FILE}`, error, `Failed to download ${FILE}`] })).urls).toEqual([]);
    },
  );

  it.each([
    ['[preflight] Running pre-flight checks', []],
    ['Downloading https://dl.example.com/next.tgz', []],
    [`Downloading ${FILE}`, [FILE]],
    ['All downloads failed; sleeping before retrying', [FILE]],
  ])('after a refusal and then "%s", fetches %j', async (next, urls) => {
    const files = { '/var/log/cloud-init-output.log': `${failedDownload(FILE)}\n${next}\n` };
    expect((await probe({ log: [], files })).urls).toEqual(urls);
  });

  it('never prints the body of a download that now works', async () => {
    const { text } = await probe({ responses: ['HTTP/2 206\r\n\r\ncontents'] });
    expect(text.probe).toBe(`download ${FILE}: answers now, with status 206\n`);
  });

  it('finds the words of a refusal behind the styles of an error page', async () => {
    const page = `<html><style>${'p { margin: 0 } '.repeat(200)}</style><p>Not available in your country</p></html>`;
    expect((await probe({ responses: [refusal(page)] })).text.probe).toContain('Not available in your country');
  });

  it('says when the name does not resolve', async () => {
    const { urls, text } = await probe({ names: {} });
    expect(urls).toEqual([]);
    expect(text.probe).toContain('Could not resolve host: dl.example.com');
  });

  it("uses nslookup's answer, not its server, when there is no getent", async () => {
    const nslookup = `printf 'Server:\\t10.0.0.2\\nAddress:\\t10.0.0.2:53\\n\\nName:\\tdl.example.com\\nAddress: ${PUBLIC}\\n'`;
    const { pins } = await probe({ without: ['getent'], programs: { nslookup } });
    expect(pins).toEqual([`dl.example.com:443:${PUBLIC}`]);
  });

  it('reports a gap without curl', async () => {
    expect((await probe({ without: ['curl'] })).why).toContain('needs curl');
  });

  it.each([
    '/etc/environment',
    '/etc/default/k3s-agent',
    '/etc/sysconfig/k3s',
    '/etc/sysconfig/rke2-agent',
    '/usr/local/lib/systemd/system/rke2-agent.env',
    '/etc/systemd/system/k0sworker.service.d/proxy.conf',
  ])('reports a gap behind a proxy that is set in %s', async (path) => {
    const files = { '/etc/environment': '# No line break ends this file', [path]: 'HTTPS_PROXY="http://proxy:3128"' };
    const proxied = await probe({ files });
    expect(proxied.urls).toEqual([]);
    expect(proxied.why).toContain('uses a proxy');
  });
});
