import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { BINARY, cut, file, folder, LOG, read, tar, zip, type Files } from './support.js';

const all = (paths: string[], content = LOG): Files => Object.fromEntries(paths.map((path) => [path, content]));
const LONG_LOG = Array.from({ length: 20_000 }, (_, line) => `line ${(line * 7919) % 10_007} of many\n`).join('');

describe.each([
  ['a folder', async (files: Files) => folder(files)],
  ['a tar', async (files: Files) => file(await tar(files), 'bundle')],
  ['a tarball', async (files: Files) => file(gzipSync(await tar(files)), 'bundle')],
  ['a zip', async (files: Files) => file(zip(files), 'bundle')],
  ['a piped tarball', async (files: Files) => ({ stdin: cut(gzipSync(await tar(files)), 700) })],
  ['a piped zip', async (files: Files) => ({ stdin: cut(zip(files), 700) })],
])('%s', (_name, make) => {
  it('gives its logs, and skips binary and empty members', async () => {
    const core = Buffer.concat(Array(100).fill(BINARY));
    const files = {
      'a/core': core,
      'a/empty.log': '',
      'a/long.log': LONG_LOG,
      'messages.1.gz': gzipSync(LOG),
      'z.log': LOG,
    };
    const { texts, skipped, losses } = await read(await make(files));
    expect(texts).toEqual({ 'a/long.log': LONG_LOG, 'messages.1.gz': LOG, 'z.log': LOG });
    expect(Object.fromEntries(skipped)).toEqual({ binary: 1, empty: 1 });
    expect(losses).toEqual([]);
  });

  it('leaves out scripts and configuration, by name or by content', async () => {
    const { names } = await read(
      await make({
        ...all(['bootstrap.sh', 'kubelet.service', 'node.yaml', '__MACOSX/._a.log', 'user-data.log']),
        setup: `#!/bin/bash\n${LONG_LOG}`,
        'init.txt': '#cloud-config\nruncmd: []',
      }),
    );
    expect(names).toEqual(['user-data.log']);
  });

  it('says so when it holds no log', async () => {
    await expect(read(await make(all(['run.sh'])))).rejects.toThrow(/holds no logs \(skipped: 1 not a log\)/);
  });

  it('reports a damaged member, and reads the rest', async () => {
    const { texts, losses } = await read(await make({ 'a.gz': gzipSync(LONG_LOG).subarray(0, 999), 'b.log': LOG }));
    expect(texts['b.log']).toBe(LOG);
    expect(losses).toEqual([{ damaged: false, message: expect.stringMatching(/a\.gz is damaged.*truncated/) }]);
  });
});

describe('real layouts', () => {
  it("reads the EKS log collector's logs, and not its listings or workloads' logs", async () => {
    const logs = [
      'kubelet/kubelet.log',
      'nodeadm/nodeadm-config.log',
      'containerd/containerd-log.txt',
      'sandbox-image/sandbox-image-log.txt',
      'var_log/messages',
      'var_log/aws-routed-eni/ipamd.log',
      'var_log/pods/kube-system_aws-node-x7k2p_0a1b2c3d-1111/aws-node/0.log',
      'kernel/dmesg.current',
      'networking/curl_api_server.txt',
    ];
    const others = [
      'kubelet/kubelet_service.txt',
      'kubelet/kubeconfig.yaml',
      'containerd/containerd-config.txt',
      'networking/resolv.conf',
      'networking/iptables-save.txt',
      'networking/ping_amazon.com.txt',
      'system/ps.txt',
      'sysctls/sysctl_all.txt',
      'var_log/pods/shop_cart-5d9f_0a1b2c3d-2222/cart/0.log',
      'var_log/containers/cart-5d9f_shop_cart-0a1b2c3d4e5f.log',
    ];
    const bundle = gzipSync(await tar(all([...logs, ...others].map((path) => `./${path}`))));
    expect((await read(file(bundle, 'eks_i-0123456789abcdef0_2025.tar.gz'))).names).toEqual(logs);
  });

  it("reads logdog's whole journal rather than its errors-only copy", async () => {
    const names = ['journalctl.errors', 'journalctl.log', 'containerd-config', 'iptables-nat', 'dmesg'];
    const bundle = await tar(all(names.map((name) => `bottlerocket-logs/${name}`)));
    expect((await read(file(bundle))).names).toEqual(['bottlerocket-logs/journalctl.log', 'bottlerocket-logs/dmesg']);
    expect((await read(folder(all(['journalctl.errors'])))).names).toEqual(['journalctl.errors']);
  });

  it('keeps the machines of a kops dump apart', async () => {
    const expected = {
      '10.0.1.7/journal.log': '10.0.1.7',
      '10.0.1.7/kubelet.log': '10.0.1.7',
      'cluster-info/kube-system/kops-controller-abcde/kops-controller.log': '',
      'i-0123456789abcdef0/kops-configuration.log': 'i-0123456789abcdef0',
    };
    const others = ['10.0.1.7/sysctls', 'cluster-info/nodes.yaml', 'cluster-info/shop/cart/cart.log'];
    expect((await read(folder(all([...Object.keys(expected), ...others])))).machines).toEqual(expected);
  });

  it("takes one machine's folder and the logs beside it together", async () => {
    const { machines } = await read(folder(all(['console.log', 'i-0123456789abcdef0/journal.log'])));
    expect(Object.values(machines)).toEqual(['', '']);
  });
});

