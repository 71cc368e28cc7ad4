# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash

# refuse CAUSE CURE: stop the build.
refuse() {
	printf 'madrigal: %s\n          %s\n' "$1" "$2" >&2
	exit 1
}

# headers_version KDIR: the upstream version, which Debian's release may hide.
headers_version() {
	awk '$2 ~ /^LINUX_VERSION_(MAJOR|PATCHLEVEL|SUBLEVEL)$/ { print $3 }' \
		"$1/include/generated/uapi/linux/version.h" | paste -sd.
}
