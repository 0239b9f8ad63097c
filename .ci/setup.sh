# shellcheck shell=bash
# What the scripts here share. They need Go, Java 17, micromamba and mvn, and install the rest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

shared=$(realpath "${SHARED_DATA:-../shared}")
[ -d "$shared/corpora" ] || { echo "no corpora in $shared: set SHARED_DATA" >&2; exit 1; }
unset SHARED_DATA TEST_SERVERS TEST_FULL
port=${TEST_PORT:-19200}
export GOFLAGS="${GOFLAGS:-} -vet=off" # go vet is a step of its own

# No test may look for a real account.
export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=none AWS_SECRET_ACCESS_KEY=none AWS_ENDPOINT_URL=http://127.0.0.1:1

# Servers run as another user under root, so their folder must be open to all.
work=$(mktemp -d /var/tmp/shardsmith-ci-XXXXXX)
chmod 755 "$work"
trap 'wait; stop_all; rm -rf "$work"' EXIT

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }

# aside NAME COMMAND... runs a command in the background. await NAME shows its output, and fails if it has.
declare -A asides
aside() { "${@:2}" >"$work/$1.log" 2>&1 & asides[$1]=$!; }
await() {
  local status=0
  wait "${asides[$1]}" || status=$?
  cat "$work/$1.log"
  return "$status"
}

# A tool's folder is named after it, and stop_all ends those that have one.
stop() { "tools/$1" stop "$work/$1" && rm -rf "${work:?}/$1"; }
stop_all() { for dir in "$work"/*/; do [ ! -d "$dir" ] || stop "$(basename "$dir")"; done; }

# with_server PRODUCT VERSION HEAP COMMAND... runs a command against a real server of its own.
with_server() {
  step "$1 $2"
  "tools/$1" start "$2" "$port" "$work/$1" "$3"
  SHARED_DATA=$shared TEST_SERVERS=$work/$1 "${@:4}"
  stop "$1"
}

# tagged TAG ARGS... runs the tests that need a build tag, in all packages that have any.
tagged() {
  local files packages
  mapfile -t files < <(git grep -lE "^//go:build.*\b$1\b" -- '*.go')
  mapfile -t packages < <(printf '%s\n' "${files[@]}" | packages_of)
  go test -tags "$1" -count 1 -timeout 1h -run "^($(grep -oh '^func Test[A-Za-z0-9_]*' "${files[@]}" | cut -c 6- | paste -sd '|'))\$" "${@:2}" "${packages[@]}"
}

packages_of() { xargs -n 1 dirname | sort -u | sed 's|^|./|'; }

# pipeline tests with Kafka, S3 and HDFS, beside a server.
pipeline() {
  step Kafka, S3 and HDFS
  aside kafka tools/kafka start $((port + 10)) "$work/kafka"
  aside seaweedfs tools/seaweedfs start $((port + 20)) "$work/seaweedfs"
  tools/hadoop start $((port + 30)) "$work/hadoop"
  await kafka
  await seaweedfs
  TEST_KAFKA=127.0.0.1:$((port + 10)) TEST_S3=http://127.0.0.1:$((port + 20)) TEST_HDFS=127.0.0.1:$((port + 30)) tagged pipeline
  for tool in kafka seaweedfs hadoop; do stop "$tool"; done
}
