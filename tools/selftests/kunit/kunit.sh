# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash

# shellcheck source=tools/selftests/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib.sh"

# run_suites GLOB: runs the KUnit cases named SUITE or SUITE.CASE, a test point each.
run_suites() {
	local results line suite log

	echo -n "$1" >/sys/module/kunit/parameters/filter_glob
	require modprobe mad_kunit

	for results in /sys/kernel/debug/kunit/*/results; do
		suite=$(basename "${results%/*}")
		log=''
		while IFS= read -r line; do
			case $line in
			'    ok '*) pass "$suite: ${line#    ok * }" ;;
			'    not ok '*) fail "$suite: ${line#    not ok * }" "$log" ;;
			'not ok '*) fail "$suite as a whole" "$log" ;;
			*) log+=$line$'\n' && continue ;;
			esac
			log=''
		done <"$results"
	done
	((tap_count)) || fail "no KUnit case is called $1"
	finish
}
