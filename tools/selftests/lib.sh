# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# TAP output for tests written in bash. A test sources this file, states its
# cases, and ends with "finish". $TOP is the top of the tree and $SCRATCH an
# empty directory that goes when the test ends.

# shellcheck disable=SC2034 # for the tests
TOP=$(realpath "${BASH_SOURCE[0]%/*}/../..")
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

tap_count=0
tap_failures=0

# note TEXT: a comment.
note() {
	local text=$*

	echo "# ${text//$'\n'/$'\n'# }"
}

pass() {
	echo "ok $((++tap_count)) - $1"
}

# fail NAME [WHY]
fail() {
	echo "not ok $((++tap_count)) - $1"
	tap_failures=$((tap_failures + 1))
	[[ -z ${2-} ]] || note "$2"
}

# skip NAME REASON
skip() {
	pass "$1 # SKIP $2"
}

# run COMMAND...: set $status and $output, which has standard error too. The
# command runs in this shell, and may leave a daemon behind.
run() {
	status=0
	rm -f "$SCRATCH/.output"
	"$@" >"$SCRATCH/.output" 2>&1 || status=$?
	output=$(<"$SCRATCH/.output")
}

# check NAME COMMAND...: the command succeeds.
check() {
	run "${@:2}"
	if ((status == 0)); then
		pass "$1"
	else
		fail "$1" "${*:2}: exit status $status"$'\n'"$output"
	fi
}

# check_fails NAME REGEX COMMAND...: the command fails and prints a match.
check_fails() {
	run "${@:3}"
	if ((status == 0)); then
		fail "$1" "${*:3}: succeeded"$'\n'"$output"
	else
		check_match "$1" "$2" "$output"
	fi
}

# check_output NAME REGEX COMMAND...: the command succeeds and prints a match.
check_output() {
	run "${@:3}"
	if ((status == 0)); then
		check_match "$1" "$2" "$output"
	else
		fail "$1" "${*:3}: exit status $status"$'\n'"$output"
	fi
}

# check_equal NAME EXPECTED ACTUAL
check_equal() {
	if [[ $2 == "$3" ]]; then
		pass "$1"
	else
		fail "$1" "expected: $2"$'\n'"     got: $3"
	fi
}

# check_match NAME REGEX TEXT: some line of the text matches, as for grep -E.
check_match() {
	if grep -qE -- "$2" <<<"$3"; then
		pass "$1"
	else
		fail "$1" "no match for /$2/ in:"$'\n'"$3"
	fi
}

# wait_for SECONDS COMMAND...: repeat the command until it succeeds.
wait_for() {
	local end=$((SECONDS + $1))

	until "${@:2}"; do
		((SECONDS < end)) || return 1
		sleep 0.2
	done
}

# require COMMAND...: a step without which the remaining cases mean nothing.
require() {
	run "$@"
	((status == 0)) && return
	fail "$*" "exit status $status"$'\n'"$output"
	finish
}

finish() {
	echo "1..$tap_count"
	exit $((tap_failures > 0))
}
