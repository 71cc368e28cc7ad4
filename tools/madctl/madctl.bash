# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Completion for madctl(8).

_madctl_ports() {
	local port device

	for port in /sys/class/infiniband/*/ports/*; do
		device=${port%/ports/*}
		[[ -e $port && ${device##*/} != *[^[:alnum:]_.-]* ]] &&
			echo "${device##*/} ${device##*/}/${port##*/}"
	done
}

_madctl() {
	local classes='Subn SubnDR SubnAdm SA Perf PMA BM DevMgt ComMgt CM SNMP DevAdm BootMgt BIS CongMgt'
	local methods='Get Set Send Trap Report GetTable GetTraceTable GetMulti Delete'
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local words='' operands=() i
	local takes_value='@(-[cdiw]|--@(attr|class|count|device|hi-tid|interval|lid|oui|write))'

	for ((i = 1; i < COMP_CWORD; i++)); do
		# shellcheck disable=SC2053 # a pattern
		if [[ ${COMP_WORDS[i]} == $takes_value ]]; then
			((++i))
		elif [[ ${COMP_WORDS[i]} != -* ]]; then
			operands+=("${COMP_WORDS[i]}")
		fi
	done

	if ((i > COMP_CWORD)); then
		case $previous in
		-d | --device) words=$(_madctl_ports) ;;
		--class) words=$classes ;;
		-w | --write) compopt -o default ;;
		esac
	elif [[ $current == -* ]]; then
		case ${operands[0]-} in
		route) words='--attr --hi-tid --oui' ;;
		stats) words='--prometheus' ;;
		top) words='--count --interval' ;;
		capture) words='--attr --class --count --drops --lid --show-keys --write' ;;
		esac
		words+=' --device --help --json'
	else
		case ${operands[0]-}:${#operands[@]} in
		:0) words='agents capture route stats top' ;;
		route:1) words=$classes ;;
		route:3) words=$methods ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _madctl madctl
