# ---- Logs

# Of the lines that match PINNED, the last of each kind.
LAST_PINNED='
match($0, ENVIRON["PINNED"] "|^@unfinished$") {
  phrase = substr($0, RSTART, RLENGTH < 16 ? RLENGTH : 16)
  delete text[last[phrase]]
  text[last[phrase] = NR] = $0
}
END { for (i = 1; i <= NR; i++) if (i in text) print text[i] }
'

# Folds a log of which $newest is the end. "${@:3}" prints all of it: its start and its pinned lines are added.
fold_long_log() {
  section=$1 only=$2
  shift 2
  oldest=$(limited 2 "$@" | head -c 60000 | sed '$d')
  overlap=$(emit "$newest" | grep -a -m 1 .)
  oldest=${oldest%%"$overlap"*}
  found=$({ limited 4 "$@" || emit '' @unfinished; } | grep -a -E "$PINNED|^@unfinished\$" | awk "$LAST_PINNED")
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
  set -- journalctl --no-pager --output short-iso "$@"
  if ! newest=$(limited 4 "$@" --lines "$TAIL_LINES"); then
    journal=stuck
    gap "$section" 'journalctl timed out, so this log and the rest of the journal are missing.' "$BY_HAND"
  fi
  # Entries start with their year; anything else is journalctl talking.
  case $newest in [0-9]* | *'
'[0-9]*) ;; *) return 1 ;; esac
  journal_used=yes
  entries='^([^-]|-- (Boot|Reboot))'
  if [ "$journal" = working ] && [ "$(emit "$newest" | wc -l)" -ge "$TAIL_LINES" ]; then
    fold_long_log "$section" "$entries" "$@"
  else
    emit "$newest" | fold_log "$section" "$entries"
  fi
}

take_units() { for unit; do take_journal "$unit" --unit "$unit"; done; }

# The newest two runs of a container: the one that explains a crash has exited.
# shellcheck disable=SC2012 # Only ls sorts by age everywhere, and the kubelet chose these names.
take_pod() {
  pod=$1
  shift
  files=$(ls -tr "$@" | tail -n 2)
  [ -n "$files" ] || return 1
  emit "$files" | while IFS= read -r file; do limited 2 tail -c 200000 "$file"; echo; done | fold_log "$pod"
}

take_control_plane() {
  for component in kube-apiserver etcd; do
    manifest=$ROOT/etc/kubernetes/manifests/$component
    # kOps sends these to files, and leaves the containers' own logs empty.
    [ -s "$ROOT/var/log/$component.log" ] && take_file "$component" "$ROOT/var/log/$component.log" && continue
    take_pod "$component" "$ROOT/var/log/pods/kube-system_$component"-*/"$component"*/*.log && continue
    take_journal "$component" --unit "$component" && continue
    if [ -f "$manifest.yaml" ] || [ -f "$manifest.manifest" ]; then
      gap "$component" 'Its manifest is here, but no log of its container was found.' "The kubelet's log should say why it never started."
    fi
  done
}

# The containers that make a Node usable: its network plugin, and its accelerators' drivers and device plugins.
take_daemon_sets() {
  for container in "$ROOT"/var/log/pods/*/*; do
    case ${container##*/} in
      aws-node | cilium-agent | calico-node | kube-flannel | kube-router | *device-plugin* | amdgpu-dp-cntr* | \
        nvidia-driver-ctr | nvidia-container-toolkit-ctr | driver-validation | toolkit-validation)
        take_pod "${container##*/}" "$container"/*.log ;;
    esac
  done
}

in_emergency_mode() { [ "$(limited 1 systemctl is-active emergency.target)" = active ]; }

# The most useful come first, here and in the reply.
take_logs() {
  journal=working journal_used=
  has journalctl || journal=missing
  # No service has started then, so only the boot's own messages can say why.
  in_emergency_mode && take_journal journal --boot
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
  take_daemon_sets
  take_journal gpu-driver --unit 'nvidia*' --unit configure-nvidia --unit 'neuron*'
  take_file nvidia-installer "$ROOT/var/log/nvidia-installer.log"
  take_file fabricmanager "$ROOT/var/log/fabricmanager.log"
  take_journal kernel --dmesg --priority warning ||
    { has dmesg && limited 2 dmesg | tail -n 500 | fold_log kernel '[Ee]rror|[Ff]ail|[Kk]illed|oom|lockup|timed? ?out|NVRM'; }

  [ "$journal" = working ] && [ -n "$journal_used" ] && return
  programs='(kube[a-z]*|nodeup|nodeadm|k0s|k3s|rke2|containerd|crio|dockerd|cloud-init|etcd|systemd|kernel)[a-z.-]*(.[0-9]+.)?: '
  take_file messages "$ROOT/var/log/messages" "$programs" || take_file syslog "$ROOT/var/log/syslog" "$programs" ||
    [ "$journal" = stuck ] || is_bottlerocket ||
    gap journal 'There is no journal entry of a Kubernetes service, and no syslog file.' 'Run the collector as root. If it was, no such service has started.'
}
