import type { Os, Owner } from './setup.js';

/** Most specific first: a kOps machine may run Flatcar, and a Cluster API machine runs kubeadm. */
export const INSTALLERS = [
  ...(['kops', 'talos', 'k0s', 'rke2', 'k3s', 'eks-auto-mode', 'bottlerocket', 'eks-al2023', 'eks-al2'] as const),
  ...(['cluster-api', 'kubeadm', 'eks', 'flatcar'] as const),
];
export type Installer = (typeof INSTALLERS)[number];

export interface Commands {
  bootstrapLog: string;
  kubeletLog: string;
  apiserverLog: string;
}

interface Profile {
  /** Shows in its logs, and in no other installer's. */
  pattern: RegExp;
  /** Whose next steps apply too. */
  builtOn?: Installer;
  os?: Os;
  owner?: Owner;
  /** Where its logs are, if not where most Linux machines keep them. */
  commands?: Partial<Commands>;
}

export const PROFILES: Record<Installer, Profile> = {
  kops: {
    pattern: /nodeup|kops-configuration|kops-controller|protokube/,
    commands: {
      bootstrapLog: '`journalctl -u kops-configuration -b -n 100`',
      apiserverLog: '`tail -n 50 /var/log/kube-apiserver.log`',
    },
  },
  talos: {
    pattern: /\[talos\]|talosctl|\btrustd\b/,
    os: 'talos',
    commands: {
      bootstrapLog: '`talosctl -n {node} dmesg`',
      kubeletLog: '`talosctl -n {node} logs kubelet`',
      apiserverLog: '`talosctl -n {node} containers -k`',
    },
  },
  k0s: {
    pattern: /^k0s: |k0sworker|k0scontroller|\/lib\/k0s|k0sproject|component=(?:kubelet|containerd|etcd)/,
    commands: {
      bootstrapLog: '`journalctl -u k0sworker -u k0scontroller -b -n 100`',
      kubeletLog: '`journalctl -u k0sworker -u k0scontroller -b --grep component=kubelet -n 100`',
      apiserverLog: '`journalctl -u k0scontroller -b --grep component=kube-apiserver -n 50`',
    },
  },
  rke2: {
    pattern: /^rke2: |rke2-(?:agent|server)|rancher\/rke2|v1-rke2|Starting rke2/,
    commands: {
      bootstrapLog: '`journalctl -u rke2-agent -u rke2-server -b -n 100`',
      kubeletLog: '`tail -n 100 /var/lib/rancher/rke2/agent/logs/kubelet.log`',
      apiserverLog: '`tail -n 50 /var/log/pods/kube-system_kube-apiserver-*/*/*.log`',
    },
  },
  k3s: {
    pattern: /^k3s: |k3s-agent|k3s\.service|rancher\/k3s|v1-k3s|k3s-io|Starting k3s/,
    commands: {
      bootstrapLog: '`journalctl -u k3s-agent -u k3s -b -n 100`',
      kubeletLog: '`journalctl -u k3s-agent -u k3s -b -n 100`',
      apiserverLog: '`journalctl -u k3s -b -n 100`',
    },
  },
  'eks-auto-mode': {
    pattern:
      /NMA::LOG|^"?eks\.amazonaws\.com\/(?:nodeclass|compute-type"?[=:] ?"?auto)|^"?group"?: "?eks\.amazonaws\.com/,
    builtOn: 'eks',
    os: 'auto-mode',
    owner: 'karpenter',
  },
  bottlerocket: {
    pattern: /Bottlerocket|early-boot-config|sundog|pluto\b|host-ctr/,
    builtOn: 'eks',
    os: 'bottlerocket',
    commands: {
      bootstrapLog: '{console}',
      kubeletLog:
        '`enter-admin-container` from the control container, then `sudo sheltie journalctl -u kubelet -b -n 100`',
    },
  },
  'eks-al2023': {
    pattern: /nodeadm|removed from AL2023/,
    builtOn: 'eks',
    commands: {
      bootstrapLog: '`journalctl -u nodeadm-config -u nodeadm-run -u cloud-final -b -n 100`',
    },
  },
  'eks-al2': { pattern: /eks-bootstrap|\/etc\/eks\/bootstrap\.sh|Exited with error on line/, builtOn: 'eks' },
  'cluster-api': {
    pattern: /secret-userdata|\/run\/cluster-api|\/run\/kubeadm\/|aws\.cluster\.x-k8s\.io/,
    builtOn: 'kubeadm',
    owner: 'cluster-api',
  },
  kubeadm: { pattern: /kubeadm|\[preflight\]|\[discovery\]|error execution phase|\[kubelet-start\]/ },
  eks: { pattern: /\.eks\.amazonaws\.com|\d-eks-[\da-f]|kubelet-eks|\/eks\/pause/ },
  flatcar: {
    pattern: /flatcar|^ignition: |coreos-cloudinit/,
    commands: {
      bootstrapLog: '`journalctl -t ignition -b -n 100`',
    },
  },
};
