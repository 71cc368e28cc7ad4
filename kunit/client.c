// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Agents, with their address handles and sends. */
#include "rig.h"

struct rig_ah {
	struct list_head list;
	struct ib_ah *ah;
};

static void unregister_work(struct work_struct *work)
{
	struct client *client = container_of(work, struct client, unregister_work);

	ib_unregister_mad_agent(client->agent);
	complete_all(&client->unregistered);
}

/* Return: the client, or the error of ib_register_mad_agent(). */
struct client *client_try(struct rig *rig, const struct client_spec *spec)
{
	struct client *client = kunit_kzalloc(rig->test, sizeof(*client), GFP_KERNEL);
	struct ib_mad_reg_req req = {
		.mgmt_class = spec->mgmt_class,
		.mgmt_class_version = spec->version,
		.oui = { spec->oui >> 16, spec->oui >> 8, spec->oui },
		.method_mask = { spec->methods },
	};

	KUNIT_ASSERT_NOT_NULL(rig->test, client);
	client->rig = rig;
	INIT_LIST_HEAD(&client->events);
	INIT_LIST_HEAD(&client->seen_events);
	INIT_WORK(&client->unregister_work, unregister_work);
	init_completion(&client->unregistered);

	client->agent = ib_register_mad_agent(&rig->mock->ib,
					      spec->port ?: mock_first_port(rig->mock),
					      spec->qp0 ? IB_QPT_SMI : IB_QPT_GSI,
					      spec->no_request ? NULL : &req, spec->rmpp_version,
					      spec->no_send_handler ? NULL : client_send_handler,
					      spec->no_recv_handler ? NULL : client_recv_handler,
					      client, spec->flags);
	if (IS_ERR(client->agent))
		return ERR_CAST(client->agent);
	list_add_tail(&client->list, &rig->clients);
	client->hi_tid = client->agent->hi_tid;
	client->ah = client_ah(client, PEER_LID, 0, NO_GRH);
	return client;
}

struct client *client_with(struct rig *rig, const struct client_spec *spec)
{
	struct client *client = client_try(rig, spec);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, client);
	return client;
}

/* Unregisters on another thread, so that the case can act meanwhile. */
void client_start_unregister(struct client *client)
{
	if (!client->unregistering)
		queue_work(system_long_wq, &client->unregister_work);
	client->unregistering = true;
}

void client_unregister(struct client *client)
{
	for (int i = 0; i < MAX_UNPOSTED; i++)
		if (client->unposted[i])
			client_free(client, client->unposted[i]);
	client_start_unregister(client);
	flush_work(&client->unregister_work);
}

/* A handle that lasts for the case. With a @gid_index it has a GRH, to PEER_GUID. */
struct ib_ah *client_ah(struct client *client, u32 dlid, u8 path_bits, int gid_index)
{
	struct ib_mad_agent *agent = client->agent;
	struct rig *rig = client->rig;
	struct rig_ah *kept = kunit_kzalloc(rig->test, sizeof(*kept), GFP_KERNEL);
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(agent->device, agent->port_num) };
	union ib_gid peer = {
		.global = { cpu_to_be64(MOCK_GID_PREFIX), cpu_to_be64(PEER_GUID) },
	};

	KUNIT_ASSERT_NOT_NULL(rig->test, kept);
	rdma_ah_set_port_num(&attr, agent->port_num);
	rdma_ah_set_dlid(&attr, dlid);
	rdma_ah_set_path_bits(&attr, path_bits);
	if (gid_index != NO_GRH)
		rdma_ah_set_grh(&attr, &peer, 0, gid_index, 64, 0);
	kept->ah = rdma_create_ah(agent->qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, kept->ah);
	list_add(&kept->list, &rig->ahs);
	return kept->ah;
}

