#!/usr/bin/env bash
# Lays out the lab's network in a new namespace, then runs its arguments there. docs/lab.md lists the addresses.
set -euo pipefail

if [ "$(ip -oneline address | wc -l)" != 0 ]; then
  echo 'This is not a new network namespace. Use npm run lab.' >&2
  exit 2
fi

ip link set lo up
for address in 10.0.0.10 10.0.0.11 10.0.0.254 93.184.216.34; do ip address add "$address/32" dev lo; done
ip tuntap add tap0 mode tap
ip address add 10.0.1.1/24 dev tap0
# A resumed guest remembers this hardware address.
ip link set tap0 address 02:00:00:00:00:01 up
ip route add blackhole 10.0.0.12

dnsmasq --conf-file=/dev/null --no-resolv --no-hosts --pid-file= --leasefile-ro --log-facility=/dev/null \
  --interface=tap0 --dhcp-range=10.0.1.5,10.0.1.5 --dhcp-authoritative --dhcp-ignore-clid --no-ping --local=/#/ \
  --host-record=api.example.com,10.0.0.10 --host-record=dl.example.com,mirror.example.com,93.184.216.34

"$@"
