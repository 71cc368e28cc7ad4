# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# What a guest boots from, beside the kernel: an initramfs and /lib/modules.

make_initramfs() {
	local module

	mkdir -p tree/modules
	cp "$PROGRAMS/usr/bin/busybox" tree/
	cp "$LAB/guest/initramfs" tree/init
	modprobe -C /dev/null -d "$KERNEL/root" -S "$RELEASE" --show-depends -a \
		virtio_pci virtio_console 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			cp "$module" tree/modules/
			echo "${module##*/}"
		done >tree/modules/order
	(cd tree && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
	rm -r tree
}

# initramfs: set INITRAMFS.
initramfs() {
	INITRAMFS=$KERNEL/initramfs/$(digest <"$LAB/guest/initramfs")
	cached "$INITRAMFS" make_initramfs
	INITRAMFS+=/initramfs
}

# index_modules MODULE...: run depmod over the kernel's modules and these.
index_modules() {
	local dir=root/lib/modules/$RELEASE

	rm -rf root
	mkdir -p "$dir/updates"
	ln -s "$KERNEL"/modules/{kernel,modules.order,modules.builtin,modules.builtin.modinfo} "$dir"
	(($# == 0)) || ln -s "$@" "$dir/updates"
	depmod -b root "$RELEASE"
	rm -r "$dir/updates"
	ln -s /run/lab/updates "$dir/updates"
}

# module_tree DIR: put the modules built for $STACK in DIR, and set MODULE_TREE to
# the guest's /lib/modules/<release>, whose "updates" is a link to DIR. The index
# is slow to make, but lasts as long as names, aliases and dependencies do.
module_tree() {
	local dir=$1 obj=$TOP/build/$RELEASE/obj module modules=()

	mkdir -p "$dir"
	while read -r module; do
		[[ $STACK == stock && $module == "$obj"/drivers/infiniband/core/* ]] && continue
		objcopy --strip-debug "$module" "$dir/${module##*/}"
		modules+=("$dir/${module##*/}")
	done < <(find "$obj" -name '*.ko' 2>/dev/null | sort)

	MODULE_TREE=$KERNEL/index/$(modinfo "${modules[@]}" 2>/dev/null |
		grep -E '^(name|alias|depends|softdep):' | digest) || true
	cached "$MODULE_TREE" index_modules "${modules[@]}"
	MODULE_TREE+=/root/lib/modules/$RELEASE
}
