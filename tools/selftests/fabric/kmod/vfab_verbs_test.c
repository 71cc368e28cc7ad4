// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A device of the fabric keeps the rules of the verbs, and punishes what a
 * correct MAD layer never does.  The device has only QP0 for the MAD layer, so
 * these cases can own QP1, which sends to itself.
 */
#include <kunit/test.h>
#include <linux/module.h>
#include <linux/umh.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_verbs.h>

#define DEPTH		4
#define OWN_LID		1
#define RECV_SIZE	(sizeof(struct ib_grh) + sizeof(struct ib_mad))
#define PATIENCE	(30 * HZ)

static char *tool = "vfab";
module_param(tool, charp, 0444);
MODULE_PARM_DESC(tool, "Path of the vfab program");

enum context { IN_TASK, IN_SOFTIRQ, IN_HARDIRQ };

static struct rig {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *send_cq, *recv_cq;
	struct ib_qp *qp;
	struct ib_ah *ah;
	struct completion event;
	enum context context;
	struct ib_mad out[2];
	u8 in[RECV_SIZE];
} *rig;

static void run_tool(struct kunit *test, const char *script)
{
	char *argv[5] = { "/bin/sh", "-c", (char *)script, tool, NULL };

	KUNIT_ASSERT_EQ(test, call_usermodehelper(argv[0], argv, NULL, UMH_WAIT_PROC), 0);
}

#define set_option(test, setting)	run_tool(test, "\"$0\" set vfab0 " setting)

static void cq_event(struct ib_cq *cq, void *context)
{
	rig->context = in_hardirq() ? IN_HARDIRQ : in_serving_softirq() ? IN_SOFTIRQ : IN_TASK;
	complete(&rig->event);
}

static int move_qp(enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = { .qp_state = state, .qkey = IB_QP1_QKEY };

	return ib_modify_qp(rig->qp, &attr, IB_QP_STATE | mask);
}

static struct ib_qp *create_qp(void)
{
	struct ib_qp_init_attr attr = {
		.send_cq = rig->send_cq,
		.recv_cq = rig->recv_cq,
		.cap = { DEPTH, DEPTH, 2, 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_GSI,
		.port_num = 1,
	};

	return ib_create_qp(rig->pd, &attr);
}

static int add_device(struct ib_device *device)
{
	rig->device = device;
	return 0;
}

static void find_device(struct kunit *test)
{
	struct ib_client client = { .name = KBUILD_MODNAME, .add = add_device };

	KUNIT_ASSERT_EQ(test, ib_register_client(&client), 0);
	ib_unregister_client(&client);
	KUNIT_ASSERT_NOT_NULL(test, rig->device);
}

#define MUST_MAKE(test, member, call)				\
	do {							\
		void *made = (call);				\
								\
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, made);	\
		rig->member = made;				\
	} while (0)

static int rig_init(struct kunit *test)
{
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = OWN_LID };
	struct ib_cq_init_attr cq = { .cqe = DEPTH };

	rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, rig);
	init_completion(&rig->event);
	run_tool(test, "\"$0\" gen pair | \"$0\" load --active -l host0 -o kind=qp0-only -");
	find_device(test);

	MUST_MAKE(test, pd, ib_alloc_pd(rig->device, 0));
	MUST_MAKE(test, send_cq, ib_create_cq(rig->device, cq_event, NULL, NULL, &cq));
	MUST_MAKE(test, recv_cq, ib_create_cq(rig->device, cq_event, NULL, NULL, &cq));
	MUST_MAKE(test, qp, create_qp());
	MUST_MAKE(test, ah, rdma_create_ah(rig->pd, &to, 0));
	KUNIT_ASSERT_EQ(test, move_qp(IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_QKEY), 0);
	KUNIT_ASSERT_EQ(test, move_qp(IB_QPS_RTR, 0), 0);
	KUNIT_ASSERT_EQ(test, move_qp(IB_QPS_RTS, IB_QP_SQ_PSN), 0);
	return 0;
}

static void rig_exit(struct kunit *test)
{
	if (rig->ah)
		rdma_destroy_ah(rig->ah, 0);
	if (rig->qp)
		ib_destroy_qp(rig->qp);
	if (rig->recv_cq)
		ib_destroy_cq(rig->recv_cq);
	if (rig->send_cq)
		ib_destroy_cq(rig->send_cq);
	if (rig->pd)
		ib_dealloc_pd(rig->pd);
}

