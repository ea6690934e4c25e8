// Lines that look like evidence and are not.
import { anyOf } from './definition.js';

/** A `set -x` echo, or a script's own text. */
export const SCRIPT_TEXT =
  /^(?:\++ |# |(?:echo|printf|log|logger|fatal|die|warn|grep) +["'$>-]|(?:if|elif|while|until) .*; ?(?:then|do)$)|(?:\|\||&&) \{? ?(?:echo|fatal|die) ["']/;

/** Agents that have no part in a join, and complain freely. */
export const BYSTANDERS =
  /ssm[ -]agent|ssm-agent-worker|cloudwatch-agent|update-motd|motd-news|metricdog|update[_-]engine|locksmithd|pollinate|fwupd|\bsshd\b|ec2-instance-connect|eic_|hibinit|ubuntu.advantage|esm-cache|fluent-?(?:bit|d)\b|datadog|bottlerocket-(?:admin|control)\b|\[CredentialRefresher\]/i;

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
  /Failed to get system container stats|Failed to (?:get|ensure state for) .{0,30}cgroup/,
);

/** Printed in nearly every failure, and in most healthy starts. They show trouble, and never name it. */
export const SYMPTOMS =
  /nodes? "[^"]*" not found|Error getting node|Unable to register node|NetworkPluginNotReady|cni plugin not initialized|container runtime is down|PLEG is not healthy|invalid capacity 0|:10248|Main process exited|Failed with result/;

export const ALARMING = /\bfatal\b|\bpanic:|error execution phase|command failed|\[(?:ERROR|FAILED|CRITICAL)\]/;
export const TROUBLING = /\berror\b|failed|failure|unable to|cannot |could not|denied|refused|timed out|forbidden/;
