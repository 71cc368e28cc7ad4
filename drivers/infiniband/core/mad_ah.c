// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Address handles that the layer makes itself, for umad writes and for replies.
 *
 * A handle with only a LID, an SL and path bits cannot go stale, and is cached.
 * One with a GRH pins a GID entry and holds a resolved MAC, and on Omni-Path
 * every handle holds the VL and MTU of its moment: those serve one send each.
 */
#include "mad_core.h"

/* Room for every unicast LID. The device's own quota may allow less. */
#define MAD_AH_CACHE_MAX	65536

/* A handle that is not used for this long, or at most twice this long, is destroyed. */
#define MAD_AH_AGE		(30 * HZ)

static struct mad_address mad_address_of_attr(const struct rdma_ah_attr *attr)
{
	return (struct mad_address) {
		.peer = mad_peer_of_attr(attr),
		.dlid = rdma_ah_get_dlid(attr),
		.sl = rdma_ah_get_sl(attr),
		.path_bits = rdma_ah_get_path_bits(attr),
	};
}

/* Where a send goes. Fails for a client's handle if the driver cannot be asked. */
int mad_send_address(const struct mad_send *send, struct mad_address *addr)
{
	struct rdma_ah_attr attr = {};
	int ret;

	if (send->ah) {
		*addr = send->ah->addr;
		return 0;
	}

	ret = send->buf.ah ? rdma_query_ah(send->buf.ah, &attr) : -EINVAL;
	if (!ret)
		*addr = mad_address_of_attr(&attr);
	return ret;
}

static struct rdma_ah_attr mad_lid_attr(const struct mad_port *port, u32 dlid, u8 sl, u8 path_bits)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(port->device, port->num) };

	rdma_ah_set_port_num(&attr, port->num);
	rdma_ah_set_dlid(&attr, dlid);
	rdma_ah_set_sl(&attr, sl);
	rdma_ah_set_path_bits(&attr, path_bits);
	return attr;
}

/* Whether querying a handle gives its path bits back. mlx5 always says 0. */
noinline bool mad_ah_reports_path_bits(struct mad_port *port, u8 path_bits)
{
	struct rdma_ah_attr attr = mad_lid_attr(port, 1, 0, path_bits);
	struct ib_ah *ah = rdma_create_ah(port->pd, &attr, 0);
	bool reports;

	if (IS_ERR(ah))
		return false;

	rdma_ah_set_path_bits(&attr, 0);
	reports = !rdma_query_ah(ah, &attr) && rdma_ah_get_path_bits(&attr);
	rdma_destroy_ah(ah, 0);
	return reports;
}

/* Take over @ib_ah, which was made from @attr or is an error. */
static struct mad_ah *mad_ah_wrap(struct ib_ah *ib_ah, const struct rdma_ah_attr *attr, gfp_t gfp)
{
	struct mad_ah *ah;

	if (IS_ERR(ib_ah))
		return ERR_CAST(ib_ah);

	ah = kzalloc(sizeof(*ah), gfp);
	if (!ah) {
		rdma_destroy_ah(ib_ah, gfpflags_allow_blocking(gfp) ? RDMA_DESTROY_AH_SLEEPABLE : 0);
		return ERR_PTR(-ENOMEM);
	}

	ah->ah = ib_ah;
	ah->addr = mad_address_of_attr(attr);
	ah->bytes = sizeof(*ah) + ib_ah->device->ops.size_ib_ah;
	refcount_set(&ah->refs, 1);
	return ah;
}

static struct mad_ah *mad_ah_create(struct mad_port *port, struct rdma_ah_attr *attr)
{
	return mad_ah_wrap(rdma_create_ah(port->pd, attr, RDMA_CREATE_AH_SLEEPABLE), attr,
			   GFP_KERNEL);
}

/* Some drivers destroy a handle by a firmware command, so that is left to a worker. */
void mad_ah_put(struct mad_port *port, struct mad_ah *ah)
{
	if (refcount_dec_and_test(&ah->refs) && llist_add(&ah->dead, &port->ahs.dead))
		queue_delayed_work(mad_wq, &port->ahs.bury, 1);
}

static struct mad_ah **mad_ah_recent(struct mad_ah_cache *cache, u32 key)
{
	return &cache->recent[key % ARRAY_SIZE(cache->recent)];
}

static void mad_ah_bury(struct work_struct *work)
{
	struct mad_ah_cache *cache = container_of(work, struct mad_ah_cache, bury.work);
	struct mad_ah *ah, *next;

	llist_for_each_entry_safe(ah, next, llist_del_all(&cache->dead), dead) {
		/* Only the holder of a reference could put it back there. */
		cmpxchg(mad_ah_recent(cache, ah->key), ah, NULL);
		rdma_destroy_ah(ah->ah, RDMA_DESTROY_AH_SLEEPABLE);
		kfree_rcu(ah, rcu);
		cond_resched();
	}
}

static noinline struct mad_ah *mad_ah_miss(struct mad_port *port, unsigned long key, u16 dlid,
					   u8 sl, u8 path_bits)
{
	struct rdma_ah_attr attr = mad_lid_attr(port, dlid, sl, path_bits);
	struct mad_ah *ah = mad_ah_create(port, &attr);
	struct mad_ah_cache *cache = &port->ahs;

	if (IS_ERR(ah) || !atomic_add_unless(&cache->count, 1, cache->capacity))
		return ah;

	ah->key = key;
	ah->bytes = 0;
	ah->used = true;
	refcount_set(&ah->refs, 2);
	if (xa_insert(&cache->handles, key, ah, GFP_KERNEL)) {
		refcount_set(&ah->refs, 1);
		atomic_dec(&cache->count);
	} else {
		queue_delayed_work(mad_wq, &cache->age, MAD_AH_AGE);
	}
	return ah;
}

