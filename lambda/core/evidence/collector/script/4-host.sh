# ---- The host

is_bottlerocket() { [ -d "$ROOT/.bottlerocket" ] && has apiclient; }

# One setting by its full name: a wider prefix would print the bootstrap token.
bottlerocket_setting() {
  limited 2 apiclient get "settings.$1" | sed -n "s/.*\"$(emit "$1" | sed 's/.*\.//')\": *\"\([^\"]*\)\".*/\1/p" | head -n 1
}

# The value of key $1 in the kubelet's kubeconfig.
kubeconfig_value() {
  [ -n "$kubeconfig" ] && sed -n "s/^[ -]*$1: *[\"']\{0,1\}\([^\"' ]*\).*/\1/p" "$kubeconfig" | head -n 1
}

# The certificate that the kubeconfig gives under $1, as a path or as data; never the key that may share its file.
kubeconfig_certificate() {
  path=$(kubeconfig_value "$1")
  case $path in
    '') kubeconfig_value "$1-data" | base64 -d ;;
    /*) cat "$ROOT$path" ;;
    *) cat "${kubeconfig%/*}/$path" ;;
  esac | sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p'
}

find_kubeconfig() {
  for file in /var/lib/kubelet/kubeconfig /etc/kubernetes/kubelet.conf /var/lib/k0s/kubelet.conf \
    /var/lib/rancher/k3s/agent/kubelet.kubeconfig /var/lib/rancher/rke2/agent/kubelet.kubeconfig \
    /etc/kubernetes/bootstrap-kubelet.conf /var/lib/kubelet/bootstrap-kubeconfig /var/lib/k0s/kubelet-bootstrap.conf; do
    if [ -f "$ROOT$file" ]; then emit "$ROOT$file" && return; fi
  done
}

# Without openssl, the name is read from the DER bytes, where the next structure's tag ("0" or "1") follows it.
credential_name() {
  if has openssl; then
    kubeconfig_certificate client-certificate | limited 2 openssl x509 -noout -subject | sed -n 's/.*\(system:node:[^ ,/"]*\).*/\1/p'
  else
    kubeconfig_certificate client-certificate | sed '/-----END/q' | grep -v -e ----- | base64 -d | tr -c 'A-Za-z0-9:._-' '\n' |
      sed -n 's/.*\(system:node:.*\)[01]$/\1/p'
  fi | head -n 1
}

describe_names() {
  read -r host_name <"$ROOT/proc/sys/kernel/hostname"
  # Only the kubelet knows which name it settled on: a flag or a cloud provider can override the host name.
  node_name=$(lines_of '.*' | sed -nE 's/.*(Attempting to register|Successfully registered) node[\\" ]*(node=)?[\\"]*([A-Za-z0-9._-]*).*/\3/p' | tail -n 1)
  credential=$(credential_name)
  emit "host name: ${host_name:-unknown}" "node name: ${node_name:-unknown}" "credential name: ${credential:-unknown}"
  if [ -z "$registration" ] && [ -n "$node_name" ] && [ -n "$credential" ] && [ "system:node:$node_name" != "$credential" ]; then
    emit "name mismatch: the kubelet registers as \"$node_name\" but its credential is \"$credential\""
  fi
}

# Only where a node must write: an image's read-only root is always full.
describe_disks() {
  set --
  for folder in /var /var/log /var/lib/kubelet /var/lib/containerd /var/lib/rancher /var/lib/k0s /var/lib/etcd; do
    [ -d "$ROOT$folder" ] && set -- "$@" "$ROOT$folder"
  done
  [ $# -gt 0 ] || return
  limited 2 df -Pk "$@" | awk '$5 ~ /^[0-9]+%$/ && !seen[$6]++ {
    printf "disk %s: %s used, %d MiB free%s\n", $6, $5, $4 / 1024, ($5 + 0 >= 99 && $4 < 20480 ? ": no space left on device" : "") }'
  limited 1 df -Pi "$@" | awk '$5 ~ /^[0-9]+%$/ && $2 > 0 && !seen[$6]++ {
    printf "inodes %s: %s used%s\n", $6, $5, ($4 == 0 ? ": no space left on device" : "") }'
}

# A unit that systemd keeps restarting is never "failed". It is between two runs, or has only just started again.
CRASH_LOOPS='
BEGIN { RS = ""; FS = "\n" }
{
  split("", unit)
  for (i = 1; i <= NF; i++) if (split($i, pair, "=") == 2) unit[pair[1]] = pair[2]
  young = unit["ActiveState"] ~ /^activ/ && uptime - unit["ExecMainStartTimestampMonotonic"] / 1000000 < 60
  if (unit["SubState"] ~ /^auto-restart/ || (young && unit["NRestarts"] >= 3))
    print "crash-looping unit: " unit["Id"] (unit["NRestarts"] > 0 ? ", " unit["NRestarts"] " restarts" : "")
}
'

describe_units() {
  in_emergency_mode && emit 'system state: emergency mode'
  limited 2 systemctl list-units --state=failed --plain --no-legend --no-pager |
    awk '$3 == "failed" && ++n <= 15 { print "failed unit: " $1 }'
  limited 2 systemctl show --property Id,ActiveState,SubState,NRestarts,ExecMainStartTimestampMonotonic \
    '*kubelet*.service' containerd.service crio.service docker.service 'k[03]s*.service' 'rke2-*.service' |
    awk -v uptime="$uptime" "$CRASH_LOOPS"
}

describe_host() {
  read -r uptime _ <"$ROOT/proc/uptime"
  {
    describe_names
    sed -n 's/^PRETTY_NAME="\{0,1\}\([^"]*\).*/os: \1/p' "$ROOT/etc/os-release"
    awk '{ mib[$1] = $2 / 1024 } END { if (NR) printf "memory: %d MiB available of %d MiB, swap %d MiB\n", mib["MemAvailable:"], mib["MemTotal:"], mib["SwapTotal:"] }' "$ROOT/proc/meminfo"
    date -u '+clock: %Y-%m-%dT%H:%M:%SZ'
    emit "uptime: ${uptime%.*} s"
  } | record host
  if is_bottlerocket; then
    limited 2 apiclient get os | sed -nE 's/.*"(pretty_name|variant_id)": *"([^"]*)".*/bottlerocket \1: \2/p' | record host
    gap journal "Bottlerocket's control container cannot read the host's logs." 'Run logdog in the admin container, and give its archive to joinwatch diagnose.'
    return
  fi
  describe_disks | record host
  describe_units | record host
  limited 1 timedatectl status | sed -n 's/.*synchronized: */clock synchronized: /p' | record host
}
