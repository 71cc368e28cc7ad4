// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Commits the fault named by its parameter, to show that the lab notices it. */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

static char *fault = "";
module_param(fault, charp, 0444);
MODULE_PARM_DESC(fault, "warn, oops, use-after-free, lock-order or leak");

static void use_after_free(void)
{
	char *object = kmalloc(64, GFP_KERNEL);
	char *stale = object;

	OPTIMIZER_HIDE_VAR(stale);
	kfree(object);
	READ_ONCE(*stale);
}

static void oops(void)
{
	char *nowhere = NULL;

	OPTIMIZER_HIDE_VAR(nowhere);
	READ_ONCE(*nowhere);
}

static void lock_both(struct mutex *first, struct mutex *second)
{
	mutex_lock(first);
	mutex_lock(second);
	mutex_unlock(second);
	mutex_unlock(first);
}

static void lock_order(void)
{
	static DEFINE_MUTEX(a);
	static DEFINE_MUTEX(b);

	lock_both(&a, &b);
	lock_both(&b, &a);
}

/* Several objects, since a stale pointer on some stack may hide one. */
static void leak(void)
{
	int i;

	for (i = 0; i < 8; i++) {
		void *object = kzalloc(200, GFP_KERNEL);

		barrier_data(object);
	}
}

static int __init lab_fault_init(void)
{
	if (!strcmp(fault, "warn"))
		WARN_ON(1);
	else if (!strcmp(fault, "oops"))
		oops();
	else if (!strcmp(fault, "use-after-free"))
		use_after_free();
	else if (!strcmp(fault, "lock-order"))
		lock_order();
	else if (!strcmp(fault, "leak"))
		leak();
	else
		return -EINVAL;
	return 0;
}
module_init(lab_fault_init);

MODULE_DESCRIPTION("Deliberate faults for the tests of the lab");
MODULE_LICENSE("Dual BSD/GPL");