static struct mad_ah *mad_ah_lookup(struct mad_port *port, u16 dlid, u8 sl, u8 path_bits)
{
	u32 key = (u32)sl << 24 | path_bits << 16 | dlid;
	struct mad_ah **recent = mad_ah_recent(&port->ahs, key), *ah;

	rcu_read_lock();
	ah = READ_ONCE(*recent);
	if (unlikely(!ah || ah->key != key || !refcount_inc_not_zero(&ah->refs))) {
		ah = xa_load(&port->ahs.handles, key);
		if (ah && refcount_inc_not_zero(&ah->refs))
			smp_store_release(recent, ah);	/* pairs with the READ_ONCE() above */
		else
			ah = NULL;
	}
	rcu_read_unlock();

	if (unlikely(!ah))
		return mad_ah_miss(port, key, dlid, sl, path_bits);
	WRITE_ONCE(ah->used, true);
	return ah;
}

static noinline struct mad_ah *mad_ah_create_for_user(struct mad_port *port,
						      const struct ib_user_mad_hdr *hdr)
{
	struct rdma_ah_attr attr = mad_lid_attr(port, be16_to_cpu(hdr->lid), hdr->sl,
						hdr->path_bits);

	if (hdr->grh_present) {
		rdma_ah_set_grh(&attr, NULL, be32_to_cpu(hdr->flow_label), hdr->gid_index,
				hdr->hop_limit, hdr->traffic_class);
		rdma_ah_set_dgid_raw(&attr, (void *)hdr->gid);
	}

	/* Unlike rdma_create_ah(), this resolves the MAC on RoCE. */
	return mad_ah_wrap(rdma_create_user_ah(port->pd, &attr, NULL), &attr, GFP_KERNEL_ACCOUNT);
}

struct mad_ah *mad_ah_for_user(struct mad_port *port, const struct ib_user_mad_hdr *hdr)
{
	if (likely(port->ahs.capacity && !hdr->grh_present))
		return mad_ah_lookup(port, be16_to_cpu(hdr->lid), hdr->sl, hdr->path_bits);
	return mad_ah_create_for_user(port, hdr);
}

static noinline struct mad_ah *mad_ah_create_for_reply(struct mad_port *port, struct mad_recv *msg)
{
	struct rdma_ah_attr attr;
	struct mad_ah *ah;
	int ret;

	ret = ib_init_ah_attr_from_wc(port->device, port->num, &msg->wc, &msg->grh, &attr);
	if (ret)
		return ERR_PTR(ret);

	ah = mad_ah_create(port, &attr);
	rdma_destroy_ah_attr(&attr);
	return ah;
}

struct mad_ah *mad_ah_for_reply(struct mad_recv *msg)
{
	struct mad_port *port = msg->qp->port;

	if (likely(port->ahs.capacity && !(msg->wc.wc_flags & IB_WC_GRH)))
		return mad_ah_lookup(port, msg->wc.slid, msg->wc.sl, msg->wc.dlid_path_bits);
	return mad_ah_create_for_reply(port, msg);
}

/*
 * A copy of the handle that a driver forwards a trap with, made without sleeping.
 * NULL for one that has a GRH or cannot be queried, as mlx4's and mthca's never are.
 */
noinline struct mad_ah *mad_ah_clone(struct mad_port *port, struct ib_ah *original)
{
	struct rdma_ah_attr attr = {};

	if (original->sgid_attr || rdma_query_ah(original, &attr))
		return NULL;

	attr = mad_lid_attr(port, rdma_ah_get_dlid(&attr), rdma_ah_get_sl(&attr),
			    rdma_ah_get_path_bits(&attr));
	return mad_ah_wrap(rdma_create_ah(port->pd, &attr, 0), &attr, GFP_ATOMIC);
}

static void mad_ah_evict(struct mad_port *port, bool all)
{
	struct mad_ah_cache *cache = &port->ahs;
	unsigned long key;
	struct mad_ah *ah;

	xa_for_each(&cache->handles, key, ah) {
		if (!all && READ_ONCE(ah->used)) {
			WRITE_ONCE(ah->used, false);
		} else {
			xa_erase(&cache->handles, key);
			atomic_dec(&cache->count);
			mad_ah_put(port, ah);
		}
		cond_resched();
	}
}

static void mad_ah_age(struct work_struct *work)
{
	struct mad_port *port = container_of(work, struct mad_port, ahs.age.work);

	mad_ah_evict(port, false);
	if (atomic_read(&port->ahs.count))
		queue_delayed_work(mad_wq, &port->ahs.age, MAD_AH_AGE);
}

void mad_ah_cache_init(struct mad_port *port)
{
	struct mad_ah_cache *cache = &port->ahs;
	struct ib_device *device = port->device;

	xa_init(&cache->handles);
	INIT_DELAYED_WORK(&cache->age, mad_ah_age);
	INIT_DELAYED_WORK(&cache->bury, mad_ah_bury);

	/* Most of the device's quota is left to its other users. */
	if (rdma_protocol_ib(device, port->num) && !port->is_opa)
		cache->capacity = clamp_t(int, device->attrs.max_ah / 4 / device->phys_port_cnt, 0,
					  MAD_AH_CACHE_MAX);
}

void mad_ah_cache_destroy(struct mad_port *port)
{
	cancel_delayed_work_sync(&port->ahs.age);
	mad_ah_evict(port, true);
	flush_delayed_work(&port->ahs.bury);
	xa_destroy(&port->ahs.handles);
}
