# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Debian packages. Only host_packages installs any: the rest are unpacked into
# the cache, which needs no root and runs no maintainer script.

# package_list NAME...: the packages named in the files packages/NAME.
package_list() {
	sed 's/#.*//' "${@/#/$LAB/packages/}" | xargs -n1 | sort -u
}

# apt_open [OPTION...]: fetch package indexes into ./apt for apt_run.
# shellcheck disable=SC2120
apt_open() {
	mkdir -p apt/lists/partial apt/cache/archives/partial
	APT_OPTIONS=(-o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache"
		-o Dir::Cache::pkgcache=pkgcache.bin -o Debug::NoLocking=true
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 "$@")
	apt_run apt-get -qq update
}

apt_run() {
	"$1" "${APT_OPTIONS[@]}" "${@:2}"
}

apt_versions() {
	apt_run apt-cache madison "$1" | awk '{ print $3 }' | sort -urV
}

# unpack DIR DEB...: with /usr merged, as on the host that DIR is laid over.
unpack() {
	local root=$1 dir deb
	shift

	for dir in bin sbin lib; do
		mkdir -p "$root/usr/$dir"
		ln -sfn "usr/$dir" "$root/$dir"
	done
	for deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -xC "$root" --keep-directory-symlink
	done
}

# download LIST: its packages, and those of their dependencies that the host lacks.
download() {
	say "fetching the packages in tools/lab/packages/$1"
	apt_open
	package_list "$1" | xargs apt-get "${APT_OPTIONS[@]}" -qq --download-only \
		--no-install-recommends --reinstall install
	mv apt/cache/archives/*.deb .
	rm -r apt
}

fetch_programs() {
	download guest
	unpack root ./*.deb
	rm ./*.deb
}

# guest_programs: set PROGRAMS to the tree that is laid over the host's root.
guest_programs() {
	PROGRAMS=$CACHE/programs/$(package_list guest | digest)
	cached "$PROGRAMS" fetch_programs
	PROGRAMS+=/root
}

missing_packages() {
	# shellcheck disable=SC2016 # fields of dpkg's, not expansions
	comm -23 <(package_list "$@") <(dpkg-query -Wf '${db:Status-Status} ${Package}\n' |
		sed -n 's/^installed //p' | sort -u)
}

# host_packages LIST...: install what the host lacks, through sudo if need be.
host_packages() {
	local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq
		-o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3)

	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	((EUID == 0)) || apt=(sudo "${apt[@]}")
	"${apt[@]}" update >&2 || say "going on with the package lists at hand"
	"${apt[@]}" --no-install-recommends install "${missing[@]}" >&2 ||
		die "could not install ${missing[*]}"
}
