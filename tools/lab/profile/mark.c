// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The profiler's marks, for scripts. */
#include <stdio.h>
#include <string.h>

#include "mark.h"

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "start")) {
		profile_start();
	} else if (argc == 2 && !strcmp(argv[1], "stop")) {
		profile_stop();
	} else {
		fputs("usage: profile-mark start|stop\n", stderr);
		return 2;
	}
	return 0;
}
