# shellcheck shell=bash
# What .ci/run and .ci/full share. It needs Go, micromamba and mvn, and installs the rest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

shared=$(realpath "${SHARED_DATA:-../shared}")
[ -d "$shared/corpora" ] || { echo "no corpora in $shared: set SHARED_DATA" >&2; exit 1; }
unset SHARED_DATA TEST_SERVERS TEST_FULL

# Servers run as another user under root, so their folder must be open to all.
work=$(mktemp -d /var/tmp/shardsmith-ci-XXXXXX)
chmod 755 "$work"
running=
trap '[ -z "$running" ] || "tools/$running" stop "$work/server"; rm -rf "$work"' EXIT

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }

# with_server PRODUCT VERSION HEAP COMMAND... runs a command against a real server of its own.
with_server() {
  step "$1 $2"
  running=$1
  "tools/$1" start "$2" "${TEST_PORT:-19200}" "$work/server" "$3"
  SHARED_DATA=$shared TEST_SERVERS=$work/server "${@:4}"
  "tools/$1" stop "$work/server"
  running=
  rm -rf "$work/server"
}

# server_packages prints the packages that have tests against real servers, and server_tests a pattern for those tests.
server_files() { git grep -l '^//go:build.*servers' -- '*.go'; }
server_packages() { server_files | packages_of; }
server_tests() { echo "^($(server_files | xargs grep -oh '^func Test[A-Za-z0-9_]*' | cut -c 6- | paste -sd '|'))\$"; }

packages_of() { xargs -n 1 dirname | sort -u | sed 's|^|./|'; }
