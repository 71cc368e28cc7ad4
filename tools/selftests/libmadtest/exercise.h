/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A little of every kind of traffic, to show that a QP works in full. */
#ifndef MADTEST_EXERCISE_H
#define MADTEST_EXERCISE_H

#include "fabric.h"

void exercise_qp0(struct port *port);
void exercise_qp1(struct port *port);
void exercise_port(struct port *port);

#endif
