// Lines that look like evidence and are not.
import { anyOf } from './definition.js';
import { parseEntry } from './reading/normalise.js';

/** Agents that have no part in a join, and complain freely. */
export const BYSTANDERS =
  /ssm[ -]agent|ssm-agent-worker|cloudwatch-agent|update-motd|motd-news|metricdog|update[_-]engine|locksmithd|pollinate|fwupd|\bsshd\b|ec2-instance-connect|eic_|hibinit|ubuntu.advantage|esm-cache|fluent-?(?:bit|d)\b|datadog|bottlerocket-(?:admin|control)\b|\[CredentialRefresher\]/i;

/** Words in the names of the programs, units and scripts that take a machine from its kernel to a Node. */
const JOIN_PROGRAM = anyOf(
  /kube|k8s|k[03]s|rke2|eks|kops|rancher|talos|etcd|cni|calico|cilium|flannel|karpenter|container|docker|crio|runc|ctr/,
  /kernel|systemd|dracut|ignition|coreos|afterburn|cloud|net|dhc|wicked|chrony|ntp|mount|fsck|pluto|sundog|settings|thar/,
  /boot|init|node|join|setup|install|provision|prepare|config|user.?data|script|start|pull|fetch|download|part-\d|runcmd/,
  /^(?:ba|da)?sh$|\.(?:sh|local)$|^(?:curl|wget|apt|dnf|yum|aws|env|root|error|fatal|warning)\b/,
);

/** Under any name, a program that logs with klog or speaks of Kubernetes may be part of it. */
export function isOutsideJoin(line: string): boolean {
  const { program } = parseEntry(line);
  return program !== '' && !JOIN_PROGRAM.test(program) && !/: [IWEF]\d{4} \d|: .*(?:kube|k8s)/.test(line);
}

/** A pod of a namespace that holds nothing which a Node needs, or a pod's volume. */
export const OF_A_WORKLOAD =
  /\bpod=\\?"(?![\w-]*(?:kube-|calico|cilium|tigera|flannel|gpu|nvidia))[\w-]+\/|\b(?:Mount|Unmount|Attach)Volume\./;
/** One of several mirrors or servers failed. If all do, other lines say so. */
export const ONE_OF_SEVERAL = /trying next host|Remotedialer proxy error|Failed to connect to proxy\. Empty dialer/;

/** What healthy machines print while they start. */
export const HARMLESS = anyOf(
  /^(?:\S+ ){0,2}(?:\[WARNING [\w-]+\]|\[preflight\] WARNING)|Command line: /,
  /unable to get bucket location|scanning all regions|GetBucketLocation in/,
  /Registration of the \w+ container factory failed|unable to connect to (?:Rkt|CRI-O) api service/,
  /could not fetch a Kubernetes version from the internet|sudo: unable to resolve host/,
  /failed to (?:load cni during init|reload cni configuration)|failed looking up .{0,80}ignored/,
  /skip (?:loading )?plugin|failed to load plugin io\.containerd\.snapshotter|could not use snapshotter/,
  /Polling for API server readiness|runtime core not ready|Waiting to retrieve kube-proxy configuration/,
  /response was http\.StatusNotFound|TLS handshake error from|rejected connection (?:on \w+ endpoint|from)(?!.{0,400}has expired)/,
  /failed to retrieve network\/interfaces\/macs\/\S+\/(?:ipv[46]-p|ipv6s|subnet-ipv6)/,
  /Speculative Store Bypass|PCIe Bus Error|Machine check events logged|-- Unit \S+ has/,
  // A warning that says that its program goes on.
  /\b(?:continuing|proceeding) (?:without|anyway|with)|\bnon-?fatal\b|[,;(] ?ignored\b|ignoring (?:the |this )?(?:error|failure)|\bfalling back to|\bcan be (?:safely )?ignored/,
  // The end of a pod, a client that hung up on a server, and a DNS server's log of its answers.
  /failed to destroy network for sandbox|error reading preface from client|" NXDOMAIN qr,/,
  /Failed to get system container stats|Failed to (?:get|ensure state for) .{0,30}cgroup/,
);

/** Printed in nearly every failure, and in most healthy starts. They show trouble, and never name it. */
export const SYMPTOMS =
  /nodes? "[^"]*" not found|Error getting node|Unable to register node|NetworkPluginNotReady|cni plugin not initialized|container runtime is down|PLEG is not healthy|invalid capacity 0|:10248|Main process exited|Failed with result/;

export const ALARMING = /\bfatal\b|\bpanic:|error execution phase|command failed|\[(?:ERROR|FAILED|CRITICAL)\]/;
export const TROUBLING = /\berror\b|failed|failure|unable to|cannot |could not|denied|refused|timed out|forbidden/;
