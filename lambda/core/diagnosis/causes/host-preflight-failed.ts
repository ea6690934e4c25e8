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
  steps: {
    kubeadm: [
      'List every failed check: `kubeadm join phase preflight`. After an earlier attempt, clean up with `kubeadm reset`',
    ],
    k3s: ['Check the kernel and host: `k3s check-config`'],
    k0s: ['Check the kernel and host: `k0s sysinfo`'],
    any: ['Fix what the line names in the image or early in user data. See `swapon --show; lsmod; ss -ltnp`'],
  },
  signatures: [
    ...proof({ except: OTHER_PREFLIGHT_CHECKS }, /\[ERROR (?!\])[\w./:-]{2,120}\]:/),
    ...proof(
      { exclusive: true },
      /running with swap on is not supported|invalid kernel (?:flag|parameter value)|missing required user|pre-flight checks failed/,
      /nm-cloud-setup\.service \(code=exited, status=1|listen tcp \S{0,40}:(?:102\d\d|644[34]|9345|23[78][90]|443): bind: address already in use/,
      /(?:inotify_init|inotify_add_watch).{0,200}(?:too many open files|no space left)|open \/dev\/kmsg: (?:no such file|operation not)/,
    ),
    ...sign(
      { except: /level=(?:warn|info)|\bWARN/i },
      /(?:conntrack|iptables|ebtables|socat|ethtool|crictl|kubelet|mount|apparmor_parser)"?:? (?:executable file )?not found in (?:system path|\$PATH)/,
      /Port \d+ is in use|\/etc\/kubernetes\/\S+ (?:already exists|is not empty)|bridge-nf-call-iptables(?: contents are not set| does not exist)/,
      /kubelet\.service: Failed (?:at step EXEC|to (?:locate executable|execute))|kubelet.{0,60}status=203\/EXEC/,
      /(?:Failed to start ContainerManager|failed to run Kubelet).{0,120}(?:\/proc\/sys|read-only file system|permission denied)/,
    ),
    ...hint(
      { wrapper: true },
      /Some fatal errors occurred|FATAL: Module (?:br_netfilter|overlay) not found|Failed to apply container_runtime_exec_t/,
    ),
    ...proof(/unsupported distro|error determining OS distribution|Unsupported (?:host arch|architecture)/),
    ...sign(
      /could not determine distro|cannot identify distro|unhandled (?:\/etc\/)?os-release info|Can not find systemd or openrc/,
      /CPU does not support x86-64|cannot execute binary file|GLIBC_[\d.]+' not found|error while loading shared libraries/,
    ),
    ...hint(/cannot stat \/proc\/sys\/net\/bridge/),
    ...sign(
      { wrapper: true, except: /level=(?:warn|info)|ip6tables/i },
      /do you need to insmod|flannel exited: .{0,80}not supported|\(rejected: /,
    ),
    ...sign(/failed to disable swap|credential provider binary was not found|Failed to check br_netfilter/),
  ],
};
