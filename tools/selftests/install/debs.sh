# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Packages for a guest to install. A kernel's headers are Debian's packages; its
# image and source are cut down from Debian's, to what RDMA needs.

# shellcheck source=tools/selftests/install/host.sh
. "${BASH_SOURCE[0]%/*}/host.sh"

# Leave Madrigal's packages in $SCRATCH, and go there.
make_packages() {
	require make -C "$TOP" BUILD="$SCRATCH" deb
	cd "$SCRATCH" || exit
	require dpkg-deb -x madrigal-dkms_*.deb unpacked
}

# compile KERNEL: as DKMS would, and keep the modules in ./built/<release>.
# shellcheck disable=SC2034,SC2153 # shared with dkms.conf
compile() (
	kernelver=$(<"$1/release") kernel_source_dir=$1/headers
	mkdir -p "built/$kernelver"
	cd unpacked/usr/src/madrigal-* || exit
	# shellcheck source=/dev/null
	. ./dkms.conf || exit
	KSRC=$1/root/usr/src/linux-source-${1##*/}.tar.xz sh -c "${MAKE[0]}" || exit
	for i in "${!BUILT_MODULE_NAME[@]}"; do
		cp "${BUILT_MODULE_LOCATION[i]}/${BUILT_MODULE_NAME[i]}.ko" "$SCRATCH/built/$kernelver" ||
			exit
	done
)

# pack FILE NAME VERSION: make a package of ./tree.
pack() {
	mkdir -p tree/DEBIAN
	printf '%s\n' "Package: $2" "Version: $3" 'Architecture: all' 'Maintainer: none' \
		'Description: cut down for a test' >tree/DEBIAN/control
	dpkg-deb --root-owner-group -Znone -b tree "$1"
}

# pack_image KERNEL VERSION: image.deb, and "revised-image" with the same release.
pack_image() {
	local release modules

	release=$(<"$1/release")
	modules=tree/lib/modules/$release
	copy_modules "$1/modules" "$modules"
	install -Dm644 -t tree/boot "$1/root/boot/config-$release"
	if grep -q ^CONFIG_MODULE_COMPRESS_XZ=y tree/boot/*; then
		find tree -name '*.ko' -exec xz -0 --check=crc32 {} +
	fi
	install -D /dev/stdin tree/DEBIAN/postinst <<-END
		#!/bin/sh -e
		depmod $release
		/etc/kernel/postinst.d/dkms $release
	END
	pack image.deb "linux-image-$release" "$2"
	truncate -s +4 "$modules"/kernel/drivers/infiniband/core/ib_core.ko*
	pack revised-image "linux-image-$release" "$2+revised"
	rm -r tree
}

# pack_source KERNEL VERSION: "source", "other-source" and "broken-source".
pack_source() {
	local name=linux-source-${1##*/}

	mkdir -p tree/usr/src
	tar -cC "$1" source/{Makefile,drivers/infiniband/core,include/{,uapi/}rdma} | tar -x
	mv source "$name"
	tar -cJf "tree/usr/src/$name.tar.xz" "$name"
	pack source "$name" "$2"
	pack other-source "$name" 0-other
	sed -i '1i #error broken' "$name"/drivers/infiniband/core/*.c
	tar -cJf "tree/usr/src/$name.tar.xz" "$name"
	pack broken-source "$name" "$2"
	rm -r tree "$name"
}

# pack_kernel KERNEL: its packages, in a directory named like it.
pack_kernel() (
	version=$(dpkg-deb -f "$1"/debs/linux-source-*.deb Version)
	mkdir -p "${1##*/}/headers"
	cd "${1##*/}" || exit
	cp "$1"/debs/linux-{headers,kbuild}-*.deb headers
	pack_image "$1" "$version"
	pack_source "$1" "$version"
	ls image.deb revised-image {,other-,broken-}source
)

# become_debian_host DEBS: with DKMS, the running kernel's packages and no checkout.
become_debian_host() {
	remove_lab_modules
	mount -t tmpfs hidden "$TOP"
	require install_system "$1"
	require install_debs "$MADRIGAL_KERNEL"/{image.deb,headers/*,source}
	require modprobe ib_umad
}
