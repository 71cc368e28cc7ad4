# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Soft RoCE, and the connection manager's test programs on it.

# shellcheck source=tools/selftests/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib.sh"

# start_roce NETDEV ADDRESS: make the device rxe0.
start_roce() {
	# rxe asks for its checksum by a name that does not load the module.
	[[ $MADRIGAL_KERNEL != 6.* ]] || require modprobe crc32_generic
	require modprobe -a rdma_rxe rdma_ucm ib_umad
	require ip address add "$2/24" dev "$1"
	require ip link set "$1" up
	require rdma link add rxe0 type rxe netdev "$1"
	require wait_for 60 grep -qs "ffff:$(address_hex "$2")" \
		/sys/class/infiniband/rxe0/ports/1/gids/1
	ulimit -n 16384
}

address_hex() {
	# shellcheck disable=SC2086 # one argument for each byte
	printf '%02x%02x:%02x%02x' ${1//./ }
}

listening() {
	rdma resource show cm_id | grep -q "LISTEN.*:$1 "
}

listening_or_gone() {
	listening "$1" || [[ ! -d /proc/$server ]]
}

# serve PORT COMMAND...: start a server, set $server, and wait until it listens.
serve() {
	"${@:2}" >"$SCRATCH/server.log" 2>&1 &
	server=$!
	wait_for 240 listening_or_gone "$1"
	require listening "$1"
}

server_succeeds() {
	wait "$server" || { cat "$SCRATCH/server.log" && false; }
}

# cm_count GROUP MESSAGE: a counter of ib_cm's.
cm_count() {
	cat "/sys/class/infiniband/rxe0/ports/1/cm_$1/$2"
}