static struct ib_sge piece(void *memory, u32 length)
{
	return (struct ib_sge){ (uintptr_t)memory, length, rig->pd->local_dma_lkey };
}

static struct ib_ud_wr send_wr(struct ib_sge *sge, int num_sge, int flags)
{
	return (struct ib_ud_wr){
		.wr = { .sg_list = sge, .num_sge = num_sge, .opcode = IB_WR_SEND, .send_flags = flags },
		.ah = rig->ah,
		.remote_qpn = 1,
		.remote_qkey = IB_QP1_QKEY,
	};
}

static int post_send(int flags)
{
	struct ib_sge sge = piece(rig->out, sizeof(rig->out[0]));
	struct ib_ud_wr wr = send_wr(&sge, 1, flags);

	return ib_post_send(rig->qp, &wr.wr, NULL);
}

static int post_recv(u32 length)
{
	struct ib_sge sge = piece(rig->in, length);
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(rig->qp, &wr, NULL);
}

/* The status of the next completion, or -EAGAIN */
static int poll(struct ib_cq *cq)
{
	struct ib_wc wc;

	return ib_poll_cq(cq, 1, &wc) == 1 ? wc.status : -EAGAIN;
}

static void arming_gives_one_event(struct kunit *test)
{
	post_send(IB_SEND_SIGNALED);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(rig->send_cq, IB_CQ_NEXT_COMP |
					       IB_CQ_REPORT_MISSED_EVENTS), 1);
	KUNIT_EXPECT_FALSE(test, wait_for_completion_timeout(&rig->event, HZ / 20));
	post_send(IB_SEND_SIGNALED);
	KUNIT_EXPECT_TRUE(test, wait_for_completion_timeout(&rig->event, PATIENCE));
	post_send(IB_SEND_SIGNALED);
	KUNIT_EXPECT_FALSE(test, wait_for_completion_timeout(&rig->event, HZ / 20));
}

static enum context next_event(struct kunit *test)
{
	ib_req_notify_cq(rig->send_cq, IB_CQ_NEXT_COMP);
	post_send(IB_SEND_SIGNALED);
	KUNIT_ASSERT_TRUE(test, wait_for_completion_timeout(&rig->event, PATIENCE));
	return rig->context;
}

static void events_come_in_the_chosen_context(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, next_event(test), IN_HARDIRQ);
	set_option(test, "cq_context=softirq");
	KUNIT_EXPECT_EQ(test, next_event(test), IN_SOFTIRQ);
	set_option(test, "cq_context=process");
	KUNIT_EXPECT_EQ(test, next_event(test), IN_TASK);
}

static void fill_send_queue(struct kunit *test)
{
	for (int i = 1; i <= DEPTH; i++)
		KUNIT_ASSERT_EQ(test, post_send(i == DEPTH ? IB_SEND_SIGNALED : 0), 0);
	KUNIT_EXPECT_EQ(test, post_send(IB_SEND_SIGNALED), -ENOMEM);
	KUNIT_EXPECT_EQ(test, poll(rig->send_cq), IB_WC_SUCCESS);
}

static void polling_frees_send_slots(struct kunit *test)
{
	fill_send_queue(test);
	fill_send_queue(test);
}

static void strict_queue_keeps_unsignalled_slots(struct kunit *test)
{
	set_option(test, "strict_sq=1");
	fill_send_queue(test);
	KUNIT_EXPECT_EQ(test, post_send(0), 0);
	KUNIT_EXPECT_EQ(test, post_send(0), -ENOMEM);
}

static void chain_fails_after_its_first_request(struct kunit *test)
{
	struct ib_sge sge = piece(rig->out, sizeof(rig->out[0]));
	struct ib_ud_wr second = send_wr(&sge, 1, 0), first = second;
	const struct ib_send_wr *bad;

	first.wr.next = &second.wr;
	KUNIT_EXPECT_EQ(test, ib_post_send(rig->qp, &first.wr, &bad), 0);
	set_option(test, "no_chains=1");
	post_recv(RECV_SIZE);
	post_recv(RECV_SIZE);
	KUNIT_EXPECT_EQ(test, ib_post_send(rig->qp, &first.wr, &bad), -EINVAL);
	KUNIT_EXPECT_TRUE(test, bad == &second.wr);
	KUNIT_EXPECT_EQ(test, poll(rig->recv_cq), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, poll(rig->recv_cq), -EAGAIN);
}

