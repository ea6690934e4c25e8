# ---- What both probes need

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

# The files from which the units of a node take their environment. Unlike cat, grep ends a file's last line.
service_settings() {
  grep -h . "$ROOT/etc/environment" "$ROOT"/usr/lib/systemd/system/rke2-*.env "$ROOT"/usr/local/lib/systemd/system/rke2-*.env
  for name in kubelet containerd crio k0s k3s rke2-; do
    grep -h . "$ROOT/etc/default/$name"* "$ROOT/etc/sysconfig/$name"* \
      "$ROOT/etc/systemd/system/$name"*.env "$ROOT/etc/systemd/system/$name"*.service.d/*.conf
  done
}

# A direct probe says nothing about a machine whose traffic goes through a proxy.
uses_proxy() { service_settings | grep -q -i -E '^[^#]*https_proxy=[^ ]*[a-z0-9]'; }
