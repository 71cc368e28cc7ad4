// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Uses the kernel's sa_query and multicast code as a ULP would. Loading looks up
 * a path and joins IPoIB's broadcast group; unloading leaves the group. The
 * answers are shown as parameters.
 */
#include <linux/inet.h>
#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>

#define PORT		1
#define TIMEOUT_MS	60000
#define BROADCAST_GROUP	"ff12:401b:ffff::ffff:ffff"

static char *device = "";
module_param(device, charp, 0444);
MODULE_PARM_DESC(device, "the device to ask from");

static char *dgid = "";
module_param(dgid, charp, 0444);
MODULE_PARM_DESC(dgid, "the far end of the path");

static int dlid;
module_param(dlid, int, 0444);
MODULE_PARM_DESC(dlid, "answer: the path's DLID, or a negative errno");

static int mlid;
module_param(mlid, int, 0444);
MODULE_PARM_DESC(mlid, "answer: the group's MLID, or a negative errno");

static struct ib_sa_client sa_client;
static DECLARE_COMPLETION(answered);

static int parse_gid(const char *text, union ib_gid *gid)
{
	return in6_pton(text, -1, gid->raw, -1, NULL) ? 0 : -EINVAL;
}

static void path_done(int status, struct sa_path_rec *path, sa_path_count_t count, void *context)
{
	dlid = status ?: be32_to_cpu(sa_path_get_dlid(path));
	complete(&answered);
}

static int look_up_path(struct ib_device *dev, const union ib_gid *self)
{
	struct sa_path_rec path = { .rec_type = SA_PATH_REC_TYPE_IB, .sgid = *self, .numb_path = 1 };
	struct ib_sa_query *query;
	int ret;

	ret = parse_gid(dgid, &path.dgid);
	if (ret)
		return ret;
	ret = ib_sa_path_rec_get(&sa_client, dev, PORT, &path,
				 IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID |
				 IB_SA_PATH_REC_NUMB_PATH,
				 TIMEOUT_MS, GFP_KERNEL, path_done, NULL, &query);
	if (ret < 0)
		return ret;
	wait_for_completion(&answered);
	return 0;
}

static int join_done(int status, struct ib_sa_multicast *group)
{
	mlid = status ?: be16_to_cpu(group->rec.mlid);
	complete(&answered);
	return 0;
}

static struct ib_sa_multicast *join_group(struct ib_device *dev, const union ib_gid *self)
{
	struct ib_sa_mcmember_rec member = {
		.port_gid = *self,
		.pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL),
		.join_state = 1,
	};
	struct ib_sa_multicast *group;

	parse_gid(BROADCAST_GROUP, &member.mgid);
	group = ib_sa_join_multicast(&sa_client, dev, PORT, &member,
				     IB_SA_MCMEMBER_REC_MGID | IB_SA_MCMEMBER_REC_PORT_GID |
				     IB_SA_MCMEMBER_REC_PKEY | IB_SA_MCMEMBER_REC_JOIN_STATE,
				     GFP_KERNEL, join_done, NULL);
	if (!IS_ERR(group))
		wait_for_completion(&answered);
	return group;
}

static int add_device(struct ib_device *dev);

static void remove_device(struct ib_device *dev, void *group)
{
	ib_sa_free_multicast(group);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
	.no_kverbs_req = true,
};

static int add_device(struct ib_device *dev)
{
	struct ib_sa_multicast *group;
	union ib_gid self;
	int ret;

	if (strcmp(dev_name(&dev->dev), device))
		return -EOPNOTSUPP;

	ret = rdma_query_gid(dev, PORT, 0, &self) ?: look_up_path(dev, &self);
	if (ret) {
		dlid = ret;
		return ret;
	}

	group = join_group(dev, &self);
	if (IS_ERR(group)) {
		mlid = PTR_ERR(group);
		return mlid;
	}
	ib_set_client_data(dev, &client, group);
	return 0;
}

static int __init sa_client_init(void)
{
	ib_sa_register_client(&sa_client);
	return ib_register_client(&client);
}
module_init(sa_client_init);

static void __exit sa_client_exit(void)
{
	ib_unregister_client(&client);
	ib_sa_unregister_client(&sa_client);
}
module_exit(sa_client_exit);

MODULE_DESCRIPTION("A path lookup and a multicast join, for tests");
MODULE_LICENSE("Dual BSD/GPL");
