# ---- The download probe

WITH_CURL='Fetch it on the machine with curl.'

# Reads records, and prints the https URLs at which a log stopped, newest first, each after "refused:" or "failed:".
# A failure whose reason the log already gives is left out: only a refusal's body, or a missing reason, is news.
FAILED_URLS='
function forget(log_name,   url) { for (url in failed) if (source[url] == log_name) delete failed[url] }
{
  line = tolower($3)
  url = ""
  for (rest = $3; match(rest, /https:\/\/[^ "\047<>\\]+/); rest = substr(rest, RSTART + RLENGTH)) {
    if (tolower(substr(rest, 1, RSTART - 1)) !~ /(see|visit|here:?|refer to|details at|information at) +$/) url = substr(rest, RSTART, RLENGTH)
  }
  sub(/[:,.;)]+$/, "", url)
  if (url !~ /^https:\/\/[^\/]+\/./ || url ~ /^https:\/\/[^\/]+(:(6443|6444|9345|9443|3988|2379|2380|10250)\/|\/(apis?|healthz|livez|readyz|cacerts)([\/?]|$))/) url = ""
  if (url ~ /^https:\/\/[^\/]+\.(amazonaws\.com|api\.aws)[.:\/]/ && url !~ /^https:\/\/([^\/]+\.)?s3[.-]/) url = ""
  gsub(/https:\/\/[^ ]+/, "", line)
  # The script went on to the join, so it could do without whatever had failed.
  if (line ~ /^\[preflight\] running|\[eks-bootstrap\] info: starting|== running nodeup|systemd: starting k3s/) forget($1)
  if (url != "") { recent = url; recent_at = NR }
  # curl and wget name the URL on an earlier line than the error.
  else if (NR - recent_at <= 6 && line ~ /curl: \([0-9]+\)|error [45][0-9][0-9]:|wget: /) url = recent
  if (url == "") next

  if (line !~ /error|fail|forbidden|denied|unable|timed? ?out|curl: \(|wget: |err:| (40[0-9]|451|50[0-9]) / || line ~ /curl .*--(fail|show-error)/) {
    if (line ~ /downloaded|success|saved|complete/) delete failed[url]
    if (line ~ /download|fetch|curl |wget / && !(url in failed)) forget($1)
    next
  }
  if (line ~ /[ =:](40[13]|451)([^0-9]|$)|forbidden|denied/) how[url] = "refused:"
  else if (line ~ /[ =:](404|410|429|50[0-9])([ ":,)]|$)|curl: \(|not found|resolve|no such host|timed? ?out|refused|reset|x509/) how[url] = "explained"
  else if (!(url in how)) how[url] = "failed:"
  at[failed[url] = NR] = url
  source[url] = $1
}
END {
  for (i = NR; i > 0; i--) if ((i in at) && (at[i] in failed) && failed[at[i]] == i && how[at[i]] != "explained") print how[at[i]] at[i]
}
'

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
  gap probe 'The failed download redirects too often, or away from public HTTPS, so it was not followed.' "$WITH_CURL"
}

report_refusal() {
  case $was_refused$status in 401 | 403) anonymous=yes ;; esac
  # An error page can open with kilobytes of styles.
  body=$(emit "$response" | sed '1,/^$/d' | tr '\n' ' ' | sed -E 's/<(style|script)[^>]*>[^<]*//g; s/  +/ /g')
  [ ${#body} -le 600 ] || body=$(emit "$body" | sed -E 's/<[^>]*>/ /g; s/  +/ /g')
  if [ -n "$anonymous" ] && ! emit "$body" | grep -q -i -E 'your (location|region|country)|geo.?(block|restrict|graphic)|export control'; then
    gap probe 'The failed download seems to need credentials or a signed address, which the collector never sends.' "$WITH_CURL"
  else
    emit "download $url: HTTP $status" "download body: $body" | record probe
  fi
}

probe_download() {
  # Once the node has registered, only the runtime's pulls can still matter.
  sections='containerd|crio|docker|sandbox-image'
  [ -n "$registration" ] || sections="$sections|kops-configuration|nodeadm-.*|kubeadm|cloud-.*|user-data|ignition|oem-cloudinit|k0s.*|k3s.*|rke2-.*|messages|syslog"
  parse_url "$api" || host=
  urls=$(records_of "$sections" | awk -F '\t' "$FAILED_URLS" | grep -v -F -e "https://$host/" -e "https://$host:$port/" | head -n 5)
  [ -n "$urls" ] || return
  if ! has curl || ! { has getent || has nslookup; }; then
    gap probe 'The failed download was not fetched again: that needs curl, and getent or nslookup.' 'Add them to the image.'
  elif uses_proxy; then
    gap probe 'The failed download was not fetched again, because this machine uses a proxy.' "$WITH_CURL"
  else
    set -f
    for candidate in $urls; do fetch_again "$candidate" && return; done
    gap probe 'The failed download is not at a plain, public HTTPS address, so it was not fetched again.' "$WITH_CURL"
  fi
}
