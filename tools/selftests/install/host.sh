# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Makes a lab guest look like an administrator's machine. Of Debian's 4,000
# modules it gets those that RDMA needs, or depmod would take minutes each time.

# shellcheck source=tools/selftests/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib.sh"

export LC_ALL=C
RELEASE=$(uname -r)
GUEST=(--no-build --no-load --stack stock --cpus 1 --timeout 1800)

in_guest() {
	[[ ${MADRIGAL_KERNEL-} && -e /run/lab/settings ]]
}

# hand_over ARGUMENT...: end the host's part of the test, and run it again in a guest.
hand_over() {
	((tap_failures == 0)) || finish
	echo "1..$tap_count"
	"$TOP/tools/lab/run" "${GUEST[@]}" -- "$TOP/tools/selftests/install/${0##*/}" "$@"
	exit
}

# copy_modules FROM TO: from one /lib/modules/<release> into a new one.
copy_modules() {
	mkdir -p "$2"
	{
		printf '%s\n' modules.{order,builtin,builtin.modinfo}
		grep -E '/(ib_(umad|ipoib)|rdma_(rxe|ucm)|dummy|crc32_generic)\.ko:' \
			"$1/modules.dep" | tr -s ': ' '\n' | grep ^kernel/ | sort -u
	} | tar -chC "$1" -T - | tar -xC "$2"
}

remove_lab_modules() {
	in_guest || { echo "Bail out! This test changes the system it runs on." && exit 1; }
	rm "/lib/modules/$RELEASE"
}

# Replace the lab's /lib/modules with an ordinary one that has only stock modules.
become_host() {
	local tree

	tree=$(realpath -m "/lib/modules/$RELEASE/kernel/..")
	remove_lab_modules
	copy_modules "$tree" "/lib/modules/$RELEASE"
	depmod
}

# install_debs ARGUMENT...
install_debs() {
	DEBIAN_FRONTEND=noninteractive dpkg --force-unsafe-io -i "$@"
}

# install_system DIR: the packages of tools/lab/packages/install-test, less udev and the
# upgrades that apt added.
#
# dpkg forgets the files and scripts of the host's packages first, since it would
# spend most of each run on them.
install_system() {
	local debs

	mount -t tmpfs dpkg /var/lib/dpkg
	mkdir /var/lib/dpkg/{alternatives,info,triggers,updates}
	cp /run/host/var/lib/dpkg/status /var/lib/dpkg
	echo 1 >/var/lib/dpkg/info/format
	# shellcheck disable=SC2016 # a field of dpkg's, not an expansion
	dpkg-query -Wf '${binary:Package}.list\n${binary:Package}.md5sums\n' |
		env -C /var/lib/dpkg/info xargs touch
	# Only the host's root can read this.
	rm -f /var/cache/debconf/passwords.dat

	mapfile -t debs < <(find "$1" -name '*.deb' ! -name '*udev*' ! -name '*systemd*' \
		! -name 'linux-perf_*' ! -name 'linux-libc-dev_*')
	install_debs --ignore-depends=udev "${debs[@]}"
}

# An initramfs with ib_core in it, as on a host that boots from SRP or NFS.
make_initramfs() {
	printf 'MODULES=list\nCOMPRESS=zstd\nCOMPRESSLEVEL=1\nBUSYBOX=n\nRESUME=none\nFSTYPE=none\n' \
		>/etc/initramfs-tools/conf.d/test
	# These have no bearing on modules, and take most of the time.
	rm -f /usr/share/initramfs-tools/hooks/{fsck,keymap,resume,thermal}
	echo ib_umad >>/etc/initramfs-tools/modules
	echo CONFIG_RD_ZSTD=y >>"/boot/config-$RELEASE"
	update-initramfs -c -k "$RELEASE"
}

# initramfs_loads: what runs once the initramfs's own modprobe has loaded ib_umad.
initramfs_loads() {
	local root

	root=$(mktemp -d)
	unmkinitramfs "/boot/initrd.img-$RELEASE" "$root"
	mkdir -p "$root"/{dev,sys}
	mount --bind /dev "$root/dev"
	mount --bind /sys "$root/sys"
	rmmod ib_vfab ib_umad ib_core 2>/dev/null
	chroot "$root" /sbin/modprobe ib_umad 2>&1
	running
	umount "$root"/{dev,sys}
}

# boots_with RELEASE: the directories from which modprobe takes ib_core and ib_umad.
boots_with() {
	modinfo -k "$1" -n ib_core ib_umad | awk -F/ '{ print $(NF - 1) }' | xargs
}

# running: the stack of the loaded ib_core, and of ib_umad, judged by their taint.
running() {
	local module

	for module in ib_core ib_umad; do
		if [[ ! -d /sys/module/$module ]]; then
			echo none
		elif grep -q O "/sys/module/$module/taint"; then
			echo madrigal
		else
			echo stock
		fi
	done | xargs
}

subnet_comes_up() {
	modprobe ib_vfab && vfab load && opensm --once -f stdout | grep 'SUBNET UP'
}

# check_switches: to Madrigal and back, with OpenSM on each.
check_switches() {
	local stack

	for stack in madrigal stock; do
		check "switch to $stack" madrigal-switch $stack
		check_equal "both modules are $stack's" "$stack $stack" "$(running)"
		check "OpenSM brings the subnet up on $stack" subnet_comes_up
	done
}

# The lab's own copies of the tools must not stand in for installed ones.
! in_guest || PATH=${PATH#*/build/bin:}
