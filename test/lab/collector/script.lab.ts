import { readCollectorReply } from '../../../lambda/core/evidence/collector/reply.js';
import { COLLECTOR_SCRIPT } from '../../../lambda/core/evidence/collector/script.js';
import {
  attempting,
  certificate,
  HANG,
  collect,
  entries,
  failedDownload,
  kubeconfig,
  machine,
  digest,
  noise,
  repeat,
  REGISTERED,
  resolving,
} from './machine.js';

describe('folding', () => {
  it('keeps the first and last of a repeated line in their places, so that later success stays later', async () => {
    const failure = (index) => `dial tcp 10.0.0.1:443 from port ${40_000 + index}: i/o timeout`;
    const log = [...repeat(50, failure), 'connected', ...repeat(50, (index) => failure(50 + index)), 'connected'];
    const { text } = await collect({ journal: { kubelet: entries('kubelet', log) } });
    expect(text.kubelet.replace(/^2026.*?\]: /gm, '').split('\n')).toEqual([
      failure(0),
      'connected',
      failure(99),
      '[joinwatch: 100 lines like the one above]',
      'connected',
      '',
    ]);
  });

  it('folds each boot by itself, and keeps the line between boots', async () => {
    const boot = entries('kubelet', Array(5).fill('waiting'));
    const kubelet = `-- Logs begin at Mon 2026-03-02. --\n${boot}-- Boot 0a1b --\n${boot}`;
    const folded = 'waiting\nwaiting\n[joinwatch: 5 lines like the one above]\n';
    const { text } = await collect({ journal: { kubelet } });
    expect(text.kubelet.replace(/^2026.*?\]: /gm, '')).toBe(`${folded}-- Boot 0a1b --\n${folded}`);
  });

  it('keeps lines apart that differ in an HTTP status', async () => {
    const log = ['got HTTP 503', 'got HTTP 403', 'got HTTP 404', 'got HTTP 200'].join('\n');
    expect((await collect({ files: { '/var/log/user-data.log': log } })).text['user-data']).toBe(`${log}\n`);
  });

  it('keeps both ends of a long line, and drops colours and control bytes', async () => {
    const log = `\x1b[31mstart\x1b[0m\0 ${'pad '.repeat(9000)}the reason\r\n@end\n`;
    const { text, gaps } = await collect({ files: { '/var/log/user-data.log': log } });
    expect(text['user-data']).toMatch(/^start pad .{900,1000}the reason\n@end\n$/);
    expect(gaps.map((gap) => gap.source)).not.toContain('collector');
  });
});

describe('huge logs', () => {
  const buried = entries('kubelet', [
    'the first line',
    ...noise(20_000),
    REGISTERED,
    ...noise(20_000, 'b'),
    'the last line',
  ]);
  const others = Object.fromEntries(
    ['kops-configuration', 'containerd', 'kernel', 'etcd'].map((unit) => [unit, entries(unit, noise(400, unit))]),
  );

  it.each([
    ['the journal', { journal: { ...others, kubelet: buried } }],
    ['a file', { journal: others, files: { '/var/log/kubelet.log': buried } }],
    ['the journal, without gzip', { journal: { ...others, kubelet: buried }, without: ['gzip'] }],
  ])('fit the reply, which keeps a registration from the middle of %s', async (_, description) => {
    const { reply, text, gaps } = await collect(description);
    expect(reply.length).toBeLessThanOrEqual(24_000);
    expect(reply.length).toBeGreaterThan(15_000);
    expect(Object.keys(text)).toEqual(['host', 'kubelet', 'etcd', 'kops-configuration', 'containerd', 'kernel']);
    expect(text.kubelet).toContain(REGISTERED);
    expect(text.kubelet).toMatch(/the last line\n$/);
    expect(gaps.map((gap) => gap.source)).toEqual(['probe']);
    expect(readCollectorReply(reply.slice(0, 400)).sources[0].text).toContain(REGISTERED);
  });

  it("keep the node's last name, and its registration after many attempts", async () => {
    const attempts = [attempting('earlier-name'), ...Array(50).fill(attempting('ip-10-0-1-9'))];
    const log = (...middle) => entries('kubelet', [...noise(1000), ...middle, ...noise(2500, 'b')]);
    expect((await collect({ journal: { kubelet: log(...attempts) } })).text.host).toContain('node name: ip-10-0-1-9\n');
    expect((await collect({ journal: { kubelet: log(...attempts, REGISTERED) } })).text.kubelet).toContain(REGISTERED);
  });

  it('give no line twice when their start and their end overlap', async () => {
    const log = entries('kubelet', ['starting', 'started', ...Array(1999).fill('waiting')]);
    expect((await collect({ journal: { kubelet: log } })).text.kubelet.match(/start\w+/g)).toEqual([
      'starting',
      'started',
    ]);
  });

  it('keep their end even when they are one line', async () => {
    const { text } = await collect({ files: { '/var/log/user-data.log': `${'pad '.repeat(500_000)}the reason` } });
    expect(text['user-data']).toMatch(/the reason\n$/);
  });

  it('say so when the search for a registration runs out of time', async () => {
    const journalctl = `case $* in *'unit kubelet'*--lines*) tail -n 2000 "$HOME/journal/kubelet" ;; *'unit kubelet'*) ${HANG} ;; esac`;
    const { why, text } = await collect({ journal: { kubelet: buried }, programs: { journalctl } });
    expect(why).toContain('a line that shows a registration may be missing');
    expect(text.kubelet).toContain('the last line');
  });
});

