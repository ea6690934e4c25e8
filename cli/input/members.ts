// Which files of a folder or an archive are evidence. A file that the user names is always read.
import type { Chunks } from './chunks.js';

/** A file in a folder or an archive. */
export interface Member {
  path: string;
  size: number;
  /** Absent for a link or a device. */
  open?: (() => Chunks) | undefined;
  /** Where it is on disk, if it is. */
  file?: string;
}

const NOT_LOGS = [
  // Scripts, configuration, keys and documents. They hold error messages that never happened.
  /\.(?:(?:ba|z)?sh|ps[dm]?1|bat|cmd|py[c]?|rb|pl|go|[cm]?[jt]s|tf|tfvars|tfstate|hcl|tpl|tmpl|j2|ya?ml|toml|ign|conf|conflist|config|cfg|ini|env|properties|service|socket|timer|mount|network|link|rules|pem|crt|key|pub|html?|svg|css)(?:\.(?:bak|orig|old))?$/i,
  /(?:^|\/)(?:kubeconfig|config|Dockerfile|Makefile|README(?:\.\w+)?|(?:user|vendor)[-_]?data(?:\.txt(?:\.i)?)?|cloud-config\.txt|part-\d+)$/,
  // What macOS, Git and npm leave about.
  /(?:^|\/)(?:__MACOSX\/|\.git\/|node_modules\/|\._|\.DS_Store$)/,
  // The EKS log collector's listings of state, and its pings, which fail on every healthy private node.
  /(?:^|\/)(?:system\/(?:ps|ps-threads|top|netstat|pkglist|(?:all)?procstat|\w+_throttling|large_environments|script-params)|networking\/(?:ip[\w-]+|ping_[\w.]+|conntrack6?|ebpf-[\w-]+|ethtool|ifconfig)|sysctls\/sysctl_all|storage\/(?:fstab|pod_local_storage|xfs))\.txt$/,
  /(?:^|\/)(?:modinfo\/\w+|ipamd\/[\w-]+\.json|networking\/systemd-network\/.*|cni\/cni-configuration-.*|nvidia-bug-report\.log(?:\.gz)?)$/,
  /(?:[-_]service|(?:containerd|docker)-(?:config|containers|images|namespaces|plugins|tasks|version|info|ps|trace))\.txt$/,
  // The same in Bottlerocket's logdog and `kops toolbox dump`.
  /(?:^|\/)(?:containerd-config(?:-host)?|iptables-(?:filter|nat)(?:\.log)?|nftables-ruleset\.log|proc-mounts|os-release|systemd-analyze-[\w-]+|etchosts|sysctls|modules)$/,
  // Workloads' own logs, which say nothing about the node.
  /(?:^|\/)(?:pods\/|containers\/[^/_]+_)(?!(?:kube-system|kube-flannel|calico-system|cilium)_)[a-z0-9-]+_[^/]*[0-9a-f]{8}/,
  /(?:^|\/)cluster-info\/(?!kube-system\/(?:kops-controller|[\w-]*cloud-controller-manager))/,
];

/** `known` holds the paths of all members, once the survey has listed them. */
export function isNoLogByName(path: string, known: ReadonlySet<string>): boolean {
  // logdog's errors-only copy of the journal lacks the successes that cancel them.
  if (path.endsWith('journalctl.errors')) return known.has(path.replace(/errors$/, 'log'));
  return NOT_LOGS.some((pattern) => pattern.test(path));
}

const NAMED_AS_LOG = /\.log(?:[.-]\d+)*(?:\.gz)?$/;
const SCRIPT = /^\s*(?:#!\s?\/|#cloud-config|## template: jinja|<powershell>|(?:MIME-Version|Content-Type): )/i;
const MESSAGE_FIELD =
  /"(?:@?message|msg|log|Output|StandardOutputContent|StatusMessage)"\s*:|"(?:joinwatch-evidence|@message)"/i;

export function isNoLogByContent(path: string, head: string): boolean {
  if (NAMED_AS_LOG.test(path)) return false;
  return SCRIPT.test(head) || (/\.json$/i.test(path) && /^\s*[{[]\s*["{}\]]/.test(head) && !MESSAGE_FIELD.test(head));
}

/** By name, but a rotated log before its successor: messages.2.gz, messages.1, messages. */
export function oldestFirst(a: { path: string }, b: { path: string }): number {
  const [left, right] = [rotation(a.path), rotation(b.path)];
  return left.stem === right.stem ? right.age - left.age : left.stem < right.stem ? -1 : 1;
}

function rotation(path: string): { stem: string; age: number } {
  const [suffix = '', count, date] = /(?:\.(\d{1,3})|-(\d{8}))?(?:\.gz)?$/.exec(path) ?? [];
  return { stem: path.slice(0, path.length - suffix.length), age: date ? 1e8 - Number(date) : Number(count ?? -1) };
}
