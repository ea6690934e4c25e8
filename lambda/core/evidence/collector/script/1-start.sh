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
# Only a registered node logs these. joinwatch fills them in from the list that its diagnosis uses.
REGISTERED='@REGISTERED@'
# Of each of these, the last line is kept however long its log is.
export PINNED="$REGISTERED|Attempting to register node|^-- (Boot|Reboot)"
BY_HAND='Read it on the machine.'

has() { command -v "$1" >/dev/null; }
emit() { printf '%s\n' "$@"; }
gap() { printf '@gap\t0\t%s|%s|%s\n' "$1" "$2" "$3"; }
records_of() { emit "$records" | awk -F '\t' -v names="^($1)\$" '$1 ~ names'; }
lines_of() { records_of "$1" | awk -F '\t' '{ print $3 }'; }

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
