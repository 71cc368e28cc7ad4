// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory for sends and received MADs. Pools keep a few spare objects, which
 * saves clearing them and charging them to a cgroup for every MAD.
 */
#include <linux/sched/mm.h>

#include "mad_core.h"
#include "mad_rmpp.h"

/* KASAN sees a use after free only in what has gone back to the slab. */
#define MAD_POOL_DEPTH	(IS_ENABLED(CONFIG_KASAN) ? 1 : 64)

/* Indexed by mad_port.is_opa. */
static struct kmem_cache *mad_send_caches[2];
static struct kmem_cache *mad_recv_caches[2];

/* A kernel client may free a message after its port has gone, so these are no port's. */
static struct mad_pool mad_shared_recvs[2];

static struct kmem_cache *mad_cache_create(const char *name, size_t head, size_t mad_size)
{
	return kmem_cache_create_usercopy(name, head + mad_size, 0, 0, head, mad_size, NULL);
}

static void mad_pool_free(struct mad_pool *pool, struct llist_node *objects)
{
	struct llist_node *object, *next;

	llist_for_each_safe(object, next, objects)
		kmem_cache_free(pool->cache, object);
}

static void mad_pool_drain(struct mad_pool *pool)
{
	mad_pool_free(pool, pool->spare);
	mad_pool_free(pool, llist_del_all(&pool->returned));
}

void mad_buf_cleanup(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(mad_send_caches); i++) {
		mad_pool_drain(&mad_shared_recvs[i]);
		kmem_cache_destroy(mad_send_caches[i]);
		kmem_cache_destroy(mad_recv_caches[i]);
	}
}

int mad_buf_init(void)
{
	const size_t send = offsetof(struct mad_send, mad), recv = offsetof(struct mad_recv, mad);

	mad_send_caches[0] = mad_cache_create("ib_mad_send", send, IB_MGMT_MAD_SIZE);
	mad_send_caches[1] = mad_cache_create("opa_mad_send", send, OPA_MGMT_MAD_SIZE);
	mad_recv_caches[0] = mad_cache_create("ib_mad_recv", recv, IB_MGMT_MAD_SIZE);
	mad_recv_caches[1] = mad_cache_create("opa_mad_recv", recv, OPA_MGMT_MAD_SIZE);
	mad_shared_recvs[0].cache = mad_recv_caches[0];
	mad_shared_recvs[1].cache = mad_recv_caches[1];
	if (mad_send_caches[0] && mad_send_caches[1] && mad_recv_caches[0] && mad_recv_caches[1])
		return 0;

	mad_buf_cleanup();
	return -ENOMEM;
}

/* The pools are zeroed. */
void mad_pools_init(struct mad_lane *lane, struct mad_port *port, struct mem_cgroup *memcg)
{
	lane->sends.cache = mad_send_caches[port->is_opa];
	lane->sends.memcg = memcg;
	if (!lane->channel) {
		lane->recvs = &mad_shared_recvs[port->is_opa];
		return;
	}

	lane->recvs = &lane->channel->recvs;
	lane->recvs->cache = mad_recv_caches[port->is_opa];
	lane->recvs->memcg = memcg;
}

void mad_pools_drain(struct mad_lane *lane)
{
	mad_pool_drain(&lane->sends);
	if (lane->channel)
		mad_pool_drain(lane->recvs);
}

static noinline void *mad_pool_alloc(struct mad_pool *pool, gfp_t gfp)
{
	struct mem_cgroup *old;
	void *object;

	if (!pool->memcg)
		return kmem_cache_alloc(pool->cache, gfp);

	old = set_active_memcg(pool->memcg);
	object = kmem_cache_alloc(pool->cache, gfp | __GFP_ACCOUNT);
	set_active_memcg(old);
	return object;
}

/*
 * The object still holds what its last user left. Nobody waits for a pool, so it
 * serves any context: whoever finds it busy goes to the slab.
 */
static __always_inline void *mad_pool_get(struct mad_pool *pool, gfp_t gfp)
{
	struct llist_node *object;

	if (unlikely(test_and_set_bit_lock(0, &pool->busy)))
		return mad_pool_alloc(pool, gfp);

	object = pool->spare;
	if (!object) {
		WRITE_ONCE(pool->nr_returned, 0);
		object = llist_del_all(&pool->returned);
	}
	if (likely(object))
		pool->spare = object->next;
	clear_bit_unlock(0, &pool->busy);

	return object ?: mad_pool_alloc(pool, gfp);
}

