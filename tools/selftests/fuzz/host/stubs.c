// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Functions that need an instruction or two here. Their prototypes do not matter. */
#include "host.h"

#define STUB(name, code)	asm(".text; .globl " #name "; " #name ": " code)
#define RETURNS(value, name)	STUB(name, "mov $" #value ", %eax; ret")
#define UNREACHED(name)		STUB(name, "ud2")

/* The kernel's atomics are assembly, and call these to be checked. */
STUB(__kasan_check_read, "mov %esi, %esi; jmp __asan_loadN");
STUB(__kasan_check_write, "mov %esi, %esi; jmp __asan_storeN");

/* The log, and the names in it */
RETURNS(1, ___ratelimit);
RETURNS(0, __get_task_comm);
RETURNS(0, _dev_err);
RETURNS(0, _dev_notice);
RETURNS(0, _printk);
RETURNS(0, dev_driver_string);
RETURNS(0, dev_set_name);
RETURNS(0, put_pid);
RETURNS(0, sized_strscpy);
RETURNS(0, strreplace);

RETURNS(0, __cpuhp_setup_state);
RETURNS(0, __init_swait_queue_head);
RETURNS(0, alloc_chrdev_region);
RETURNS(0, class_register);
RETURNS(0, class_unregister);
RETURNS(0, is_vmalloc_addr);
RETURNS(0, nonseekable_open);
RETURNS(0, register_chrdev_region);
RETURNS(0, sched_set_fifo);
RETURNS(0, sched_set_fifo_low);
RETURNS(0, sched_set_normal);
RETURNS(0, stream_open);
RETURNS(0, unregister_chrdev_region);

RETURNS(0, ib_find_pkey);
RETURNS(0, ib_register_event_handler);
RETURNS(0, ib_unregister_event_handler);
RETURNS(0, rdma_destroy_ah_attr);
RETURNS(1, rdma_dev_access_netns);

/* Named by code that never runs here, such as that for sysfs and real DMA */
UNREACHED(__devm_add_action);
UNREACHED(__kmalloc_node_noprof);
UNREACHED(__this_module);
UNREACHED(delayed_work_timer_fn);
UNREACHED(kasprintf);
UNREACHED(mem_map);
UNREACHED(param_get_uint);
UNREACHED(show_class_attr_string);
UNREACHED(sysfs_emit);
UNREACHED(uml_physmem);

/* The two files of the layer that need netlink are left out. */
struct static_key_false mad_capturing;
RETURNS(0, mad_netlink_init);
RETURNS(0, mad_netlink_cleanup);
UNREACHED(__mad_capture_recv);
UNREACHED(__mad_capture_send);
