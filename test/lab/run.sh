#!/usr/bin/env bash
# `npm run lab`: installs what is missing, builds the image, and runs main.ts in a network with no route out.
set -euo pipefail
lab=$(cd "$(dirname "$0")" && pwd)

if [ "$(id -u)" != 0 ]; then
  echo 'The lab needs root, for its network namespace and its tap device.' >&2
  exit 2
fi

packages=(qemu-system-x86 mmdebstrap dnsmasq-base e2fsprogs iproute2 openssh-client openssl)
if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u)" != installed ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" >&2
fi
rig=$(node "$lab/../integration/rig/install.js")

export JOINWATCH_LAB=${XDG_CACHE_HOME:-$HOME/.cache}/joinwatch/lab
mkdir -p "$JOINWATCH_LAB"
"$lab/image.sh" "$JOINWATCH_LAB" "$rig" >&2

# Sessions share one connection, since a key exchange is slow under emulation.
cat >"$JOINWATCH_LAB/ssh_config" <<END
HostName 10.0.1.5
User debian
IdentityFile "$JOINWATCH_LAB/ssh-key"
IdentityAgent none
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
LogLevel ERROR
ControlMaster auto
ControlPath "$JOINWATCH_LAB/ssh-socket"
ControlPersist yes
END

# With a process namespace too, no server and no guest outlives the run.
exec unshare --net --pid --mount-proc --kill-child "$lab/network.sh" node --import tsx "$lab/main.ts" "$@"
