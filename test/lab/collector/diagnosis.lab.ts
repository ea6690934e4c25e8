import { diagnose } from '../../../lambda/core/diagnosis/diagnose.js';
import { joinwatch } from '../../support/cli.js';
import {
  attempting,
  certificate,
  collect,
  curlAnswering,
  df,
  entries,
  failedDownload,
  GEO_BODY,
  kubeconfig,
  machine,
  noise,
  REGISTERED,
  resolving,
} from './machine.js';

const credential = certificate('/O=system:nodes/CN=system:node:ip-10-0-1-5');
const klog = (message) => `E0302 10:00:05.000000 812 kubelet.go:100] ${message}`;
const NOT_FOUND = klog('"Error getting node" err="node \\"ip-10-0-1-5\\" not found"');
const cannotRegister = (error) => klog(`"Unable to register node with API server" err="${error}" node="ip-10-0-1-5"`);
const REFUSED = cannotRegister(
  'Post \\"https://127.0.0.1/api/v1/nodes\\": dial tcp 127.0.0.1:443: connect: connection refused',
);
const READY =
  'I0302 10:00:30.000000 812 kubelet_node_status.go:493] "Fast updating node status as it just became ready"';

const kopsRefused = (body) => ({
  journal: {
    'kops-configuration': entries('nodeup', Array(300).fill(failedDownload('https://dl.example.com/cni.tgz'))),
  },
  programs: {
    getent: resolving({ 'dl.example.com': '93.184.216.34' }),
    curl: curlAnswering(`HTTP/2 403\r\n\r\n${body}`),
  },
});

