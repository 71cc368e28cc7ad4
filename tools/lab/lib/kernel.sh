# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# The lab's kernels. Each is a cache entry that holds:
#
#   release  its `uname -r`       headers  the tree to build modules against
#   image    what QEMU boots      source   the source it was built from
#   modules  its /lib/modules/<release>, uncompressed

# matching_set SERIES: print the newest version that has source, image and
# headers, and then its release.
matching_set() {
	local version release

	for version in $(apt_versions "linux-source-$1"); do
		release=$(apt_run apt-cache dumpavail | awk -v version="$version" '
			$1 == "Package:" { name = $2 }
			$1 == "Version:" && $2 == version &&
			name ~ /^linux-(image|headers)-[0-9.]+(-[0-9]+|\+deb[0-9]+)-amd64$/ {
				sub(/^linux-[a-z]+-/, "", name)
				if (++seen[name] == 2)
					print name
			}')
		if [[ $release ]]; then
			echo "$version $release"
			return
		fi
	done
	die "Debian has no matching image, headers and source for Linux $1"
}

unpack_source() {
	say "unpacking the kernel source"
	mkdir -p source
	xz -dcT0 root/usr/src/linux-source-*.tar.xz | tar -xC source --strip-components=1
}

# QEMU starts an ELF kernel directly, which spares the guest decompressing it.
extract_vmlinux() {
	sh source/scripts/extract-vmlinux "$1" >image
}

fetch_debian_kernel() {
	local series=$1 set version release kbuild headers

	apt_open
	set=$(matching_set "$series")
	read -r version release <<<"$set"
	kbuild=$(apt_run apt-cache depends "linux-headers-$release" | grep -o 'linux-kbuild-.*')
	say "fetching Linux $version"
	mkdir -p debs
	(cd debs && apt_run apt-get -q download "$kbuild" \
		{"linux-source-$series",linux-{image,headers}-"$release"}"=$version" \
		"linux-headers-${release%amd64}common=$version")
	rm -rf root apt
	unpack root debs/*.deb
	unpack_source
	extract_vmlinux "root/boot/vmlinuz-$release"

	headers=root/usr/src/linux-headers-$release
	sed -i "s| /usr/src/| $PWD/root/usr/src/|" "$headers/Makefile"
	ln -sfn "$headers" headers
	ln -sfn "root/usr/lib/modules/$release" modules
	find modules/ -name '*.ko.xz' -print0 | xargs -0 -r -P"$(nproc)" -n200 xz -d
	depmod -b root "$release"
	echo "$release" >release
}

# Not with awk: Debian's waits for a buffer full of input.
show_progress() {
	local step count=0

	while read -r step _; do
		[[ $step != CC ]] || ((++count % 100)) || say "$count files compiled"
	done
}

# build_kernel LOCALVERSION CONFIG...: build ./source with tinyconfig and these options.
build_kernel() {
	local make=(make -s -C source/ "O=$PWD/headers" "LOCALVERSION=$1" -j"$(nproc)")
	local objects

	objects=$(sed /^#/d "$LAB/debug.sanitize" | xargs)
	make+=({KASAN,UBSAN}"_SANITIZE=\$(if \$(part-of-module)\$(filter $objects,\$@),y,n)")

	"${make[@]}" tinyconfig >/dev/null
	cat "${@:2}" >>headers/.config
	"${make[@]}" olddefconfig 2>/dev/null

	say "building the kernel: about 1,500 files and 10 CPU-minutes, once"
	"${make[@]}" --no-silent bzImage modules | show_progress
	"${make[@]}" INSTALL_MOD_PATH="$PWD/root" INSTALL_MOD_STRIP=1 modules_install
	# The direct entry to vmlinux runs instrumented code before KASAN is set up.
	cp headers/arch/x86/boot/bzImage image
	cp headers/include/config/kernel.release release
	ln -sfn "root/lib/modules/$(<release)" modules
}

build_debug_kernel() {
	ln -sfn "$1/source" source
	build_kernel -debug "$LAB/debug.config"
	! grep ^CONFIG_ "$LAB/debug.config" | grep -vxFf headers/.config ||
		die "the kernel did not take the options above"
}

build_latest_kernel() {
	[[ -e package ]] || fetch_latest_source
	build_kernel -latest "$LAB"/{debug,latest}.config
}

fetch_latest_source() {
	local mirror package

	# shellcheck disable=SC2016 # a field of apt's, not an expansion
	mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
		awk '$2 == "bookworm" && !seen++ { print $1 }')
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
		"$mirror trixie-backports main" >backports.list
	apt_open -o "Dir::Etc::SourceList=$PWD/backports.list" -o Dir::Etc::SourceParts=-
	package=$(apt_run apt-cache pkgnames linux-source- | sort -V | tail -n1)
	say "fetching $package"
	apt_run apt-get -q download "$package"
	unpack root ./*.deb
	unpack_source
	rm -r apt ./*.deb root
	echo "$package" >package
}

# settings FILE...: their lines, less the comments.
settings() {
	grep -hE '^([^#]|# CONFIG_)' "${@/#/$LAB/}"
}

# lab_kernel NAME: set KERNEL to that kernel's cache entry, making it if need be.
lab_kernel() {
	local base

	case $1 in
	6.1 | 6.12)
		KERNEL=$CACHE/kernels/$1
		cached "$KERNEL" fetch_debian_kernel "$1"
		;;
	debug)
		lab_kernel 6.12
		base=$KERNEL
		KERNEL=$CACHE/kernels/debug-$(settings debug.config debug.sanitize | digest)
		cached "$KERNEL" build_debug_kernel "$base"
		;;
	latest)
		KERNEL=$CACHE/kernels/latest-$(settings debug.config latest.config | digest)
		cached "$KERNEL" build_latest_kernel
		;;
	*)
		die "unknown kernel '$1': choose 6.12, 6.1, debug or latest"
		;;
	esac
}