void rig_destroy_ahs(struct rig *rig)
{
	struct rig_ah *kept;

	list_for_each_entry(kept, &rig->ahs, list)
		rdma_destroy_ah(kept->ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static struct ib_mad_send_buf **find_unposted(struct client *client, struct ib_mad_send_buf *buf)
{
	int i;

	for (i = 0; i < MAX_UNPOSTED && client->unposted[i] != buf; i++)
		;
	KUNIT_ASSERT_LT(client->rig->test, i, MAX_UNPOSTED);
	return &client->unposted[i];
}

/* Takes the result of ib_create_send_mad(), and frees it unless it is posted. */
struct ib_mad_send_buf *client_own(struct client *client, struct ib_mad_send_buf *buf)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(client->rig->test, buf);
	*find_unposted(client, NULL) = buf;
	return buf;
}

void client_free(struct client *client, struct ib_mad_send_buf *buf)
{
	*find_unposted(client, buf) = NULL;
	ib_free_send_mad(buf);
}

/* A single MAD of 256 bytes, for the peer's QP of the same number. */
struct ib_mad_send_buf *client_mad(struct client *client, const struct bytes *mad,
				   int timeout_ms, int retries)
{
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(client->agent, client->agent->qp->qp_num, 0, 0, IB_MGMT_MAD_HDR,
				 IB_MGMT_MAD_DATA, GFP_KERNEL, mad->at[0]);
	client_own(client, buf);
	memcpy(buf->mad, mad, IB_MGMT_MAD_SIZE);
	buf->ah = client->ah;
	buf->timeout_ms = timeout_ms;
	buf->retries = retries;
	return buf;
}

int client_try_post(struct client *client, struct ib_mad_send_buf *buf)
{
	struct ib_mad_send_buf **slot = find_unposted(client, buf);
	int ret;

	WRITE_ONCE(client->rig->caller, current);
	ret = ib_post_send_mad(buf, NULL);
	WRITE_ONCE(client->rig->caller, NULL);
	if (!ret)
		*slot = NULL;
	return ret;
}

struct ib_mad_send_buf *client_post(struct client *client, struct ib_mad_send_buf *buf)
{
	KUNIT_ASSERT_EQ(client->rig->test, client_try_post(client, buf), 0);
	return buf;
}

/* Posts a single MAD and sees it leave unchanged. */
struct ib_mad_send_buf *client_send(struct client *client, const struct bytes *mad,
				    int timeout_ms, int retries)
{
	struct ib_mad_send_buf *buf = client_mad(client, mad, timeout_ms, retries);

	client_post(client, buf);
	expect_sent(client->rig, mad);
	return buf;
}

/* With interrupts off, as ib_cm calls it. */
int client_modify(struct client *client, struct ib_mad_send_buf *buf, u32 timeout_ms)
{
	int ret;

	WRITE_ONCE(client->rig->caller, current);
	scoped_guard(irqsave)
		ret = ib_modify_mad(buf, timeout_ms);
	WRITE_ONCE(client->rig->caller, NULL);
	return ret;
}

/* Shows that @buf was still waiting once all that has arrived was handled. */
void client_cancel(struct client *client, struct ib_mad_send_buf *buf)
{
	rig_settle(client->rig);
	KUNIT_ASSERT_TRUE_MSG(client->rig->test, list_empty(&client->events),
			      "a handler ran before the cancel");
	KUNIT_ASSERT_EQ(client->rig->test, client_modify(client, buf, 0), 0);
	expect_completed(client, buf, IB_WC_WR_FLUSH_ERR);
}

/* Holds all sends, and posts unsolicited ones until the QP has no room left. */
unsigned int client_fill_send_queue(struct client *client)
{
	struct rig *rig = client->rig;
	struct bytes *mad = plain_mad(rig, IB_MGMT_METHOD_SEND, 0, 0);
	struct ib_qp_attr attr;

	rig->mock->hold_sends = true;
	mock_query_qp(rig->mock, 1, &attr);
	for (int i = 0; i < attr.cap.max_send_wr; i++)
		client_send(client, mad, 0, 0);
	return attr.cap.max_send_wr;
}

/* Posts with interrupts off, and a handle that is destroyed straight afterwards. */
void client_post_trap(struct client *client, const struct bytes *mad)
{
	struct ib_mad_send_buf *buf = client_mad(client, mad, 0, 0);
	struct rig_ah *kept;
	int ret;

	buf->ah = client_ah(client, PEER_LID, 0, NO_GRH);
	scoped_guard(irqsave)
		ret = client_try_post(client, buf);
	kept = list_first_entry(&client->rig->ahs, struct rig_ah, list);
	list_del(&kept->list);
	rdma_destroy_ah(kept->ah, RDMA_DESTROY_AH_SLEEPABLE);
	KUNIT_ASSERT_EQ(client->rig->test, ret, 0);
}