describe('the script and the diagnosis together', () => {
  it.each([
    ['artifact-geo-blocked', GEO_BODY],
    ['artifact-forbidden', '<Error><Code>AccessDenied</Code></Error>'],
  ])('name %s from the body of a refusal', async (cause, body) => {
    expect(diagnose(await collect(kopsRefused(body))).cause).toBe(cause);
  });

  const AUDIT =
    'Error: loading audit policy file: failed decoding: yaml: line 4: did not find expected key: from file /etc/kubernetes/audit.yaml';
  const POD = '/var/log/pods/kube-system_kube-apiserver-ip-10-0-1-5_0a1b/kube-apiserver';
  it.each([
    [
      'an exited container',
      { files: { [`${POD}/6.log`]: `2026-03-02T10:00:04.1Z stderr F ${AUDIT}\n`, [`${POD}/7.log`]: '' } },
    ],
    ["kOps's log file", { files: { '/var/log/kube-apiserver.log': `${AUDIT}\n`, [`${POD}/7.log`]: '' } }],
  ])('name a bad audit policy from %s', async (_, description) => {
    const journal = { kubelet: entries('kubelet', Array(200).fill([REFUSED, NOT_FOUND]).flat()) };
    const { cause, evidence } = diagnose(await collect({ ...description, journal }));
    expect(cause).toBe('apiserver-config-invalid');
    expect(evidence[0].source).toBe('kube-apiserver');
  });

  it.each([[[]], [['openssl']]])('name a mismatch that only the certificate shows, without %j', async (without) => {
    const { sources, text } = await collect({
      files: { '/var/lib/kubelet/kubeconfig': kubeconfig({ 'client-certificate-data': credential.cert }) },
      journal: { kubelet: entries('kubelet', [attempting('ip-10-0-1-5.example.com'), NOT_FOUND]) },
      without,
    });
    expect(text.host).toContain('node name: ip-10-0-1-5.example.com\ncredential name: system:node:ip-10-0-1-5\n');
    expect(diagnose({ sources }).cause).toBe('node-name-mismatch');
  });

  it.each([
    ['blocks', df(100, 0)],
    ['inodes', df(40, 9_000_000, 0)],
  ])('name a disk that is out of %s when no log could be written', async (_, full) => {
    expect(diagnose(await collect({ programs: { df: full } })).cause).toBe('disk-full');
  });

  it.each([
    {
      layout: 'k0s',
      cause: 'api-unreachable',
      source: 'k0sworker',
      endpoint: 'https://10.0.0.9:6443/livez',
      files: { '/var/lib/k0s/kubelet-bootstrap.conf': kubeconfig({ server: 'https://10.0.0.9:6443' }) },
      journal: {
        k0sworker: entries('k0s', [
          'time="2026-03-02 10:00:00" level=warning msg="Failed to load configuration for worker profile" error="Get \\"https://10.0.0.9:6443/api/v1/namespaces/kube-system/configmaps/worker\\": dial tcp 10.0.0.9:6443: i/o timeout"',
        ]),
      },
    },
    {
      layout: 'k3s',
      cause: 'node-name-taken',
      source: 'k3s-agent',
      endpoint: 'https://10.0.0.8:6443/livez',
      files: { '/etc/systemd/system/k3s-agent.service.env': "K3S_TOKEN='x'\nK3S_URL='https://10.0.0.8:6443'\n" },
      journal: {
        'k3s-agent': entries('k3s', [
          'level=info msg="Waiting to retrieve agent configuration; server is not ready: Node password rejected, duplicate hostname or contents of \'/etc/rancher/node/password\' may not match server node-passwd entry"',
        ]),
      },
    },
    {
      layout: 'RKE2',
      cause: 'kubelet-config-invalid',
      source: 'kubelet',
      endpoint: 'https://10.0.0.7:9345/livez',
      files: {
        '/etc/rancher/rke2/config.yaml': 'token: x\nserver: https://10.0.0.7:9345\n',
        '/var/lib/rancher/rke2/agent/kubelet.kubeconfig': kubeconfig({ server: 'https://127.0.0.1:6443' }),
        '/var/lib/rancher/rke2/agent/logs/kubelet.log': klog(
          '"command failed" err="failed to parse kubelet flag: unknown flag: --network-plugin"\n',
        ),
      },
      journal: { 'rke2-agent': entries('rke2', ['level=error msg="Kubelet exited: exit status 1"']) },
    },
    {
      layout: 'AL2023',
      cause: 'node-unauthorized',
      source: 'kubelet',
      endpoint: 'https://abc.gr7.eks.example.com:443/livez',
      files: { '/var/lib/kubelet/kubeconfig': kubeconfig({ server: 'https://ABC.gr7.eks.example.com' }) },
      journal: {
        'nodeadm-run': entries('nodeadm', ['info init/init.go:148 done!']),
        kubelet: entries(
          'kubelet',
          Array(90)
            .fill([attempting('ip-10-0-1-5'), cannotRegister('Unauthorized')])
            .flat(),
        ),
      },
    },
  ])(
    'find the log and the endpoint of $layout, and name $cause',
    async ({ cause, source, endpoint, ...description }) => {
      const host = machine(description);
      const diagnosis = diagnose(await host.collect());
      expect(host.calls('curl').map((args) => args.at(-1))).toEqual([endpoint]);
      expect(diagnosis).toMatchObject({ cause, registered: false });
      expect(diagnosis.evidence[0].source).toBe(source);
    },
  );

  it('find no fault on a healthy machine, despite the errors of its start', async () => {
    const { sources, gaps, text } = await collect({
      files: {
        '/proc/sys/kernel/hostname': 'some-other-name\n',
        '/etc/kubernetes/kubelet.conf': kubeconfig({
          server: 'https://10.0.0.9',
          'client-certificate': '/pki/node.pem',
        }),
        '/pki/node.pem': credential.cert + credential.key,
        '/var/log/aws-routed-eni/ipamd.log': '{"level":"info","msg":"Serving RPC Handler"}\n',
        '/var/log/pods/kube-system_cilium-x_1/cilium-agent/0.log':
          '2026-03-02T10:00:20Z stderr F Daemon initialization completed\n',
      },
      journal: {
        kubelet: entries('kubelet', [...Array(3000).fill(REFUSED), attempting('ip-10-0-1-5'), REGISTERED, READY]),
        containerd: entries('containerd', ['level=info msg="containerd successfully booted in 0.04s"']),
      },
      programs: { systemctl: 'echo "update-motd.service loaded failed failed Message of the day"' },
    });
    expect(Object.keys(text)).toEqual(['probe', 'host', 'kubelet', 'containerd', 'ipamd', 'cilium-agent']);
    expect(text.host).toMatch(/memory: 3000 MiB available.*clock: \d{4}.*disk \/: 31% used.*failed unit: update-motd/s);
    expect(gaps).toEqual([]);
    expect(diagnose({ sources })).toMatchObject({ cause: 'none', registered: true });
  });

  it.each([
    REGISTERED,
    READY,
    '"Node was previously registered" node="ip-10-0-1-5"',
    '"Updating Pod CIDR" originalPodCIDR="" newPodCIDR="100.96.1.0/24"',
    '"Error updating node status, will retry" err="timeout"',
    '"Node became not ready" node="ip-10-0-1-5"',
    'level=info msg="Initializing node ip-10-0-1-5 with cloud provider"',
    klog('"RunPodSandbox from runtime service failed" err="add cmd: failed to assign an IP address to container"'),
    '"SyncLoop ADD" source="api" pods=["kube-system/aws-node-x"]',
    'level=info msg="Annotations and labels have been set successfully on node: ip-10-0-1-5"',
  ])('see a registration in a log too long to send, from %s', async (line) => {
    const kubelet = entries('kubelet', [...noise(2500), line, ...noise(2500, 'later')]);
    expect(diagnose(await collect({ journal: { kubelet } })).registered).toBe(true);
  });

  it('work as joinwatch collector | sh | joinwatch diagnose -', async () => {
    const script = await joinwatch(['collector']);
    const { reply } = await machine(kopsRefused(GEO_BODY)).collect(script.stdout);
    const { code, stdout } = await joinwatch(['diagnose', '-', '--json'], { stdin: `Last login: today\n${reply}` });
    expect(JSON.parse(stdout).cause).toBe('artifact-geo-blocked');
    expect(code).toBe(1);
  });
});
