/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The one header that a file of cases includes. */
#ifndef MADTEST_H
#define MADTEST_H

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exercise.h"
#include "os.h"
#include "rmpp.h"

#endif