describe('secrets', () => {
  const { cert, key } = certificate('/O=system:nodes/CN=system:node:ip-10-0-1-5');
  const keyLines = key.trim().split('\n');
  const SECRETS = [
    ['+ kubeadm join api:6443 --token ', 'abcdef.0123456789abcdef'],
    ['using ', 'a1cdef.0123456789abcdef'],
    ['+ K3S_TOKEN=', 'hunter-two'],
    ['joining with ', 'K10abc123::server:opensesame'],
    ['export AWS_SECRET_ACCESS_KEY="', 'wJalrXUtnFEMI/K7MDENG'],
    ['{\\"SessionToken\\": \\"', 'short-one'],
    ['  password: ', 'swordfish'],
    ['  token: ', 'plain-words-in-a-config'],
    ['Authorization: Bearer ', 'opaque-bearer-value'],
    ['+ curl -u admin:', 'letmein'],
    ['jwt ', 'eyJhbGciOi.eyJzdWIiOi.c2lnbmF0dXJl'],
    ['GET http://files.example.com/a?X-Amz-Signature=', 'deadbeefcafe'],
    ['proxy http://', 'me:p4ss@'],
    ['+ echo ', digest('k0s').toString('base64').slice(0, 80)],
  ];

  it('never leave the machine, from logs or from configuration', async () => {
    const { text } = await collect({
      files: {
        '/var/log/cloud-init-output.log': `${SECRETS.map((pair) => pair.join('')).join('\n')}\n${key}after the key\n`,
        '/var/lib/kubelet/kubeconfig': kubeconfig({ 'client-certificate': '/pki/both.pem', token: 'in-kubeconfig' }),
        '/pki/both.pem': key + cert,
      },
      journal: { kubelet: entries('kubelet', [...keyLines, 'started']) },
    });
    const everything = Object.values(text).join('\n');
    for (const [lead] of SECRETS) expect(everything).toContain(`${lead}[redacted]`);
    for (const secret of [...SECRETS.map(([, value]) => value), ...keyLines, 'in-kubeconfig']) {
      expect(everything).not.toContain(secret);
    }
    expect(everything).toContain('after the key');
    expect(text.host).toContain('credential name: system:node:ip-10-0-1-5\n');
  });

  it('are not confused with errors that mention them, hashes or names', async () => {
    const log = [
      'failed to get token: Unauthorized',
      'unable to verify password: hash does not match',
      'could not find a JWS signature in the cluster-info ConfigMap for token ID "abcdef"',
      'invalid bearer token, service account token has expired',
      `expected=sha256:${digest('a').toString('hex').slice(0, 64)}`,
      'lookup ABCDEF0123456789ABCDEF0123456789.gr7.us-east-1.eks.amazonaws.com: no such host',
      'node "i-0123456789abcdef0.ec2.internal" not found\n',
    ].join('\n');
    expect((await collect({ files: { '/var/log/user-data.log': log } })).text['user-data']).toBe(log);
  });
});