static __always_inline void mad_pool_put(struct mad_pool *pool, void *object)
{
	/* A race on the count only makes the pool a little deeper or shallower. */
	unsigned int count = READ_ONCE(pool->nr_returned);

	if (unlikely(count >= MAD_POOL_DEPTH)) {
		kmem_cache_free(pool->cache, object);
		return;
	}
	WRITE_ONCE(pool->nr_returned, count + 1);
	llist_add(object, &pool->returned);
}

/* A send of which nothing is initialised, for mad_send_init() or mad_send_recycle(). */
struct mad_send *mad_send_blank(struct mad_lane *lane, gfp_t gfp)
{
	return mad_pool_get(&lane->sends, gfp);
}

/* Initialise all but the MAD. The send takes over a reference to @agent from the caller. */
void mad_send_init(struct mad_send *send, struct mad_agent *agent)
{
	send->entry.type = MAD_ENTRY_SEND;
	send->entry.bytes = 0;
	send->buf = (struct ib_mad_send_buf) { .mad = send->mad, .mad_agent = &agent->pub };
	send->ah = NULL;
	send->rmpp = NULL;
	send->exit_port = agent->pub.port_num;
	memset(&send->progress, 0, sizeof(send->progress));
}

/* Set the lengths of a send. For RMPP, mad_rmpp_send_create() follows. */
int mad_send_shape(struct mad_send *send, bool rmpp, int hdr_len, int data_len, u8 base_version)
{
	struct mad_agent *agent = mad_send_agent(send);
	int size = mad_size(agent->qp->port, base_version);

	if (hdr_len < 0 || data_len < 0)
		return -EINVAL;

	send->buf.hdr_len = hdr_len;
	send->buf.data_len = data_len;
	send->wire_len = size;
	if (!rmpp) {
		if (data_len > size - hdr_len)
			return -EINVAL;
		if (size == OPA_MGMT_MAD_SIZE)
			send->wire_len = hdr_len + data_len;
		return 0;
	}

	if (!agent->kernel_rmpp || hdr_len < IB_MGMT_RMPP_HDR || hdr_len >= size)
		return -EINVAL;
	send->buf.seg_size = size - hdr_len;
	send->buf.seg_rmpp_size = size - IB_MGMT_RMPP_HDR;
	send->buf.seg_count = max(DIV_ROUND_UP((u32)data_len, (u32)send->buf.seg_size), 1U);
	return 0;
}

/* Let go of all that a send holds but its agent. */
void mad_send_strip(struct mad_send *send)
{
	if (send->ah)
		mad_ah_put(mad_send_agent(send)->qp->port, send->ah);
	if (send->rmpp)
		mad_rmpp_send_destroy(send->rmpp);
}

void mad_send_recycle(struct mad_lane *lane, struct mad_send *send)
{
	mad_pool_put(&lane->sends, send);
}

void mad_send_free(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	mad_send_strip(send);
	mad_send_recycle(mad_agent_lane(agent), send);
	mad_agent_put(agent);
}

__flatten
struct ib_mad_send_buf *ib_create_send_mad(struct ib_mad_agent *mad_agent, u32 remote_qpn,
					   u16 pkey_index, int rmpp_active, int hdr_len,
					   int data_len, gfp_t gfp_mask, u8 base_version)
{
	struct mad_agent *agent = to_mad_agent(mad_agent);
	struct mad_send *send;
	int ret;

	send = mad_send_blank(mad_agent_lane(agent), gfp_mask);
	if (!send)
		return ERR_PTR(-ENOMEM);

	refcount_inc(&agent->refs);
	mad_send_init(send, agent);
	send->remote_qpn = remote_qpn;
	send->pkey_index = pkey_index;
	mad_clear(send->mad, agent->qp->port->mad_size);

	ret = mad_send_shape(send, rmpp_active, hdr_len, data_len, base_version);
	if (!ret && rmpp_active)
		ret = mad_rmpp_send_create(send, gfp_mask);
	if (ret) {
		mad_send_free(send);
		return ERR_PTR(ret);
	}
	return &send->buf;
}
EXPORT_SYMBOL(ib_create_send_mad);

