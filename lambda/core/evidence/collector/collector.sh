#!/bin/sh
# joinwatch collector: prints what explains why this machine did not join its Kubernetes cluster.
# It changes nothing and writes no file. Run it as root, and give its output to `joinwatch diagnose -`.
#
# For those who edit it: nothing runs before the last line, so it can be piped to sh. No here-documents, which
# some shells keep on a disk that may be full. No doubled braces, which SSM would interpolate.
# Steps print records, "section TAB cost TAB line"; a section cut to N bytes keeps the lines that cost at most N.
# shellcheck disable=SC2016 # The awk programs are meant to be in single quotes.

ROOT=${JOINWATCH_ROOT:-}
PATH=$PATH:$ROOT/usr/sbin:$ROOT/usr/bin:$ROOT/usr/local/bin:$ROOT/opt/bin:$ROOT/var/lib/rancher/rke2/bin
export PATH LC_ALL=C
unset SSLKEYLOGFILE

REPLY_LIMIT=24000
SECTION_BYTES=32000
TAIL_LINES=2000
TAIL_BYTES=500000
# Only a registered node logs these. The later ones count when the registration itself has been rotated away.
REGISTERED='Successfully registered node|was previously registered|This node has joined the cluster|control-plane has initialized successfully|[Nn]ode became (not )?ready|just became ready|Node(Not)?Ready|(Updat|Sett)ing Pod CIDR|Observed pod startup duration|volume .?"kube-api-access|labels have .*set .*on node|(Error updating|Unable to update) node status|Failed to (patch|update) (node )?status|Setting node condition|SyncLoop ADD.?" source=.?"api.?" pods=.?.?.?[a-z]'
BY_HAND='Read it on the machine.'

has() { command -v "$1" >/dev/null; }
emit() { printf '%s\n' "$@"; }
gap() { printf '@gap\t0\t%s|%s|%s\n' "$1" "$2" "$3"; }
lines_of() { emit "$records" | awk -F '\t' -v names="^($1)\$" '$1 ~ names { print $3 }'; }

# ---- Time limits

# Needs only sleep: timeout(1) is not everywhere, and cannot run a function.
kill_after() (
  seconds=$1
  shift
  exec 3<&0
  "$@" <&3 3<&- &
  job=$!
  exec 3<&- </dev/null >/dev/null 2>&1
  (
    nap=
    trap 'kill $nap; exit' TERM
    sleep "$seconds" &
    nap=$!
    wait "$nap" && kill -9 "$job"
  ) &
  watchdog=$!
  wait "$job"
  status=$?
  kill "$watchdog"
  exit "$status"
)

# Runs a command for at most $1 seconds, and fails only if they ran out. The reader is what is waited for, so even
# a process that cannot be killed (a dead disk) holds nothing up.
limited() (
  seconds=$1
  shift
  exec 4<&0
  { kill_after $((seconds + 1)) "$@" <&4 4<&- 2>&1 & } | kill_after "$seconds" cat 4<&-
)

# ---- Folding and scrubbing

