# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# The virtual machine.

# share TAG DIR [OPTIONS]
share() {
	QEMU+=(-virtfs "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3-}")
}

# The first guest to come takes the socket SOCKET.0, and the second SOCKET.1.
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

	# Skip boot work that takes seconds in emulation and that no test needs.
	cmdline+=" no_timer_check tsc=reliable cryptomgr.notests"
	cmdline+=" sysrq_always_enabled printk.devkmsg=on"

	QEMU=(qemu-system-x86_64 -nodefaults -display none -no-reboot -machine "pc,i8042=off"
		-smp "$CPUS" -m "$MEMORY" -cpu "qemu64,+rdrand" -accel tcg
		-kernel "$KERNEL/vmlinux" -initrd "$INITRAMFS" -append "$cmdline$APPEND"
		-serial "file:$RUN/console" -monitor none -device virtio-serial-pci
		-chardev "file,id=out,path=$RUN/stdout" -device "virtserialport,chardev=out,nr=1"
		-chardev "file,id=err,path=$RUN/stderr" -device "virtserialport,chardev=err,nr=2")
	[[ -z $ICOUNT ]] || QEMU+=(-icount "shift=0,sleep=off")
	[[ -z $PROFILE ]] || QEMU+=(-plugin "$TOP/build/bin/profile.so,out=$RUN/counts")
	[[ -z $LINK ]] || link_guests
	[[ -z $INTERACTIVE ]] ||
		QEMU+=(-chardev "stdio,id=tty,signal=off" -device "virtconsole,chardev=tty")

	share lab "$RUN"
	share host / ,readonly=on
	share programs "$PROGRAMS" ,readonly=on
	share work "$WORK"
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

	describe_machine
	touch "$RUN"/{console,stdout,stderr}
	"${QEMU[@]}" <&0 2>"$RUN/qemu.log" &
	qemu=$!
	tail -c +1 -f -s 0.1 --pid $qemu "$RUN/stdout" &
	relays+=($!)
	tail -c +1 -f -s 0.1 --pid $qemu "$RUN/stderr" >&2 &
	relays+=($!)
	((TIMEOUT == 0)) || watch_silence $qemu >/dev/null 2>&1 &

	wait $qemu || cat "$RUN/qemu.log" >&2
	wait "${relays[@]}" || true
}