__flatten void ib_free_send_mad(struct ib_mad_send_buf *send_buf)
{
	struct mad_send *send = to_mad_send(send_buf);

	if (!WARN_ON_ONCE(send->state != MAD_SEND_IDLE))
		mad_send_free(send);
}
EXPORT_SYMBOL(ib_free_send_mad);

/* A message whose completion, GRH and MAD are not yet initialised. */
struct mad_recv *mad_recv_alloc(struct mad_lane *lane, struct mad_qp *qp, gfp_t gfp)
{
	struct mad_recv *msg = mad_pool_get(lane->recvs, gfp);

	if (unlikely(!msg))
		return NULL;

	msg->entry.type = MAD_ENTRY_RECV;
	msg->entry.bytes = sizeof(*msg) + qp->port->mad_size;
	msg->qp = qp;
	msg->is_opa = qp->port->is_opa;
	mad_payload_init(&msg->rest);
	INIT_LIST_HEAD(&msg->segments);
	return msg;
}

/* A copy of a single MAD, from the pool of @lane. It does not wait for a cgroup to find room. */
struct mad_recv *mad_recv_clone(struct mad_lane *lane, const struct mad_recv *msg)
{
	struct mad_recv *copy = mad_recv_alloc(lane, msg->qp, GFP_ATOMIC | __GFP_NOWARN);

	if (copy) {
		copy->stage = msg->stage;
		copy->arrival = msg->arrival;
		mad_copy(copy->mad, msg->mad, msg->qp->port->mad_size);
	}
	return copy;
}

/* @len bytes have arrived. Only Omni-Path MADs vary in length. */
void mad_recv_set_len(struct mad_recv *msg, unsigned int len)
{
	msg->size = mad_size(msg->qp->port, mad_hdr(msg->mad)->base_version);
	msg->len = msg->size == OPA_MGMT_MAD_SIZE ? len : msg->size;
}

/* Free a message that no kernel client has seen. */
void mad_recv_recycle(struct mad_lane *lane, struct mad_recv *msg)
{
	struct mad_recv *segment, *next;

	list_for_each_entry_safe(segment, next, &msg->segments, entry.link)
		kfree(segment);
	if (msg->rest.bytes)
		mad_payload_free(&msg->rest);
	mad_pool_put(lane->recvs, msg);
}

static void mad_recv_publish_segment(struct mad_recv *msg, struct mad_recv *segment)
{
	struct ib_mad_recv_buf *buf = &segment->recv_wc.recv_buf;

	buf->grh = segment->stage >= MAD_RECV_LOCAL ? NULL : &segment->grh;
	buf->mad = (struct ib_mad *)segment->mad;
	list_add_tail(&buf->list, &msg->recv_wc.rmpp_list);
}

/* Put a message into the form that kernel clients take. */
void mad_recv_publish(struct mad_recv *msg)
{
	struct ib_mad_recv_wc *recv_wc = &msg->recv_wc;
	struct mad_recv *segment;
	LIST_HEAD(segments);

	list_splice(&msg->segments, &segments);
	recv_wc->wc = &msg->wc;
	recv_wc->mad_len = msg->len;
	recv_wc->mad_seg_size = msg->size;
	INIT_LIST_HEAD(&recv_wc->rmpp_list);

	mad_recv_publish_segment(msg, msg);
	list_for_each_entry(segment, &segments, entry.link)
		mad_recv_publish_segment(msg, segment);
}

void ib_free_recv_mad(struct ib_mad_recv_wc *mad_recv_wc)
{
	struct mad_recv *msg = container_of(mad_recv_wc, struct mad_recv, recv_wc);
	struct mad_recv *segment, *next;

	list_for_each_entry_safe(segment, next, &mad_recv_wc->rmpp_list, recv_wc.recv_buf.list)
		if (segment != msg)
			kfree(segment);
	mad_pool_put(&mad_shared_recvs[msg->is_opa], msg);
}
EXPORT_SYMBOL(ib_free_recv_mad);