describe('a run', () => {
  const busy = {
    files: {
      '/var/log/cloud-init-output.log': 'Cloud-init finished\n',
      '/var/log/messages': 'Mar  2 10:00:00 host kubelet[1]: from syslog\nMar  2 10:00:01 host sshd[2]: a login\n',
      '/var/lib/kubelet/kubeconfig': kubeconfig({ server: 'https://api.example.com' }),
    },
    journal: { 'kops-configuration': entries('nodeup', [failedDownload('https://dl.example.com/a')]) },
  };

  it.each(['dash', 'bash'])('under %s changes nothing, prints no error and exits 0', async (shell) => {
    const { errors, exitCode, gaps, changes, text } = await collect({ ...busy, shell });
    expect({ errors, exitCode, gaps, changes }).toEqual({ errors: '', exitCode: 0, gaps: [], changes: '' });
    expect(Object.keys(text)).toEqual(['probe', 'host', 'kops-configuration', 'cloud-init-output']);
  });

  it('lets no command read what follows it on standard input', async () => {
    const host = machine({ programs: { systemctl: 'cat', journalctl: 'cat', df: 'cat' } });
    expect((await host.collect(`${COLLECTOR_SCRIPT}echo next command\n`)).reply).toMatch(/@end\nnext command\n$/);
  });

  it("ends with a whole reply when every command hangs, though their children hold the script's pipes", async () => {
    const programs = ['journalctl', 'systemctl', 'timedatectl', 'df', 'curl', 'openssl', 'dmesg'];
    const host = machine({
      files: {
        ...busy.files,
        '/etc/kubernetes/manifests/kube-apiserver.yaml': '',
        '/var/log/user-data.log': failedDownload('https://dl.example.com/a'),
      },
      programs: {
        ...Object.fromEntries(programs.map((name) => [name, HANG])),
        getent: resolving({ 'dl.example.com': '93.184.216.34' }),
      },
    });
    const { reply, text, why } = await host.collect();
    expect(reply).toMatch(/@end\n$/);
    expect(why).toContain('journalctl timed out');
    expect(text.messages).toContain('from syslog');
    expect(text.host).toContain('host name: ip-10-0-1-5');
    expect(text.probe).toContain('download https://dl.example.com/a: Connection timed out');
  });

  it("reads Kubernetes services' lines from syslog without journalctl, and sends text without base64", async () => {
    const { text, reply } = await collect({ ...busy, without: ['journalctl', 'base64'] });
    expect(text.messages).toBe('Mar  2 10:00:00 host kubelet[1]: from syslog\n');
    expect(reply).toContain('@section messages text');
  });

  it('names an essential tool that is missing', async () => {
    expect((await collect({ without: ['awk'] })).why).toBe('The collector needs awk, which this machine lacks.');
  });

  it('does not probe an API endpoint that is link-local', async () => {
    const host = machine({ files: busy.files, programs: { getent: resolving({ 'api.example.com': '169.254.0.1' }) } });
    expect((await host.collect()).why).toContain('link-local');
    expect(host.calls('curl')).toEqual([]);
  });

  it("gives what it can, and a gap, in Bottlerocket's control container", async () => {
    const apiclient = `case $2 in
      os) echo '{ "os": {'; echo '"pretty_name": "Bottlerocket OS 1.30.0",' ;;
      settings.kubernetes.api-server) echo '"api-server": "https://api.example.com"' ;;
    esac`;
    const host = machine({ files: { '/.bottlerocket/rootfs': '' }, programs: { apiclient }, without: ['journalctl'] });
    const { text, gaps } = await host.collect();
    expect(text.host).toContain('Bottlerocket OS 1.30.0');
    expect(text.probe).toContain('https://api.example.com:443');
    expect(gaps).toEqual([{ source: 'journal', why: expect.any(String), advice: expect.stringContaining('logdog') }]);
    expect(host.calls('apiclient').map((args) => args.join(' '))).toEqual([
      'get os',
      'get settings.kubernetes.api-server',
      'get settings.kubernetes.cluster-certificate',
    ]);
  });
});