SCRUB='
function times(pattern, n,   all) { while (n-- > 0) all = all pattern; return all }
# Replaces the value that follows each match of `lead`, which is tested in lower case.
function hide(line, lead, value,   done) {
  while (match(tolower(line), lead)) {
    done = done substr(line, 1, RSTART + RLENGTH - 1)
    line = substr(line, RSTART + RLENGTH)
    if (match(line, "^" value)) { done = done "[redacted]"; line = substr(line, RLENGTH + 1) }
  }
  return done line
}
function scrub(line,   done, word) {
  gsub(/:\/\/[^\/ "]*@/, "://[redacted]@", line)
  gsub(/eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_.-]+|k8s-aws-v1\.[A-Za-z0-9_-]+|K10[0-9a-f]+::[^ "]+/, "[redacted]", line)
  gsub(/-----BEGIN[A-Z ]*PRIVATE KEY-----.*/, "[redacted]", line)
  if (tolower(line) ~ SECRET "|sig|credential|bearer|basic| -u |--user") {
    line = hide(line, "(" SECRET "|signature|[?&]sig|credential)=" QUOTES, VALUE "+")
    line = hide(line, "--[a-z-]*" SECRET " +" QUOTES, VALUE "+")
    line = hide(line, SECRET "\\\\*[\"\047] *[:=] *" QUOTES, VALUE "+")
    line = hide(line, SECRET " *[:=] +" QUOTES, "(" times(VALUE, 16) "+|" VALUE "*[0-9]" VALUE "*" QUOTES "$)")
    line = hide(line, "password: +" QUOTES, VALUE "+" QUOTES "$")
    line = hide(line, "(bearer|authorization: *(basic|token)) +", times(VALUE, 8) "+")
    line = hide(line, " (-u|--user) +" QUOTES "[^ :]+:", VALUE "+")
  }
  while (match(line, /[A-Za-z0-9+\/]+(\.[a-z0-9]+)?/)) {
    word = substr(line, RSTART, RLENGTH)
    done = done substr(line, 1, RSTART - 1)
    line = substr(line, RSTART + RLENGTH)
    if (length(word) == 23 && word ~ /^[a-z0-9]+\./ && index(word, ".") == 7 && word ~ /[0-9]/) word = "[redacted]"
    # Base64 mixes cases and digits far more than a path does.
    else if (length(word) >= 60 && gsub(/[A-Z]/, "&", word) > length(word) / 5) word = "[redacted]"
    done = done word
  }
  return done line
}
BEGIN {
  SECRET = "(token|password|passwd|secret|(secret|access|api|private|certificate)[_-]?key|key-data)"
  QUOTES = "[\\\\\"\047]*"
  VALUE = "[^ \\\\\"\047&]"
}
'

# Of lines that differ only in their numbers, the first and the last stay, each in its place, so a failure and a
# later success keep their order. Lines are then priced, the most useful cheapest.
FOLD='
function shorten(line, most) {
  return length(line) <= most ? line : substr(line, 1, most / 2) " [...] " substr(line, length(line) - most / 2 + 1)
}
function admit(i, free) {
  if (!(i in text) || (i in cost) || (spent > limit && !free)) return 0
  text[i] = shorten(scrub(text[i]), 1000)
  if (!free) spent += length(text[i]) + 1
  cost[i] = free ? 0 : spent
  return 1
}
/-----BEGIN[A-Z ]*PRIVATE KEY-----/ && !/-----END/ { key_lines = 100; next }
key_lines > 0 && /-----END|(^| )[A-Za-z0-9+\/=]+$/ { key_lines = /-----END/ ? 0 : key_lines - 1; next }
/^ *$/ || $0 !~ only { next }
{
  line = $0
  gsub(/\033\[[0-9;?]*[A-Za-z]|\033/, "", line)
  phrase = ""
  if (match(line, registered)) {
    phrase = substr(line, RSTART, 6)
    if (length(line) > 1000) line = substr(line, 1, 100) " [...] " substr(line, RSTART, 400)
  }
  text[++n] = shape = shorten(line, 4000)
  if (phrase != "") pinned[phrase] = n
  status = match(shape, /[ =:"(](20[06]|40[0-9]|410|429|451|50[0-9])([ ",:)]|$)/) ? substr(shape, RSTART + 1, 3) : ""
  gsub(/[0-9][0-9a-f]*/, "", shape)
  gsub(/  +/, " ", shape)
  shape = status shape
  if (++count[shape] > 2) { delete text[last[shape]]; repeats[n] = count[shape] }
  last[shape] = n
}
END {
  for (phrase in pinned) admit(pinned[phrase], 1)
  for (i = n; i > 0 && newest < 8; i--) newest += admit(i)
  for (i in text) {
    line = tolower(text[i])
    if (line ~ /success|succeeded|finished|complete|is ready|joined/) good[i] = 1
    if (line ~ /error|fail|fatal|panic|denied|forbidden|refused|unable|cannot|invalid|timed? ?out|no space|killed|unauthorized|x509/) bad[i] = 1
  }
  # A failure must not outlive the success that cancels it, nor late symptoms crowd out the first errors.
  for (i = n; i > 0 && successes < 12; i--) if (i in good) successes += admit(i)
  for (i = n; i > 0; i--) {
    if (((i in bad) || (i in good)) && admit(i) && ++taken % 3 == 0) {
      while (++early < i) if (((early in bad) || (early in good)) && admit(early)) break
    }
  }
  for (i = n; i > 0; i--) admit(i)
  for (i = 1; i <= n; i++) if (i in cost) {
    print name "\t" cost[i] "\t" text[i]
    if (i in repeats) print name "\t" cost[i] "\t[joinwatch: " repeats[i] " lines like the one above]"
  }
}
'

plain() { tr '\r\t' '\n ' | tr -d '\000-\010\013-\032\034-\037\177'; }

# Turns a log into the records of section $1, keeping only the lines that match $2.
fold_log() {
  plain | awk -v name="$1" -v only="${2:-.}" -v registered="$REGISTERED" -v limit="$SECTION_BYTES" "$SCRUB$FOLD"
}

# For the script's own short findings, which are never folded and the last to be cut.
record() {
  plain | awk -v name="$1" "$SCRUB"'NF { line = substr(scrub($0), 1, 700); print name "\t" int((spent += length(line)) / 8) "\t" line }'
}

# ---- Logs

# Folds a log of which $newest is the end. "${@:3}" prints all of it: its start and any registration are added.
fold_long_log() {
  section=$1 only=$2
  shift 2
  oldest=$(limited 2 "$@" | head -c 60000 | sed '$d')
  found=$({ limited 4 "$@" || printf '\n@unfinished\n'; } | grep -a -E -m 20 "$REGISTERED|^@unfinished\$")
  case $found in *@unfinished)
    gap "$section" 'This log is too long to search in time, so a line that shows a registration may be missing.' "$BY_HAND" ;;
  esac
  {
    emit "$oldest"
    emit "$found" | while IFS= read -r line; do
      case @unfinished$oldest$newest in *"$line"*) ;; *) emit "$line" ;; esac
    done
    emit "$newest"
  } | fold_log "$section" "$only"
}

