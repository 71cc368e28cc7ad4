# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash

# shellcheck source=tools/selftests/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib.sh"

load_pair() {
	vfab gen pair >"$SCRATCH/pair"
	require vfab load --active "$SCRATCH/pair"
}

# ask FILTER ARG...: what jq makes of madctl's JSON
ask() {
	madctl --json "${@:2}" | jq -rc "$1"
}

# start_capture ARG...: the output goes to $SCRATCH/out.
start_capture() {
	rm -f "$SCRATCH/err"
	madctl capture "$@" >"$SCRATCH/out" 2>"$SCRATCH/err" &
	capture=$!
	require wait_for 60 grep -qs capturing "$SCRATCH/err"
}

# Sets $captured and $lost.
stop_capture() {
	kill "$capture"
	require wait "$capture"
	# shellcheck disable=SC2034 # for the tests
	read -r _ captured _ lost _ < <(tail -n 1 "$SCRATCH/err")
}
