# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2034
#
# Paths and messages shared by the lab's host-side scripts.

LAB=$(realpath "${BASH_SOURCE[0]%/*}/..")
TOP=${LAB%/tools/lab}
CACHE=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/madrigal")
PATH=$PATH:/usr/sbin:/sbin

# The exit status of the lab's own failures, as for timeout(1) and env(1).
LAB_FAILED=125

say() {
	echo "lab: $*" >&2
}

die() {
	say "$@"
	exit "$LAB_FAILED"
}

# digest: a short name for the text on standard input.
digest() {
	local sum

	sum=$(sha256sum)
	echo "${sum:0:12}"
}

# cached DIR COMMAND...: unless DIR is complete, run COMMAND in it to fill it.
#
# One process fills an entry while the others wait. An interrupted entry has
# no marker, so its next user runs COMMAND again on what is there.
cached() {
	local dir=$1
	shift

	[[ -e $dir/.complete ]] && return
	mkdir -p "$dir"
	(
		if ! flock -n 9; then
			say "waiting for another process to finish $dir"
			flock 9
		fi
		[[ -e $dir/.complete ]] && exit
		cd "$dir" || exit
		"$@" >&2
		touch .complete
	) 9>"$dir.lock"
}
