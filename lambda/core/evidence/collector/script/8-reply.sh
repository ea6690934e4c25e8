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

quietly() { "$@" 2>/dev/null; }

# Adds the records of step $3, which has $2 seconds in all, whatever its own commands do.
run_step() {
  found=$(limited "$2" quietly "$3") || found="$found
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
  registration=$(emit "$records" | grep -a -E "$REGISTERED" | awk -F '\t' '$2 == "0" && ++n <= 3 { print "registration\t0\t" $3 }')
  records="$records
$registration"
  kubeconfig=$(limited 2 find_kubeconfig)
  run_step host 6 describe_host
  api=$(limited 2 quietly find_api)
  run_step probe 9 probe_api
  run_step probe 8 probe_download
  print_reply
}

main </dev/null
