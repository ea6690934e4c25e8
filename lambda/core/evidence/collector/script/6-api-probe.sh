# ---- The API probe

# Reads shell commands, and prints what each `kubeadm join` was given: its endpoint as a URL, and its files.
KUBEADM_JOINS='
/^ *#/ { next }
/\\$/ { start = start substr($0, 1, length($0) - 1); next }
{
  $0 = start $0
  start = joining = ""
  gsub(/["\047{}]/, "")
  for (i = 1; i <= NF; i++) {
    word = $i
    if (match(word, /\$[A-Za-z0-9_]+/)) word = substr(word, 1, RSTART - 1) value[substr(word, RSTART + 1, RLENGTH - 1)] substr(word, RSTART + RLENGTH)
    if (match(word, /^[A-Za-z0-9_]+=/)) value[substr(word, 1, RLENGTH - 1)] = substr(word, RLENGTH + 1)
    if (word == "join" && $0 ~ /kubeadm /) joining = 1
    if (!joining) continue
    if (word ~ /^([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\]):[0-9]+$/ && word !~ /^sha256:/) print "https://" word
    else if (sub(/^--(config|discovery-file)=/, "", word) || $(i - 1) ~ /^--(config|discovery-file)$/) print word
  }
}
'

# A running kubeadm knows best. After it has ended, the scripts and units that start it still say what it was given.
kubeadm_endpoints() {
  {
    grep -l -x kubeadm "$ROOT"/proc/[0-9]*/comm | while read -r comm; do tr '\0' ' ' <"${comm%comm}cmdline" && echo; done
    lines_of 'cloud-init-output|cloud-final|user-data|kubeadm' | grep -F '+ kubeadm '
    grep -h . "$ROOT"/var/lib/cloud/instance/scripts/* "$ROOT"/etc/systemd/system/*kubeadm*.service
    emit 'kubeadm join --config /run/kubeadm/kubeadm-join-config.yaml'
  } | awk "$KUBEADM_JOINS" | while read -r given; do
    case $given in
      https://*/*) ;;
      https://*) emit "$given" ;;
      # cloud-init and systemd start a command in /, so a relative path starts there too.
      *) sed -n -E "s/^[^#]*(apiServerEndpoint|server)[\"']?: *[\"']?(https:..)?([^\"', }]+).*/https:\/\/\3/p" "$ROOT/$given" ;;
    esac
  done
  lines_of 'cloud-init-output|cloud-final|user-data|kubeadm' | grep -o 'https://[^/ ]*/api/v1/namespaces/kube-public/'
}

# k3s and RKE2 come first: their kubeconfigs name only a local balancer.
find_api() {
  {
    is_bottlerocket && bottlerocket_setting kubernetes.api-server
    grep -h '^server:' "$ROOT"/etc/rancher/*/config.yaml "$ROOT"/etc/rancher/*/config.yaml.d/*.yaml
    service_settings | grep '^K3S_URL='
    kubeconfig_value server
    grep -o -E '"apiServerEndpoint": *"[^"]*' "$ROOT/run/eks/nodeadm/config.json"
    grep -o -E 'https://[^/ ]*:3988' "$ROOT/opt/kops/conf/kube_env.yaml"
    [ -n "$kubeconfig" ] || kubeadm_endpoints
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
    if [ "$port" = 3988 ]; then server=kops-controller; else server='Kubernetes API server'; fi
    emit "api: $server $endpoint/livez: $problem" | record probe
  fi
}