take_file() {
  [ -f "$2" ] || return 1
  if [ ! -r "$2" ]; then
    gap "$1" 'The collector may not read this log.' 'Run it as root.'
  elif ! newest=$(limited 3 tail -c "$TAIL_BYTES" "$2"); then
    gap "$1" 'Reading this log timed out.' "$BY_HAND"
  elif [ "$(limited 3 head -c $((TAIL_BYTES + 1)) "$2" | wc -c)" -gt "$TAIL_BYTES" ]; then
    # The first line is a fragment, worth having only if it is all there is.
    newest=$(emit "$newest" | sed '1{$!d;}')
    fold_long_log "$1" "${3:-}" cat "$2"
  else
    emit "$newest" | fold_log "$1" "${3:-}"
  fi
}

# Takes section $1 from the journal entries that the other arguments select.
take_journal() {
  [ "$journal" = working ] || return 1
  section=$1
  shift
  set -- journalctl --quiet --no-pager --output short-iso "$@"
  if ! newest=$(limited 4 "$@" --lines "$TAIL_LINES"); then
    journal=stuck
    gap "$section" 'journalctl timed out, so this log and the rest of the journal are missing.' "$BY_HAND"
  fi
  # Entries start with their year; anything else is journalctl talking.
  case $newest in [0-9]* | *'
'[0-9]*) ;; *) return 1 ;; esac
  journal_used=yes
  if [ "$journal" = working ] && [ "$(emit "$newest" | wc -l)" -ge "$TAIL_LINES" ]; then
    fold_long_log "$section" '' "$@"
  else
    emit "$newest" | fold_log "$section"
  fi
}

take_units() { for unit; do take_journal "$unit" --unit "$unit"; done; }

# The newest two containers of a static pod: the one that explains a crash has exited.
# shellcheck disable=SC2012 # Only ls sorts by age everywhere, and the kubelet chose these names.
take_pod() {
  pod=$1
  shift
  files=$(ls -tr "$@" | tail -n 2)
  [ -n "$files" ] || return 1
  emit "$files" | while IFS= read -r file; do limited 2 tail -c 200000 "$file"; echo; done | fold_log "$pod"
}

take_container() {
  for runtime in crictl docker; do
    has "$runtime" || continue
    if [ "$runtime" = crictl ]; then filter=--name=$1; else filter=--filter=name=k8s_$1; fi
    ids=$(limited 2 "$runtime" ps --all --quiet "$filter" | grep -E '^[0-9a-f]{12,64}$' | head -n 2 | sort_oldest_first)
    [ -n "$ids" ] || continue
    for id in $ids; do limited 2 "$runtime" logs --tail=500 "$id"; done | fold_log "$1"
    return
  done
  return 1
}
sort_oldest_first() { awk '{ ids = $0 " " ids } END { printf "%s", ids }'; }

