# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# The virtual machine. Its files are in $RUN:
#
#   console         the kernel's log
#   stdout, stderr  the command's output
#   go              a pipe on which the booted guest waits for the time of day

# share TAG DIR [OPTIONS]
share() {
	QEMU+=(-virtfs "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3-}")
}

# port NUMBER BACKEND FILE: the guest's /dev/vport0pNUMBER.
port() {
	QEMU+=(-chardev "$2,id=$3,path=${RUN//,/,,}/$3" -device "virtserialport,chardev=$3,nr=$1")
}

# The first guest to come takes the socket $LINK.0, and the second $LINK.1.
link_guests() {
	local side=0 ends

	exec 7>"$LINK"
	flock -n 7 || side=1
	ends="local.type=unix,local.path=$LINK.$side,remote.type=unix,remote.path=$LINK.$((!side))"
	QEMU+=(-netdev "dgram,id=link,$ends"
		-device "virtio-net-pci,netdev=link,romfile=,mac=02:00:00:00:00:0$((side + 1))")
}

describe_machine() {
	local cmdline="console=ttyS0 loglevel=5 panic=-1 oops=panic reboot=t nokaslr"

	cmdline+=" sysrq_always_enabled printk.devkmsg=on"
	# These checks are slow in emulation, and fail on a busy host.
	cmdline+=" no_timer_check tsc=reliable cryptomgr.notests"
	# ACPI's interrupt routing takes minutes under the debug kernel's checkers.
	[[ $KERNEL_NAME == 6.* ]] || cmdline+=" acpi=noirq"

	QEMU=(qemu-system-x86_64 -nodefaults -display none -no-reboot -machine "pc,i8042=off"
		-smp "$CPUS" -m "$MEMORY" -cpu "qemu64,+rdrand" -accel tcg
		-kernel "$KERNEL/image" -initrd "$INITRAMFS" -append "$cmdline$APPEND"
		-serial "file:$RUN/console" -device virtio-serial-pci)
	port 1 file stdout
	port 2 file stderr
	port 3 pipe go
	share lab "$RUN"
	share host / ,readonly=on
	share programs "$PROGRAMS" ,readonly=on
	share work "$WORK"

	[[ -z $ICOUNT ]] || QEMU+=(-icount "shift=0,sleep=off")
	[[ -z $PROFILE ]] || QEMU+=(-plugin "$TOP/build/bin/profile.so,out=$RUN/counts")
	[[ -z $LINK ]] || link_guests
	[[ -z $INTERACTIVE ]] ||
		QEMU+=(-chardev "stdio,id=tty,signal=off" -device "virtconsole,chardev=tty")
}

save_booted_machine() {
	local ready='lab: booted' qemu

	mkfifo "$RUN/monitor"
	exec 5<>"$RUN/monitor"
	timeout --foreground 600 "${QEMU[@]}" -monitor stdio <&5 >monitor.log &
	qemu=$!
	while ! grep -aq "$ready" "$RUN/console" && kill -0 $qemu 2>/dev/null; do
		sleep 0.2
	done
	printf '%s\n' 'migrate_set_parameter max-bandwidth 10G' 'migrate "exec:zstd -1 >state"' \
		'info migrate' quit >&5
	wait $qemu || true
	if ! grep -aq "$ready" "$RUN/console" || ! grep -q 'status: completed' monitor.log; then
		cat "$RUN/console" >&2
		die "the guest did not boot"
	fi
	cp "$RUN/console" boot.log
}

# Most runs are the same up to the end of the boot, so they resume from there.
skip_boot() {
	local saved

	saved=$({
		stat -Lc %Y "$(type -P "${QEMU[0]}")"
		echo "$CPUS $MEMORY $ICOUNT $APPEND"
		cat "${BASH_SOURCE[0]}"
	} | digest)
	saved=${INITRAMFS%/*}/booted-$saved
	cached "$saved" save_booted_machine
	QEMU+=(-incoming "exec:zstd -dc ${saved@Q}/state")
	cp "$saved/boot.log" "$RUN/"
}

# watch_silence PID: end the guest once it has written nothing for $TIMEOUT seconds.
watch_silence() {
	local size last='' quiet=0

	while sleep 1 && kill -0 "$1" 2>/dev/null; do
		size=$(stat -c %s "$RUN/stdout" "$RUN/stderr")
		[[ $size == "$last" ]] || quiet=0
		last=$size
		if ((++quiet > TIMEOUT)); then
			touch "$RUN/silent"
			kill "$1"
			return
		fi
	done
}

run_guest() {
	local qemu relays=()

	touch "$RUN"/{boot.log,console,stdout,stderr}
	mkfifo "$RUN/go"
	describe_machine
	[[ $LINK$INTERACTIVE ]] || skip_boot

	exec 6<>"$RUN/go"
	date +%s >&6
	"${QEMU[@]}" <&0 2>"$RUN/qemu.log" &
	qemu=$!
	tail -c +1 -f -s 0.1 --pid $qemu "$RUN/stdout" &
	relays+=($!)
	tail -c +1 -f -s 0.1 --pid $qemu "$RUN/stderr" >&2 &
	relays+=($!)
	((TIMEOUT == 0)) || watch_silence $qemu >/dev/null 2>&1 &

	wait $qemu || cat "$RUN/qemu.log" >&2
	wait "${relays[@]}" || true
	cat "$RUN"/{boot.log,console} | tr -d '\r' >"$RUN/kernel.log"
}