static void reserved_tid_byte_loses_a_request(struct kunit *test)
{
	set_option(test, "reserved_tid=1");
	post_recv(RECV_SIZE);
	rig->out[0].mad_hdr.tid = cpu_to_be64(1ULL << 56);
	post_send(0);
	KUNIT_EXPECT_EQ(test, poll(rig->recv_cq), -EAGAIN);
	rig->out[0].mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	post_send(0);
	KUNIT_EXPECT_EQ(test, poll(rig->recv_cq), IB_WC_SUCCESS);
}

static void two_pieces_are_gathered(struct kunit *test)
{
	struct ib_sge sge[] = { piece(&rig->out[1], 56), piece(&rig->out[0], 200) };
	struct ib_ud_wr wr = send_wr(sge, 2, 0);
	u8 *payload = rig->in + sizeof(struct ib_grh);

	get_random_bytes(rig->out, sizeof(rig->out));
	post_recv(RECV_SIZE);
	KUNIT_EXPECT_EQ(test, ib_post_send(rig->qp, &wr.wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, poll(rig->recv_cq), IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, payload, (u8 *)&rig->out[1], 56);
	KUNIT_EXPECT_MEMEQ(test, payload + 56, (u8 *)&rig->out[0], 200);
}

static void short_buffer_is_an_error(struct kunit *test)
{
	post_recv(RECV_SIZE - 1);
	post_send(0);
	KUNIT_EXPECT_EQ(test, poll(rig->recv_cq), IB_WC_LOC_LEN_ERR);
}

static void send_error_flushes_until_recovery(struct kunit *test)
{
	set_option(test, "fail_sends=1");
	post_send(0);
	post_send(0);
	KUNIT_EXPECT_EQ(test, poll(rig->send_cq), IB_WC_LOC_QP_OP_ERR);
	KUNIT_EXPECT_EQ(test, poll(rig->send_cq), IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, move_qp(IB_QPS_RTS, 0), 0);
	post_send(IB_SEND_SIGNALED);
	KUNIT_EXPECT_EQ(test, poll(rig->send_cq), IB_WC_SUCCESS);
}

static void broken_qp_flushes_everything(struct kunit *test)
{
	set_option(test, "hold_sends=1");
	post_send(IB_SEND_SIGNALED);
	post_recv(RECV_SIZE);
	run_tool(test, "\"$0\" break-qp vfab0 1 1");
	post_recv(RECV_SIZE);
	KUNIT_EXPECT_EQ(test, poll(rig->send_cq), IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, poll(rig->recv_cq), IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, move_qp(IB_QPS_RTS, 0), -EINVAL);

	/* A reset takes back the completion that has not been polled. */
	KUNIT_EXPECT_EQ(test, move_qp(IB_QPS_RESET, 0), 0);
	KUNIT_EXPECT_EQ(test, poll(rig->recv_cq), -EAGAIN);
	KUNIT_EXPECT_EQ(test, post_recv(RECV_SIZE), -EINVAL);
}

static void queues_and_qps_are_bounded(struct kunit *test)
{
	for (int i = 0; i < DEPTH; i++)
		KUNIT_EXPECT_EQ(test, post_recv(RECV_SIZE), 0);
	KUNIT_EXPECT_EQ(test, post_recv(RECV_SIZE), -ENOMEM);
	KUNIT_EXPECT_EQ(test, PTR_ERR(create_qp()), -EBUSY);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(arming_gives_one_event),
	KUNIT_CASE(events_come_in_the_chosen_context),
	KUNIT_CASE(polling_frees_send_slots),
	KUNIT_CASE(strict_queue_keeps_unsignalled_slots),
	KUNIT_CASE(chain_fails_after_its_first_request),
	KUNIT_CASE(reserved_tid_byte_loses_a_request),
	KUNIT_CASE(two_pieces_are_gathered),
	KUNIT_CASE(short_buffer_is_an_error),
	KUNIT_CASE(send_error_flushes_until_recovery),
	KUNIT_CASE(broken_qp_flushes_everything),
	KUNIT_CASE(queues_and_qps_are_bounded),
	{}
};

static struct kunit_suite suite = {
	.name = "vfab_verbs",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of the software fabric's verbs");
MODULE_LICENSE("Dual BSD/GPL");