take_control_plane() {
  for component in kube-apiserver etcd; do
    # kOps sends these to files, and leaves the containers' own logs empty.
    { [ -s "$ROOT/var/log/$component.log" ] && take_file "$component" "$ROOT/var/log/$component.log"; } ||
      take_pod "$component" "$ROOT/var/log/pods/kube-system_$component"-*/"$component"*/*.log ||
      take_journal "$component" --unit "$component" || {
      [ -f "$ROOT/etc/kubernetes/manifests/$component.yaml" ] || [ -f "$ROOT/etc/kubernetes/manifests/$component.manifest" ] || continue
      take_container "$component" ||
        gap "$component" 'Its manifest is here, but no log of its container was found.' "The kubelet's log should say why it never started."
    }
  done
}

# The most useful come first, here and in the reply.
take_logs() {
  exec 2>/dev/null
  journal=working journal_used=
  has journalctl || journal=missing
  take_journal kubelet --unit kubelet --unit snap.kubelet-eks.daemon ||
    take_file kubelet "$ROOT/var/lib/rancher/rke2/agent/logs/kubelet.log" ||
    take_file kubelet "$ROOT/var/log/kubelet.log"
  take_units k0sworker k0scontroller rke2-agent rke2-server
  for unit in k3s-agent k3s; do take_journal "$unit" --unit "$unit" || take_file "$unit" "$ROOT/var/log/$unit.log"; done
  take_control_plane
  take_units kops-configuration nodeadm-config nodeadm-run nodeadm-boot-hook kubeadm
  take_file cloud-init-output "$ROOT/var/log/cloud-init-output.log" || take_units cloud-final
  take_file user-data "$ROOT/var/log/user-data.log"
  take_file cloud-init "$ROOT/var/log/cloud-init.log" 'WARNING|ERROR|CRITICAL|Error|Cloud-init v'
  take_journal ignition --identifier ignition
  take_units oem-cloudinit sandbox-image
  take_journal containerd --unit containerd ||
    take_file containerd "$ROOT/var/lib/rancher/rke2/agent/containerd/containerd.log" ||
    take_file containerd "$ROOT/var/lib/rancher/k3s/agent/containerd/containerd.log"
  take_units crio docker
  take_file ipamd "$ROOT/var/log/aws-routed-eni/ipamd.log"
  take_file aws-cni-plugin "$ROOT/var/log/aws-routed-eni/plugin.log"
  for cni in aws-node cilium-agent calico-node kube-flannel kube-router; do
    take_pod "$cni" "$ROOT/var/log/pods/"*/"$cni"/*.log
  done
  take_journal kernel --dmesg --priority warning || { has dmesg && limited 2 dmesg | tail -n 500 | fold_log kernel '[Ee]rror|[Ff]ail|[Kk]illed|oom|lockup|timed? ?out'; }

  [ "$journal" = working ] && [ -n "$journal_used" ] && return
  programs='(kube[a-z]*|nodeup|nodeadm|k0s|k3s|rke2|containerd|crio|dockerd|cloud-init|etcd|systemd|kernel)[a-z.-]*(.[0-9]+.)?: '
  take_file messages "$ROOT/var/log/messages" "$programs" || take_file syslog "$ROOT/var/log/syslog" "$programs" ||
    [ "$journal" = stuck ] || is_bottlerocket ||
    gap journal 'There is no journal entry of a Kubernetes service, and no syslog file.' 'Run the collector as root. If it was, no such service has started.'
}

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
  if [ -z "$joined" ] && [ -n "$node_name" ] && [ -n "$credential" ] && [ "system:node:$node_name" != "$credential" ]; then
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

describe_host() {
  exec 2>/dev/null
  {
    describe_names
    sed -n 's/^PRETTY_NAME="\{0,1\}\([^"]*\).*/os: \1/p' "$ROOT/etc/os-release"
    awk '{ mib[$1] = $2 / 1024 } END { if (NR) printf "memory: %d MiB available of %d MiB, swap %d MiB\n", mib["MemAvailable:"], mib["MemTotal:"], mib["SwapTotal:"] }' "$ROOT/proc/meminfo"
    date -u '+clock: %Y-%m-%dT%H:%M:%SZ'
    awk '{ printf "uptime: %d s\n", $1 }' "$ROOT/proc/uptime"
  } | record host
  if is_bottlerocket; then
    limited 2 apiclient get os | sed -nE 's/.*"(pretty_name|variant_id)": *"([^"]*)".*/bottlerocket \1: \2/p' | record host
    gap journal "Bottlerocket's control container cannot read the host's logs." 'Run logdog in the admin container, and give its archive to joinwatch diagnose.'
    return
  fi
  describe_disks | record host
  limited 2 systemctl list-units --state=failed --plain --no-legend --no-pager |
    awk '$3 == "failed" && ++n <= 15 { print "failed unit: " $1 }' | record host
  limited 1 timedatectl status | sed -n 's/.*synchronized: */clock synchronized: /p' | record host
}

