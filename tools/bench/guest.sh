# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The guest's half of the benchmarks. To run one workload by hand:
#
#   tools/lab/run --icount -- bash -c '. tools/bench/guest.sh; fabric pair; mode coalesced; madbench gmp -w 64'

modprobe mad_bench

# fabric pair|wide: two HCAs back to back, or two of a fat tree's 4,100
fabric() {
	case $1 in
	pair) vfab gen pair ;;
	wide) vfab gen fattree --hosts 4100 ;;
	esac | vfab load --active - >&2
}

# mode prompt|coalesced|latency|lossy|firmware: in the last, process_mad sleeps 100 us
mode() {
	local cq_delay=0 wire_delay=0 loss=0 driver=normal

	case $1 in
	coalesced) cq_delay=2000 ;;
	latency) wire_delay=10 ;;
	lossy) loss=0.1 ;;
	firmware) driver='sleep' ;;
	esac
	vfab set all cq_delay_us=$cq_delay process_mad=$driver sleep_us=100 &&
		vfab link all delay_us=$wire_delay loss=$loss seed=1
}

# once_logged TEXT COMMAND...: runs COMMAND when the daemon just started has
# written TEXT to /tmp/daemon.log, and then ends the daemon.
once_logged() {
	local daemon=$! status tries=60

	until grep -qs "$1" /tmp/daemon.log; do
		((tries--)) || return
		sleep 1
	done
	"${@:2}"
	status=$?
	kill $daemon
	wait $daemon
	rm /tmp/daemon.log
	return $status
}

with_opensm() {
	# -d2 flushes the log after every line.
	opensm -d2 --sweep 0 --log_file /tmp/daemon.log >/dev/null &
	once_logged 'SUBNET UP' "$@"
}

with_capture() {
	madctl capture -w /tmp/bench.pcap >/dev/null 2>/tmp/daemon.log &
	once_logged capturing "$@"
}

soft_roce() {
	modprobe -a crc32_generic dummy rdma_rxe rdma_ucm &&
		ip link add bench0 type dummy &&
		ip address add 192.0.2.1/24 dev bench0 &&
		ip link set lo up &&
		ip link set bench0 up &&
		rdma link add rxe0 type rxe netdev bench0
}

# cm_connections COUNT: each is set up and torn down, and carries no data
cm_connections() {
	local count

	soft_roce || return
	for count in 1 "$1"; do
		ucmatose -b 192.0.2.1 -c "$count" -C 0 >/dev/null &
		sleep 5
		madbench -n "$count" command -- ucmatose -s 192.0.2.1 -c "$count" -C 0 \
			>/tmp/cm.out 2>/dev/null && wait $! || return
	done
	cat /tmp/cm.out
	rdma link delete rxe0
}

# row NAME COMMAND...: one line of results, for tools/bench/run to read
row() {
	local name=$1 figures

	shift
	if figures=$("$@"); then
		echo "RESULT $name $figures"
	else
		echo "FAILED $name"
	fi
}
