// What the script finds out about a machine. The stand-ins answer as the lab's guest does.
import { diagnose } from '../../../lambda/core/diagnosis/diagnose.js';
import { collect, entries, machine } from './machine.js';

describe('the API endpoint', () => {
  const SCRIPT = '/var/lib/cloud/instance/scripts/part-001';
  const JOIN_FILE =
    'discovery:\n  bootstrapToken:\n    # apiServerEndpoint: old:6443\n    apiServerEndpoint: "api:6443"\n';

  it.each(
    Object.entries({
      'a running kubeadm': { '/proc/7/comm': 'kubeadm\n', '/proc/7/cmdline': '/usr/bin/kubeadm\0join\0api:6443\0' },
      'flags in user data': {
        [SCRIPT]: '# kubeadm join old:6443\nkubeadm join --discovery-token-ca-cert-hash sha256:12 \\\n  api:6443\n',
      },
      'a variable in user data': { [SCRIPT]: 'export API="api"\nkubeadm join "${API}:6443" --token "$TOKEN"\n' },
      "cloud-init's runcmd": { [SCRIPT]: "'kubeadm' 'join' '--config=/opt/j.yaml'\n", '/opt/j.yaml': JOIN_FILE },
      'a discovery file': {
        [SCRIPT]: 'kubeadm join --discovery-file d.conf',
        '/d.conf': '  server: https://api:6443\n',
      },
      'a unit': {
        '/etc/systemd/system/kubeadm.service': 'ExecStart=/opt/bin/kubeadm join --config /etc/kubeadm.yml\n',
        '/etc/kubeadm.yml': JOIN_FILE,
      },
      "Cluster API's file": { '/run/kubeadm/kubeadm-join-config.yaml': JOIN_FILE },
      'a traced script': { '/var/log/user-data.log': '+ kubeadm join api:6443 --token abcdef.0123456789abcdef\n' },
      "kubeadm's error": {
        '/var/log/user-data.log': 'Get "https://api:6443/api/v1/namespaces/kube-public/configmaps/cluster-info": EOF\n',
      },
    }),
  )('is found in %s', async (_, files) => {
    const host = machine({ files });
    await host.collect();
    expect(host.calls('curl').map((args) => args.at(-1))).toEqual(['https://api:6443/livez']);
  });

  it.each(['10.0.0.9', '[2600:1f18::9]', 'kops-controller.internal.example.com'])(
    'is kops-controller at %s until a kOps worker has a kubeconfig',
    async (address) => {
      const { text, sources } = await collect({
        files: { '/opt/kops/conf/kube_env.yaml': `ConfigServer:\n  servers:\n  - https://${address}:3988/\n` },
        programs: { curl: 'echo "curl: (28) Connection timed out after 4001 milliseconds"' },
      });
      expect(text.probe).toContain(`api: kops-controller https://${address}:3988/livez: curl: (28)`);
      expect(diagnose({ sources }).cause).toBe('api-unreachable');
    },
  );
});

it('lists the units that keep crashing, and not those that have settled', async () => {
  const unit = (id: string, state: string, restarts: string, startedAt: number) =>
    `${restarts}ExecMainStartTimestampMonotonic=${startedAt}000000\nId=${id}\n${state}\n`;
  const [waiting, running] = ['ActiveState=activating\nSubState=auto-restart', 'ActiveState=active\nSubState=running'];
  const units = [
    unit('kubelet.service', waiting, 'NRestarts=7\n', 405),
    unit('containerd.service', running, 'NRestarts=9\n', 411),
    unit('crio.service', running, 'NRestarts=9\n', 100),
    unit('k3s.service', running, 'NRestarts=1\n', 411),
    // systemd 219 counts no restarts.
    unit('docker.service', waiting, '', 405),
  ];
  const { text } = await collect({ programs: { systemctl: `[ "$1" = show ] && echo '${units.join('\n')}'` } });
  expect(text.host.match(/(?<=crash-looping unit: ).*/g)).toEqual([
    'kubelet.service, 7 restarts',
    'containerd.service, 9 restarts',
    'docker.service',
  ]);
});

it.each([
  ['active', 'boot-failure'],
  ['inactive', 'unknown'],
])("takes the boot's journal only in emergency mode (%s)", async (state, cause) => {
  const boot = entries('systemd', ['Reached target emergency.target - Emergency Mode.']);
  const { sources } = await collect({ journal: { boot }, programs: { systemctl: `echo ${state}` } });
  expect(diagnose({ sources }).cause).toBe(cause);
});

it("takes the logs of accelerators' drivers and device plugins, and no workload's", async () => {
  const pods = [
    'kube-system_aws-efa-k8s-device-plugin-x_1/aws-efa-k8s-device-plugin',
    'kube-system_nvdp-x_2/nvidia-device-plugin-ctr',
    'gpu-operator_nvidia-driver-daemonset-x_3/nvidia-driver-ctr',
    'default_training-x_4/main',
  ];
  const { text } = await collect({
    files: Object.fromEntries(
      [...pods.map((pod) => `pods/${pod}/0`), 'nvidia-installer'].map((log) => [`/var/log/${log}.log`, 'failed\n']),
    ),
    journal: { 'nvidia*': entries('nvidia-persistenced', ['Failed to query NVIDIA devices.']) },
  });
  expect(Object.keys(text).sort()).toEqual([
    'aws-efa-k8s-device-plugin',
    'gpu-driver',
    'host',
    'nvidia-device-plugin-ctr',
    'nvidia-driver-ctr',
    'nvidia-installer',
  ]);
});