# ---- Probes

# Succeeds only for a canonical address in a globally routed range, so that no odd spelling can slip through.
is_public() {
  emit "$1" | awk '
    /^(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$/ {
      split($0, part, ".")
      a = part[1] + 0; b = part[2] + 0; c = part[3] + 0
      public = a > 0 && a < 224 && b < 256 && c < 256 && part[4] + 0 < 256 && a != 10 && a != 127 &&
        !(a == 100 && b >= 64 && b < 128) && !(a == 172 && b >= 16 && b < 32) && !(a == 198 && (b == 18 || b == 19)) &&
        $0 !~ /^(169\.254|192\.168|192\.0\.[02]|192\.88\.99|198\.51\.100|203\.0\.113)\./ && $0 != "168.63.129.16"
    }
    # 2000::/3, less the ranges for protocols (Teredo), documentation and 6to4.
    /^[23][0-9a-f][0-9a-f][0-9a-f]:[0-9a-f:]+$/ {
      public = $0 !~ /^(2001:(0?[01]?[0-9a-f]?[0-9a-f]?|0?db8)|2002|3ff[ef]):/
    }
    END { exit !public }'
}

resolve() {
  if has getent; then
    limited 2 getent ahosts "$1" | awk '$1 ~ /^[0-9a-fA-F:.]+(%.*)?$/ && $1 ~ /[.:]/ && !seen[$1]++ { print $1 }'
  else
    limited 2 nslookup "$1" | awk '/^Name:/ { answer = 1 } answer && sub(/^Address[ 0-9]*:[ \t]*/, "") { print $1 }'
  fi
}

# Sets host, port and path from an https URL, without its userinfo, query and fragment. Fails on anything unusual.
parse_url() {
  case $1 in https://*) ;; *) return 1 ;; esac
  rest=${1#https://}
  rest=${rest%%[?#]*}
  host=${rest%%/*}
  path=${rest#"$host"}
  host=$(emit "${host##*@}" | tr '[:upper:]' '[:lower:]')
  port=443
  case $host in *\]) ;; *:*) port=${host##*:} host=${host%:*} ;; esac
  case $port in '' | 0* | *[!0-9]* | ??????*) return 1 ;; esac
  case $path in *[!A-Za-z0-9._~%/+=:@,-]*) return 1 ;; esac
  emit "$host" | grep -q -E '^([a-z0-9][a-z0-9.-]*|\[[0-9a-f:.]+\])$'
}

# curl and the resolver read many spellings of a number as an address; a name's last label starts with a letter.
is_name() { emit "$1" | grep -q -E '(^|\.)[a-z][a-z0-9-]*\.?$'; }

# -q, which must come first, keeps ~/.curlrc out; without it curl reads no .netrc either.
fetch() { limited 6 curl -q --silent --show-error --globoff --proto =https --noproxy '*' --max-time 5 "$@"; }

# A direct probe says nothing about a machine whose traffic goes through a proxy.
uses_proxy() {
  grep -q -s -i -E '^[^#]*https_proxy=[^ ]*[a-z0-9]' "$ROOT/etc/environment" "$ROOT/etc/sysconfig/kubelet" \
    "$ROOT"/etc/systemd/system/kubelet.service.d/*.conf "$ROOT"/etc/systemd/system/containerd.service.d/*.conf \
    "$ROOT"/etc/systemd/system/k3s*.env "$ROOT"/etc/default/rke2-*
}

# k3s and RKE2 come first: their kubeconfigs name only a local balancer.
find_api() {
  {
    is_bottlerocket && bottlerocket_setting kubernetes.api-server
    grep -h -s -E '^(server:|K3S_URL=)' "$ROOT"/etc/rancher/*/config.yaml "$ROOT"/etc/rancher/*/config.yaml.d/*.yaml "$ROOT"/etc/systemd/system/k3s*.env
    kubeconfig_value server
    grep -h -s -o -E '"apiServerEndpoint": *"[^"]*' "$ROOT/run/eks/nodeadm/config.json"
    grep -h -s -E 'https://kops-controller\.' "$ROOT/opt/kops/conf/kube_env.yaml"
    grep -h -s -E '^ *apiServerEndpoint:' "$ROOT/run/kubeadm/kubeadm-join-config.yaml" | sed "s/.*Endpoint: *[\"']*/https:\/\//"
  } | plain | grep -o "https://[^\"' ]*" | head -n 1
}

api_authority() {
  if is_bottlerocket; then
    bottlerocket_setting kubernetes.cluster-certificate | base64 -d
  else
    kubeconfig_certificate certificate-authority
  fi
}

# Prints nothing if the handshake succeeds. The HTTP status is left out: an anonymous 401 is no finding.
shake_hands() {
  if has curl; then
    if [ -n "$authority" ]; then set -- --cacert /dev/stdin; else set -- --insecure; fi
    emit "$authority" | { fetch "$@" --connect-timeout 4 --head --output /dev/null --url "https://$host:$port/livez" ||
      emit 'curl: Connection timed out'; } | head -n 1
  else
    answer=$(limited 4 openssl s_client -connect "$host:$port" </dev/null) || answer="$answer
connect: Connection timed out"
    case $answer in *'BEGIN CERTIFICATE'*) return ;; esac
    emit "$answer" | grep -i -E 'error|connect:' | head -n 1 | grep . || emit 'no TLS handshake'
  fi
}

probe_api() {
  exec 2>/dev/null
  if ! parse_url "$api"; then
    gap probe 'No API endpoint is configured on this machine, so none was probed.' "The bootstrap's log should say why it got no further."
    return
  fi
  endpoint=https://$host:$port
  addresses=$host
  if is_name "$host"; then
    addresses=$(resolve "$host" | head -n 4 | tr '\n' ' ')
    [ -z "$addresses" ] || emit "api dns: $host is ${addresses% }" | record probe
  fi
  case " $addresses" in *' 169.254.'* | *[\ []fe80:* | *[\ []fd00:ec2:*)
    gap probe 'The API endpoint is a link-local or metadata address, so it was not probed.' "Check the server in the kubelet's kubeconfig."
    return ;;
  esac
  if ! has curl && ! has openssl; then
    gap probe 'Neither curl nor openssl is installed, so TCP and TLS to the API were not probed.' 'Add curl to the image.'
    return
  fi
  authority=
  has curl && authority=$(api_authority)
  problem=$(shake_hands)
  # 77: this build of curl cannot take a certificate authority from a pipe.
  case $problem in 'curl: (77)'*) authority='' problem=$(shake_hands) ;; esac
  if [ -z "$problem" ]; then
    if [ -n "$authority" ]; then trust='certificate verified'; else trust='certificate not checked'; fi
    emit "api $endpoint: TCP and TLS ok, $trust" | record probe
  elif uses_proxy; then
    gap probe 'The API does not answer directly, but this machine uses a proxy, so that proves nothing.' 'Try the API through the proxy, and check NO_PROXY.'
  else
    emit "api: Kubernetes API server $endpoint/livez: $problem" | record probe
  fi
}

# The https URLs whose download failed and never succeeded after, newest first, each after "refused:" or "failed:".
# curl and wget name the URL on an earlier line than the error.
FAILED_URLS='
{
  line = tolower($0)
  url = ""
  for (rest = $0; match(rest, /https:\/\/[^ "\047<>\\]+/); rest = substr(rest, RSTART + RLENGTH)) {
    if (tolower(substr(rest, 1, RSTART - 1)) !~ /(see|visit|here:?|refer to|details at|information at) +$/) url = substr(rest, RSTART, RLENGTH)
  }
  sub(/[:,.;)]+$/, "", url)
  if (url !~ /^https:\/\/[^\/]+\/./ || url ~ /^https:\/\/[^\/]+(:(6443|6444|9345|9443|3988|2379|2380|10250)\/|\/(apis?|healthz|livez|readyz|cacerts)([\/?]|$))/) url = ""
  if (url ~ /^https:\/\/[^\/]+\.(amazonaws\.com|api\.aws)[.:\/]/ && url !~ /^https:\/\/([^\/]+\.)?s3[.-]/) url = ""
  if (url != "") { recent = url; recent_at = NR; gsub(/https:\/\/[^ ]+/, "", line) }
  if (url == "" && NR - recent_at <= 6 && line ~ /curl: \([0-9]+\)|error [45][0-9][0-9]:|wget: /) url = recent
  if (url == "") next
  if (line ~ /error|fail|forbidden|denied|unable|timed? ?out|curl: \(|wget: |err:| (40[0-9]|451|50[0-9]) / && line !~ /curl .*--(fail|show-error)/) {
    failed[url] = NR
    at[NR] = url
    how[NR] = line ~ /[ =:](40[13]|451)([^0-9]|$)|forbidden|denied/ ? "refused:" : "failed:"
  } else if (line ~ /downloaded|success|saved|complete/) delete failed[url]
}
END { for (i = NR; i > 0; i--) if ((i in at) && (at[i] in failed) && failed[at[i]] == i) print how[i] at[i] }
'

# Fetches the first bytes of a failed URL, vetting and pinning the address of each hop. Fails if the first is not public.
fetch_again() {
  url=${1#*:} anonymous=
  # The machine may have sent credentials, if it was not refused itself.
  case $1 in refused:*) was_refused=yes ;; *) was_refused= ;; esac
  for hop in 1 2 3 4; do
    # Without its signature or a registry's token a request is refused anyway, which is no finding.
    case $url in *[?@]* | */v2/*) anonymous=yes ;; esac
    parse_url "$url" || break
    url=https://$host
    [ "$port" = 443 ] || url=$url:$port
    url=$url$path
    addresses=$host
    if is_name "$host"; then
      case $host in *.*) ;; *) break ;; esac
      addresses=$(resolve "$host")
      [ -n "$addresses" ] || { emit "download $url: Could not resolve host: $host" | record probe && return; }
    fi
    pin=
    for address in $addresses; do
      is_public "$address" || break 2
      pin=${pin:-$address}
    done
    case $pin in *:*) pin="[$pin]" ;; esac
    response=$(fetch --include --range 0-1023 --max-redirs 0 --resolve "$host:$port:$pin" --url "$url" </dev/null |
      head -c 16384 | tr -d '\000\r')
    status=$(emit "$response" | awk '/^HTTP\/[0-9.]+ [2-9][0-9][0-9]/ { print substr($2, 1, 3); exit }')
    case $status in
      30[12378])
        next=$(emit "$response" | awk '/^$/ { exit } tolower($1) == "location:" { print $2; exit }')
        case $next in
          //*) url=https:$next ;;
          /*) url=https://$host:$port$next ;;
          *:*) url=$next ;;
          *) url=https://$host:$port${path%/*}/$next ;;
        esac
        continue ;;
      2??) emit "download $url: answers now, with status $status" | record probe ;;
      '') emit "download $url: $(emit "${response:-Connection timed out}" | head -n 1)" | record probe ;;
      *) report_refusal ;;
    esac
    return 0
  done
  [ "$hop" -gt 1 ] || return 1
  gap probe 'The failed download redirects too often, or away from public HTTPS, so it was not followed.' 'Fetch it on the machine with curl.'
}

report_refusal() {
  case $was_refused$status in 401 | 403) anonymous=yes ;; esac
  # An error page can open with kilobytes of styles.
  body=$(emit "$response" | sed '1,/^$/d' | tr '\n' ' ' | sed -E 's/<(style|script)[^>]*>[^<]*//g; s/  +/ /g')
  [ ${#body} -le 600 ] || body=$(emit "$body" | sed -E 's/<[^>]*>/ /g; s/  +/ /g')
  if [ -n "$anonymous" ] && ! emit "$body" | grep -q -i -E 'your (location|region|country)|geo.?(block|restrict|graphic)|export control'; then
    gap probe 'The failed download seems to need credentials or a signed address, which the collector never sends.' 'Fetch it on the machine with curl.'
  else
    emit "download $url: HTTP $status" "download body: $body" | record probe
  fi
}

probe_download() {
  exec 2>/dev/null
  # Once the node has registered, only the runtime's pulls can still matter.
  sections='containerd|crio|docker|sandbox-image'
  [ -n "$joined" ] || sections="$sections|kops-configuration|nodeadm-.*|kubeadm|cloud-.*|user-data|ignition|oem-cloudinit|k0s.*|k3s.*|rke2-.*|messages|syslog"
  parse_url "$api" || host=
  urls=$(lines_of "$sections" | awk "$FAILED_URLS" | grep -v -F -e "https://$host/" -e "https://$host:$port/" | head -n 5)
  [ -n "$urls" ] || return
  if ! has curl || ! { has getent || has nslookup; }; then
    gap probe 'The failed download was not fetched again: that needs curl, and getent or nslookup.' 'Add them to the image.'
  elif uses_proxy; then
    gap probe 'The failed download was not fetched again, because this machine uses a proxy.' 'Fetch it on the machine with curl.'
  else
    set -f
    for candidate in $urls; do fetch_again "$candidate" && return; done
    gap probe 'The failed download is not at a plain, public HTTPS address, so it was not fetched again.' 'Fetch it on the machine with curl.'
  fi
}

# ---- The reply

# Prints the reply, with each log cut to $1 bytes. Those that rarely hold the cause get a third of that.
render() {
  emit '@joinwatch-collector 1'
  for section in $order; do
    case $section in kernel | containerd | crio | docker | cloud-init | aws-cni-plugin) bytes=$(($1 / 3)) ;; *) bytes=$1 ;; esac
    text=$(emit "$records" | awk -F '\t' -v name="$section" -v bytes="$bytes" '$1 == name && $2 + 0 <= bytes + 0 { print $3 }')
    [ -n "$text" ] || continue
    # The script's own findings stay readable to a person in the SSM console.
    case $section in registration | probe | host) packed= ;; *) packed=$(emit "$text" | $pack | base64) ;; esac
    if [ -n "$packed" ]; then
      emit "@section $section gzip" "$packed"
    else
      emit "@section $section text"
      emit "$text" | sed 's/^/|/'
    fi
  done
  lines_of @gap | awk '!seen[$0]++ && ++n <= 12 { print "@gap " $0 }'
  emit @end
}

print_reply() {
  order=$(emit "$records" | awk -F '\t' 'BEGIN { print "registration probe host" }
    NF == 3 && $1 ~ /^[a-z0-9-]+$/ && $1 !~ /^(registration|probe|host)$/ && !seen[$1]++ { print $1 }')
  pack=false
  has gzip && pack='gzip -9'
  allowance=$SECTION_BYTES
  while reply=$(render "$allowance") && size=$(emit "$reply" | wc -c) && [ "$size" -gt "$REPLY_LIMIT" ] && [ "$allowance" -gt 0 ]; do
    allowance=$((allowance * (REPLY_LIMIT * 85 / size) / 100))
  done
  emit "$reply" | head -c "$REPLY_LIMIT"
}

# Adds the records of step $3, which has $2 seconds in all, whatever its own commands do.
run_step() {
  found=$(limited "$2" "$3") || found="$found
$(gap "$1" "This step was stopped after $2 seconds, so some of it is missing." 'Run the collector again; the machine may be overloaded.')"
  records="$records
$found"
}

main() {
  exec 2>/dev/null
  for tool in awk cat grep head sed sleep tail tr wc; do
    has "$tool" && continue
    emit '@joinwatch-collector 1' "@gap collector|The collector needs $tool, which this machine lacks.|Copy the logs off the machine, and give them to joinwatch diagnose." @end
    return
  done
  records=
  run_step logs 15 take_logs
  registration=$(emit "$records" | awk -F '\t' -v registered="$REGISTERED" '$2 == "0" && $3 ~ registered && ++n <= 3 { print "registration\t0\t" $3 }')
  records="$records
$registration"
  joined=$(lines_of '.*' | grep -m 1 -E 'Successfully registered node|was previously registered')
  kubeconfig=$(limited 2 find_kubeconfig)
  run_step host 6 describe_host
  api=$(limited 2 find_api | grep '^https://')
  run_step probe 9 probe_api
  run_step probe 8 probe_download
  print_reply
}

main </dev/null