describe('folders', () => {
  it('give rotated logs oldest first', async () => {
    const names = [
      'messages-20250101',
      'messages-20250201',
      'messages',
      'syslog.10',
      'syslog.2.gz',
      'syslog.1',
      'syslog',
    ];
    expect((await read(folder(all(names)))).names).toEqual(names);
  });

  it('survive links that loop or dangle, and read a linked file once', async () => {
    const root = folder({ 'node.log': LOG });
    symlinkSync(root, join(root, 'loop'));
    symlinkSync('self', join(root, 'self'));
    symlinkSync('absent', join(root, 'dangling'));
    symlinkSync('node.log', join(root, 'again.log'));
    symlinkSync(file(LOG), join(root, 'elsewhere.log'));
    const { names, warnings } = await read(root);
    expect(names).toEqual(['elsewhere.log', 'node.log']);
    expect(warnings).toHaveLength(3);
  });
});

describe('archives', () => {
  it('are read two deep, with rotated logs inside', async () => {
    const inner = gzipSync(await tar({ 'syslog.1.gz': gzipSync(LOG) }));
    expect((await read(file(zip({ 'node.tgz': inner })))).texts).toEqual({ 'node.tgz/syslog.1.gz': LOG });
    expect((await read(file(await tar({ 'node.zip': zip({ a: LOG }) })))).texts).toEqual({ 'node.zip/a': LOG });
  });

  it('may hold names that would be unsafe as paths', async () => {
    const { names } = await read(file(zip(all(['../up.log', '/var/log/syslog', 'logs\\kubelet.log', 'a\n\x1b[2Jb']))));
    expect(names.slice(0, 3)).toEqual(['../up.log', 'var/log/syslog', 'logs/kubelet.log']);
    expect(names[3]).toMatch(/^\P{Cc}+$/u);
  });

  it.each([
    ['tar', (bytes: Buffer) => bytes],
    ['tarball', (bytes: Buffer) => gzipSync(bytes)],
  ])('give what comes before the cut in a truncated %s', async (_name, pack) => {
    const bytes = pack(await tar({ 'first.log': LOG, 'second.log': LONG_LOG }));
    const { texts, losses } = await read(file(bytes.subarray(0, bytes.length / 2)));
    expect(texts['first.log']).toBe(LOG);
    expect(texts['second.log']?.slice(0, 50_000)).toBe(LONG_LOG.slice(0, 50_000));
    expect(losses).toContainEqual({ damaged: true, message: expect.stringContaining('truncated') });
  });

  it('never hang or crash, wherever they are cut or corrupted', async () => {
    const files = { 'a.log': LOG, 'b.gz': gzipSync(LOG), 'c.log': LONG_LOG.slice(0, 30_000) };
    for (const bytes of [await tar(files), gzipSync(await tar(files)), zip(files)]) {
      for (let at = 3; at < bytes.length; at = Math.ceil(at * 1.3)) {
        for (const broken of [
          bytes.subarray(0, at),
          Buffer.from(bytes).fill(0x41, at, Math.min(at + 3, bytes.length)),
        ]) {
          const outcome = await read({ stdin: [broken] }).then(
            () => 'read',
            (error) => error.name,
          );
          expect(['read', 'InputError']).toContain(outcome);
        }
      }
    }
  });

  it('are refused when nothing can be read', async () => {
    await expect(read(file(zip({ a: LONG_LOG }).subarray(0, 500)))).rejects.toThrow(/zip archive is truncated/);
    await expect(read(file(gzipSync(LOG).subarray(0, 11)))).rejects.toThrow(/gzip data is truncated/);
  });

  it('say that a member is encrypted', async () => {
    const bytes = zip({ 'a.log': LOG });
    bytes[bytes.indexOf('PK\x01\x02') + 8] |= 1;
    await expect(read(file(bytes))).rejects.toThrow(/a\.log.*encrypted/);
  });
});
