// The lab's boots. Each breaks at most one thing for good, so its cause is known before any log is read.
import type { Cluster } from './cluster.js';
import * as script from './user-data.js';

interface Boot {
  cause: string;
  /** The body of a bash script that stops at its first error. */
  userData(cluster: Cluster): string;
  /** Breaks something in the cluster. */
  prepare?(cluster: Cluster): Promise<unknown>;
  /** With these, the guest boots from its start, and gets no user data. */
  kernelArguments?: string;
  /** The console line that ends the boot, if not cloud-init's last. */
  until?: RegExp;
  /** A script that waits in the guest after that line. */
  settle?: string;
  /** The guest cannot run a command. */
  dead?: true;
}

const { CNI, download, join, joinWithFlags, kubeletFlags, VERIFY } = script;

export const BOOTS: Record<string, Boot> = {
  healthy: { cause: 'none', userData: (cluster) => CNI + joinWithFlags(cluster), settle: 'sleep 5' },
  'healthy-after-errors': {
    cause: 'none',
    userData: (cluster) => script.OPTIONAL_404 + script.RETRIED_503 + script.API_REFUSED_AT_FIRST + CNI + join(cluster),
    settle: 'sleep 5',
  },
  'healthy-verbose': {
    cause: 'none',
    userData: (cluster) => script.INVENTORY + kubeletFlags('--v=9') + CNI + join(cluster, { flags: '--v=6' }),
    settle: 'sleep 30',
  },

  'kernel-panic': {
    cause: 'boot-failure',
    userData: join,
    kernelArguments: 'root=/dev/vdb rdinit=/missing',
    until: /end Kernel panic/,
    dead: true,
  },
  'emergency-mode': {
    cause: 'boot-failure',
    userData: () => `echo '/dev/vdb /data ext4 x-systemd.device-timeout=5 0 2' >>/etc/fstab; reboot`,
    until: /You are in emergency mode/,
    settle: 'sleep 5',
  },
  'disk-full': {
    cause: 'disk-full',
    userData: (cluster) => `
      fallocate --length 2G /var/cache/images.tar 2>/dev/null || true
      ${download('stable')}${join(cluster)}`,
  },

  'never-joins': { cause: 'bootstrap-never-ran', userData: () => download('stable') + VERIFY + CNI },
  'retried-503-then-typo': {
    cause: 'bootstrap-script-failed',
    userData: (cluster) => `${script.RETRIED_503}\necho "Joining $CLUSTER_NAME"${join(cluster)}`,
  },
  'api-name-unknown': { cause: 'dns-failure', userData: (cluster) => join(cluster, { api: 'apl.example.com:6443' }) },

  'geo-blocked': { cause: 'artifact-geo-blocked', userData: (cluster) => download('regional') + join(cluster) },
  'optional-404-then-403': {
    cause: 'artifact-forbidden',
    userData: (cluster) => script.OPTIONAL_404 + download('private') + join(cluster),
  },
  'second-mirror-then-404': {
    cause: 'artifact-not-found',
    userData: (cluster) => script.SECOND_MIRROR + download('retired') + join(cluster),
  },
  'checksum-wrong': {
    cause: 'artifact-checksum-mismatch',
    userData: (cluster) => download('altered') + VERIFY + join(cluster),
  },

  'swap-on': {
    cause: 'host-preflight-failed',
    userData: (cluster) => `fallocate -l 64M /swap; chmod 600 /swap; mkswap /swap; swapon /swap${join(cluster)}`,
  },
  'containerd-config-broken': {
    cause: 'runtime-unavailable',
    userData: (cluster) => `
      echo '[plugins.cri' >>/etc/containerd/config.toml
      systemctl restart --no-block containerd; sleep 2${join(cluster)}`,
    settle: 'sleep 12',
  },
  'retried-checksum-then-kubelet-flag': {
    cause: 'kubelet-config-invalid',
    userData: (cluster) => script.RETRIED_CHECKSUM + kubeletFlags('--network-plugin=cni') + join(cluster),
  },

  'api-refuses': { cause: 'apiserver-down', userData: (cluster) => join(cluster, { api: '10.0.0.11:6443' }) },
  // kubeadm is still waiting, and has said nothing: only the collector's probe shows the cause.
  'api-drops-packets': {
    cause: 'api-unreachable',
    userData: (cluster) => joinWithFlags(cluster, '10.0.0.12:6443'),
    until: /Running pre-flight checks/,
    settle: 'sleep 10',
  },
  'apt-503-then-ca-hash': {
    cause: 'tls-untrusted',
    userData: (cluster) => script.APT_503 + join(cluster, { caHash: `sha256:${'5e'.repeat(32)}` }),
  },

  'optional-404-then-token': {
    cause: 'join-token-invalid',
    userData: (cluster) => script.OPTIONAL_404 + join(cluster, { token: 'lab002.0123456789abcdef' }),
  },
  'csr-pending': {
    cause: 'csr-not-approved',
    prepare: ({ send }) =>
      send('DELETE', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/kubeadm:node-autoapprove-bootstrap'),
    userData: (cluster) => join(cluster),
  },
  'api-refused-then-name-taken': {
    cause: 'node-name-taken',
    prepare: ({ send }) =>
      send('POST', '/api/v1/nodes', {
        metadata: { name: 'ip-10-0-1-5' },
        status: { conditions: [{ type: 'Ready', status: 'True' }] },
      }),
    userData: (cluster) => script.API_REFUSED_AT_FIRST + join(cluster),
  },
  // As on an image made from another Node's disk.
  'name-mismatch-verbose': {
    cause: 'node-name-mismatch',
    userData: ({ kubeadm }) => `${script.INVENTORY}${kubeletFlags('--v=9')}${CNI}
      mkdir -p /etc/kubernetes /var/lib/kubelet
      echo '${kubeadm('kubeconfig user --org system:nodes --client-name system:node:ip-10-0-1-99')}' >/etc/kubernetes/kubelet.conf
      printf '%s\\n' 'apiVersion: kubelet.config.k8s.io/v1beta1' 'kind: KubeletConfiguration' 'cgroupDriver: systemd' >/var/lib/kubelet/config.yaml
      systemctl restart kubelet`,
    settle: 'sleep 40',
  },

  'no-cni': { cause: 'cni-not-ready', userData: (cluster) => join(cluster), settle: 'sleep 130' },
};
