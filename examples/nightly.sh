#!/bin/sh
# Rebuilds an index that a stream keeps fresh, and swaps it in. docs/nightly.md explains each step.
#
#   nightly.sh ALIAS CONFIG COMMAND...
#
# COMMAND prints all records of the system of record. SHARDSMITH_TO names the cluster, and any other flag
# of build or promote comes from its variable, such as SHARDSMITH_REPO or SHARDSMITH_ID_FIELD.
set -eu
: "${SHARDSMITH_TO:?must be the URL of the cluster}" "${3:?usage: nightly.sh ALIAS CONFIG COMMAND...}"
alias=$1 config=$2
shift 2

# First the position, with five minutes for clocks that differ and a dump that lags (GNU date, or else BSD).
format=+%Y-%m-%dT%H:%M:%SZ
position=$(date -u -d '5 minutes ago' $format 2>/dev/null || date -u -v-5M $format)

# Then the cut. It goes to a file, because a pipe would hide a dump that fails halfway.
records=$(mktemp)
trap 'rm -f "$records"' EXIT
"$@" >"$records" || { echo "$1 has failed, so $alias stays as it is" >&2; exit 1; }

SHARDSMITH_TARGET=$SHARDSMITH_TO shardsmith build --index "$alias" --config "$config" --stream-time "$position" "$records"
shardsmith promote --alias "$alias"
