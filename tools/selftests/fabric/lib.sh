# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# OpenSM and the diagnostics, for tests that run in a guest.

# shellcheck source=tools/selftests/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib.sh"

# Dumps of real clusters, which are not part of this project.
TOPOLOGIES=${TOPOLOGIES:-$TOP/../shared/topologies}
# The guest has a /tmp of its own, so look in the host's root.
[[ -z ${MADRIGAL_STACK-} ]] || TOPOLOGIES=/run/host$(realpath -ms "$TOPOLOGIES")
# Only a failure waits this long.
PATIENCE=${PATIENCE:-120}
declare -A sm_pids

# The GUID of the first cabled port of vfabN.
port_guid() {
	local port

	for port in "/sys/class/infiniband/vfab$1/ports"/*; do
		[[ $(<"$port/phys_state") == *LinkUp ]] && break
	done
	echo "0x$(cut -c21- "$port/gids/0" | tr -d :)"
}

# sm_start N [SETTING...]: OpenSM on vfabN, with these lines of its configuration.
# It makes no periodic sweeps, so that only a trap can start one.
sm_start() {
	local dir=$SCRATCH/sm$1

	rm -rf "$dir"
	mkdir "$dir"
	: >"$dir/log"
	printf '%s\n' "guid $(port_guid "$1")" "log_file $dir/log" "dump_files_dir $dir" \
		"force_log_flush TRUE" "sweep_interval 0" "transaction_timeout 2000" "${@:2}" >"$dir/conf"
	OSM_CACHE_DIR=$dir opensm -F "$dir/conf" >/dev/null &
	sm_pids[$1]=$!
}

sm_stop() {
	kill -KILL "${sm_pids[$1]}"
	wait "${sm_pids[$1]}" 2>/dev/null
	unset "sm_pids[$1]"
}

# sm_logs N REGEX [COUNT]: wait until the log has that many matching lines.
sm_logs() {
	wait_for "$PATIENCE" has_lines "$SCRATCH/sm$1/log" "$2" "${3-1}" && return
	tail -n 20 "$SCRATCH/sm$1/log"
	return 1
}

has_lines() {
	(($(grep -cE -- "$2" "$1") >= $3))
}

sm_errors() {
	grep -E 'ERR|0x01 ->' "$SCRATCH/sm$1/log"
}

# bring_up NAME [SETTING...]: OpenSM on vfab0 reaches SUBNET UP with no error.
bring_up() {
	sm_start 0 "${@:2}"
	require sm_logs 0 'SUBNET UP'
	check_equal "$1: the subnet is up with no error logged" "" "$(sm_errors 0 | head)"
}

# on N PROGRAM [ARGUMENT...]: a diagnostic through vfabN.
on() {
	"$2" -C "vfab$1" -t 5000 "${@:3}"
}

# field NAME COMMAND...: the value in a line like "Name:.......value".
field() {
	"${@:2}" | sed -n "s/^\s*$1:\?\.\.*//p"
}

# lid_of NODE: the first LID that the running fabric gives the node.
lid_of() {
	vfab dump | awk -v name="# \"$1\"" '/^(Switch|Ca|Rt)/ { here = index($0, name) }
		here && match($0, /lid [0-9]+ lmc/) { print substr($0, RSTART + 4, RLENGTH - 8); exit }'
}

prints() {
	"${@:2}" 2>&1 | grep -qE -- "$1"
}

# eventually NAME REGEX COMMAND...
eventually() {
	wait_for "$PATIENCE" prints "${@:2}"
	check_match "$1" "$2" "$("${@:3}" 2>&1)"
}

# Nodes and cables of a topology file, in a form that order and LIDs do not change.
outline() {
	vfab dump "$1" | awk '/^vendid/ { ids = "" } /^[a-z]+=/ { ids = ids $0 " " }
		/^(Switch|Ca|Rt)/ { node = $3; print ids $0 } /^\[/ { print node $0 }' |
		sed -E 's/ (lid|lmc) [0-9]+//g' | sort
}

# check_discovery NAME FILE
check_discovery() {
	on 0 ibnetdiscover >"$SCRATCH/found"
	outline "$2" >"$SCRATCH/expected"
	require test -s "$SCRATCH/expected"
	check "$1: ibnetdiscover finds exactly its nodes and links" \
		diff "$SCRATCH/expected" <(outline "$SCRATCH/found")
}

# have_topology FILE: or else say that its cases are skipped.
have_topology() {
	[[ -e $TOPOLOGIES/$1 ]] && return
	skip "$1" "it is not in ${TOPOLOGIES#/run/host}: set TOPOLOGIES"
	return 1
}

# ibsim_start FILE NODE: afterwards "in_ibsim COMMAND..." runs as if on that node.
ibsim_start() {
	ibsim -s -n -N 6000 -S 1000 -P 50000 "$1" >"$SCRATCH/ibsim" 2>&1 &
	# shellcheck disable=SC2034 # for the caller to stop it
	ibsim_pid=$! ibsim_node=$2
	wait_for "$PATIENCE" grep -q @sim:ctl /proc/net/unix
}

in_ibsim() {
	(cd "$SCRATCH" && SIM_HOST=$ibsim_node ibsim-run "$@")
}
