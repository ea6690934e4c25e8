import { hint, proof, sign, type CauseDefinition } from '../definition.js';

/** Preflight checks whose failure is another cause's evidence. */
const OTHER_PREFLIGHT_CHECKS =
  /\[ERROR (?:CRI|ImagePull|KubeletVersion|KubernetesVersion|Service-(?:Docker|containerd)|IsDockerSystemdCheck|ExternalEtcd\w*)\]|docker info|cgroup/i;

export const hostPreflightFailed: CauseDefinition = {
  id: 'host-preflight-failed',
  stage: 'kubelet',
  title: 'The host fails a precondition',
  meaning: 'Swap, a sysctl, a kernel module, a port in use, a missing binary or leftover files stop the join.',
  replace: 'no',
  summaries: ['The host is not fit to join: {detail}'],
  steps: [
    {
      os: ['linux'],
      when: /swap/i,
      say: 'Turn swap off before the join with `swapoff -a`, and take it out of /etc/fstab and the user data. To keep it, set failSwapOn: false.',
    },
    {
      os: ['linux'],
      when: /nm-cloud-setup/i,
      say: 'Disable it in the image, or reboot after `systemctl disable nm-cloud-setup.service nm-cloud-setup.timer`',
    },
    {
      os: ['linux'],
      when: /bridge-nf|br_netfilter|ip_forward/i,
      say: 'Before the join, and for good in /etc/modules-load.d and /etc/sysctl.d: `modprobe br_netfilter; sysctl -w net.bridge.bridge-nf-call-iptables=1 net.ipv4.ip_forward=1`',
    },
    {
      os: ['linux'],
      when: /in use/i,
      say: 'Find what holds the port, often a kubelet from an earlier attempt, and stop it: `ss -ltnp`',
    },
    {
      when: /not found in (?:system path|\$PATH)/i,
      say: 'Install the missing program in the image, or in the user data before the join.',
    },
    {
      when: /distro|distribution|os-release/i,
      say: 'The installer does not know this operating system. Use a newer installer, or an image that it supports.',
    },
    {
      installer: ['kubeadm'],
      when: /already exists|not empty|in use/i,
      say: 'If this machine holds nothing that you need, clear what an earlier join left: `kubeadm reset`',
    },
    { otherwise: true, say: 'Fix what the line names, in the image or early in the user data.' },
    { otherwise: true, installer: ['k3s'], say: 'Check the kernel and host: `k3s check-config`' },
    { otherwise: true, installer: ['k0s'], say: 'Check the kernel and host: `k0s sysinfo`' },
  ],
  signatures: [
    ...proof({ except: OTHER_PREFLIGHT_CHECKS }, [
      /\[ERROR (?!\])[\w./:-]{2,120}\]:/,
      '[ERROR NumCPU]: the number of available CPUs 1 is less than the required 2',
    ]),
    ...proof(
      { exclusive: true },
      [
        /running with swap on is not supported|invalid kernel (?:flag|parameter value)|missing required user|pre-flight checks failed/,
        'failed to run Kubelet: running with swap on is not supported, please disable swap!',
        'invalid kernel parameter value vm.overcommit_memory=0 - expected 1',
        'missing required user: unknown user etcd',
        'Error: pre-flight checks failed',
      ],
      [
        /nm-cloud-setup\.service \(code=exited, status=1|listen tcp \S{0,40}:(?:102\d\d|644[34]|9345|23[78][90]|443): bind: address already in use/,
        'ExecStartPre=/bin/sh -xc ! /usr/bin/systemctl is-enabled --quiet nm-cloud-setup.service (code=exited, status=1/FAILURE)',
        'listen tcp 0.0.0.0:10250: bind: address already in use',
      ],
      [
        /(?:inotify_init|inotify_add_watch).{0,200}(?:too many open files|no space left)|open \/dev\/kmsg: (?:no such file|operation not)/,
        '"Failed to start cAdvisor" err="inotify_init: too many open files"',
        'failed to create kubelet: open /dev/kmsg: no such file or directory',
      ],
    ),
    ...sign(
      { except: /level=(?:warn|info)|\bWARN/i },
      [
        /(?:conntrack|iptables|ebtables|socat|ethtool|crictl|kubelet|mount|apparmor_parser)"?:? (?:executable file )?not found in (?:system path|\$PATH)/,
        'conntrack not found in system path',
      ],
      [
        /Port \d+ is in use|\/etc\/kubernetes\/\S+ (?:already exists|is not empty)|bridge-nf-call-iptables(?: contents are not set| does not exist)/,
        'Port 10250 is in use',
        '/etc/kubernetes/kubelet.conf already exists',
        '/proc/sys/net/bridge/bridge-nf-call-iptables does not exist',
      ],
      [
        /kubelet\.service: Failed (?:at step EXEC|to (?:locate executable|execute))|kubelet.{0,60}status=203\/EXEC/,
        'systemd[1]: kubelet.service: Failed at step EXEC spawning /usr/bin/kubelet: No such file or directory',
        'systemd[1]: kubelet.service: Main process exited, code=exited, status=203/EXEC',
      ],
      [
        /(?:Failed to start ContainerManager|failed to run Kubelet).{0,120}(?:\/proc\/sys|read-only file system|permission denied)/,
        '"Failed to start ContainerManager" err="open /proc/sys/kernel/panic: read-only file system"',
      ],
    ),
    ...hint({ wrapper: true }, [
      /Some fatal errors occurred|FATAL: Module (?:br_netfilter|overlay) not found|Failed to apply container_runtime_exec_t/,
      'error execution phase preflight: [preflight] Some fatal errors occurred:',
      'modprobe: FATAL: Module br_netfilter not found in directory /lib/modules/6.1.0',
      '[ERROR]  Failed to apply container_runtime_exec_t to /usr/local/bin/k3s',
    ]),
    ...proof([
      /unsupported distro|error determining OS distribution|Unsupported (?:host arch|architecture)/,
      'error determining OS distribution: unknown or unsupported distro: nixos',
      '[FATAL]  unsupported architecture riscv64',
    ]),
    ...sign(
      [
        /could not determine distro|unhandled (?:\/etc\/)?os-release info|Can not find systemd or openrc/,
        'identify.go:113] could not determine distro',
        'identify.go:91] unhandled os-release info "NAME=Example"',
        '[ERROR]  Can not find systemd or openrc to use as a process supervisor for k3s',
      ],
      [
        /CPU does not support x86-64|cannot execute binary file|GLIBC_[\d.]+' not found|error while loading shared libraries/,
        'Fatal glibc error: CPU does not support x86-64-v2',
        '/usr/bin/kubelet: cannot execute binary file: Exec format error',
        "kubelet: /lib64/libc.so.6: version `GLIBC_2.34' not found",
        'conntrack: error while loading shared libraries: libnetfilter_conntrack.so.3',
      ],
    ),
    ...hint([
      /cannot stat \/proc\/sys\/net\/bridge/,
      'sysctl: cannot stat /proc/sys/net/bridge/bridge-nf-call-ip6tables: No such file or directory',
    ]),
    ...sign({ wrapper: true, except: /level=(?:warn|info)|ip6tables/i }, [
      /do you need to insmod|flannel exited: .{0,80}not supported|\(rejected: /,
      "can't initialize iptables table `nat': Table does not exist (do you need to insmod?)",
      'flannel exited: operation not supported',
      'Total memory: 400.0 MiB (rejected: 500.0 MiB required)',
    ]),
    ...sign([
      /failed to disable swap|credential provider binary was not found|Failed to check br_netfilter|getting credentials: exec: executable \S+ not found/,
      'getting credentials: exec: executable aws-iam-authenticator not found',
      '[talos] failed to disable swap on "/dev/nvme1n1": invalid argument',
      'image credential provider binary was not found on path /etc/eks/image-credential-provider/ecr-credential-provider',
      'Failed to check br_netfilter: stat /proc/sys/net/bridge: no such file or directory',
    ]),
  ],
};
